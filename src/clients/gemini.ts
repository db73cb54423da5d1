import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Access } from "../policy/types.ts";
import { arrayOr, type JsonObject, objectOr } from "../shared/json.ts";
import { matchesPattern } from "../shared/patterns.ts";
import { errorCode } from "../shared/problem.ts";
import { type Limit, listAt, offBy, type SettingsReader, sandboxedBy } from "./read/settings.ts";
import { toolsBehind, wordOf } from "./read/tool-rules.ts";

/** Newer versions call a tool `mcp_server_tool`, and older ones `server__tool`. */
function toolsNamed(server: string, rule: string): string[] {
  const spell = (text: string): string => text.toLowerCase().replace(/[^\w*.-]/g, "_");
  return [`mcp_${server}_`, `${server}__`].flatMap((prefix) => toolsBehind(prefix, rule, spell));
}

/** A bare name excludes that tool of every server, unless it is plainly the shell's. */
const isBareName = (rule: string): boolean =>
  !/^mcp_|__|[(*]|^(?:run_shell_command|ShellTool)$/.test(rule);

export const geminiSettings: SettingsReader = (file, server) => {
  const { content } = file;
  const name = server.name.toLowerCase();
  // Each setting has an older spelling, at the top of the file.
  const list = (keys: string[], older: string): string[] =>
    [...listAt(file, ...keys), ...listAt(file, older)].map((item) => String(item).trim());
  const names = (key: string, older: string): string[] =>
    list(["mcp", key], older).map((item) => item.toLowerCase());
  const allowed = names("allowed", "allowMCPServers");
  const hidden = list(["tools", "exclude"], "excludeTools").flatMap((rule) =>
    isBareName(rule) ? rule : toolsNamed(name, rule),
  );
  return [
    ...offBy(names("excluded", "excludeMCPServers").includes(name), "mcp.excluded", file),
    ...offBy(allowed.length > 0 && !allowed.includes(name), "mcp.allowed", file),
    ...sandboxedBy(isSandboxOn(objectOr(content.tools).sandbox ?? content.sandbox), file, server),
    ...hidden.map((tool): Limit => ({ tool, access: "refuse" })),
  ];
};

const isSandboxOn = (value: unknown): boolean => Boolean(objectOr(value).enabled ?? value);

/** A folder that can't be listed is returned itself, so that reading it reports the fault. */
export function policyFiles(folder: string): string[] {
  try {
    const names = readdirSync(folder).filter((name) => name.endsWith(".toml"));
    return names.sort().map((name) => join(folder, name));
  } catch (error) {
    return ["ENOENT", "ENOTDIR"].includes(String(errorCode(error))) ? [] : [folder];
  }
}

function toolsOfRule({ mcpName, toolName }: JsonObject, server: string): string[] {
  const tools = [toolName ?? "*"].flat().map(String);
  if (mcpName === undefined) return tools.flatMap((tool) => toolsNamed(server, tool));
  return matchesPattern(String(mcpName), server) ? tools : [];
}

function accessOfRule(rule: JsonObject): Access | undefined {
  const conditions = [
    "argsPattern",
    "toolAnnotations",
    "commandPrefix",
    "commandRegex",
    "subagent",
  ];
  const isConditional = conditions.some((key) => key in rule) || rule.interactive === false;
  if (wordOf(rule.decision) === "allow") return isConditional ? undefined : "allow";
  // The user judges what depends on more than the tool's name.
  return wordOf(rule.decision) === "ask_user" || isConditional ? "ask" : "refuse";
}

/** A priority is below this, and each of the user's rules outranks all of a project's. */
const TIER = 1000;

export const geminiPolicy: SettingsReader = (file, { name }) =>
  listAt(file, "rule")
    .map(objectOr)
    .filter(({ modes }) => arrayOr(modes).length === 0 || arrayOr(modes).includes("default"))
    .flatMap((rule) => {
      const access = accessOfRule(rule);
      const priority = (Number(rule.priority) || 0) + (file.inProject ? 0 : TIER);
      return access ? toolsOfRule(rule, name).map((tool) => ({ tool, access, priority })) : [];
    });

/** Whether a file of unknown origin has what only Gemini CLI's settings have, such as a value that is `$NAME`. */
export function looksLikeGemini(file: JsonObject): boolean {
  const entries = Object.values(objectOr(file.mcpServers)).map(objectOr);
  const text = JSON.stringify(entries);
  if (entries.length === 0 || /\$\{(?:env:|input:|file:|workspaceFolder|userHome)/.test(text))
    return false;
  return (
    ["mcp", "general", "security", "ui", "selectedAuthType"].some((key) => key in file) ||
    entries.some((entry) => "httpUrl" in entry || "trust" in entry) ||
    /"(?:Bearer )?\$[A-Z_][A-Z0-9_]+"/.test(text)
  );
}
