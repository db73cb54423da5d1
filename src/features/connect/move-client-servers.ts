// Taking a client's own servers out of its file, once we have all of them.

import { isDeepStrictEqual } from "node:util";
import type { ChangeSet } from "../../changes/change-set.ts";
import { planClientEdit } from "../../clients/client-edit.ts";
import { entriesIn } from "../../clients/connect/client-file.ts";
import { ClientRules } from "../../clients/connect/client-rules.ts";
import { profileOf } from "../../clients/connect/entry.ts";
import type { KnownClient } from "../../clients/table.ts";
import type { Candidate } from "../../config/incoming.ts";
import type { Config } from "../../config/loader.ts";
import { ALL } from "../../config/profile.ts";
import { toolsIn } from "../../config/profiles.ts";
import { type Definition, isActive } from "../../config/server.ts";
import { formatOf } from "../../config/text/formats.ts";
import { findMissingRules } from "../../policy/entries.ts";
import { asksFirst } from "../../policy/inspect.ts";
import { readDraftPolicy } from "../../policy/read.ts";
import type { Files } from "../../runtime/interfaces.ts";
import { readText } from "../../shared/files/read.ts";
import { type JsonObject, own, type Patch } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { Failure } from "../../shared/problem.ts";
import { findImportsWithKeychain } from "../import/importer.ts";
import { whyNotStarted, writtenEntry } from "./client-entry.ts";

/** A server in one of a client's user files. */
export interface OwnServer {
  candidate: Candidate;
  /** The entry that was judged. */
  written: unknown;
  /** Why it can't be taken out, even once it is imported. */
  stays: string | undefined;
}

/** Clients give up on a call to our entry after about this long. */
const USUAL_SECONDS = 60;

const ASKS = "it asks first, and this client can't ask for us";

/** What keeps the entry that we have from standing in for the client's. */
function shortfallOf(
  ours: Definition | undefined,
  client: KnownClient,
  { name, entry }: Candidate,
): string | undefined {
  if (!ours || ours.origin.source.project) return "only this project has it";
  if (!isActive(ours)) return `your "${name}" is not in use`;
  if (findMissingRules(name, ours.raw, entry)) return `it has rules that your "${name}" lacks`;
  if (entry.inheritEnv !== undefined && !isDeepStrictEqual(entry.inheritEnv, ours.raw.inheritEnv))
    return `your "${name}" has another "inheritEnv"`;
  return asksFirst(ours.config.policy) && !client.wiring.canAsk ? ASKS : undefined;
}

function whyStays(manager: Files, client: KnownClient, candidate: Candidate): string | undefined {
  const { name, original, status, entry, losses } = candidate;
  if (status === "invalid") return "it can't be imported";
  if (status === "conflict") return "you have another server of that name";
  // The client's rules in other projects find it only by its name.
  if (name !== original) return `its name here would be "${name}"`;
  if (losses.length > 0) return `it doesn't arrive whole (${losses.join("; ")})`;
  if (entry.enabled === false) return "it is off";
  if (Number(entry.timeout) > USUAL_SECONDS) return "it has a long timeout of its own";
  if (asksFirst(readDraftPolicy(entry)) && !client.wiring.canAsk) return ASKS;
  return status === "new"
    ? undefined
    : shortfallOf(manager.store.getState().servers.get(name), client, candidate);
}

/** `chosen` is the profile that our entry is about to get. */
export async function ownServers(
  manager: Files,
  client: KnownClient,
  chosen: string | undefined,
): Promise<OwnServer[]> {
  const { places } = manager;
  // Read before they are judged, so that a change in between stops their removal.
  const files = client.userFiles(places, process.platform).map((path) => {
    const text = readText(path, LIMITS.importBytes) ?? "";
    return { path, text, file: formatOf(path).parse(text, path) };
  });
  const { candidates } = await findImportsWithKeychain(manager, client.id);
  const rules = new ClientRules(client, places);
  const entry = writtenEntry(manager, client);
  const off = whyNotStarted(entry, rules);
  const extensions = rules.extensions();
  const { profiles } = manager.store.getState();
  const profile = chosen ?? profileOf(entry);
  return files.flatMap(({ path, text, file }) => {
    const hasComment = formatOf(path).commentFinder(text);
    const listed = candidates.filter((each) => each.path === path && !each.toProject);
    return listed.map((candidate) => {
      const { original } = candidate;
      const written = own(entriesIn(client, file), original);
      const unread = rules.unreadRuleOn(original);
      const extended = extensions.find(({ name }) => name === original)?.path;
      const reasons = [
        whyStays(manager, client, candidate),
        written === undefined && "it is not where the client looks for servers",
        rules.entriesNamed(original) > 1 && "another of the client's files has it too",
        extended && `${extended} adds to its entry`,
        profile &&
          profile !== ALL &&
          !profiles.some(
            ({ name, items }) =>
              name === profile && items.some((item) => toolsIn(item, original) === "*"),
          ) &&
          `the profile ${profile}, which this client gets, leaves out some of it`,
        unread && `"${unread}" names its tools, and would no longer match them`,
        hasComment([...client.wiring.list(file), original]) && "its entry has comments",
        off,
      ];
      return { candidate, written, stays: reasons.find(Boolean) || undefined };
    });
  });
}

/** Judges the servers that are new to us again, by what our config would be with them. */
export function judgeImported(
  client: KnownClient,
  servers: OwnServer[],
  ours: Definition[],
): OwnServer[] {
  const byName = new Map(ours.map((server) => [server.name, server]));

  return servers.map((server) => {
    const { candidate, stays } = server;
    if (stays || candidate.status !== "new") return server;

    return { ...server, stays: shortfallOf(byName.get(candidate.name), client, candidate) };
  });
}

export function takeOut(client: KnownClient, servers: OwnServer[]): ChangeSet {
  return [...Map.groupBy(servers, ({ candidate }) => candidate.path)].map(([path, group]) => {
    const patches = (file: JsonObject, loadConfig: () => Config): Patch[] => {
      const ours = new Set(loadConfig().servers.map(({ name }) => name));

      return group.map(({ candidate: { name, original }, written }) => {
        if (!ours.has(name))
          throw new Failure(
            `Your "${name}" has just been removed`,
            "Nothing was changed. Try again.",
          );
        if (!isDeepStrictEqual(own(entriesIn(client, file), original), written))
          throw new Failure(
            `"${original}" has changed in ${path}`,
            "Nothing was changed. Try again.",
          );

        return { path: [...client.wiring.list(file), original] };
      });
    };
    const names = group.map(({ candidate }) => candidate.original).join(", ");

    return planClientEdit({
      client,
      path,
      summary: `Took ${names} out of ${client.name}`,
      patches,
    });
  });
}
