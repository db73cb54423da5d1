import { isDeepStrictEqual } from "node:util";
import type { EntryEdit } from "../../config/edits.ts";
import { INHERITS } from "../../config/restrictions.ts";
import {
  exposureRuleFinder,
  hidingKeys,
  isAllowList,
  listsExceptions,
  movedTo,
  openingKeys,
  patternRules,
  type ToolExposure,
} from "../../config/rules.ts";
import { type Exposure, exposureSchema } from "../../config/schema.ts";
import type { ServerConfig } from "../../config/server.ts";
import { mayOverlap, ruleFinder } from "../../config/spelling.ts";
import { isObject, type JsonObject, mapValues, own, type Patch } from "../../shared/json.ts";
import { isPattern } from "../../shared/patterns.ts";

/** The server whose entry is edited. */
export interface Subject {
  name: string;
  /** As it is with this entry, and without any that is laid over it. */
  config: ServerConfig;
  /** When the entry is a project's override, the config that it is laid over. */
  inherited: ServerConfig | undefined;
  /** The names of its tools, as far as they are known. */
  tools: string[];
}

type Rule = [key: string, exposure: Exposure];

const without = (rules: ToolExposure, goes: (key: string) => boolean): ToolExposure =>
  Object.fromEntries(Object.entries(rules).filter(([key]) => !goes(key)));

/**
 * The rules that an entry has, or that an override's first ones start from. A copy of a rule that exposes would name its
 * tool, and keep it open after the user has hidden it. So those are inherited, and only hiding rules are copied, for
 * Pi's built-in support, unless one would then beat its own exception.
 */
function rulesOf(raw: JsonObject, { name, inherited, tools }: Subject): ToolExposure {
  if (isObject(raw.toolExposure))
    return mapValues(raw.toolExposure, (value) => exposureSchema.parse(value));
  const rules = inherited?.toolExposure ?? {};
  const opening = openingKeys(rules);
  if (opening.length === 0) return rules;
  const real = new Set(tools);
  const hasException = (key: string): boolean =>
    !real.has(key) && opening.some((other) => mayOverlap(name, key, other));
  return {
    ...without(rules, (key) => rules[key] !== "hidden" || hasException(key)),
    [INHERITS]: "codemode",
  };
}

/** The override's rules are followed by those of an allow-list that it inherits. */
function inheritsList(raw: JsonObject, subject: Subject): boolean {
  if (!subject.inherited || !listsExceptions(subject.inherited)) return false;
  const isMoved = (exposureSchema.safeParse(raw.exposure).data ?? "hidden") !== "hidden";
  return isMoved || Object.hasOwn(rulesOf(raw, subject), INHERITS);
}

/** The entry's own rules, with any that it inherits written out. */
function allRules(raw: JsonObject, subject: Subject): ToolExposure {
  const rules = rulesOf(raw, subject);
  return Object.hasOwn(rules, INHERITS) ? subject.config.toolExposure : rules;
}

const moved = (
  exposure: Exposure,
  { [INHERITS]: marker, ...rules }: ToolExposure,
): ToolExposure => ({
  ...movedTo(exposure, rules),
  ...(marker && { [INHERITS]: marker }),
});

/** The fewest patches that give the entry these rules. Only the order of patterns matters. */
function rulePatches(raw: JsonObject, subject: Subject, next: ToolExposure): Patch[] {
  const current = rulesOf(raw, subject);
  const [before, after] = [patternRules(current), patternRules(next)];
  if (isDeepStrictEqual([current, before], [next, after])) return [];
  if (!isObject(raw.toolExposure)) return [{ path: ["toolExposure"], value: next }];
  // Patterns that are already in order stay in place; the rest are removed and added after them.
  const staying = new Set<string>();
  for (const [key] of before) if (key === after[staying.size]?.[0]) staying.add(key);
  const isMoved = (key: string): boolean => isPattern(key) && !staying.has(key);
  const removed = Object.keys(current).filter((key) => isMoved(key) || !Object.hasOwn(next, key));
  const written = Object.keys(next).filter(
    (key) => isMoved(key) || own(current, key) !== next[key],
  );
  return [
    ...removed.map((key) => ({ path: ["toolExposure", key] })),
    ...written.map((key) => ({ path: ["toolExposure", key], value: next[key] })),
  ];
}

/** Without its last tool, an allow-list would be a server that is merely hidden, which any exposure opens whole. */
const closedIfEmpty = (rules: ToolExposure): ToolExposure =>
  openingKeys(rules).length > 0 ? rules : { ...rules, "*": "hidden" };

function changeRules(subject: Subject, change: (rules: ToolExposure) => ToolExposure): EntryEdit {
  return (raw) => {
    const next = change(rulesOf(raw, subject));
    if (!listsExceptions(subject.config) || inheritsList(raw, subject))
      return rulePatches(raw, subject, next);
    // A list that the override makes of inherited rules can lose its last tool too, so it is written out.
    return rulePatches(raw, subject, closedIfEmpty(change(allRules(raw, subject))));
  };
}

/** Sets `exposure`, and keeps `directTools` in step for the clients that read it. */
function exposurePatches({ directTools }: JsonObject, exposure: Exposure): Patch[] {
  const staysAsItIs =
    directTools === undefined ||
    (Array.isArray(directTools) && exposure !== "direct" && exposure !== "hidden");
  return [
    { path: ["exposure"], value: exposure },
    ...(staysAsItIs ? [] : [{ path: ["directTools"], value: exposure === "direct" }]),
  ];
}

/** A hidden server's `includeTools` is its allow-list, put away. */
function putAwayIn(raw: JsonObject, { config }: Subject): string[] | undefined {
  const isShut = config.exposure === "hidden" && !listsExceptions(config) && !isAllowList(config);
  return isShut && Array.isArray(raw.includeTools) ? raw.includeTools.map(String) : undefined;
}

/** Hides the listed tools too. `includeTools` remembers them where it can, so that the next exposure brings them back. */
function hideListed(raw: JsonObject, subject: Subject): Patch[] {
  const rules = allRules(raw, subject);
  const rest = without(rules, (key) => rules[key] !== "hidden");
  if (subject.inherited || raw.includeTools || Object.hasOwn(rules, "*"))
    return rulePatches(raw, subject, closedIfEmpty(rest));
  return [
    { path: ["includeTools"], value: openingKeys(rules) },
    ...rulePatches(raw, subject, rest),
  ];
}

/** For a server that lists exceptions, this moves the listed tools, and the rest stay hidden. */
export function setExposure(subject: Subject, exposure: Exposure): EntryEdit {
  const { name, config } = subject;
  return (raw) => {
    const rules = rulesOf(raw, subject);
    if (inheritsList(raw, subject))
      return [
        ...exposurePatches(raw, exposure),
        ...rulePatches(raw, subject, moved(exposure, rules)),
      ];
    if (listsExceptions(config) && exposure === "hidden") return hideListed(raw, subject);
    if (listsExceptions(config))
      return rulePatches(raw, subject, movedTo(exposure, allRules(raw, subject)));
    const ruleFor = exposureRuleFinder(name, config.toolExposure);
    const putAway =
      exposure === "hidden" || subject.inherited ? undefined : putAwayIn(raw, subject);
    if (putAway) {
      const listed = putAway
        .filter((key) => ruleFor(key) === undefined)
        .map((key): Rule => [key, exposure]);
      const next = closedIfEmpty({ ...rules, ...Object.fromEntries(listed) });
      return [...rulePatches(raw, subject, next), { path: ["includeTools"] }];
    }
    // A rule for `*` would leave every tool as it is.
    const rest = without(
      rules,
      (key) => exposure === "hidden" && key === "*" && rules[key] !== "hidden",
    );
    // `exposure` outranks `directTools`, so the tools named there need rules to stay direct.
    const stayDirect =
      Array.isArray(raw.directTools) && exposure !== "direct" && exposure !== "hidden"
        ? raw.directTools.map(String)
        : [];
    const added = stayDirect
      .filter((tool) => !isPattern(tool) && ruleFor(tool) === undefined)
      .map((tool): Rule => [tool, "direct"]);
    return [
      ...exposurePatches(raw, exposure),
      ...rulePatches(raw, subject, { ...rest, ...Object.fromEntries(added) }),
    ];
  };
}

/** The first matching pattern wins, so this one goes ahead of those that `yields` picks, unless it is there already. */
function placed(
  rules: ToolExposure,
  [key, exposure]: Rule,
  yields: (old: string) => boolean,
): ToolExposure {
  const entries = Object.entries({ ...rules, [key]: exposure });
  const at = entries.findIndex(([old]) => old === key || (isPattern(old) && yields(old)));
  return Object.fromEntries(
    entries.filter(([old]) => old !== key).toSpliced(at, 0, [key, exposure]),
  );
}

function withPattern(
  server: string,
  rules: ToolExposure,
  pattern: string,
  exposure: Exposure,
): ToolExposure {
  if (exposure !== "hidden")
    return placed(rules, [pattern, exposure], (old) => old === "*" && rules[old] === "hidden");
  return placed(
    rules,
    [pattern, exposure],
    (old) => rules[old] !== "hidden" && mayOverlap(server, old, pattern),
  );
}

/** A tool's own rule would outrank a pattern that hides it, or its name in another spelling. */
function withoutOwnRules(
  { name, tools }: Subject,
  rules: ToolExposure,
  hiding: string[],
): ToolExposure {
  const real = new Set(tools);
  const matches = ruleFinder(
    name,
    hiding.filter((key) => isPattern(key) || !real.has(key)),
  );
  return without(
    rules,
    (key) =>
      rules[key] !== "hidden" && !isPattern(key) && key !== INHERITS && matches(key) !== undefined,
  );
}

/** `keys` are names and patterns. An undefined exposure removes their rules. */
export function setToolExposure(
  subject: Subject,
  keys: string[],
  exposure: Exposure | undefined,
): EntryEdit {
  const all = new Set(keys);
  const chosen = new Set(keys.filter((key) => !isPattern(key)));
  const change = (rules: ToolExposure): ToolExposure => {
    if (!exposure) return without(rules, (key) => all.has(key));
    const named = { ...rules, ...Object.fromEntries([...chosen].map((tool) => [tool, exposure])) };
    const cleared = exposure === "hidden" ? withoutOwnRules(subject, named, keys) : named;
    return keys
      .filter(isPattern)
      .reduce((next, key) => withPattern(subject.name, next, key, exposure), cleared);
  };
  return (raw) => {
    const patches = changeRules(subject, change)(raw);
    const { directTools } = raw;
    const listed =
      directTools === true
        ? subject.tools
        : Array.isArray(directTools)
          ? directTools.map(String)
          : [];
    const next =
      exposure === "direct" ? new Set([...listed, ...chosen]) : new Set(listed).difference(chosen);
    const isTruthful =
      directTools === undefined ||
      next.size === listed.length ||
      (directTools === true && !exposure);
    if (isTruthful || (directTools === true && exposure === "direct")) return patches;
    return [...patches, { path: ["directTools"], value: [...next] }];
  };
}

/** Puts another rule in a pattern's place. */
export const replacePattern = (subject: Subject, pattern: string, rule: Rule): EntryEdit =>
  changeRules(subject, (rules) =>
    Object.fromEntries(
      Object.entries({ ...rules, [pattern]: rule[1] }).map((old) =>
        old[0] === pattern ? rule : old,
      ),
    ),
  );

/** Moves a pattern one place up or down among the patterns. */
export const movePattern = (subject: Subject, pattern: string, step: -1 | 1): EntryEdit =>
  changeRules(subject, (rules) => {
    const patterns = patternRules(rules);
    const at = patterns.findIndex(([key]) => key === pattern);
    if (at >= 0) patterns.splice(Math.max(0, at + step), 0, ...patterns.splice(at, 1));
    return { ...without(rules, isPattern), ...Object.fromEntries(patterns) };
  });

/** Hides the server and allows tools by name, so that tools added later stay hidden. */
export function allowOnly(subject: Subject, allowed: Rule[]): EntryEdit {
  return (raw) => {
    const rules = rulesOf(raw, subject);
    const listed = Object.fromEntries(allowed);
    const kept = without(rules, (key) => rules[key] !== "hidden" && !Object.hasOwn(listed, key));
    return [
      ...exposurePatches(raw, "hidden"),
      ...rulePatches(raw, subject, closedIfEmpty({ ...kept, ...listed })),
    ];
  };
}

/** Ends an allow-list. Rules that hide tools stay. With `moveListed`, the listed tools get the exposure too. */
export function openAll(subject: Subject, exposure: Exposure, moveListed: boolean): EntryEdit {
  const { name, inherited } = subject;
  return (raw) => {
    const listed = without(rulesOf(raw, subject), (key) => key === "*");
    const rules = moveListed ? moved(exposure, listed) : listed;
    const wouldHide = ruleFinder(
      name,
      [listed, inherited?.toolExposure ?? {}].flatMap(hidingKeys).filter((key) => key !== "*"),
    );
    const next = without(
      rules,
      (key) =>
        rules[key] === exposure &&
        !isPattern(key) &&
        key !== INHERITS &&
        wouldHide(key) === undefined,
    );
    // Only a rule opens a list that the override inherits.
    const rest = inherited && isAllowList(inherited) ? { "*": exposure } : undefined;
    return [
      ...exposurePatches(raw, exposure),
      ...rulePatches(raw, subject, { ...next, ...rest }),
      ...(putAwayIn(raw, subject) && !inherited ? [{ path: ["includeTools"] }] : []),
    ];
  };
}
