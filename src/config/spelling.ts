import { createMcpToolName } from "@earendil-works/pi-mcp";

import { isPattern, matchesPattern } from "../shared/patterns.ts";

/**
 * One form for all the ways to type a name. The model sees `_` for any punctuation; other scripts' letters stay, or all
 * such names would be one.
 */
const canonical = (name: string): string =>
  name
    .trim()
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\w*\u0080-\uffff]/g, "_");

const HASHED = /_[0-9a-f]{8}$/;

/** What clients put before a tool's name, longest first. */
const prefixesOf = (server: string): string[] =>
  [`mcp__${server}__`, `${server}__`, `${server}_`].map(canonical);

/** A rule as it reads behind the server's name, whether or not it is written with it. */
export function withoutServer(server: string, rule: string): string {
  const name = canonical(rule);
  return name.slice(prefixesOf(server).find((prefix) => name.startsWith(prefix))?.length ?? 0);
}

/** `*file*` is about tools' names, also on a server called `files`. `files_*` and `*__get_*` are about full ones. */
const speaksOfServer = (server: string, pattern: string): boolean =>
  /__|\//.test(pattern) || canonical(pattern).startsWith(canonical(`${server}_`));

/** `git/*` is about the server `git`, and not about this one's `git_status`. */
export const isForAnother = (server: string, rule: string): boolean =>
  rule.includes("/") &&
  !matchesPattern(canonical(rule.slice(0, rule.indexOf("/"))), canonical(server));

/**
 * Finds the rule that names a tool in any spelling: bare, behind its server, or as the model sees it. A name wins over
 * a pattern. With `wide`, every pattern is tried on the full names too, as other adapters do for `excludeTools`.
 */
export function ruleFinder(
  server: string,
  all: readonly string[],
  { wide = false } = {},
): (tool: string) => string | undefined {
  if (all.length === 0) return () => undefined;
  const { rules = [], foreign = [] } = Object.groupBy(all, (rule) =>
    isForAnother(server, rule) ? "foreign" : "rules",
  );
  const names = new Map(
    rules.filter((rule) => !isPattern(rule)).map((rule) => [canonical(rule), rule]),
  );
  const patterns = rules.filter(isPattern).map((rule) => ({
    rule,
    pattern: canonical(rule),
    isFull: wide || speaksOfServer(server, rule),
  }));
  const prefixes = prefixesOf(server);
  const hasHashes = rules.some((rule) => HASHED.test(rule));

  return (tool) => {
    const bare = canonical(tool);
    const spellings = [
      bare,
      ...prefixes.map((prefix) => prefix + bare),
      `${prefixes[0]}${tool.replace(/\W/g, "_").toLowerCase()}`,
      ...(hasHashes ? [createMcpToolName(server, tool, () => true).toLowerCase()] : []),
    ];
    const named = spellings.find((spelling) => names.has(spelling));
    if (named !== undefined) return names.get(named);
    const matching = patterns.find(({ pattern, isFull }) =>
      (isFull ? spellings : [bare]).some((spelling) => matchesPattern(pattern, spelling)),
    );
    // A tool's own name can have a slash in it.
    return (
      matching?.rule ??
      (tool.includes("/") ? foreign.find((rule) => matchesPattern(rule, tool)) : undefined)
    );
  };
}

/** The tools that one rule names, in any spelling. */
export function toolsNamedBy(server: string, rule: string, tools: readonly string[]): string[] {
  const finds = ruleFinder(server, [rule]);
  return tools.filter((tool) => finds(tool) !== undefined);
}

/** Whether some tool, also one that doesn't exist yet, could match both rules. When in doubt, it could. */
export function mayOverlap(server: string, first: string, second: string): boolean {
  const prefixes = prefixesOf(server);
  const readings = (written: string): string[] => {
    const rule = canonical(written);
    const behind = prefixes.filter((prefix) => rule.startsWith(prefix));
    // Its `*` could stand for a part of the server's name.
    if (isPattern(rule) && speaksOfServer(server, written) && behind[0] !== prefixes[0])
      return ["*"];
    return [rule, ...behind.map((prefix) => rule.slice(prefix.length))];
  };
  const meet = (a: string, b: string): boolean => {
    if (!isPattern(a) || !isPattern(b)) return matchesPattern(a, b) || matchesPattern(b, a);
    const [[headA = "", ...restA], [headB = "", ...restB]] = [a.split("*"), b.split("*")];
    const [tailA = "", tailB = ""] = [restA.at(-1), restB.at(-1)];
    return (
      (headA.startsWith(headB) || headB.startsWith(headA)) &&
      (tailA.endsWith(tailB) || tailB.endsWith(tailA))
    );
  };
  return readings(first).some((a) => readings(second).some((b) => meet(a, b)));
}
