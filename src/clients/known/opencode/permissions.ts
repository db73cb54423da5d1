// OpenCode keeps its tool rules outside the entries, as `server_tool` patterns. The last match wins.

import type { OrderedRule } from "../../../policy/ordered-rules.ts";
import type { Access } from "../../../policy/types.ts";
import {
  arrayOr,
  getOwn,
  isObject,
  type JsonObject,
  objectOr,
  type Patch,
} from "../../../shared/json.ts";
import type { ScopedRuleReader } from "../../read/scoped-rules.ts";
import { normalizeKeyword, stripPrefixFromPattern } from "../../read/tool-rules.ts";
import { listRuleItems, type PlainRules } from "../../write/export-format.ts";

/** `"permission": "ask"` is short for `"permission": {"*": "ask"}`. */
export const readPermissionTable = ({ permission }: JsonObject): JsonObject =>
  typeof permission === "string" ? { "*": permission } : objectOr(permission);

/** An effect that we don't know refuses. */
function convertEffect(effect: unknown): Access {
  if (isObject(effect)) {
    // Its keys are patterns over a call's input. Where the outcome depends on those, the user is asked.
    const accesses = new Set(Object.values(effect).map(convertEffect));
    if (accesses.size > 1) return "ask";

    const [access = "allow"] = accesses;

    return access === "allow" && !("*" in effect) ? "ask" : access;
  }

  if (effect === true || normalizeKeyword(effect) === "allow") return "allow";

  return normalizeKeyword(effect) === "ask" ? "ask" : "refuse";
}

export const getToolPrefix = (server: string): string => `${server.replace(/[^\w-]/g, "_")}_`;

/** The rules of a whole file or of one agent, with OpenCode's full names. */
function readSectionRules(section: JsonObject): OrderedRule[] {
  const written = [
    ...Object.entries(objectOr(section.tools)),
    ...Object.entries(readPermissionTable(section)),
    ...arrayOr(section.permissions)
      .map(objectOr)
      .map(({ action, resource = "*", effect }) => [action, { [String(resource)]: effect }]),
  ];

  return written.map(([pattern, effect]) => {
    const access = convertEffect(effect);

    // Our patterns have no `?`. Turning it into `*` matches more tools, which is safe only for a restriction.
    const tool = access === "allow" ? String(pattern) : String(pattern).replaceAll("?", "*");

    return { tool, access };
  });
}

const listAgents = (file: JsonObject): JsonObject => objectOr(file.agent ?? file.agents);
const getDefaultAgent = (file: JsonObject): string => String(file.default_agent ?? "build");

/** The default agent's rules come after the general ones. The list is reversed, since with us the first match wins. */
export function readServerRules(file: JsonObject, server: string): OrderedRule[] {
  const agent = getOwn(listAgents(file), getDefaultAgent(file));

  return [file, objectOr(agent)]
    .flatMap(readSectionRules)
    .flatMap(({ tool: pattern, access }) =>
      stripPrefixFromPattern(getToolPrefix(server), pattern).map((tool) => ({ tool, access })),
    )
    .toReversed();
}

/** The rules of every agent but the default one. An agent is a section of a config file, or a Markdown file. */
export const readOtherAgentsRules: ScopedRuleReader = ({ content, path }) => {
  const inFile = Object.entries({ ...listAgents(content), ...objectOr(content.mode) })
    .filter(
      ([name]) => name !== getDefaultAgent(content) || !Object.hasOwn(listAgents(content), name),
    )
    .map(([, agent]) => objectOr(agent));
  const agents = path.endsWith(".md") ? [content] : inFile;

  return agents.flatMap(readSectionRules).map(({ tool, access }) => ({
    owner: "an agent",
    path,
    pattern: tool,
    canRefuse: access !== "allow",
  }));
};

/** The strictest rules go last, where they win. */
export function buildPermissionPatches(
  file: JsonObject,
  server: string,
  rules: PlainRules,
): Patch[] {
  const { kept, hidden, asked, notAsked } = rules;
  const setEffect = (tools: string[], effect: string): [string, string][] =>
    tools.map((tool) => [getToolPrefix(server) + tool, effect]);

  const effects = kept
    ? [...setEffect(["*"], "deny"), ...setEffect(kept, "allow"), ...setEffect(asked.names, "ask")]
    : [
        ...setEffect(listRuleItems(asked), "ask"),
        ...setEffect(asked.patterns.length > 0 ? notAsked : [], "allow"),
        ...setEffect(listRuleItems(hidden), "deny"),
      ];

  const patches = effects.map(([key, value]): Patch => ({ path: ["permission", key], value }));
  const isShorthand = typeof file.permission === "string" && patches.length > 0;

  return isShorthand
    ? [{ path: ["permission"], value: readPermissionTable(file) }, ...patches]
    : patches;
}
