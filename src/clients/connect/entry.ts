// Our entry in a client's file: what a new one is, and what brings an old one up to date.
import { isDeepStrictEqual } from "node:util";
import { PROFILE_VARIABLE } from "../../config/profiles.ts";
import {
  arrayOr,
  compact,
  type JsonObject,
  objectOr,
  type Patch,
  stringOr,
} from "../../shared/json.ts";
import { isPattern, matchesPattern } from "../../shared/patterns.ts";
import type { KnownClient } from "../table.ts";
import { isPlainLaunch, wordsOf } from "./launcher.ts";

export interface Needs {
  launch: string[];
  isDirect: boolean;
  variables: string[];
  /** Undefined leaves the entry's own. */
  profile?: string | undefined;
}

const GATEWAY_TOOLS = ["find_tools", "call_read_only_tool", "call_tool"];

/** Whether these rules on our entry's tools work only if each tool is declared. One on the gateway needs the gateway. */
export function needsDirect(rules: string[]): boolean {
  const { gateway = [], others = [] } = Object.groupBy(rules, (rule) =>
    GATEWAY_TOOLS.some((tool) => matchesPattern(rule, tool)) ? "gateway" : "others",
  );
  return gateway.length === 0 && others.some((rule) => rule.includes("__") || isPattern(rule));
}

const splitFlags = (words: string[]): string[] =>
  words.flatMap((word) => (/^--(?:client|profile)=/.test(word) ? word.split(/=(.*)/s, 2) : word));

export function profileOf(entry: JsonObject): string | undefined {
  const flag = splitFlags(wordsOf(entry)).findLast((_, at, all) => all[at - 1] === "--profile");
  const variable = stringOr(objectOr(entry.env ?? entry.environment)[PROFILE_VARIABLE]);
  return flag ?? (variable && !/[${]/.test(variable) ? variable : undefined);
}

/** A wrapper such as `op run --`, and the flags that we don't set, are the user's, and stay. */
function wordsFor({ id, wiring }: KnownClient, old: JsonObject, needs: Needs): string[] {
  const written = wordsOf(old);
  let words = written;
  if (written.length === 0) words = [...needs.launch, "serve"];
  else if (isPlainLaunch(written)) words = [...needs.launch, ...written.slice(2)];
  const flags = [
    ["--client", id],
    ...(wiring.readsMcpJson ? [["--no-mcp-json"]] : []),
    ...(needs.isDirect ? [["--direct"]] : []),
    ...(needs.profile ? [["--profile", needs.profile]] : []),
  ];
  // An entry that was copied from another client must not go on applying that one's rules.
  const start = words.indexOf("serve");
  const given = splitFlags(words.slice(start)).map(
    (word, at, all) => flags.find(([flag]) => flag === all[at - 1])?.[1] ?? word,
  );
  const missing = flags.filter(([flag = ""]) => !given.includes(flag));
  return [...words.slice(0, start), ...given, ...missing.flat()];
}

/** Names are only ever added, since one that we don't know may be the user's. */
function forwarded({ wiring }: KnownClient, old: JsonObject, variables: string[]): JsonObject {
  const { forwarding } = wiring;
  if (forwarding.kind === "list") {
    const listed = arrayOr(old[forwarding.field]);
    const names = listed.map((item) => objectOr(item).name ?? item);
    return {
      [forwarding.field]: [...listed, ...variables.filter((name) => !names.includes(name))],
    };
  }
  if (forwarding.kind !== "reference") return {};
  const references = variables.map((name) => [name, forwarding.write(name)]);
  return { env: { ...Object.fromEntries(references), ...objectOr(old.env) } };
}

/** The changes to the entry at `path`, which is `old` now. */
export function entryPatches(
  client: KnownClient,
  path: string[],
  old: JsonObject | undefined,
  needs: Needs,
): Patch[] {
  const words = wordsFor(client, old ?? {}, needs);
  const fields = compact({
    ...(client.wiring.hasCommandList
      ? { command: words }
      : { command: words[0], args: words.slice(1) }),
    ...forwarded(client, old ?? {}, needs.variables),
  });
  if (!old) return [{ path, value: { ...client.wiring.fixed, ...fields } }];
  const { env, ...rest } = fields;
  const changes = (given: JsonObject, known: JsonObject, at: string[]): Patch[] =>
    Object.entries(given)
      .filter(([key, value]) => !isDeepStrictEqual(known[key], value))
      .map(([key, value]) => ({ path: [...at, key], value }));
  return [
    ...changes(rest, old, path),
    ...changes(objectOr(env), objectOr(old.env), [...path, "env"]),
  ];
}
