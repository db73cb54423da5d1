// Reads the restrictions that clients keep in their settings files, outside a server's entry.

import { isDeepStrictEqual } from "node:util";
import { extractClaudeRules, readClaudePolicy } from "../../config/claude.ts";
import { getValueAtPath } from "../../config/text/document.ts";
import type { OrderedRule } from "../../policy/ordered-rules.ts";
import { ACCESSES } from "../../policy/types.ts";
import { arrayOr, type JsonObject, objectOr } from "../../shared/json.ts";
import { toNamespace } from "../../shared/naming.ts";
import { matchesPattern } from "../../shared/patterns.ts";
import { Failure } from "../../shared/problem.ts";
import { addOrderedRules, stripPrefixFromPattern } from "./tool-rules.ts";

export interface ForeignFile {
  path: string;
  content: JsonObject;
  inProject: boolean;
  /** For a project's file of settings, that project's folder. */
  project?: string | undefined;
}

export interface ForeignServer {
  name: string;
  raw: JsonObject;
}

/** Either the reason why a server is off, or a tool rule. A rule with no priority wins over those that have one. */
export type ClientRestriction = { off: string } | (OrderedRule & { priority?: number });

/** Throws when a restriction can't be read. */
export type SettingsReader = (file: ForeignFile, server: ForeignServer) => ClientRestriction[];

export function readSettingsList({ content, path }: ForeignFile, ...keys: string[]): unknown[] {
  const value = getValueAtPath(content, keys) ?? [];
  if (Array.isArray(value)) return value;

  throw new Failure(`"${keys.join(".")}" in ${path} is not a list`, 'Write it as ["one", "two"].');
}

export const turnOffWhen = (
  isOff: unknown,
  setting: string,
  { path }: ForeignFile,
): ClientRestriction[] => (isOff ? [{ off: `"${setting}" in ${path} turns it off` }] : []);

export const turnOffWhenSandboxed = (
  isOn: unknown,
  file: ForeignFile,
  { raw }: ForeignServer,
): ClientRestriction[] =>
  isOn && raw.command
    ? [{ off: `${file.path} keeps it in a sandbox, and there is none here` }]
    : [];

export const readDisabledServers: SettingsReader = (file, { name }) => {
  const names = readSettingsList(file, "disabledMcpServers").map((item) =>
    toNamespace(String(item).trim()),
  );

  return turnOffWhen(names.includes(toNamespace(name)), "disabledMcpServers", file);
};

/** Reads `allowedMcpServers` and `deniedMcpServers`, which match a server by its name, command or URL. */
export const readServerAllowLists: SettingsReader = (file, { name, raw }) => {
  const matches = ({ serverName, serverCommand, serverUrl }: JsonObject): boolean =>
    serverName === name ||
    isDeepStrictEqual(serverCommand, [raw.command, ...arrayOr(raw.args)]) ||
    (typeof serverUrl === "string" && matchesPattern(serverUrl, String(raw.url)));

  const allowed = readSettingsList(file, "allowedMcpServers").map(objectOr);

  // Once the list has any command, a local server must match by command, and its name isn't enough. Likewise for URLs.
  const sameKindItems = allowed.filter((item) =>
    raw.command ? item.serverCommand : item.serverUrl,
  );
  const isAllowed = (sameKindItems.length > 0 ? sameKindItems : allowed).some(matches);
  const isDenied = readSettingsList(file, "deniedMcpServers").map(objectOr).some(matches);

  return [
    ...turnOffWhen(isDenied, "deniedMcpServers", file),
    ...turnOffWhen(file.content.allowedMcpServers && !isAllowed, "allowedMcpServers", file),
  ];
};

/** `permissions.deny` and `permissions.ask`, by `mcp__server__tool`. */
export const readClaudePermissions: SettingsReader = ({ content, path }, { name }) => {
  const { layers } = readClaudePolicy(extractClaudeRules(content, path), name, path);
  const normalizeName = (text: string): string => text.replace(/[^\w*]/g, "_");

  return layers
    .flatMap(({ rules }) => rules)
    .flatMap(({ tool: pattern, access }) =>
      stripPrefixFromPattern(`${toNamespace(name)}__`, pattern, normalizeName).map(
        (tool): ClientRestriction => ({ tool, access }),
      ),
    );
};

/** Cursor writes a rule as `Mcp(server:tool)`, or as `Mcp(server)` for all of its tools. */
export const readCursorPermissions: SettingsReader = (file, { name }) =>
  readSettingsList(file, "permissions", "deny").flatMap((rule): ClientRestriction[] => {
    const [, server, tool] = /^Mcp\(([^:,]*)(?:[:,](.*))?\)$/i.exec(String(rule).trim()) ?? [];
    const applies = server && matchesPattern(server.trim().toLowerCase(), name.toLowerCase());

    return applies ? [{ tool: tool?.trim() || "*", access: "refuse" }] : [];
  });

export const readCopilotSandbox: SettingsReader = (file, server) => {
  const { enabled, sandboxMcpServers } = objectOr(file.content.sandbox);

  return turnOffWhenSandboxed(enabled && sandboxMcpServers !== false, file, server);
};

export const readVsCodeSettings: SettingsReader = (file, { name, raw }) => {
  const access = file.content["chat.mcp.access"];
  const eligible = objectOr(file.content["chat.tools.eligibleForAutoApproval"]);
  const asked = Object.keys(eligible)
    .filter((key) => eligible[key] === false)
    .flatMap((key) => stripPrefixFromPattern(`${name}/`, key, (text) => text.toLowerCase()));

  return [
    ...turnOffWhen(
      access === "none" || (access === "registry" && !raw.gallery),
      "chat.mcp.access",
      file,
    ),
    ...asked.map((tool): ClientRestriction => ({ tool, access: "ask" })),
  ];
};

/** Returns the entry with these restrictions written into it. At equal priority, the stricter rule wins. */
export function addClientRestrictions(
  server: string,
  entry: JsonObject,
  limits: ClientRestriction[],
): JsonObject {
  const rank = ({ priority }: { priority?: number }): number => priority ?? Number.MAX_SAFE_INTEGER;
  const rules = limits
    .filter((limit) => "tool" in limit)
    .sort((a, b) => rank(b) - rank(a) || ACCESSES.indexOf(b.access) - ACCESSES.indexOf(a.access));
  const limited = addOrderedRules(server, entry, rules);

  return limits.some((limit) => "off" in limit) ? { ...limited, enabled: false } : limited;
}
