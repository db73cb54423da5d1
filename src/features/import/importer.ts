import { addNotes, type Change, type ChangeSet } from "../../changes/change-set.ts";
import { configFile } from "../../changes/context.ts";
import { type Identifiable, lookupFor } from "../../clients/identity.ts";
import { clientFiles, discover } from "../../clients/read/discover.ts";
import { changesTo, tightened } from "../../clients/read/tighten.ts";
import { CLIENTS, type Client } from "../../clients/table.ts";
import type { EntryEdit } from "../../config/edits.ts";
import { isOverride } from "../../config/entry.ts";
import { readConfigFile } from "../../config/file.ts";
import { type Candidate, canImport } from "../../config/incoming.ts";
import { storedKeys } from "../../config/key-owner.ts";
import type { Source } from "../../config/server.ts";
import { listServers } from "../../config/server-list.ts";
import { parseDocument } from "../../config/text/document.ts";
import { applyPatches } from "../../config/text/json-edit.ts";
import { piSettingsPath } from "../../config/trust.ts";
import type { Files } from "../../runtime/interfaces.ts";
import { type StoredKey, valueOfKey } from "../../secrets/keys/store.ts";
import { readText, sizeOf } from "../../shared/files/read.ts";
import { arrayOr, objectOr } from "../../shared/json.ts";
import { MB } from "../../shared/limits.ts";
import { namespaceOf } from "../../shared/naming.ts";
import { type Problem, problemOf } from "../../shared/problem.ts";
import { planAdd } from "../add/add-servers.ts";
import { planImport } from "./plan.ts";

type Written = Omit<Identifiable, "lookup">;

function writtenIn({ store }: Files, source: Source): Written[] {
  const { path } = source;
  if (store.getState().broken.includes(path)) return [];
  const listed = listServers(parseDocument(readText(path) ?? "", path).value, path);
  return listed.map(({ name, raw }) => ({ name, raw: objectOr(raw), source }));
}

/** A server's own `approveTools` takes the place of the setting, so the questions that it brings are added to that. */
function withSetting({ store, targets }: Files, candidate: Candidate): Candidate {
  const { entry, toProject } = candidate;
  if (entry.approveTools === undefined) return candidate;
  const { sources, broken } = store.getState();
  const applying = toProject
    ? [targets.project]
    : sources.filter(({ defines, project }) => defines && !project);
  const approveTools = applying
    .filter(({ path }) => !broken.includes(path))
    .map((source) => readConfigFile(readText(source.path) ?? "", source).settings.approveTools)
    .findLast((value) => value !== undefined);
  return approveTools ? { ...candidate, entry: tightened(entry, { approveTools }) } : candidate;
}

interface Imports {
  candidates: Candidate[];
  problems: Problem[];
}

/** What other clients have, and what importing each server would do. `fetched` gives a key from the keychain. */
export function findImports(
  manager: Files,
  from?: Client[] | string,
  allToProject?: boolean,
  fetched?: (key: StoredKey) => string | undefined,
): Imports {
  const { places, targets } = manager;
  const { found, problems } = discover(places, from);
  const stored = storedKeys(places);
  const existing = [
    ...manager.servers().map(({ name, raw, origin: { source } }) => ({ name, raw, source })),
    // A shadowed entry is not among the servers, but its name is still taken in its file.
    ...[targets.user, targets.project].flatMap((source) => writtenIn(manager, source)),
  ].map((entry): Identifiable => ({ ...entry, lookup: lookupFor(entry, stored, places, fetched) }));
  const planned = planImport(found, existing, places, allToProject);
  return { candidates: planned.map((each) => withSetting(manager, each)), problems };
}

/** A line for each client that has servers to import. A large file would hold the screen up, so it is only named. */
export function importsAtAGlance(manager: Files): string[] {
  const large = clientFiles(manager.places).filter(({ path }) => sizeOf(path) > 2 * MB);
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
  manager: Files,
  from?: string,
  allToProject?: boolean,
): Promise<Imports> {
  const wanted = new Map<string, StoredKey>();
  const first = findImports(manager, from, allToProject, (key) => void wanted.set(key.id, key));
  if (wanted.size === 0) return first;
  const values = new Map<string, string>();
  const faults: Problem[] = [];
  try {
    for (const key of wanted.values()) values.set(key.id, await valueOfKey(key, manager.places));
  } catch (error) {
    faults.push(problemOf(error));
  }
  const { candidates, problems } = findImports(manager, from, allToProject, ({ id }) =>
    values.get(id),
  );
  return { candidates, problems: [...problems, ...faults] };
}

/** Adds each candidate's override to what the project's file says of that server. */
function restrictHere(manager: Files, servers: Candidate[], written: Written[]): Change {
  const file = configFile(manager, manager.targets.project);
  const keys = new Map(written.map(({ name }) => [namespaceOf(name), name]));

  const files = servers.map(({ name, override = {} }) => {
    const key = keys.get(namespaceOf(name)) ?? name;
    const edit: EntryEdit = (raw) =>
      Object.entries(changesTo(raw, override)).map(([field, value]) => ({ path: [field], value }));

    return { file, server: name, editEntry: () => ({ name: key, edit, isOverride: true }) };
  });

  return {
    summary: `Restricted ${servers.map(({ name }) => name).join(", ")} in this project`,
    files,
  };
}

function importToProject(manager: Files, chosen: Candidate[]): ChangeSet {
  const to = manager.targets.project;
  const written = writtenIn(manager, to);
  const isAmong = (entries: { name: string }[], { name }: Candidate): boolean =>
    entries.some((entry) => namespaceOf(entry.name) === namespaceOf(name));
  const { overrides = [], defined = [] } = Object.groupBy(written, ({ raw }) =>
    isOverride(raw) ? "overrides" : "defined",
  );
  const added = chosen.filter(({ toProject, status }) => toProject && status !== "stricter");
  const changeSet: ChangeSet = [];
  // A server takes the place of an override of its name, and keeps its rules.
  for (const [replace, servers] of Map.groupBy(added, (each) => isAmong(overrides, each)))
    changeSet.push(...planAdd(manager, servers, { to, replace, isImport: true }));
  const restricted = chosen.filter(
    (each) => each.override && !isAmong([...added, ...defined], each),
  );
  if (restricted.length > 0) changeSet.push(restrictHere(manager, restricted, written));

  return changeSet;
}

export const isForUser = ({ toProject, status }: Candidate): boolean =>
  !toProject && status !== "stricter";

/** An import starts nothing. `withoutProject` leaves the project's file alone, and its servers out. */
export function importServers(
  manager: Files,
  chosen: Candidate[],
  { withoutProject }: { withoutProject?: boolean } = {},
): ChangeSet {
  // The project's restrictions come first, so that a crash leaves no server without them.
  const inProject = withoutProject ? [] : importToProject(manager, chosen);
  const own = chosen.filter(isForUser);
  if (own.length === 0) return inProject;

  const isProjectInUse = !withoutProject && manager.store.getState().trust.trusted;
  const off = own.filter(
    ({ override, entry }) => override && !isProjectInUse && entry.enabled !== false,
  );
  const servers = own.map((each) =>
    off.includes(each) ? { ...each, entry: { ...each.entry, enabled: false } } : each,
  );
  const to = manager.targets.user;
  const added = planAdd(manager, servers, { to, isImport: true });
  const notes = off.map(
    ({ name }) => `${name} is off: this project restricts it, which needs the project's trust.`,
  );

  return [...inProject, ...addNotes(added, () => notes)];
}

const BUILT_IN_OFF = "-builtin:mcp";

const extensionsIn = (text: string | undefined, path: string): unknown[] =>
  arrayOr(parseDocument(text ?? "", path).value.extensions);

/** We replace Pi's built-in either way, but Pi warns at every start until it is turned off. */
export function isBuiltInOn({ places }: Files): boolean {
  const path = piSettingsPath(places);
  return !extensionsIn(readText(path), path).includes(BUILT_IN_OFF);
}

export function turnOffBuiltIn({ places }: Files): ChangeSet {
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
      summary: "Turned off Pi's built-in",
      files: [{ file: { kind: "pi", path, describe }, editText }],
    },
  ];
}
