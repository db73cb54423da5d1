import { type JsonObject, objectOr, own } from "../shared/json.ts";
import { namespaceOf } from "../shared/naming.ts";
import { isPattern, matchesPattern } from "../shared/patterns.ts";
import { Failure } from "../shared/problem.ts";
import type { Restrictions } from "./restrictions.ts";
import type { Source } from "./server.ts";
import { parseValue, valueAt } from "./text/document.ts";

/** What one of Claude Code's files says against the servers of .mcp.json. */
export interface ClaudeRules {
  off: string[];
  deny: string[];
  ask: string[];
}

/** This project's part of ~/.claude.json. */
export function claudeProject(state: JsonObject, cwd: string): JsonObject {
  const projects = objectOr(state.projects);
  return objectOr(own(projects, cwd) ?? own(projects, cwd.replaceAll("\\", "/")));
}

/** Throws when a list can't be read. */
export function readClaudeRules(text: string, { format, path }: Source, cwd: string): ClaudeRules {
  const file = parseValue(text, path);
  return claudeRulesIn(format === "claude-state" ? claudeProject(file, cwd) : file, path);
}

export function claudeRulesIn(holder: JsonObject, path: string): ClaudeRules {
  const list = (...keys: string[]): string[] => {
    const value = valueAt(holder, keys) ?? [];
    if (Array.isArray(value)) return value.map((item) => String(item).trim());
    throw new Failure(
      `"${keys.join(".")}" in ${path} is not a list`,
      'Write it as ["one", "two"].',
    );
  };
  return {
    off: [...list("disabledMcpjsonServers"), ...list("disabledMcpServers")],
    deny: list("permissions", "deny"),
    ask: list("permissions", "ask"),
  };
}

/** The rules that can mean this server's tools. The rest are about other servers, or Claude Code's own tools. */
function about(server: string, rules: string[]): string[] {
  const prefix = `${namespaceOf(server)}__`;
  return rules.flatMap((written) => {
    const rule = written.replace(/[^\w*]/g, "_");
    if (rule.startsWith(prefix)) return written;
    if (matchesPattern(rule, namespaceOf(server))) return "*";
    return isPattern(rule) && prefix.startsWith(rule.slice(0, rule.indexOf("*"))) ? written : [];
  });
}

export function claudeRestrictions(
  { off, deny, ask }: ClaudeRules,
  server: string,
  file: string,
): Restrictions {
  // A rule such as `tool(path:/etc)` depends on the arguments, which the user then judges.
  const { conditional = [], whole = [] } = Object.groupBy(deny, (rule) =>
    rule.includes("(") ? "conditional" : "whole",
  );
  const asking = Object.entries({ "permissions.deny": conditional, "permissions.ask": ask }).map(
    ([field, rules]) => ({
      field,
      names: about(
        server,
        rules.map((rule) => rule.replace(/\(.*/s, "")),
      ),
      file,
      isSetting: false,
    }),
  );
  const denied = about(server, whole);
  return {
    enabled: off.some((name) => namespaceOf(name) === namespaceOf(server)) ? false : undefined,
    filters:
      denied.length > 0 ? [{ field: "permissions.deny", names: denied, keeps: false, file }] : [],
    asking: asking.filter(({ names }) => names.length > 0),
  };
}
