import { isVisibleTo, type Tool } from "../shared/catalog.ts";
import { isPattern } from "../shared/patterns.ts";
import type { Reason } from "./reason.ts";
import { askingRuleFinder, type ExposureRules, exposureRuleFinder } from "./rules.ts";
import type { ServerConfig } from "./server.ts";
import { ruleFinder } from "./spelling.ts";

export type Decision = { access: "allow" } | { access: "ask" | "refuse"; because: Reason };

export type Access = Decision["access"];

/** From the freest to the strictest. */
export const ACCESSES: readonly Access[] = ["allow", "ask", "refuse"];

/** A server can keep a tool for its app, or from it. Every other caller gets what the model gets. */
export type Audience = "model" | "app";

/** Says why a tool is restricted, if it is. */
type Check = (tool: Tool) => Reason | undefined;

export const ruleReason = (rule: string, file?: string): Reason => ({
  kind: isPattern(rule) ? "pattern" : "name",
  rule,
  file,
});

function hiddenBy(server: string, rules: ExposureRules & { file?: string }): Check {
  const { exposure, toolExposure, file } = rules;
  const ruleFor = exposureRuleFinder(server, toolExposure);
  const byDefault: Reason | undefined =
    exposure === "hidden"
      ? {
          kind: Object.values(toolExposure).some((each) => each !== "hidden")
            ? "unlisted"
            : "default",
          file,
        }
      : undefined;
  return ({ name }) => {
    const rule = ruleFor(name);
    if (rule === undefined) return byDefault;
    return toolExposure[rule] === "hidden" ? ruleReason(rule, file) : undefined;
  };
}

function refusals(server: string, config: ServerConfig): Check[] {
  const filters = config.filters.map(({ field, names, keeps, file }): Check => {
    const finds = ruleFinder(server, names, { wide: !keeps });
    return ({ name }) =>
      (finds(name) !== undefined) === keeps ? undefined : { kind: "filter", field, keeps, file };
  });
  const checks = [
    ...filters,
    ...config.fromAbove.map((rules) => hiddenBy(server, rules)),
    hiddenBy(server, config),
  ];
  if (!config.replaced) return checks;
  // A project's `toolExposure` ends one of the server's own hiding rules only for a tool that it names exactly.
  const stillHidden = hiddenBy(server, config.replaced);
  return [
    ...checks,
    (tool) => (Object.hasOwn(config.toolExposure, tool.name) ? undefined : stillHidden(tool)),
  ];
}

function questions(server: string, config: ServerConfig): Check[] {
  return config.asking.map(({ field, names, file }) => {
    const finds = askingRuleFinder(server, names);
    return (tool) => {
      const rule = finds(tool);
      return rule === undefined ? undefined : { kind: "approveTools", field, rule, file };
    };
  });
}

function firstReason(checks: Check[], tool: Tool): Reason | undefined {
  for (const check of checks) {
    const reason = check(tool);
    if (reason) return reason;
  }
  return undefined;
}

/**
 * The one decision on whether a tool may run, must ask first, or is refused. Make it once for a list of tools: it
 * indexes the rules first.
 */
export function accessDecider(
  server: string,
  config: ServerConfig,
  audience: Audience = "model",
): (tool: Tool) => Decision {
  const [refusing, asking] = [refusals(server, config), questions(server, config)];
  return (tool) => {
    if (!isVisibleTo(audience, tool))
      return { access: "refuse", because: { kind: "audience", audience } };
    const refusal = firstReason(refusing, tool);
    if (refusal) return { access: "refuse", because: refusal };
    const question = firstReason(asking, tool);
    if (question) return { access: "ask", because: question };
    return { access: "allow" };
  };
}
