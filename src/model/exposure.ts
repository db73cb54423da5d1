import { isVisibleTo, type Tool } from "./catalog.ts";
import { own } from "./json.ts";
import type { Exposure, Settings } from "./schema.ts";
import type { ServerConfig } from "./server.ts";

export const EXPOSURE_HELP: Record<Exposure, string> = {
  direct: "declared in every request, like a built-in tool",
  codemode: "called from codemode scripts; costs nothing until used",
  deferred: "declared once tool_search finds it",
  hidden: "out of the model's reach",
};

export interface Verdict {
  exposure: Exposure;
  because: string;
}

export const UNDECLARABLE = "providers reject its parameters";

/** `*` matches any characters. No regular expression is built, so no pattern can be slow. */
export function matchesPattern(pattern: string, name: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return pattern === name;
  if (!name.startsWith(first) || !name.endsWith(last)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = name.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return position <= name.length - last.length;
}

/** The rules that are patterns, in the order they are tried. */
export function patternRules<T>(rules: Record<string, T>): [pattern: string, exposure: T][] {
  return Object.entries(rules).filter(([key]) => key.includes("*"));
}

/** Other clients' lists name a tool bare or behind its server, and treat `-` as `_`. */
function isListed(list: string[], server: string, tool: string): boolean {
  const fold = (name: string): string => name.replaceAll("-", "_");
  const spellings = [tool, `${server}_${tool}`, `mcp__${server}__${tool}`].map(fold);
  return list.some((pattern) =>
    spellings.some((spelling) => matchesPattern(fold(pattern), spelling)),
  );
}

const selects = (selection: boolean | string[] | undefined, tool: string): boolean =>
  Array.isArray(selection)
    ? selection.includes(tool) || selection.includes(tool.replaceAll("-", "_"))
    : selection === true;

/** The exposure of tools that no rule names. */
export function serverExposure({ exposure, directTools, forcedDirect }: ServerConfig): Exposure {
  const configured = exposure ?? (directTools === true ? "direct" : "codemode");
  if (configured === "hidden" || !forcedDirect) return configured;
  if (forcedDirect === true) return "direct";
  return configured === "direct" ? "codemode" : configured;
}

/** Decides the exposure of a server's tools. Make it once for a list: it sorts the rules first. */
export function exposureJudge(server: string, config: ServerConfig): (tool: Tool) => Verdict {
  const patterns = patternRules(config.toolExposure);

  const configured = (name: string): Verdict => {
    if (isListed(config.excludeTools, server, name))
      return { exposure: "hidden", because: "excludeTools" };
    if (config.includeTools && !isListed(config.includeTools, server, name)) {
      return { exposure: "hidden", because: "not in includeTools" };
    }
    const exact = own(config.toolExposure, name);
    if (exact) return { exposure: exact, because: "exact name" };
    const rule = patterns.find(([pattern]) => matchesPattern(pattern, name));
    if (rule) return { exposure: rule[1], because: `rule ${rule[0]}` };
    if (!config.exposure && selects(config.directTools, name))
      return { exposure: "direct", because: "directTools" };
    return { exposure: config.exposure ?? "codemode", because: "server default" };
  };

  return (tool) => {
    if (!isVisibleTo("model", tool)) return { exposure: "hidden", because: "for its app only" };
    let verdict = configured(tool.name);
    if (config.forcedDirect && verdict.exposure !== "hidden") {
      if (selects(config.forcedDirect, tool.name))
        verdict = { exposure: "direct", because: "MCP_DIRECT_TOOLS" };
      else if (verdict.exposure === "direct")
        verdict = { exposure: "codemode", because: "MCP_DIRECT_TOOLS" };
    }
    return verdict.exposure === "direct" && !tool.declarable
      ? { exposure: "codemode", because: UNDECLARABLE }
      : verdict;
  };
}

/** The exposures that a server's tools can have, known before it lists them. */
export function possibleExposures(config: ServerConfig): Set<Exposure> {
  const exposures = new Set([serverExposure(config), ...Object.values(config.toolExposure)]);
  const selection = config.forcedDirect ?? (config.exposure ? undefined : config.directTools);
  if (config.forcedDirect && config.forcedDirect !== true && exposures.delete("direct"))
    exposures.add("codemode");
  if (selection === true || (Array.isArray(selection) && selection.length > 0))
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
