// Some of a client's rules don't hold for every call: a hook runs a script that decides, and an agent has
// rules of its own. We can't run the script, and a call doesn't say which agent makes it.

import { dirname, resolve } from "node:path";
import { expandHome } from "../../shared/files/places.ts";
import { arrayOr, type JsonObject, objectOr } from "../../shared/json.ts";
import type { FileSearch } from "./client-files.ts";
import { convertMatcher } from "./matcher-patterns.ts";
import type { ForeignFile } from "./settings.ts";
import { stripPrefixFromPattern } from "./tool-rules.ts";

export interface ScopedRule {
  owner: "a hook" | "an agent";
  path: string;
  /** A pattern over the client's own names for tools, such as `mcp__*__drop`. */
  pattern: string;
  /** False when it only gives an agent the tool, or runs after the call. */
  canRefuse: boolean;
  /** For a hook: reads its commands, and the scripts that they run. */
  readCode?(): string;
  /** It is a hook for MCP calls alone, so it must be judging them by their names. */
  isForEveryServer?: boolean;
}

export type ScopedRuleReader = (file: ForeignFile) => ScopedRule[];

export interface ScopedRuleFormat {
  /** What it puts before a tool's name in hooks and agents. By default, that is `mcp__server__`. */
  listToolPrefixes?(server: string): string[];
  /** Reads the rules of its agents, where they aren't lists of names as in Claude Code. */
  readAgentRules?: ScopedRuleReader;
}

const TOOL_EVENT = /tool|permission|mcp/i;
const EVENT_BEFORE_CALL = /^(?:pre|before|permissionRequest)/i;
const FOLDER_VARIABLE = /^\$\{?(\w+)\}?\//;

/** A plugin's hooks are in `hooks/hooks.json`, and any other variable is likely to be the project. */
function resolveScript(word: string, file: ForeignFile, { places }: FileSearch): string {
  const path = word.replace(FOLDER_VARIABLE, (_, name: string) => {
    if (name === "HOME") return "~/";

    return name.includes("PLUGIN") ? `${dirname(dirname(file.path))}/` : "";
  });

  return resolve(file.project ?? places.cwd, expandHome(path, places.home));
}

function readHookCode(hook: JsonObject, file: ForeignFile, search: FileSearch): string {
  const commands = [hook, ...arrayOr(hook.hooks).map(objectOr)]
    .flatMap((handler) => [handler.command, handler.bash, handler.args, handler.if, handler.prompt])
    .flat()
    .join(" ");

  const scripts = commands
    .replace(/["']/g, "")
    .split(/\s+/)
    .filter((word) => /[./]/.test(word))
    .map((word) => search.files.readScript(resolveScript(word, file, search)));

  return [commands, ...scripts].join("\n");
}

function readHookRules(file: ForeignFile, search: FileSearch): ScopedRule[] {
  const events = Object.entries(objectOr(file.content.hooks));

  return events
    .filter(([event]) => TOOL_EVENT.test(event))
    .flatMap(([event, hooks]) =>
      arrayOr(hooks)
        .map(objectOr)
        .flatMap((hook) => {
          // Only Gemini CLI has this name for the event, and its matchers are always regular expressions.
          const patterns = convertMatcher(String(hook.matcher ?? ""), event.endsWith("Tool"));

          return patterns.map((pattern) => ({
            owner: "a hook" as const,
            path: file.path,
            pattern,
            canRefuse: EVENT_BEFORE_CALL.test(event),
            readCode: () => readHookCode(hook, file, search),
            isForEveryServer: /mcp/i.test(event),
          }));
        }),
    );
}

/** `Bash(git *), mcp__db__drop` gives `Bash` and `mcp__db__drop`. */
const listToolNames = (list: unknown): string[] =>
  [list ?? []]
    .flat()
    .join()
    .replace(/\([^)]*\)/g, "")
    .match(/[\w*][\w*./:-]*/g) ?? [];

/** The `tools` and `disallowedTools` of an agent, a skill or a command. */
const readAgentLists: ScopedRuleReader = ({ content, path }) => {
  if (!path.endsWith(".md")) return [];

  return Object.entries(content)
    .filter(([field]) => /^(?:disallowed-?)?tools$/i.test(field))
    .flatMap(([field, list]) =>
      listToolNames(list).map((pattern) => ({
        owner: "an agent" as const,
        path,
        pattern,
        canRefuse: field !== "tools",
      })),
    );
};

export function readScopedRules(
  { readAgentRules = readAgentLists }: ScopedRuleFormat,
  files: ForeignFile[],
  search: FileSearch,
): ScopedRule[] {
  return files.flatMap((file) => [...readHookRules(file, search), ...readAgentRules(file)]);
}

const listPrefixes = (client: ScopedRuleFormat, server: string): string[] =>
  client.listToolPrefixes?.(server) ?? [`mcp__${server}__`];

const normalizeName = (text: string): string => text.replace(/[^\w*]/g, "_");

/** The tools of this server that a pattern over the client's names may match. */
export function listMatchedTools(
  client: ScopedRuleFormat,
  server: string,
  pattern: string,
): string[] {
  // A client's own tools, such as Bash and NotebookEdit, start with a capital.
  if (/^\*?[A-Z][a-z]/.test(pattern)) return [];

  return listPrefixes(client, server).flatMap((prefix) => {
    // `mcp__db` means all of its tools.
    const isWholeServer = normalizeName(pattern) === normalizeName(prefix).replace(/_+$/, "");

    return isWholeServer ? "*" : stripPrefixFromPattern(prefix, pattern, normalizeName);
  });
}

/** The names of MCP tools in a hook's code, such as `mcp__db__drop` or the expression `mcp__.*__drop`. */
export function listNamesInCode(code: string): string[] {
  const names = code.match(/\bmcp_[\w.*+-]+/g) ?? [];

  return [...new Set(names)].map((name) => `${name.replace(/\.[*+]/g, "*")}*`.replace(/\*+/g, "*"));
}
