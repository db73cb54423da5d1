// Removes a client's own servers from its file, once our config has everything that they had.

import { isDeepStrictEqual } from "node:util";
import type { Change, ChangeSet } from "../../changes/change-set.ts";
import type { KnownClient } from "../../clients/client.ts";
import { editClientFile } from "../../clients/client-edit.ts";
import { getClientEntries } from "../../clients/connect/client-file.ts";
import { ClientRules } from "../../clients/connect/client-rules.ts";
import { readEntryProfile } from "../../clients/connect/entry.ts";
import { getCommandWords } from "../../clients/connect/launcher.ts";
import { editClientRecord } from "../../clients/connect/record.ts";
import { readClientText } from "../../clients/read/client-files.ts";
import type { ImportCandidate } from "../../config/incoming.ts";
import type { Config } from "../../config/loader.ts";
import { ALL_SERVERS_PROFILE } from "../../config/profile.ts";
import type { Definition } from "../../config/server.ts";
import { getItemToolPattern } from "../../config/session-choices.ts";
import { getFileFormat } from "../../config/text/formats.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import type { Places } from "../../shared/files/places.ts";
import { getOwn, type JsonObject, type Patch } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { explainUnusedEntry, readOurEntry } from "./client-entry.ts";
import {
  findObstacleInClient,
  findObstacleInImport,
  findObstacleInOurServer,
  type MoveObstacle,
} from "./move-obstacles.ts";
import type { ServerImporter } from "./server-importer.ts";

/** A server in one of a client's user files. */
export interface ClientServer {
  candidate: ImportCandidate;
  /** Its entry in the client's file, at the time when it was checked. */
  checkedEntry: unknown;
  /** Why it must stay in the client, even once it is imported. */
  obstacle: MoveObstacle | undefined;
}

function hasWholeServer(
  context: ConfigContext,
  profile: string | undefined,
  server: string,
): boolean {
  if (!profile || profile === ALL_SERVERS_PROFILE) return true;

  return context.store
    .getState()
    .profiles.filter(({ name }) => name === profile)
    .some(({ items }) => items.some((item) => getItemToolPattern(item, server) === "*"));
}

function findObstacleInConfig(
  context: ConfigContext,
  client: KnownClient,
  candidate: ImportCandidate,
): MoveObstacle | undefined {
  const obstacle = findObstacleInImport(client, candidate);
  if (obstacle || candidate.status === "new") return obstacle;

  const ours = context.store.getState().servers.get(candidate.name);

  return findObstacleInOurServer(ours, client, candidate);
}

/** `newProfile` is the profile that our entry is about to get. */
export async function findClientServers(
  context: ConfigContext,
  client: KnownClient,
  importer: ServerImporter,
  newProfile: string | undefined,
): Promise<ClientServer[]> {
  const { places } = context;

  // Read the files first. If one changes after this, the removal sees the difference and stops.
  const files = client.userFiles(places, process.platform).map((path) => {
    const text = readClientText(path);

    return { path, text, file: getFileFormat(path).parse(text, path) };
  });
  const { candidates } = await importer.findCandidates(context, client.id);

  const rules = new ClientRules(client, places);
  const extensions = rules.listDependentEntries();
  const ourEntry = readOurEntry(context, client);
  const unusedEntryReason = explainUnusedEntry(ourEntry, rules);
  const findLostRule = rules.createLostRuleFinder(getCommandWords(ourEntry).includes("--direct"));
  const profile = newProfile ?? readEntryProfile(ourEntry);

  return files.flatMap(({ path, text, file }) => {
    const hasComment = getFileFormat(path).createCommentTest(text);

    const checkServer = (candidate: ImportCandidate): ClientServer => {
      const { original } = candidate;
      const checkedEntry = getOwn(getClientEntries(client, file), original);

      const obstacle =
        findObstacleInConfig(context, client, candidate) ??
        findObstacleInClient(client, candidate, {
          isInServerList: checkedEntry !== undefined,
          isInSeveralFiles: rules.countEntriesNamed(original) > 1,
          extendedBy: extensions.find(({ name }) => name === original)?.path,
          narrowingProfile: hasWholeServer(context, profile, original) ? undefined : profile,
          lostRule: findLostRule(original),
          hasComments: hasComment([...client.connectFormat.getServerListPath(file), original]),
          unusedEntryReason,
        });

      return { candidate, checkedEntry, obstacle };
    };

    return candidates
      .filter((candidate) => candidate.path === path && !candidate.toProject)
      .map(checkServer);
  });
}

/** Checks the new servers again. `ourServers` are what our config would have after the import. */
export function recheckImportedServers(
  client: KnownClient,
  servers: ClientServer[],
  ourServers: Definition[],
): ClientServer[] {
  const oursByName = new Map(ourServers.map((server) => [server.name, server]));

  return servers.map((server) => {
    const { candidate } = server;
    if (server.obstacle || candidate.status !== "new") return server;

    const obstacle = findObstacleInOurServer(oursByName.get(candidate.name), client, candidate);

    return { ...server, obstacle };
  });
}

function planRemovalFromFile(
  places: Places,
  client: KnownClient,
  path: string,
  servers: ClientServer[],
): Change {
  const next = `Nothing was changed. Connect ${client.name} again.`;

  const buildPatches = (file: JsonObject, loadConfig: () => Config): Patch[] => {
    const ourNames = new Set(loadConfig().servers.map(({ name }) => name));

    return servers.map(({ candidate: { name, original }, checkedEntry }) => {
      if (!ourNames.has(name))
        throw new Failure(`"${name}" has just been removed from mcp-manager`, next);

      if (!isDeepStrictEqual(getOwn(getClientEntries(client, file), original), checkedEntry))
        throw new Failure(`"${original}" has changed in ${path} since it was checked`, next);

      return { path: [...client.connectFormat.getServerListPath(file), original] };
    });
  };

  const names = servers.map(({ candidate }) => candidate.original).join(", ");
  const summary = `Removed ${names} from ${client.name}`;

  const remember = editClientRecord(places, client, (record) => ({
    ...record,
    moved: [...new Set([...record.moved, ...servers.map(({ candidate }) => candidate.name)])],
  }));

  return { summary, files: [editClientFile({ client, path, buildPatches }), remember] };
}

export function planRemoveClientServers(
  places: Places,
  client: KnownClient,
  servers: ClientServer[],
): ChangeSet {
  const serversByFile = Map.groupBy(servers, ({ candidate }) => candidate.path);

  return [...serversByFile].map(([path, inFile]) =>
    planRemovalFromFile(places, client, path, inFile),
  );
}
