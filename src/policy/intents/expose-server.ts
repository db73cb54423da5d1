// Changes to a whole server's exposure, and to its allow-list.
import { isPattern, matchesPattern } from "../../shared/patterns.ts";
import { removeLayers } from "../combine.ts";
import { createListLayer, listListLayers, withExposure } from "../layers.ts";
import { createMatcher, matchAnySpelling } from "../spelling.ts";
import {
  createKeyFinder,
  hasListedTools,
  isAllowListTable,
  isHiddenWhole,
  listHidingKeys,
  listOpeningKeys,
  moveOpenRules,
  removeRules,
  type TableRule,
} from "../table.ts";
import type { Exposure, ListLayer, Policy, ToolExposure } from "../types.ts";
import type { Subject } from "./intent.ts";
import {
  findEffectiveRules,
  findStartingTable,
  hideRestIfNoneListed,
  inheritsAllowList,
  listAllRules,
  setTable,
} from "./table-edits.ts";

/** While a server with an allow-list is hidden, the list is saved in this field. */
const SAVED_LIST = "includeTools";

const findIncludeList = (policy: Policy): ListLayer | undefined =>
  listListLayers(policy).find(({ field }) => field === SAVED_LIST);

/** The list that the next exposure restores. An override has none, since `pi mcp` would reject the field there. */
export function findSavedList(
  policy: Policy,
  { inherited }: Pick<Subject, "inherited">,
): ListLayer | undefined {
  return !inherited && isHiddenWhole(policy.exposure) ? findIncludeList(policy) : undefined;
}

const keepHidingRules = (table: ToolExposure): ToolExposure =>
  removeRules(table, (key) => table[key] !== "hidden");

/** Sets `exposure`, and keeps `directTools` in step for the clients that read it. */
function setExposure(policy: Policy, exposure: Exposure): Policy {
  const old = policy.exposure.directTools;
  const staysAsItIs =
    old === undefined || (Array.isArray(old) && exposure !== "direct" && exposure !== "hidden");

  return withExposure(policy, {
    ...policy.exposure,
    exposure,
    directTools: staysAsItIs ? old : exposure === "direct",
  });
}

/** An item of `includeTools` matches more spellings than the rule did, and can't be an exception to a hiding rule. */
function canBeSaved(key: string, table: ToolExposure, subject: Subject): boolean {
  const names = subject.tools.map(({ name }) => name);
  const hiding = listHidingKeys(table);

  if (!isPattern(key) && matchAnySpelling(subject.name, hiding)(key) !== undefined) return false;
  if (names.includes(key)) return true;

  const matchAsItem = createMatcher(subject, [key], "allowing");

  return names.every((name) => matchAsItem(name) === undefined || matchesPattern(key, name));
}

/** Hides the listed tools too. They are saved where that is possible, so that the next exposure restores them. */
function hideAllowList(policy: Policy, subject: Subject): Policy {
  const table = listAllRules(policy, subject);
  const rest = keepHidingRules(table);
  const hasNoRoom = subject.inherited || findIncludeList(policy) || Object.hasOwn(table, "*");

  if (hasNoRoom)
    return setTable(policy, subject, { toolExposure: hideRestIfNoneListed(rest), inherits: false });

  const items = listOpeningKeys(table).filter((key) => canBeSaved(key, table, subject));
  const hidden = setTable(policy, subject, { toolExposure: rest, inherits: false });

  return {
    ...hidden,
    layers: [createListLayer(SAVED_LIST, items, true, policy.origin), ...hidden.layers],
  };
}

/** The table's keys match only as the server spells its tools, so each item is written that way. */
function spellAsServerDoes(item: string, subject: Subject): string[] {
  const names = subject.tools.map(({ name }) => name);
  if (names.includes(item)) return [item];

  const matchAsItem = createMatcher(subject, [item], "allowing");
  const allowed = names.filter((name) => matchAsItem(name) !== undefined);
  const others = allowed.filter((name) => !matchesPattern(item, name) && !isPattern(name));

  return isPattern(item) || others.length === 0 ? [item, ...others] : others;
}

function restoreAllowList(
  policy: Policy,
  subject: Subject,
  saved: ListLayer,
  exposure: Exposure,
): Policy {
  const { toolExposure } = policy.exposure;
  const findKey = createKeyFinder(subject.name, toolExposure);

  const listed = saved.items
    .flatMap((item) => spellAsServerDoes(item, subject))
    .filter((key) =>
      isPattern(key) ? !Object.hasOwn(toolExposure, key) : findKey(key) === undefined,
    )
    .map((key): TableRule => [key, exposure]);

  const restored = setTable(policy, subject, {
    toolExposure: hideRestIfNoneListed({ ...toolExposure, ...Object.fromEntries(listed) }),
  });

  return removeLayers(restored, (layer) => layer === saved);
}

function exposePlainServer(policy: Policy, subject: Subject, exposure: Exposure): Policy {
  const { toolExposure } = findStartingTable(policy, subject);
  const { directTools } = policy.exposure;
  const findKey = createKeyFinder(subject.name, findEffectiveRules(policy, subject).toolExposure);

  // A rule that exposes `*` would keep every tool from being hidden.
  const rest = removeRules(
    toolExposure,
    (key) => exposure === "hidden" && key === "*" && toolExposure[key] !== "hidden",
  );

  // `exposure` outranks `directTools`, so the tools that are named there need rules to stay direct.
  const staysDirect =
    Array.isArray(directTools) && exposure !== "direct" && exposure !== "hidden" ? directTools : [];
  const added = staysDirect
    .filter((tool) => !isPattern(tool) && findKey(tool) === undefined)
    .map((tool): TableRule => [tool, "direct"]);

  return setExposure(
    setTable(policy, subject, { toolExposure: { ...rest, ...Object.fromEntries(added) } }),
    exposure,
  );
}

export function exposeServer(policy: Policy, subject: Subject, exposure: Exposure): Policy {
  if (inheritsAllowList(policy, subject)) {
    const toolExposure = moveOpenRules(findStartingTable(policy, subject).toolExposure, exposure);

    return setExposure(setTable(policy, subject, { toolExposure }), exposure);
  }

  if (hasListedTools(findEffectiveRules(policy, subject))) {
    if (exposure === "hidden") return hideAllowList(policy, subject);

    return setTable(policy, subject, {
      toolExposure: moveOpenRules(listAllRules(policy, subject), exposure),
      inherits: false,
    });
  }

  const saved = exposure === "hidden" ? undefined : findSavedList(policy, subject);

  return saved
    ? restoreAllowList(policy, subject, saved, exposure)
    : exposePlainServer(policy, subject, exposure);
}

/** Hides the server and allows tools by name, so that tools which are added later stay hidden. */
export function keepOnly(
  policy: Policy,
  subject: Subject,
  tools: TableRule[],
  needsReadOnlyMark: boolean,
): Policy {
  const toolExposure = hideRestIfNoneListed({
    ...keepHidingRules(findStartingTable(policy, subject).toolExposure),
    ...Object.fromEntries(tools),
  });
  const change = { toolExposure, inherits: false, needsReadOnlyMark, writingTools: [] };

  return setExposure(setTable(policy, subject, change), "hidden");
}

/** Ends an allow-list. The rules that hide tools stay. */
export function openAll(
  policy: Policy,
  subject: Subject,
  exposure: Exposure,
  movesListed: boolean,
): Policy {
  const inherited = subject.inherited?.exposure;
  const listed = removeRules(findStartingTable(policy, subject).toolExposure, (key) => key === "*");
  const table = movesListed ? moveOpenRules(listed, exposure) : listed;

  const hiding = [listed, inherited?.toolExposure ?? {}]
    .flatMap(listHidingKeys)
    .filter((key) => key !== "*");
  const matchHiding = matchAnySpelling(subject.name, hiding);
  const isNeedless = (key: string): boolean =>
    table[key] === exposure && !isPattern(key) && matchHiding(key) === undefined;

  // Only a rule opens a list that the override inherits.
  const theRest = inherited && isAllowListTable(inherited) ? { "*": exposure } : {};

  const opened = setTable(policy, subject, {
    toolExposure: { ...removeRules(table, isNeedless), ...theRest } as ToolExposure,
    needsReadOnlyMark: false,
    writingTools: inherited?.needsReadOnlyMark ? ["*"] : [],
  });
  const saved = findSavedList(policy, subject);

  return removeLayers(setExposure(opened, exposure), (layer) => layer === saved);
}
