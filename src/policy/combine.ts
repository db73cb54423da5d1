// Combines policies.
import { isPattern } from "../shared/patterns.ts";
import { createTableLayers, isOwnLayer, withExposure, withQuestionItems } from "./layers.ts";
import { matchAnySpelling } from "./spelling.ts";
import {
  hasListedTools,
  isAllowListTable,
  listHidingKeys,
  moveOpenRules,
  removeRules,
} from "./table.ts";
import type { ExposureRules, Layer, Policy, QuestionLayer, ToolExposure } from "./types.ts";

/**
 * Each tool gets the stricter of its two decisions. This only joins the layers, so it is exact.
 * The exposure of the tools that may run is the first policy's.
 */
export function intersect(first: Policy, second: Policy): Policy {
  const added = second.layers.map(
    (layer): Layer => ("isOwn" in layer ? { ...layer, isOwn: false } : layer),
  );
  const turnsOff = second.enabled === false;

  return {
    ...first,
    enabled: turnsOff ? false : first.enabled,
    turnedOffBy: turnsOff ? (second.turnedOffBy ?? second.origin) : first.turnedOffBy,
    layers: [...first.layers, ...added],
    folders: first.folders ?? second.folders,
    resources: second.resources === false ? false : first.resources,
  };
}

/** Takes only what restricts from an override that may not loosen, such as an untrusted one or that of a folder above. */
export function restrictByOverride(base: Policy, override: Policy): Policy {
  const { exposure, hasTable, inherits } = override.exposure;

  // If it were trusted, its table would replace the server's allow-list. So hide the tools that it doesn't list.
  const isNarrowed = base.exposure.exposure === "hidden" && hasTable && !inherits && !exposure;
  if (!isNarrowed) return intersect(base, override);

  return intersect(base, withExposure(override, { ...override.exposure, exposure: "hidden" }));
}

function overrideTable(
  server: string,
  base: ExposureRules,
  override: ExposureRules,
): ExposureRules {
  const { exposure, toolExposure: own, hasTable, inherits } = override;
  const replacesTable = hasTable && !inherits;

  // An allow-list stays one: the project's exposure moves the listed tools.
  const movesList = exposure && hasListedTools(base) && (exposure !== "hidden" || !replacesTable);
  if (replacesTable && !movesList)
    return { exposure: exposure ?? base.exposure, toolExposure: own };

  const inherited = movesList ? moveOpenRules(base.toolExposure, exposure) : base.toolExposure;
  const matchHiddenHere = matchAnySpelling(server, listHidingKeys(own));

  // An inherited name would outrank the project's pattern that hides it.
  const isOverruled = (key: string): boolean =>
    Object.hasOwn(own, key) ||
    (inherited[key] !== "hidden" && !isPattern(key) && matchHiddenHere(key) !== undefined);

  return {
    exposure: movesList ? "hidden" : (exposure ?? base.exposure),
    toolExposure: { ...own, ...removeRules(inherited, isOverruled) },
  };
}

/** What the server's own table still hides, because the project has named neither that rule nor that exact tool. */
function findRemainingRules(
  base: ExposureRules,
  override: ToolExposure,
  merged: ToolExposure,
): ExposureRules {
  const isOpened = (key: string): boolean =>
    Object.hasOwn(override, key) && override[key] !== "hidden";
  const unnamed = removeRules(
    base.toolExposure,
    (key) => base.toolExposure[key] === "hidden" && isOpened(key),
  );
  const namedTools = moveOpenRules(
    removeRules(merged, (key) => isPattern(key) || merged[key] === "hidden"),
    "codemode",
  );

  // The rule that hides the rest of an allow-list is `*`.
  const keepsList = isAllowListTable(base) && !isOpened("*");

  return {
    exposure: keepsList ? "hidden" : undefined,
    toolExposure: { ...unnamed, ...namedTools },
  };
}

/**
 * Lays a trusted project's override over a server. Unlike `intersect`, it can loosen.
 * As in Pi, its `enabled`, `exposure` and `toolExposure` take the place of the server's own.
 * Unlike in Pi, a hiding rule ends only when the project names it. Lists and questions only add up.
 */
export function applyOverride(server: string, base: Policy, override: Policy): Policy {
  const [below, above] = [base.exposure, override.exposure];
  const inheritedWriters = above.needsReadOnlyMark ? [] : (below.writingTools ?? []);

  const exposure = {
    ...below,
    ...overrideTable(server, below, above),
    hasTable: below.hasTable || above.hasTable,
    inherits: false,
    needsReadOnlyMark: below.needsReadOnlyMark || above.needsReadOnlyMark,
    writingTools: [...inheritedWriters, ...(above.writingTools ?? [])],
  };

  const remaining = above.hasTable
    ? createTableLayers(
        findRemainingRules(below, above.toolExposure, exposure.toolExposure),
        base.origin,
        false,
      )
    : [];
  const layers = [
    ...base.layers,
    ...remaining,
    ...override.layers.filter((layer) => !isOwnLayer(layer)),
  ];

  const hasSwitch = override.enabled !== undefined;
  const merged = {
    ...base,
    layers,
    enabled: override.enabled ?? base.enabled,
    turnedOffBy: hasSwitch ? undefined : base.turnedOffBy,
  };
  const saysExposure = above.hasTable || above.exposure !== undefined;

  return withExposure(merged, exposure, saysExposure ? override.origin : base.origin);
}

/** Puts the `neverAsk` of the second policy into the chosen layers of the first, as exceptions. */
export function applyExceptions(
  policy: Policy,
  { neverAsk = [] }: Policy,
  isExcepted: (layer: QuestionLayer) => boolean,
): Policy {
  if (neverAsk.length === 0) return policy;

  const exceptions = neverAsk.map((tool) => `!${tool}`);
  const addExceptions = (layer: QuestionLayer): QuestionLayer =>
    isExcepted(layer) ? withQuestionItems(layer, [...layer.items, ...exceptions]) : layer;

  return {
    ...policy,
    layers: policy.layers.map((layer) =>
      layer.kind === "questions" ? addExceptions(layer) : layer,
    ),
    fallback: policy.fallback && addExceptions(policy.fallback),
  };
}

/** The policy without some layers. Its own exposure rules always stay. */
export function removeLayers(policy: Policy, isRemoved: (layer: Layer) => boolean): Policy {
  return {
    ...policy,
    layers: policy.layers.filter((layer) => isOwnLayer(layer) || !isRemoved(layer)),
  };
}
