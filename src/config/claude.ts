import { createListLayer, createPolicy, createQuestionLayer } from "../policy/layers.ts";
import type { LayerOrigin, Policy } from "../policy/types.ts";
import { realPath } from "../shared/files/read.ts";
import { findMainCheckout, findRepository } from "../shared/files/repository.ts";
import { arrayOr, getOwn, isObject, type JsonObject, mapValues, objectOr } from "../shared/json.ts";
import { isSameServerName, toNamespace } from "../shared/naming.ts";
import { isPattern, matchesPattern } from "../shared/patterns.ts";
import { Failure } from "../shared/problem.ts";
import type { Source } from "./server.ts";
import { getValueAtPath } from "./text/document.ts";
import { parseClientJson } from "./text/repeated-keys.ts";

/** The restrictions that one of Claude Code's files puts on the servers of .mcp.json. */
export interface ClaudeRules {
  off: string[];
  deny: string[];
  ask: string[];
}

/** In a worktree or a subfolder, Claude Code also uses the settings of the repository's main checkout. */
export function listClaudeProjectFolders(cwd: string): string[] {
  const repository = findRepository(cwd);
  const mainCheckout = repository && findMainCheckout(repository);

  return mainCheckout && mainCheckout !== realPath(cwd) ? [mainCheckout, cwd] : [cwd];
}

/** Lists are joined, so that the restrictions of both sections hold. */
function joinSections(lower: JsonObject, higher: JsonObject): JsonObject {
  return mapValues({ ...lower, ...higher }, (value, key) => {
    const lowerValue = getOwn(lower, key);
    if (Array.isArray(value)) return [...new Set([...arrayOr(lowerValue), ...value])];

    return isObject(value) ? { ...objectOr(lowerValue), ...value } : value;
  });
}

/** This project's part of ~/.claude.json. */
export function getClaudeProjectState(state: JsonObject, cwd: string): JsonObject {
  const projects = objectOr(state.projects);

  return listClaudeProjectFolders(cwd)
    .map((folder) => getOwn(projects, folder) ?? getOwn(projects, folder.replaceAll("\\", "/")))
    .map(objectOr)
    .reduce(joinSections);
}

/** Throws when a list can't be read. */
export function readClaudeRules(text: string, { format, path }: Source, cwd: string): ClaudeRules {
  const file = parseClientJson(text, path);

  return extractClaudeRules(
    format === "claude-state" ? getClaudeProjectState(file, cwd) : file,
    path,
  );
}

export function extractClaudeRules(settings: JsonObject, path: string): ClaudeRules {
  const readList = (...keys: string[]): string[] => {
    const value = getValueAtPath(settings, keys) ?? [];
    if (Array.isArray(value)) return value.map((item) => String(item).trim());

    throw new Failure(
      `"${keys.join(".")}" in ${path} is not a list`,
      'Write it as ["one", "two"].',
    );
  };

  return {
    off: [...readList("disabledMcpjsonServers"), ...readList("disabledMcpServers")],
    deny: readList("permissions", "deny"),
    ask: readList("permissions", "ask"),
  };
}

/** Keeps the rules that can match this server's tools. The rest are about other servers, or Claude Code's own tools. */
function filterRulesAbout(server: string, rules: string[]): string[] {
  const prefix = `${toNamespace(server)}__`;

  return rules.flatMap((written) => {
    const rule = written.replace(/[^\w*]/g, "_");

    // The examples are for a server named `db`. This one is `mcp__db__drop`.
    if (rule.startsWith(prefix)) return written;

    // `mcp__db` means all of its tools.
    if (matchesPattern(rule, toNamespace(server))) return "*";

    // `mcp__*__drop` may match too.
    const mayMatch = isPattern(rule) && prefix.startsWith(rule.slice(0, rule.indexOf("*")));

    return mayMatch ? written : [];
  });
}

export function readClaudePolicy(
  { off, deny, ask }: ClaudeRules,
  server: string,
  file: string,
): Policy {
  const origin: LayerOrigin = { file, scope: "outside" };

  // A rule such as `tool(path:/etc)` depends on the arguments, so the user is asked and judges those.
  const { conditional = [], unconditional = [] } = Object.groupBy(deny, (rule) =>
    rule.includes("(") ? "conditional" : "unconditional",
  );
  const listTools = (rules: string[]): string[] =>
    filterRulesAbout(
      server,
      rules.map((rule) => rule.replace(/\(.*/s, "")),
    );

  const layers = [
    createListLayer("permissions.deny", listTools(unconditional), false, origin),
    createQuestionLayer(listTools(conditional), origin, "permissions.deny"),
    createQuestionLayer(listTools(ask), origin, "permissions.ask"),
  ];
  const isOff = off.some((name) => isSameServerName(name, server));

  return createPolicy(
    origin,
    layers.filter(({ rules }) => rules.length > 0),
    isOff ? false : undefined,
  );
}
