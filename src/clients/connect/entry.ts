// Builds our entry for a client's file, or the patches that bring an existing one up to date.
import { isDeepStrictEqual } from "node:util";
import { PROFILE_VARIABLE } from "../../config/session-variables.ts";
import {
  arrayOr,
  type JsonObject,
  objectOr,
  omitEmptyValues,
  type Patch,
  stringOr,
} from "../../shared/json.ts";
import { isPattern, matchesPattern } from "../../shared/patterns.ts";
import type { KnownClient } from "../client.ts";
import { getCommandWords, isPlainLaunch } from "./launcher.ts";

export interface EntryRequirements {
  /** The words that start mcp-manager. */
  launch: string[];
  /** `serve` must declare each tool, instead of the gateway. */
  isDirect: boolean;
  /** The variables that the client must pass on. */
  variables: string[];
  /** See `captureShellEnvironment`. */
  shellValues: Record<string, string>;
  /** Undefined keeps the profile that the entry has. */
  profile?: string | undefined;
}

export const GATEWAY_TOOLS = ["find_tools", "call_read_only_tool", "call_tool"];

/**
 * Whether a client's rules on our entry's tools need `--direct`. A rule on `db__drop` matches only if
 * that tool is declared. But a rule on `call_tool` matches only while the gateway is, so it wins.
 */
export function needsDirect(rules: string[]): boolean {
  const matchesGateway = (rule: string): boolean =>
    GATEWAY_TOOLS.some((tool) => matchesPattern(rule, tool));
  if (rules.some(matchesGateway)) return false;

  return rules.some((rule) => rule.includes("__") || isPattern(rule));
}

/** Turns `--client=codex` into two words. */
const splitFlagValues = (words: string[]): string[] =>
  words.flatMap((word) => (/^--(?:client|profile)=/.test(word) ? word.split(/=(.*)/s, 2) : word));

/** The profile that an entry chooses, by its flag or by a fixed value of the variable. */
export function readEntryProfile(entry: JsonObject): string | undefined {
  const words = splitFlagValues(getCommandWords(entry));
  const fromFlag = words.findLast((_, index) => words[index - 1] === "--profile");
  if (fromFlag !== undefined) return fromFlag;

  const fromVariable = stringOr(objectOr(entry.env ?? entry.environment)[PROFILE_VARIABLE]);

  return fromVariable && !/[${]/.test(fromVariable) ? fromVariable : undefined;
}

/** A wrapper such as `op run --` is the user's, so a command that has one is kept. */
function updateLaunch(words: string[], launch: string[]): string[] {
  if (words.length === 0) return [...launch, "serve"];

  return isPlainLaunch(words) ? [...launch, ...words.slice(2)] : words;
}

/** Each flag, with its value if it has one. */
function listRequiredFlags(
  { id, connectFormat: wiring }: KnownClient,
  { isDirect, profile }: EntryRequirements,
): string[][] {
  const flags = [["--client", id]];

  if (wiring.readsMcpJson) flags.push(["--no-mcp-json"]);
  if (isDirect) flags.push(["--direct"]);
  if (profile) flags.push(["--profile", profile]);

  return flags;
}

/** Flags that the user added are kept. */
function buildCommand(
  client: KnownClient,
  oldEntry: JsonObject,
  requirements: EntryRequirements,
): string[] {
  const words = updateLaunch(getCommandWords(oldEntry), requirements.launch);
  const flags = listRequiredFlags(client, requirements);
  const serveIndex = words.indexOf("serve");

  // Values are replaced, or an entry copied from another client would keep applying that one's rules.
  const serveWords = splitFlagValues(words.slice(serveIndex)).map(
    (word, index, all) => flags.find(([flag]) => flag === all[index - 1])?.[1] ?? word,
  );
  const missingFlags = flags.filter(([flag = ""]) => !serveWords.includes(flag));

  return [...words.slice(0, serveIndex), ...serveWords, ...missingFlags.flat()];
}

/** Variables are only ever added, since the user may have added the others. */
function buildVariableFields(
  { connectFormat: { forwarding } }: KnownClient,
  oldEntry: JsonObject,
  variables: string[],
): JsonObject {
  if (forwarding.kind === "list") {
    const items = arrayOr(oldEntry[forwarding.field]);
    const names = items.map((item) => objectOr(item).name ?? item);
    const missing = variables.filter((name) => !names.includes(name));

    return { [forwarding.field]: [...items, ...missing] };
  }

  if (forwarding.kind === "reference") {
    const references = variables.map((name) => [name, forwarding.formatReference(name)]);

    return { env: { ...Object.fromEntries(references), ...objectOr(oldEntry.env) } };
  }

  return {};
}

const patchChangedFields = (wanted: JsonObject, current: JsonObject, path: string[]): Patch[] =>
  Object.entries(wanted)
    .filter(([key, value]) => !isDeepStrictEqual(current[key], value))
    .map(([key, value]) => ({ path: [...path, key], value }));

/** The patches that create or update the entry at `path`. There are none when it is up to date. */
export function buildEntryPatches(
  client: KnownClient,
  path: string[],
  oldEntry: JsonObject | undefined,
  requirements: EntryRequirements,
): Patch[] {
  const words = buildCommand(client, oldEntry ?? {}, requirements);
  const commandFields = client.connectFormat.hasCommandList
    ? { command: words }
    : { command: words[0], args: words.slice(1) };
  const variableFields = buildVariableFields(client, oldEntry ?? {}, requirements.variables);
  const fields = omitEmptyValues({
    ...commandFields,
    ...variableFields,
    env: { ...objectOr(variableFields.env), ...requirements.shellValues },
  });

  if (!oldEntry) return [{ path, value: { ...client.connectFormat.requiredFields, ...fields } }];

  const { env, ...otherFields } = fields;

  return [
    ...patchChangedFields(otherFields, oldEntry, path),
    ...patchChangedFields(objectOr(env), objectOr(oldEntry.env), [...path, "env"]),
  ];
}
