// Changes to a whole server's exposure, and to its allow-list.
import { isPattern } from "../../shared/patterns.ts";
import { withExposure } from "../layers.ts";
import { matchAnySpelling } from "../spelling.ts";
import {
  createKeyFinder,
  findOpenedTools,
  hasListedTools,
  hasSavedRules,
  isAllowListTable,
  isSavedKey,
  listHidingKeys,
  moveOpenRules,
  removeRules,
  restoreSavedRules,
  saveOpenRules,
  type TableRule,
} from "../table.ts";
import type { Exposure, Policy, ToolExposure } from "../types.ts";
import type { Subject } from "./intent.ts";
import {
  findEffectiveRules,
  findStartingTable,
  hideRestIfNoneListed,
  inheritsAllowList,
  listAllRules,
  setTable,
} from "./table-edits.ts";

const keepHidingRules = (table: ToolExposure): ToolExposure =>
  removeRules(table, (key) => findOpenedTools(table, key) !== undefined);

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

/** Hides the listed tools too. Their rules are saved, so that the next exposure restores them. */
function hideAllowList(policy: Policy, subject: Subject): Policy {
  const toolExposure = hideRestIfNoneListed(saveOpenRules(listAllRules(policy, subject)));

  return setTable(policy, subject, { toolExposure, inherits: false });
}

function restoreAllowList(policy: Policy, subject: Subject, exposure: Exposure): Policy {
  const restored = restoreSavedRules(listAllRules(policy, subject), exposure);

  return setTable(policy, subject, {
    toolExposure: hideRestIfNoneListed(restored),
    inherits: false,
  });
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

  return exposure !== "hidden" && hasSavedRules(findEffectiveRules(policy, subject))
    ? restoreAllowList(policy, subject, exposure)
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
  const listed = removeRules(
    findStartingTable(policy, subject).toolExposure,
    (key) => key === "*" || isSavedKey(key),
  );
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

  return setExposure(opened, exposure);
}
