// The reasons to leave a server in its client. A move must lose no setting and no restriction.

import { isDeepStrictEqual } from "node:util";
import type { KnownClient } from "../../clients/client.ts";
import { getCommandWords } from "../../clients/connect/launcher.ts";
import type { LostRule } from "../../clients/connect/lost-rules.ts";
import type { ImportCandidate } from "../../config/incoming.ts";
import { isFixedPath } from "../../config/launch-guard/fixed-paths.ts";
import { listCodePaths, looksLikePath } from "../../config/launch-guard/relative-paths.ts";
import { type Definition, isActive } from "../../config/server.ts";
import { listVariableNames } from "../../config/values.ts";
import { findMissingRules } from "../../policy/entries.ts";
import { asksFirst } from "../../policy/inspect.ts";
import { readDraftPolicy } from "../../policy/read.ts";
import { maskText } from "../../secrets/mask.ts";
import { type JsonObject, stringOr } from "../../shared/json.ts";

export interface MoveObstacle {
  /** Completes the sentence "db stays in Codex, because …". */
  reason: string;
  /** Completes the sentence "To move it, …". Absent when the user can't reasonably change this. */
  remedy?: string;
}

/** Clients give up on a call to our entry after about this long. */
const CLIENT_TIMEOUT_SECONDS = 60;

const cannotAsk = (client: KnownClient): MoveObstacle => ({
  reason: `some of its tools ask first, and ${client.name} can't show mcp-manager's questions`,
});

/** What keeps our server of the same name from replacing the client's. */
export function findObstacleInOurServer(
  ours: Definition | undefined,
  client: KnownClient,
  { name, entry, path }: ImportCandidate,
): MoveObstacle | undefined {
  if (!ours || ours.origin.source.project)
    return {
      reason: `mcp-manager has "${name}" only in this project, so other projects would lose it`,
      remedy: `run \`mcp-manager move ${name} user\``,
    };

  if (!isActive(ours))
    return {
      reason: `"${name}" is not in use in mcp-manager, so ${client.name} would lose it`,
      remedy: `turn it on with \`mcp-manager enable ${name}\`, or fix what \`mcp-manager list\` reports`,
    };

  if (findMissingRules(name, ours.raw, entry))
    return {
      reason: `it has restrictions there that "${name}" in mcp-manager lacks`,
      remedy: "add them with `mcp-manager expose` or `mcp-manager ask`",
    };

  if (entry.inheritEnv !== undefined && !isDeepStrictEqual(entry.inheritEnv, ours.raw.inheritEnv))
    return {
      reason: `mcp-manager would pass it other environment variables than its entry in ${path} does`,
      remedy: `set "inheritEnv": ${JSON.stringify(entry.inheritEnv)} for "${name}" in ${ours.origin.source.path}`,
    };

  return asksFirst(ours.config.policy) && !client.connectFormat.canAsk
    ? cannotAsk(client)
    : undefined;
}

/** A part of the entry that means something in whichever folder the client has open. */
function findProjectPath(entry: JsonObject): string | undefined {
  if (listVariableNames(entry).includes("workspaceFolder")) return "${workspaceFolder}";

  const words = getCommandWords(entry);
  const [program = ""] = words;
  const codePaths = [...(looksLikePath(program) ? [program] : []), ...listCodePaths(words)];

  const paths = [stringOr(entry.envFile) ?? []].flat();
  if (!isFixedPath(stringOr(entry.cwd) ?? ".")) paths.push(...codePaths);

  return paths.find((path) => !isFixedPath(path));
}

/** What importing the server would lose or change. */
export function findObstacleInImport(
  client: KnownClient,
  { name, original, status, entry, losses, path }: ImportCandidate,
): MoveObstacle | undefined {
  if (status === "invalid")
    return {
      reason: "its entry can't be imported",
      remedy: `fix what \`mcp-manager import ${client.id}\` reports`,
    };

  if (status === "conflict")
    return {
      reason: `mcp-manager has a different server named "${original}"`,
      remedy: `give it another name in ${path} and in any rules that name it`,
    };

  if (name !== original)
    return {
      reason: `mcp-manager would call it "${name}", and any rule in ${client.name} that names "${original}" would stop applying`,
      remedy: `rename it to "${name}" in ${path} and in those rules`,
    };

  if (losses.length > 0)
    return {
      reason: `part of its entry would be lost (${losses.join("; ")})`,
      remedy: `remove that part from ${path} if you don't need it`,
    };

  const projectPath = findProjectPath(entry);
  if (projectPath)
    return {
      reason: `its entry has ${maskText(projectPath)}, and mcp-manager uses the open folder only once you have trusted it`,
      remedy: `put a fixed path there in ${path}`,
    };

  if (entry.enabled === false)
    return { reason: "it is off there", remedy: `turn it on in ${client.name}` };

  if (Number(entry.timeout) > CLIENT_TIMEOUT_SECONDS)
    return {
      reason: `it has a timeout of ${entry.timeout} s, and a call through mcp-manager gets about ${CLIENT_TIMEOUT_SECONDS} s`,
      remedy: `remove the timeout from ${path} if you don't need it`,
    };

  return asksFirst(readDraftPolicy(entry)) && !client.connectFormat.canAsk
    ? cannotAsk(client)
    : undefined;
}

/** What the client's files say about a server, apart from its entry's fields. */
export interface ClientFacts {
  /** Its entry is in the object that the client reads servers from. */
  isInServerList: boolean;
  isInSeveralFiles: boolean;
  /** Another project's file that adds fields to its entry. */
  extendedBy: string | undefined;
  /** The profile of our entry, if that leaves out any of the server's tools. */
  narrowingProfile: string | undefined;
  lostRule: LostRule | undefined;
  hasComments: boolean;
  /** Why the client won't use our entry. */
  unusedEntryReason: string | undefined;
}

export function findObstacleInClient(
  client: KnownClient,
  { original, path }: ImportCandidate,
  facts: ClientFacts,
): MoveObstacle | undefined {
  if (!facts.isInServerList)
    return {
      reason: `its entry is not in the part of ${path} that ${client.name} reads servers from`,
      remedy: `put the entry under "${client.connectFormat.getServerListPath({}).join(".")}"`,
    };

  if (facts.isInSeveralFiles)
    return {
      reason: `another of ${client.name}'s files also has an entry named "${original}"`,
      remedy: `keep only the entry in ${path}`,
    };

  if (facts.extendedBy)
    return {
      reason: `${facts.extendedBy} adds to its entry, and would not work without it`,
      remedy: `remove "${original}" from that file`,
    };

  if (facts.narrowingProfile)
    return {
      reason: `${client.name} gets the profile ${facts.narrowingProfile}, which leaves out some of its tools`,
      remedy: `add "${original}" to that profile`,
    };

  if (facts.lostRule)
    return {
      reason: `${facts.lostRule.owner} in ${facts.lostRule.path} goes by the names of its tools, and they would get other names`,
    };

  if (facts.hasComments)
    return {
      reason: "its entry has comments, which would be lost",
      remedy: `move the comments out of its entry in ${path}`,
    };

  if (facts.unusedEntryReason)
    return {
      reason: `${client.name} won't use mcp-manager's entry (${facts.unusedEntryReason})`,
      remedy: `change that in ${client.name}'s settings`,
    };

  return undefined;
}
