import { isPattern } from "../shared/patterns.ts";
import type { Restrictions } from "./restrictions.ts";
import { type ExposureRules, hidingKeys, isAllowList, listsExceptions, movedTo } from "./rules.ts";
import type { ServerConfig } from "./server.ts";
import { ruleFinder } from "./spelling.ts";

/** Lists and questions only ever add up. */
const withLists = (config: ServerConfig, { filters, asking }: Restrictions): ServerConfig => ({
  ...config,
  filters: [...config.filters, ...filters],
  asking: [...config.asking, ...asking],
});

/** Lays a source that may only restrict over a server. What it would turn on or expose is passed over. */
export function restricted(config: ServerConfig, layer: Restrictions, file: string): ServerConfig {
  const { enabled, toolExposure = {}, inherits } = layer;
  // There, these rules take the place of a hidden server's list, so they are all of it that is left.
  const isNarrowed = config.exposure === "hidden" && layer.toolExposure && !inherits;
  const exposure = layer.exposure ?? (isNarrowed ? "hidden" : undefined);
  const hides = exposure === "hidden" || hidingKeys(toolExposure).length > 0;
  return {
    ...withLists(config, layer),
    ...(enabled === false && { enabled, turnedOffBy: file }),
    fromAbove: [...config.fromAbove, ...(hides ? [{ exposure, toolExposure, file }] : [])],
  };
}

function overriddenExposure(
  server: string,
  base: ExposureRules,
  { exposure, toolExposure, inherits }: Restrictions,
): ExposureRules {
  // An allow-list stays one: the project's exposure moves the listed tools.
  const movesList =
    exposure && listsExceptions(base) && (exposure !== "hidden" || !toolExposure || inherits);
  if (toolExposure && !inherits && !movesList)
    return { exposure: exposure ?? base.exposure, toolExposure };
  const own = toolExposure ?? {};
  const hiddenHere = ruleFinder(server, hidingKeys(own));
  const following = Object.entries(
    movesList ? movedTo(exposure, base.toolExposure) : base.toolExposure,
  ).filter(
    ([key, value]) =>
      !Object.hasOwn(own, key) &&
      (value === "hidden" || isPattern(key) || hiddenHere(key) === undefined),
  );
  return {
    exposure: movesList ? "hidden" : (exposure ?? base.exposure),
    toolExposure: { ...own, ...Object.fromEntries(following) },
  };
}

/**
 * Lays a project's override over a server. As in Pi, its `enabled`, `exposure` and `toolExposure` take the place of the
 * server's own. Unlike in Pi, a hiding rule ends only when the project names it.
 */
export function overridden(
  server: string,
  base: ServerConfig,
  layer: Restrictions,
  definedIn: string,
): ServerConfig {
  const { enabled, toolExposure } = layer;
  const unnamed = Object.entries(base.toolExposure).filter(
    ([key, exposure]) =>
      exposure !== "hidden" ||
      !Object.hasOwn(toolExposure ?? {}, key) ||
      toolExposure?.[key] === "hidden",
  );
  // The rule that hides the rest of an allow-list is `*`.
  const keepsList = isAllowList(base) && (toolExposure?.["*"] ?? "hidden") === "hidden";
  return {
    ...withLists(base, layer),
    ...overriddenExposure(server, base, layer),
    ...(enabled !== undefined && { enabled, turnedOffBy: undefined }),
    replaced: toolExposure && {
      exposure: keepsList ? "hidden" : undefined,
      toolExposure: Object.fromEntries(unnamed),
      file: definedIn,
    },
  };
}
