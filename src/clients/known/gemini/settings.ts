// Reads the restrictions in Gemini CLI's settings.json.

import type { Access } from "../../../policy/types.ts";
import { objectOr } from "../../../shared/json.ts";
import {
  type ClientRestriction,
  type ForeignFile,
  readSettingsList,
  type SettingsReader,
  turnOffWhen,
  turnOffWhenSandboxed,
} from "../../read/settings.ts";
import { stripPrefixFromPattern } from "../../read/tool-rules.ts";

const normalizeToolName = (name: string): string => name.toLowerCase().replace(/[^\w*.-]/g, "_");

/** The server's tools that a rule matches. Newer versions call a tool `mcp_server_tool`, and older ones `server__tool`. */
export function listMatchedTools(server: string, rule: string): string[] {
  return [`mcp_${server}_`, `${server}__`].flatMap((prefix) =>
    stripPrefixFromPattern(prefix, rule, normalizeToolName),
  );
}

/** A bare name excludes that tool on every server, unless it is the name of Gemini CLI's own shell tool. */
const isBareName = (rule: string): boolean =>
  !/^mcp_|__|[(*]|^(?:run_shell_command|ShellTool)$/.test(rule);

const isSandboxOn = (value: unknown): boolean => Boolean(objectOr(value).enabled ?? value);

/** Each setting also has an older key, at the top of the file. Both count. */
function readListSetting(file: ForeignFile, path: string[], olderKey: string): string[] {
  return [...readSettingsList(file, ...path), ...readSettingsList(file, olderKey)].map((item) =>
    String(item).trim(),
  );
}

export const readGeminiSettings: SettingsReader = (file, server) => {
  const name = server.name.toLowerCase();
  const isThisServer = (item: string): boolean => item.toLowerCase() === name;

  const allowedServers = readListSetting(file, ["mcp", "allowed"], "allowMCPServers");
  const excludedTools = readListSetting(file, ["tools", "exclude"], "excludeTools");
  const excludedServers = readListSetting(file, ["mcp", "excluded"], "excludeMCPServers");
  const sandbox = objectOr(file.content.tools).sandbox ?? file.content.sandbox;
  const askedTools = readSettingsList(file, "tools", "confirmationRequired").map(String);

  const restrict = (rules: string[], access: Access): ClientRestriction[] =>
    rules
      .flatMap((rule) => (isBareName(rule) ? rule : listMatchedTools(name, rule)))
      .map((tool) => ({ tool, access }));

  return [
    ...turnOffWhen(excludedServers.some(isThisServer), "mcp.excluded", file),
    ...turnOffWhen(
      allowedServers.length > 0 && !allowedServers.some(isThisServer),
      "mcp.allowed",
      file,
    ),
    ...turnOffWhenSandboxed(isSandboxOn(sandbox), file, server),
    ...restrict(excludedTools, "refuse"),
    ...restrict(askedTools, "ask"),
  ];
};
