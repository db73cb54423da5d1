// One tool goes by several names: `get-env`, `get_env`, `files/get-env` and `mcp__files__get_env`.
// A rule that restricts matches all of them, so that a slip never leaves a tool open. A rule that frees matches fewer.
import { createMcpToolName } from "@earendil-works/pi-mcp";
import { isPattern, matchesPattern } from "../shared/patterns.ts";
import type { ServerTools, Spelling } from "./types.ts";

/** Returns the rule that matches a tool's name. A name wins over a pattern. */
export type Matcher = (tool: string) => string | undefined;

const ENDS_IN_HASH = /_[0-9a-f]{8}$/;

/** Stands for any tool's name, since no rule holds this character. */
export const ANY_NAME = "\uE000";

/** The model sees `_` for any punctuation. Letters of other scripts stay, or all such names would be one. */
function normalize(name: string): string {
  return name
    .trim()
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\w*\u0080-\uffff]/g, "_");
}

/** What clients put before a tool's name, longest first. */
const listPrefixes = (server: string): string[] =>
  [`mcp__${server}__`, `${server}__`, `${server}_`].map(normalize);

/** Normalizes a rule, and removes the server's name from its start: `mcp__files__get` becomes `get`. */
export function removeServerPrefix(server: string, rule: string): string {
  const name = normalize(rule);
  const prefix = listPrefixes(server).find((each) => name.startsWith(each));

  return name.slice(prefix?.length ?? 0);
}

/** `files_*` and `*__get_*` may be about full names. `*file*` is not, even on a server called `files`. */
const mayNameServer = (server: string, rule: string): boolean =>
  /__|\//.test(rule) || normalize(rule).startsWith(normalize(`${server}_`));

/** `files/*` and `mcp__files__*` can only be read with the server's name in front. `files_*` can be read both ways. */
function isAmbiguous(server: string, rule: string): boolean {
  const [full = "", double = ""] = listPrefixes(server);
  const name = normalize(rule);
  const isExplicit = rule.includes("/") || name.startsWith(full) || name.startsWith(double);

  return !isExplicit && mayNameServer(server, rule);
}

/** `git/*` is about the server `git`, and not about this server's `git_status`. */
export function isForAnotherServer(server: string, rule: string): boolean {
  const slash = rule.indexOf("/");

  return slash >= 0 && !matchesPattern(normalize(rule.slice(0, slash)), normalize(server));
}

function matchExactly(rules: readonly string[]): Matcher {
  const names = new Set(rules.filter((rule) => !isPattern(rule)));
  const patterns = rules.filter(isPattern);

  return (tool) =>
    names.has(tool) ? tool : patterns.find((pattern) => matchesPattern(pattern, tool));
}

/** In any letter case and punctuation, but never behind the server's name. */
function matchOwnName(rules: readonly string[]): Matcher {
  const written = new Map(rules.map((rule) => [normalize(rule), rule]));
  const match = matchExactly([...written.keys()]);

  return (tool) => written.get(match(normalize(tool)) ?? ANY_NAME);
}

function listSpellings(
  server: string,
  tool: string,
  prefixes: string[],
  withHash: boolean,
): string[] {
  const bare = normalize(tool);
  const asModelSeesIt = `${prefixes[0]}${tool.replace(/\W/g, "_").toLowerCase()}`;
  const hashed = withHash ? [createMcpToolName(server, tool, () => true).toLowerCase()] : [];

  return [bare, ...prefixes.map((prefix) => prefix + bare), asModelSeesIt, ...hashed];
}

/** With `isWidest`, every pattern is tried on the full names too, as other adapters do for `excludeTools`. */
export function matchAnySpelling(
  server: string,
  all: readonly string[],
  isWidest: boolean = false,
): Matcher {
  if (all.length === 0) return () => undefined;

  const { ours = [], foreign = [] } = Object.groupBy(all, (rule) =>
    isForAnotherServer(server, rule) ? "foreign" : "ours",
  );
  const names = new Map(
    ours.filter((rule) => !isPattern(rule)).map((rule) => [normalize(rule), rule]),
  );
  const patterns = ours.filter(isPattern).map((rule) => ({
    rule,
    pattern: normalize(rule),
    triesFullNames: isWidest || mayNameServer(server, rule),
  }));

  const prefixes = listPrefixes(server);
  const withHash = ours.some((rule) => ENDS_IN_HASH.test(rule));

  return (tool) => {
    const spellings = listSpellings(server, tool, prefixes, withHash);
    const name = spellings.find((spelling) => names.has(spelling));
    if (name !== undefined) return names.get(name);

    const match = patterns.find(({ pattern, triesFullNames }) =>
      spellings
        .slice(0, triesFullNames ? undefined : 1)
        .some((each) => matchesPattern(pattern, each)),
    );
    if (match) return match.rule;

    // A tool's own name can have a slash in it.
    return tool.includes("/") ? foreign.find((rule) => matchesPattern(rule, tool)) : undefined;
  };
}

/**
 * On a server called `search`, the item `search_*` of an allow-list means the tools whose own names start so.
 * Such an item is read behind the server's name only if it matches no own name, and never if it would then allow all.
 */
function matchAllowing({ name: server, tools }: ServerTools, all: readonly string[]): Matcher {
  const prefixes = listPrefixes(server);
  const ownNames = all.some((rule) => isAmbiguous(server, rule))
    ? tools.map(({ name }) => normalize(name))
    : [];
  const ownNameSet = new Set(ownNames);

  const isAboutOwnNames = (rule: string): boolean => {
    const pattern = normalize(rule);

    if (!isAmbiguous(server, rule)) return false;
    if (!isPattern(rule)) return ownNameSet.has(pattern);

    return [...prefixes.map((prefix) => prefix + ANY_NAME), ...ownNames].some((name) =>
      matchesPattern(pattern, name),
    );
  };

  const { own = [], others = [] } = Object.groupBy(all, (rule) =>
    isAboutOwnNames(rule) ? "own" : "others",
  );
  const matchOwn = matchOwnName(own);
  const matchOthers = matchAnySpelling(server, others);

  return (tool) => matchOthers(tool) ?? matchOwn(tool);
}

/** In a setting, an exception such as `!files/save` is for one server's tool. */
export const removeServerSlash = (server: string, rule: string): string =>
  rule.startsWith(`${server}/`) ? rule.slice(server.length + 1) : rule;

export function createMatcher(
  server: ServerTools,
  rules: readonly string[],
  spelling: Spelling,
): Matcher {
  switch (spelling) {
    case "exact":
      return matchExactly(rules);
    case "exception":
      return matchExactly(rules.map((rule) => removeServerSlash(server.name, rule)));
    case "allowing":
      return matchAllowing(server, rules);
    case "any":
    case "widest":
      return matchAnySpelling(server.name, rules, spelling === "widest");
  }
}

/** Whether a pattern matches some tools by their own names, and more if it is read behind the server's name. */
export function hasTwoReadings({ name, tools }: ServerTools, pattern: string): boolean {
  if (!isPattern(pattern) || !isAmbiguous(name, pattern)) return false;

  const matchOwn = matchOwnName([pattern]);
  const matching = filterNamedTools(
    name,
    pattern,
    tools.map((tool) => tool.name),
  );
  const byOwnName = matching.filter((tool) => matchOwn(tool) !== undefined);

  return byOwnName.length > 0 && byOwnName.length < matching.length;
}

/** The tools that one rule names, in any spelling. */
export function filterNamedTools(server: string, rule: string, tools: readonly string[]): string[] {
  const match = matchAnySpelling(server, [rule]);

  return tools.filter((tool) => match(tool) !== undefined);
}

/** Each pattern over tools' own names that a rule may stand for. */
export function listReadings(server: string, written: string): string[] {
  const prefixes = listPrefixes(server);
  const rule = normalize(written);
  const matching = prefixes.filter((prefix) => rule.startsWith(prefix));

  // Its `*` could stand for a part of the server's name.
  if (isPattern(rule) && mayNameServer(server, written) && matching[0] !== prefixes[0])
    return ["*"];

  return [rule, ...matching.map((prefix) => rule.slice(prefix.length))];
}

function patternsMeet(first: string, second: string): boolean {
  if (!isPattern(first) || !isPattern(second))
    return matchesPattern(first, second) || matchesPattern(second, first);

  const [partsA, partsB] = [first.split("*"), second.split("*")];
  const [headA = "", headB = ""] = [partsA[0], partsB[0]];
  const [tailA = "", tailB = ""] = [partsA.at(-1), partsB.at(-1)];

  const headsMeet = headA.startsWith(headB) || headB.startsWith(headA);
  const tailsMeet = tailA.endsWith(tailB) || tailB.endsWith(tailA);

  return headsMeet && tailsMeet;
}

/** Whether some tool, also one that doesn't exist yet, could match both rules. When in doubt, it could. */
export function mayOverlap(server: string, first: string, second: string): boolean {
  const readings = listReadings(server, second);

  return listReadings(server, first).some((a) => readings.some((b) => patternsMeet(a, b)));
}
