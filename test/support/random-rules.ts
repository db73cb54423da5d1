// Random rules for the server `db`, and the decisions that they lead to.
import fc from "fast-check";
import { isTurnedOn } from "../../src/config/server.ts";
import { decide } from "../../src/policy/decide.ts";
import { createReadTool, createWriteTool } from "./access.ts";
import { taking } from "./argument-rules.ts";

const TAKES_PATH = taking({ path: { type: "string" } });

export const KNOWN_TOOLS = [
  createReadTool("get-env", TAKES_PATH),
  createReadTool("get_row", TAKES_PATH),
  createReadTool("list", TAKES_PATH),
  createWriteTool("drop", TAKES_PATH),
  createWriteTool("drop_row", TAKES_PATH),
  { name: "sync", ...taking({}) },
];

/** No list has these yet. A restriction must hold for them too. */
const FUTURE_TOOLS = [
  createReadTool("get_later", TAKES_PATH),
  createWriteTool("drop_later", TAKES_PATH),
  createWriteTool("later_row", TAKES_PATH),
  createWriteTool("later", TAKES_PATH),
];

const ALL_TOOLS = [...KNOWN_TOOLS, ...FUTURE_TOOLS];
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

const condition = fc.constantFrom("/a", "/a/b", "/c").map((under) => ({ path: { under } }));

const argumentRule = fc
  .tuple(
    rule,
    fc.constantFrom("when", "when", "unless"),
    condition,
    fc.constantFrom("allow", "allow", "ask", "refuse"),
  )
  .map(([tool, clause, tests, access]) => ({ tool, [clause]: tests, access }));

export const ruleFields = fc
  .record({
    enabled: rarely(fc.boolean()),
    exposure: often(exposure),
    toolExposure: often(fc.dictionary(rule, exposure, { maxKeys: 4 })),
    excludeTools: rarely(rules),
    includeTools: rarely(rules),
    approveTools: often(approveTools),
    argumentRules: often(fc.array(argumentRule, { minLength: 1, maxLength: 3 })),
  })
  .map((fields) => JSON.parse(JSON.stringify(fields)));

const PATHS = ["/a/1", "/a/b/1", "/c/1"];

/** What is decided on: each tool as a whole, and its calls, such as "drop /a/1". */
export const listCases = (tools) =>
  tools.flatMap((tool) => [
    { name: tool.name, tool },
    ...PATHS.map((path) => ({ name: `${tool.name} ${path}`, tool, facts: { args: { path } } })),
  ]);

export const ALL_CASES = listCases(ALL_TOOLS);

/** Each case's access, by its name. */
export function decideAll(policy, server = SERVER) {
  return Object.fromEntries(
    ALL_CASES.map(({ name, tool, facts }) => [
      name,
      decide(policy, server, tool, "model", facts).access,
    ]),
  );
}

/** The same for a configured server, with whether it is on. */
export function describeServer(server) {
  const access = decideAll(server.config.policy, { ...SERVER, name: server.name });

  return { ...access, isOn: isTurnedOn(server) };
}

export const countRuns = (usual) => ({ numRuns: Number(process.env.TEST_RUNS ?? usual) });
