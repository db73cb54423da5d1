// Random rules for the server `db`, and the decisions that they lead to.
import fc from "fast-check";
import { isTurnedOn } from "../../src/config/server.ts";
import { decide } from "../../src/policy/decide.ts";
import { createReadTool, createWriteTool } from "./access.ts";

export const KNOWN_TOOLS = [
  createReadTool("get-env"),
  createReadTool("get_row"),
  createReadTool("list"),
  createWriteTool("drop"),
  createWriteTool("drop_row"),
  { name: "sync" },
];

/** No list has these yet. A restriction must hold for them too. */
const FUTURE_TOOLS = [
  createReadTool("get_later"),
  createWriteTool("drop_later"),
  createWriteTool("later_row"),
  createWriteTool("later"),
];

export const ALL_TOOLS = [...KNOWN_TOOLS, ...FUTURE_TOOLS];
export const SERVER = { name: "db", tools: KNOWN_TOOLS };
export const STRICTNESS = { allow: 0, ask: 1, refuse: 2 };

export const toolName = fc.constantFrom(...KNOWN_TOOLS.map(({ name }) => name));

const otherSpelling = fc.constantFrom("get_env", "db_drop", "mcp__db__list", "db/sync");
const pattern = fc.constantFrom("*", "get*", "drop*", "*row", "mcp__db__d*");
const rule = fc.oneof(toolName, toolName, otherSpelling, pattern, pattern);
const rules = fc.uniqueArray(rule, { minLength: 1, maxLength: 3 });
const exposure = fc.constantFrom("hidden", "hidden", "direct", "codemode", "deferred");

export const rarely = (value) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, value);
export const often = (value) => fc.oneof(fc.constant(undefined), value);

const questionItem = fc.oneof(
  rule,
  rule,
  fc.constant("writes"),
  fc.constantFrom("!drop", "!list", "!get*"),
);

export const approveTools = fc.oneof(
  fc.boolean(),
  fc.constant("writes"),
  fc.uniqueArray(questionItem, { minLength: 1, maxLength: 3 }),
);

export const ruleFields = fc
  .record({
    enabled: rarely(fc.boolean()),
    exposure: often(exposure),
    toolExposure: often(fc.dictionary(rule, exposure, { maxKeys: 4 })),
    excludeTools: rarely(rules),
    includeTools: rarely(rules),
    approveTools: often(approveTools),
  })
  .map((fields) => JSON.parse(JSON.stringify(fields)));

/** Each tool's access, by name. */
export function decideAll(policy, server = SERVER) {
  return Object.fromEntries(
    ALL_TOOLS.map((tool) => [tool.name, decide(policy, server, tool).access]),
  );
}

/** The same for a configured server, with whether it is on. */
export function describeServer(server) {
  const access = decideAll(server.config.policy, { ...SERVER, name: server.name });

  return { ...access, isOn: isTurnedOn(server) };
}

export const countRuns = (usual) => ({ numRuns: Number(process.env.TEST_RUNS ?? usual) });
