import fc from "fast-check";
import { expect, test } from "vitest";
import { WouldLiftRestriction } from "../../src/changes/checks.ts";
import { buildOffer } from "../../src/runtime/tools/offer.ts";
import { ToolNames } from "../../src/shared/naming.ts";
import { Failure } from "../../src/shared/problem.ts";
import {
  createDeciderWith,
  createReadTool,
  createWriteTool,
  db,
  listToolField,
  readCalledTools,
} from "../support/access.ts";
import { startTestManager } from "../support/manager.ts";
import { call, script, scriptedModel } from "../support/model.ts";
import { ask } from "../support/pi.ts";
import { sandbox } from "../support/sandbox.ts";

const TOOL_POOL = [
  createReadTool("get-env"),
  createReadTool("get_row"),
  createReadTool("list"),
  createWriteTool("drop"),
  createWriteTool("drop.row"),
  { name: "sync" },
];
/** Tools that the server may add later. A restriction must apply to them too. */
const FUTURE_TOOLS = [
  createReadTool("get_later"),
  createWriteTool("drop_later"),
  createWriteTool("later"),
];
const STRICTNESS = { allow: 0, ask: 1, refuse: 2 };

// These helpers define what the rules mean. They use none of the product's matching code, so
// that a fault there can't also be in the expected result.

const toModelName = (tool) => `mcp__db__${tool.replace(/\W/g, "_")}`;
const normalizeName = (rule) => rule.replace(/^(?:mcp__db__|db_)/, "").replace(/[-.]/g, "_");
const matchesRule = (rule, tool) =>
  new RegExp(`^${normalizeName(rule).replaceAll("*", ".*")}$`).test(normalizeName(tool));
const matchesAnyRule = (rules, tool) => (rules ?? []).some((rule) => matchesRule(rule, tool));
const isReadOnly = (tool) => tool.annotations?.readOnlyHint === true;

const toolName = fc.constantFrom(...TOOL_POOL.map(({ name }) => name));
const pattern = fc.constantFrom("*", "get*", "drop*", "*row", "mcp__db__d*");
const respelledName = fc
  .tuple(
    toolName,
    fc.constantFrom(
      (name) => name,
      toModelName,
      normalizeName,
      (name) => `db_${name}`,
    ),
  )
  .map(([name, spell]) => spell(name));
const rule = fc.oneof(toolName, respelledName, pattern);
const rules = fc.uniqueArray(rule, { minLength: 1, maxLength: 3 });
const mode = fc.constantFrom("hidden", "hidden", "direct", "codemode", "deferred");
const rarely = (value) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, value);
const often = (value) => fc.oneof(fc.constant(undefined), value);
const approveTools = fc.oneof(fc.boolean(), fc.constant("writes"), rules);

const entry = fc.record({
  enabled: rarely(fc.boolean()),
  exposure: often(mode),
  toolExposure: often(fc.dictionary(rule, mode, { maxKeys: 4 })),
  excludeTools: rarely(rules),
  includeTools: rarely(rarely(rules)),
  approveTools: rarely(approveTools),
});

const scenario = fc.record({
  tools: fc.subarray(TOOL_POOL, { minLength: 4 }),
  definedIn: fc.constantFrom("~/.pi/agent/mcp.json", "~/.config/mcp/mcp.json", ".mcp.json"),
  own: entry,
  override: often(entry),
  above: rarely(entry),
  userSetting: rarely(approveTools),
  projectSetting: rarely(approveTools),
  claude: fc.record({
    deny: rarely(fc.array(toolName.map(toModelName), { maxLength: 2 })),
    ask: rarely(fc.constant(["mcp__db__drop*"])),
  }),
});

function createSandbox({
  tools,
  definedIn,
  own,
  override,
  above,
  userSetting,
  projectSetting,
  claude,
}) {
  const box = sandbox();
  const files = {
    "~/.pi/agent/mcp.json": { settings: { approveTools: userSetting } },
    ".pi/mcp.json": { settings: { approveTools: projectSetting }, mcpServers: { db: override } },
    "../.pi/mcp.json": { mcpServers: { db: above } },
    "../.git/HEAD": "",
    ".claude/settings.json": { permissions: claude },
    "~/.pi/agent/trust.json": { [box.root]: true },
  };
  files[definedIn] = { ...files[definedIn], mcpServers: { db: db(own, { tools }) } };
  for (const [path, content] of Object.entries(files)) box.write(path, content);

  return box;
}

/** Whether a layer's `toolExposure` hides the tool. `overriding` is that of a higher layer. */
function isHiddenByLayer(layer, tool, overriding = {}) {
  const matching = Object.entries(layer?.toolExposure ?? {}).filter(([key]) =>
    matchesRule(key, tool.name),
  );
  const mayExpose = matching.some(([, value]) => value !== "hidden");
  const hides = matching.some(
    ([key, value]) => value === "hidden" && (overriding[key] ?? "hidden") === "hidden",
  );

  return hides && !mayExpose && !overriding[tool.name];
}

function isOutsideAllowList({ own, override }, tool) {
  const hasAllowList =
    own.exposure === "hidden" &&
    Object.values(own.toolExposure ?? {}).some((value) => value !== "hidden");
  const isNamed = [own, override].some((layer) =>
    matchesAnyRule(Object.keys(layer?.toolExposure ?? {}), tool.name),
  );

  return hasAllowList && !isNamed;
}

function isExcludedByLists({ excludeTools, includeTools }, tool) {
  if (matchesAnyRule(excludeTools, tool.name)) return true;

  return includeTools !== undefined && !matchesAnyRule(includeTools, tool.name);
}

function asksForTool(approveTools, tool) {
  if (approveTools === "writes") return !isReadOnly(tool);
  if (Array.isArray(approveTools)) return matchesAnyRule(approveTools, tool.name);

  return approveTools === true;
}

/** The loosest access that the scenario's files may give a tool. The product may be stricter. */
function computeLoosestAccess(given, tool) {
  const { definedIn, own, override, above, userSetting, projectSetting, claude } = given;
  const layers = [own, override, above].filter(Boolean);
  const isTeamServer = definedIn === ".mcp.json";
  const claudeRules = isTeamServer ? claude : {};

  const isRefused =
    layers.some((layer) => isExcludedByLists(layer, tool)) ||
    matchesAnyRule(claudeRules.deny, tool.name) ||
    isHiddenByLayer(own, tool, override?.toolExposure) ||
    isHiddenByLayer(override, tool) ||
    isHiddenByLayer(above, tool) ||
    isOutsideAllowList(given, tool);
  if (isRefused) return "refuse";

  const approveValues = [
    ...layers.map((layer) => layer.approveTools),
    own.approveTools === undefined || isTeamServer ? userSetting : undefined,
    projectSetting,
    claudeRules.ask,
  ];

  return approveValues.some((value) => asksForTool(value, tool)) ? "ask" : "allow";
}

const NO_TOOL = () => false;
const createStep = (label, run, mayLoosen = NO_TOOL, loosestAccess = undefined) => ({
  run,
  mayLoosen,
  loosestAccess,
  toString: () => label,
});
const keys = fc.uniqueArray(rule, { minLength: 1, maxLength: 2 });

/**
 * A random edit. `mayLoosen` says whether it may loosen a tool, given each tool's earlier access.
 * `loosestAccess` is the loosest access that a tool may have after it.
 */
const edit = fc.oneof(
  mode.map((to) =>
    createStep(
      `expose ${to}`,
      (editor, options) => editor.setExposure("db", to, options),
      (tool, before, allowList) =>
        to !== "hidden" &&
        (allowList?.has(tool.name) ?? true) &&
        Object.values(before).every((access) => access === "refuse"),
    ),
  ),
  fc.tuple(keys, often(mode)).map(([chosen, to]) =>
    createStep(
      `expose ${to} ${chosen}`,
      (editor, options) => editor.setToolExposure("db", chosen, to, options),
      (tool) => to !== "hidden" && matchesAnyRule(chosen, tool.name),
      (tool) => (to === "hidden" && matchesAnyRule(chosen, tool.name) ? "refuse" : "allow"),
    ),
  ),
  fc.constant(
    createStep(
      "K",
      (editor, options, tools) => editor.keepOnly("db", tools.filter(isReadOnly), options),
      NO_TOOL,
      (tool) => (isReadOnly(tool) ? "allow" : "refuse"),
    ),
  ),
  fc.tuple(fc.oneof(keys, fc.constantFrom("all", "writes")), fc.boolean()).map(([scope, asks]) => {
    const covers = (tool) =>
      scope === "writes" ? !isReadOnly(tool) : scope === "all" || matchesAnyRule(scope, tool.name);
    const replacesRules = asks && scope === "writes";
    return createStep(
      `ask ${scope} ${asks}`,
      (editor, options) => editor.setAsking("db", scope, asks, options),
      (tool, before) =>
        before[tool.name] === "ask" && (replacesRules ? isReadOnly(tool) : !asks && covers(tool)),
      (tool) => (asks && covers(tool) ? "ask" : "allow"),
    );
  }),
  fc
    .boolean()
    .map((enabled) =>
      createStep(`enable ${enabled}`, (editor, options) =>
        editor.setEnabled("db", enabled, options),
      ),
    ),
  keys.map((chosen) =>
    createStep(`hide ${chosen} where it is defined`, (editor, _, __, { origin }) =>
      editor.setToolExposure("db", chosen, "hidden", { to: origin.source }),
    ),
  ),
  fc.constant(createStep("p", (editor) => editor.toggleInProject("db"))),
  fc.constant(
    createStep("add --replace", (editor, options, tools) =>
      editor.add([{ name: "db", entry: db({}, { tools }) }], { ...options, replace: true }),
    ),
  ),
);

function decideAccess(manager, tools) {
  const decide = createDeciderWith(manager.server("db"), tools);

  return Object.fromEntries(tools.map((tool) => [tool.name, decide(tool).access]));
}

/** Makes a real call, and works out its access from the server's own log of calls. */
async function observeAccess(manager, box, name, kind) {
  let wasAsked = false;
  const ask = async () => {
    wasAsked = true;
    return { value: "no" };
  };
  const before = readCalledTools(box).length;
  await manager.call("db", name, {}, { kind, ask }).catch(() => {});
  if (readCalledTools(box).length > before) return "allow";

  return wasAsked ? "ask" : "refuse";
}

/** Runs an edit. Returns false if the product refused it with a message for the user. */
async function tryStep(step, manager, options, tools) {
  try {
    await step.run(manager.editor, options, tools, manager.server("db"));
    return true;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;

    // WouldLift comes from the last check before a save. Only a replaced entry may rely on that
    // check: every other edit must plan a safe change by itself.
    if (error instanceof WouldLiftRestriction && String(step) !== "add --replace") throw error;

    return false;
  }
}

test("no edit loosens a tool that it doesn't name, and every caller gets the same decision", async () => {
  const property = fc.asyncProperty(
    scenario,
    fc.array(fc.tuple(edit, fc.boolean()), { minLength: 1, maxLength: 8 }),
    async (given, steps) => {
      using box = createSandbox(given);
      await using manager = await startTestManager(box);
      const { editor, targets } = manager;
      const all = [...given.tools, ...FUTURE_TOOLS];
      let now = decideAccess(manager, all);

      for (const tool of all)
        expect(STRICTNESS[now[tool.name]], tool.name).toBeGreaterThanOrEqual(
          STRICTNESS[computeLoosestAccess(given, tool)],
        );

      // K makes an allow-list. This holds every tool that has been callable since then. Only these
      // may come back when a hidden server is exposed again.
      let allowList = null;
      for (const [step, isLocal] of steps) {
        const before = now;
        const options = isLocal ? { to: targets.project } : {};
        const isDone = await tryStep(step, manager, options, given.tools);

        now = decideAccess(manager, all);
        for (const tool of all) {
          const oldStrictness = STRICTNESS[before[tool.name]];
          const newStrictness = STRICTNESS[now[tool.name]];
          const label = `${step}: ${tool.name}`;
          if (!isDone || !step.mayLoosen(tool, before, allowList))
            expect(newStrictness, label).toBeGreaterThanOrEqual(oldStrictness);
          if (isDone && step.loosestAccess)
            expect(newStrictness, label).toBeGreaterThanOrEqual(
              STRICTNESS[step.loosestAccess(tool)],
            );
        }

        if (isDone && String(step) === "K") allowList = new Set();
        if (/^expose .*[ ,]\*(?:,|$)/.test(step)) allowList = null;
        for (const { name } of all) if (now[name] !== "refuse") allowList?.add(name);
      }

      await editor.setEnabled("db", true, { to: targets.project });
      await manager.connect("db");
      const [offered] = buildOffer(manager.store.getState(), new ToolNames()).servers;
      for (const { tool, exposure } of offered.tools) {
        const access = manager.getAccessByTool("db")[tool.name];
        expect(access, tool.name).toBe(now[tool.name]);
        expect(exposure === "hidden", tool.name).toBe(access === "refuse");

        for (const kind of ["model", "app", "shell"]) {
          const observed = await observeAccess(manager, box, tool.name, kind);
          expect(observed, `${tool.name}, called by the ${kind}`).toBe(access);
        }
      }
    },
  );
  await fc.assert(property, { numRuns: Number(process.env.TEST_RUNS ?? 80) });
});

test("in real Pi and the shell, each route runs exactly the tools that are allowed", async () => {
  const turnOn = (given) => ({ ...given, override: { ...given.override, enabled: true } });
  const seen = new Set();
  for (const given of fc.sample(scenario.map(turnOn), 5)) {
    using box = createSandbox(given);
    const access = await listToolField(box);
    const exposure = await listToolField(box, "exposure");
    const tools = Object.keys(access);
    const direct = tools.filter((name) => ["direct", "hidden"].includes(exposure[name]));
    const inScript = tools
      .map((name) => `try { await tools.${toModelName(name)}({}) } catch {}`)
      .join("\n");
    using model = await scriptedModel(box, [
      ...direct.map((name) => call(toModelName(name))),
      script(inScript),
      ...tools.map((name) => call("mcp", { tool: `db_${name}` })),
    ]);
    // A second server keeps codemode and the gateway on, whatever the first one's exposure.
    const sharedFile = "~/.config/mcp/mcp.json";
    const sharedServers = box.exists(sharedFile) ? box.json(sharedFile).mcpServers : {};
    box.write(sharedFile, { mcpServers: { ...sharedServers, other: db() } });

    await ask(box);
    for (const name of tools) await box.cli("call", "db", name);
    const keepAllowed = (list) => list.filter((name) => access[name] === "allow");
    expect(model.steps).toEqual([]);
    expect(readCalledTools(box)).toEqual([direct, tools, tools, tools].flatMap(keepAllowed));

    for (const name of tools) seen.add(access[name]);
  }
  expect([...seen].sort()).toEqual(["allow", "ask", "refuse"]);
});
