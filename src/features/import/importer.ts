import type { ChangeSet } from "../../changes/change-set.ts";
import { restrictPrivately } from "../../changes/private-rules.ts";
import type { Client } from "../../clients/client.ts";
import { createVariableLookup, type EntryToCompare } from "../../clients/identity.ts";
import { discoverClientServers, listClientFiles } from "../../clients/read/discover.ts";
import { CLIENTS } from "../../clients/table.ts";
import { isOverride } from "../../config/entry.ts";
import { canImport, type ImportCandidate } from "../../config/incoming.ts";
import { tryReadKeys } from "../../config/key-owner.ts";
import type { Source } from "../../config/server.ts";
import { listServers } from "../../config/server-list.ts";
import { editTargets, type Targets } from "../../config/sources.ts";
import { parseDocument } from "../../config/text/document.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { readKeyValue, type StoredKey } from "../../secrets/keys/store.ts";
import { readFileSize, readText } from "../../shared/files/read.ts";
import { objectOr } from "../../shared/json.ts";
import { MB } from "../../shared/limits.ts";
import { isSameServerName } from "../../shared/naming.ts";
import { type Problem, toProblem } from "../../shared/problem.ts";
import { planAdd } from "../add/add-servers.ts";
import { findImportTarget, planImport } from "./plan.ts";
import { readSnippetFile } from "./snippet-file.ts";

type WrittenEntry = Omit<EntryToCompare, "lookup">;

function readWrittenEntries({ store }: ConfigContext, source: Source): WrittenEntry[] {
  const { path } = source;
  if (store.getState().brokenFiles.includes(path)) return [];

  const listed = listServers(parseDocument(readText(path) ?? "", path).value, path);

  return listed.map(({ name, raw }) => ({ name, raw: objectOr(raw), source }));
}

interface Imports {
  candidates: ImportCandidate[];
  problems: Problem[];
}

/** Finds the servers of other clients, and works out what importing each one would do. */
export function findImports(
  context: ConfigContext,
  from?: Client[] | string,
  allToProject?: boolean,
  getKeychainValue?: (key: StoredKey) => string | undefined,
): Imports {
  const { places, targets } = context;
  const { found, problems } = discoverClientServers(places, from, (path) =>
    readSnippetFile(path, places),
  );
  const storedKeys = tryReadKeys(places);
  const existing = [
    ...context.servers().map(({ name, raw, origin: { source } }) => ({ name, raw, source })),
    // A shadowed entry is not among the servers, but its name is still taken in its file.
    ...[targets.user, targets.project, targets.private].flatMap((source) =>
      readWrittenEntries(context, source),
    ),
  ].map(
    (entry): EntryToCompare => ({
      ...entry,
      lookup: createVariableLookup(entry, storedKeys, places, getKeychainValue),
    }),
  );

  return { candidates: planImport(found, existing, places, allToProject), problems };
}

/**
 * A line for each client that has servers to import. Reading a large file would freeze the
 * screen, so its client is listed without the names of its servers.
 */
export function summarizeImports(context: ConfigContext): string[] {
  const largeFiles = listClientFiles(context.places).filter(
    ({ path }) => readFileSize(path) > 2 * MB,
  );
  const skippedClients = new Set(largeFiles.map(({ client }) => client));
  const clientsToRead = CLIENTS.filter((client) => !skippedClients.has(client));

  const candidates = findImports(context, clientsToRead).candidates.filter(canImport);
  const byClient = Map.groupBy(candidates, ({ client }) => client);

  return [
    ...[...byClient].map(
      ([client, servers]) => `${client}: ${servers.map(({ name }) => name).join(", ")}`,
    ),
    ...[...skippedClients].map(({ name }) => `${name}: not read yet, because its file is large`),
  ];
}

/**
 * Like `findImports`, but also compares keys that are in the keychain. The keychain may prompt the
 * user, so a first pass finds out which keys are needed to tell two servers apart.
 */
export async function findImportsWithKeychain(
  context: ConfigContext,
  from?: string,
  allToProject?: boolean,
): Promise<Imports> {
  const neededKeys = new Map<string, StoredKey>();
  const withoutKeychain = findImports(
    context,
    from,
    allToProject,
    (key) => void neededKeys.set(key.id, key),
  );
  if (neededKeys.size === 0) return withoutKeychain;

  const values = new Map<string, string>();
  const keychainProblems: Problem[] = [];

  try {
    for (const key of neededKeys.values())
      values.set(key.id, await readKeyValue(key, context.places));
  } catch (error) {
    keychainProblems.push(toProblem(error));
  }

  const { candidates, problems } = findImports(context, from, allToProject, ({ id }) =>
    values.get(id),
  );

  return { candidates, problems: [...problems, ...keychainProblems] };
}

const hasNamesake = (entries: { name: string }[], { name }: ImportCandidate): boolean =>
  entries.some((entry) => isSameServerName(entry.name, name));

/**
 * Another client may restrict a server in one project only. Each such restriction goes into the
 * user's private file for that project.
 */
function planProjectRestrictions(
  context: ConfigContext,
  chosen: ImportCandidate[],
  addedToProject: ImportCandidate[],
): ChangeSet {
  const { targets, places } = context;
  const definedInProject = [targets.project, targets.private]
    .flatMap((source) => readWrittenEntries(context, source))
    .filter(({ raw }) => !isOverride(raw));
  const restrictedHere = chosen.filter(
    (candidate) =>
      candidate.override && !hasNamesake([...addedToProject, ...definedInProject], candidate),
  );
  const changeSet: ChangeSet = [];

  if (restrictedHere.length > 0)
    changeSet.push({
      summary: `Restricted ${restrictedHere.map(({ name }) => name).join(", ")} in this project`,
      files: restrictedHere.map(({ name, override = {} }) =>
        restrictPrivately(context, targets.private, name, override),
      ),
    });

  for (const { name, otherProjects } of chosen)
    for (const { folder, rules } of otherProjects) {
      const file = editTargets({ ...places, cwd: folder }).private;

      changeSet.push({
        summary: `Restricted ${name} in ${folder}`,
        files: [restrictPrivately(context, file, name, rules)],
      });
    }

  return changeSet;
}

/** It would be written to the project's own file, which needs a decision on trust. */
export const goesToProjectFile = (targets: Targets, candidate: ImportCandidate): boolean =>
  candidate.status !== "stricter" && findImportTarget(targets, candidate) === targets.project;

/** Starts no server. `withoutProject` skips the servers that would go into the project's own file. */
export function importServers(
  context: ConfigContext,
  chosen: ImportCandidate[],
  { withoutProject }: { withoutProject?: boolean } = {},
): ChangeSet {
  const { targets } = context;
  const added = chosen.filter(
    (candidate) =>
      candidate.status !== "stricter" && !(withoutProject && goesToProjectFile(targets, candidate)),
  );

  // The restrictions come first, so that a crash leaves no server without them.
  const changeSet = planProjectRestrictions(
    context,
    chosen,
    added.filter(({ toProject }) => toProject),
  );

  for (const to of [targets.private, targets.project, targets.user]) {
    const servers = added.filter((candidate) => findImportTarget(targets, candidate) === to);
    const overrides =
      to === targets.user
        ? []
        : readWrittenEntries(context, to).filter(({ raw }) => isOverride(raw));

    // A server takes the place of an override of its name, and keeps its rules.
    for (const [replace, group] of Map.groupBy(servers, (candidate) =>
      hasNamesake(overrides, candidate),
    ))
      changeSet.push(...planAdd(context, group, { to, replace, isImport: true }));
  }

  return changeSet;
}
