import type { Tool } from "../shared/catalog.ts";
import { type Access, accessDecider, ruleReason } from "./access.ts";
import type { Reason } from "./reason.ts";
import { exposureRuleFinder, listsExceptions } from "./rules.ts";
import type { Exposure, Settings } from "./schema.ts";
import type { ServerConfig } from "./server.ts";

export const EXPOSURE_HELP: Record<Exposure, string> = {
  direct: "declared in every request, like a built-in tool",
  codemode: "called from codemode scripts; costs nothing until used",
  deferred: "declared once tool_search finds it",
  hidden: "out of the model's reach",
};

/** Whether a tool may run, and how it reaches the model. */
export interface Standing {
  access: Access;
  exposure: Exposure;
  /** Why it asks or is refused; for any other tool, why it has its exposure. */
  because: Reason;
  /** It would be direct, but providers reject its parameters. */
  isDemoted: boolean;
}

const selects = (selection: boolean | string[] | undefined, tool: string): boolean =>
  Array.isArray(selection)
    ? selection.includes(tool) || selection.includes(tool.replaceAll("-", "_"))
    : selection === true;

const isHiddenFromAbove = ({ fromAbove }: ServerConfig): boolean =>
  fromAbove.some(({ exposure }) => exposure === "hidden");

/** The exposure of the server's resources, and of tools that no rule names. */
export function serverExposure(config: ServerConfig): Exposure {
  const { exposure, directTools, forcedDirect } = config;
  if (isHiddenFromAbove(config)) return "hidden";
  const configured = exposure ?? (directTools === true ? "direct" : "codemode");
  if (configured === "hidden" || !forcedDirect) return configured;
  if (forcedDirect === true) return "direct";
  return configured === "direct" ? "codemode" : configured;
}

/** The exposure of a tool that isn't refused. */
function exposureChooser(
  server: string,
  config: ServerConfig,
): (tool: string) => { exposure: Exposure; because: Reason } {
  const { toolExposure, directTools, forcedDirect } = config;
  const ruleFor = exposureRuleFinder(server, toolExposure);
  const configured = (tool: string): { exposure: Exposure; because: Reason } => {
    const rule = ruleFor(tool);
    if (rule !== undefined)
      return { exposure: toolExposure[rule] as Exposure, because: ruleReason(rule) };
    if (!config.exposure && selects(directTools, tool))
      return { exposure: "direct", because: { kind: "directTools" } };
    return { exposure: config.exposure ?? "codemode", because: { kind: "default" } };
  };
  return (tool) => {
    if (selects(forcedDirect, tool)) return { exposure: "direct", because: { kind: "variable" } };
    const chosen = configured(tool);
    if (forcedDirect && chosen.exposure === "direct")
      return { exposure: "codemode", because: { kind: "variable" } };
    return chosen;
  };
}

const DEMOTED = { exposure: "codemode", because: { kind: "undeclarable" } } as const;

/** Access comes first, and no exposure changes it. Make this once for a list: it indexes the rules first. */
export function standingJudge(server: string, config: ServerConfig): (tool: Tool) => Standing {
  const [decide, choose] = [accessDecider(server, config), exposureChooser(server, config)];
  return (tool) => {
    const decision = decide(tool);
    const { access } = decision;
    if (access === "refuse")
      return { access, exposure: "hidden", because: decision.because, isDemoted: false };
    const chosen = choose(tool.name);
    const isDemoted = chosen.exposure === "direct" && !tool.declarable;
    const { exposure, because } = isDemoted ? DEMOTED : chosen;
    return { access, exposure, because: access === "ask" ? decision.because : because, isDemoted };
  };
}

/** The exposures that a server's tools can have, known before it lists them. */
export function possibleExposures(config: ServerConfig): Set<Exposure> {
  const isShut = config.fromAbove.some(
    (rules) => rules.exposure === "hidden" && !listsExceptions(rules),
  );
  if (isShut) return new Set(["hidden"]);
  const byDefault = serverExposure({ ...config, fromAbove: [] });
  const exposures = new Set([byDefault, ...Object.values(config.toolExposure)]);
  const selection = config.forcedDirect ?? (config.exposure ? undefined : config.directTools);
  if (config.forcedDirect && config.forcedDirect !== true && exposures.delete("direct"))
    exposures.add("codemode");
  const selectsSome = selection === true || (Array.isArray(selection) && selection.length > 0);
  if (selectsSome && [...exposures].some((exposure) => exposure !== "hidden"))
    exposures.add("direct");
  return exposures;
}

/** Reads one server's part of MCP_DIRECT_TOOLS: `server` and `server/tool` items, separated by commas. */
export function forcedDirectTools(
  variable: string | undefined,
  server: string,
): ServerConfig["forcedDirect"] {
  if (!variable?.trim()) return undefined;
  const items = variable.split(",").map((item) => item.trim());
  if (items.includes(server)) return true;
  return items
    .filter((item) => item.startsWith(`${server}/`))
    .map((item) => item.slice(server.length + 1));
}

/** The longest result text that the model gets whole, and who set that. */
export function outputLimit(
  settings: Settings,
  config?: ServerConfig,
  tool?: Tool,
): { bytes: number; from: string } {
  const declared = tool?._meta?.["pi/maxOutputBytes"];
  if (typeof declared === "number" && Number.isSafeInteger(declared) && declared > 0) {
    return { bytes: declared, from: "the tool's _meta" };
  }
  if (config?.maxOutputBytes)
    return { bytes: config.maxOutputBytes, from: "the server's maxOutputBytes" };
  if (settings.maxOutputBytes)
    return { bytes: settings.maxOutputBytes, from: "the top-level maxOutputBytes" };
  return { bytes: 20_480, from: "the default" };
}
