import { mapValues } from "../model/json.ts";
import {
  type ExposureRules,
  hidingKeys,
  listsExceptions,
  type ToolExposure,
} from "../model/rules.ts";
import type { Exposure } from "../model/schema.ts";
import type { ServerConfig } from "../model/server.ts";
import { isPattern, ruleFinder } from "../model/spelling.ts";
import type { Restrictions } from "./restrictions.ts";

/** Lists and questions only ever add up. */
const withLists = (config: ServerConfig, { filters, asking }: Restrictions): ServerConfig => ({
  ...config,
  filters: [...config.filters, ...filters],
  asking: [...config.asking, ...asking],
});

/** Lays a source that may only restrict over a server. What it would turn on or expose is passed over. */
export function restricted(config: ServerConfig, layer: Restrictions, file: string): ServerConfig {
  const { enabled, exposure, toolExposure = {} } = layer;
  const hides = exposure === "hidden" || hidingKeys(toolExposure).length > 0;
  return {
    ...withLists(config, layer),
    ...(enabled === false && { enabled, turnedOffBy: file }),
    fromAbove: [...config.fromAbove, ...(hides ? [{ exposure, toolExposure, file }] : [])],
  };
}

/** The same rules, with the tools that they expose at another exposure. */
export const movedTo = (exposure: Exposure, rules: ToolExposure): ToolExposure =>
  mapValues(rules, (old) => (old === "hidden" ? old : exposure));

function overriddenExposure(
  server: string,
  base: ExposureRules,
  { exposure, toolExposure }: Restrictions,
): ExposureRules {
  if (!exposure || !listsExceptions(base) || (exposure === "hidden" && toolExposure)) {
    return { exposure: exposure ?? base.exposure, toolExposure: toolExposure ?? base.toolExposure };
  }
  // An allow-list stays one: the project's exposure moves the listed tools, and its own rules come first.
  const own = toolExposure ?? {};
  const hiddenHere = ruleFinder(server, hidingKeys(own));
  const listed = Object.entries(movedTo(exposure, base.toolExposure)).filter(
    ([key]) => !Object.hasOwn(own, key) && (isPattern(key) || hiddenHere(key) === undefined),
  );
  return { exposure: "hidden", toolExposure: { ...own, ...Object.fromEntries(listed) } };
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
  return {
    ...withLists(base, layer),
    ...overriddenExposure(server, base, layer),
    ...(enabled !== undefined && { enabled, turnedOffBy: undefined }),
    replaced: toolExposure && { toolExposure: Object.fromEntries(unnamed), file: definedIn },
  };
}
