import type { ChangeSet } from "../../changes/change-set.ts";
import { restrictPrivately } from "../../changes/private-rules.ts";
import type { Client } from "../../clients/client.ts";
import { createVariableLookup, type EntryToCompare } from "../../clients/identity.ts";
import { discoverClientServers, listClientFiles } from "../../clients/read/discover.ts";
import { CLIENTS } from "../../clients/table.ts";
import { isOverride } from "../../config/entry.ts";
import { type Candidate, canImport } from "../../config/incoming.ts";
import { tryReadKeys } from "../../config/key-owner.ts";
import { BUILT_IN_OFF } from "../../config/pi-built-in.ts";
import type { Source } from "../../config/server.ts";
import { listServers } from "../../config/server-list.ts";
import { editTargets, type Targets } from "../../config/sources.ts";
import { parseDocument } from "../../config/text/document.ts";
import { applyPatches } from "../../config/text/json-edit.ts";
import { piSettingsPath } from "../../config/trust.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { readKeyValue, type StoredKey } from "../../secrets/keys/store.ts";
import { readFileSize, readText } from "../../shared/files/read.ts";
import { arrayOr, objectOr } from "../../shared/json.ts";
import { MB } from "../../shared/limits.ts";
import { toNamespace } from "../../shared/naming.ts";
import { type Problem, toProblem } from "../../shared/problem.ts";
import { planAdd } from "../add/add-servers.ts";
import { findImportTarget, planImport } from "./plan.ts";

type Written = Omit<EntryToCompare, "lookup">;

function writtenIn({ store }: ConfigContext, source: Source): Written[] {
  const { path } = source;
  if (store.getState().brokenFiles.includes(path)) return [];
  const listed = listServers(parseDocument(readText(path) ?? "", path).value, path);
  return listed.map(({ name, raw }) => ({ name, raw: objectOr(raw), source }));
}

interface Imports {
  candidates: Candidate[];
  problems: Problem[];
}

/** What other clients have, and what importing each server would do. `fetched` gives a key from the keychain. */
export function findImports(
  manager: ConfigContext,
  from?: Client[] | string,
  allToProject?: boolean,
  fetched?: (key: StoredKey) => string | undefined,
): Imports {
  const { places, targets } = manager;
  const { found, problems } = discoverClientServers(places, from);
  const stored = tryReadKeys(places);
  const existing = [
    ...manager.servers().map(({ name, raw, origin: { source } }) => ({ name, raw, source })),
    // A shadowed entry is not among the servers, but its name is still taken in its file.
    ...[targets.user, targets.project, targets.private].flatMap((source) =>
      writtenIn(manager, source),
    ),
  ].map(
    (entry): EntryToCompare => ({
      ...entry,
      lookup: createVariableLookup(entry, stored, places, fetched),
    }),
  );

  return { candidates: planImport(found, existing, places, allToProject), problems };
}

/** A line for each client that has servers to import. A large file would hold the screen up, so it is only named. */
export function importsAtAGlance(manager: ConfigContext): string[] {
  const large = listClientFiles(manager.places).filter(({ path }) => readFileSize(path) > 2 * MB);
  const others = CLIENTS.filter((client) => !large.some((file) => file.client === client));
  const found = findImports(manager, others).candidates.filter(canImport);
  return [
    ...[...Map.groupBy(found, ({ client }) => client)].map(
      ([client, servers]) => `${client}: ${servers.map(({ name }) => name).join(", ")}`,
    ),
    ...new Set(large.map(({ client }) => `${client.name}: whatever its large file has`)),
  ];
}

/** As `findImports`, and asks the keychain, which may prompt, for just the keys that tell two servers apart. */
export async function findImportsWithKeychain(
  manager: ConfigContext,
  from?: string,
  allToProject?: boolean,
): Promise<Imports> {
  const wanted = new Map<string, StoredKey>();
  const first = findImports(manager, from, allToProject, (key) => void wanted.set(key.id, key));
  if (wanted.size === 0) return first;
  const values = new Map<string, string>();
  const faults: Problem[] = [];
  try {
    for (const key of wanted.values()) values.set(key.id, await readKeyValue(key, manager.places));
  } catch (error) {
    faults.push(toProblem(error));
  }
  const { candidates, problems } = findImports(manager, from, allToProject, ({ id }) =>
    values.get(id),
  );
  return { candidates, problems: [...problems, ...faults] };
}

const hasNamesake = (entries: { name: string }[], { name }: Candidate): boolean =>
  entries.some((entry) => toNamespace(entry.name) === toNamespace(name));

/** What their clients hold against these servers in single projects goes into the user's private files for those. */
function restrictInProjects(
  manager: ConfigContext,
  chosen: Candidate[],
  addedHere: Candidate[],
): ChangeSet {
  const { targets, places } = manager;
  const defined = [targets.project, targets.private]
    .flatMap((source) => writtenIn(manager, source))
    .filter(({ raw }) => !isOverride(raw));
  const here = chosen.filter(
    (each) => each.override && !hasNamesake([...addedHere, ...defined], each),
  );
  const changeSet: ChangeSet = [];

  if (here.length > 0)
    changeSet.push({
      summary: `Restricted ${here.map(({ name }) => name).join(", ")} in this project`,
      files: here.map(({ name, override = {} }) =>
        restrictPrivately(manager, targets.private, name, override),
      ),
    });

  for (const { name, offIn } of chosen.filter(isForUser))
    for (const cwd of offIn)
      changeSet.push({
        summary: `Kept ${name} off in ${cwd}`,
        files: [
          restrictPrivately(manager, editTargets({ ...places, cwd }).private, name, {
            enabled: false,
          }),
        ],
      });

  return changeSet;
}

export const isForUser = ({ toProject, status }: Candidate): boolean =>
  !toProject && status !== "stricter";

/** It would be written to the project's own file, which needs a decision on trust. */
export const isForProjectFile = (targets: Targets, candidate: Candidate): boolean =>
  candidate.status !== "stricter" && findImportTarget(targets, candidate) === targets.project;

/** An import starts nothing. `withoutProject` leaves the project's own files alone, and their servers out. */
export function importServers(
  manager: ConfigContext,
  chosen: Candidate[],
  { withoutProject }: { withoutProject?: boolean } = {},
): ChangeSet {
  const { targets } = manager;
  const added = chosen.filter(
    (each) => each.status !== "stricter" && !(withoutProject && isForProjectFile(targets, each)),
  );

  // The restrictions come first, so that a crash leaves no server without them.
  const changeSet = restrictInProjects(
    manager,
    chosen,
    added.filter(({ toProject }) => toProject),
  );

  for (const to of [targets.private, targets.project, targets.user]) {
    const servers = added.filter((each) => findImportTarget(targets, each) === to);
    const overrides =
      to === targets.user ? [] : writtenIn(manager, to).filter(({ raw }) => isOverride(raw));

    // A server takes the place of an override of its name, and keeps its rules.
    for (const [replace, group] of Map.groupBy(servers, (each) => hasNamesake(overrides, each)))
      changeSet.push(...planAdd(manager, group, { to, replace, isImport: true }));
  }

  return changeSet;
}

const extensionsIn = (text: string | undefined, path: string): unknown[] =>
  arrayOr(parseDocument(text ?? "", path).value.extensions);

/** We replace Pi's built-in either way, but Pi warns at every start until it is turned off. */
export function isBuiltInOn({ places }: ConfigContext): boolean {
  const path = piSettingsPath(places);
  return !extensionsIn(readText(path), path).includes(BUILT_IN_OFF);
}

export function turnOffBuiltIn({ places }: ConfigContext): ChangeSet {
  const path = piSettingsPath(places);
  const editText = (text: string | undefined): string => {
    const others = extensionsIn(text, path).filter(
      (item) => item !== BUILT_IN_OFF && item !== "+builtin:mcp",
    );
    return applyPatches(
      text ?? "",
      [{ path: ["extensions"], value: [...others, BUILT_IN_OFF] }],
      path,
    );
  };
  const describe = (): string[] => [`+"${BUILT_IN_OFF}"`];

  return [
    {
      summary: "Turned off Pi's built-in MCP support",
      files: [{ file: { kind: "pi", path, describe }, editText }],
    },
  ];
}
