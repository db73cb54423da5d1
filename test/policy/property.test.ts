import fc from "fast-check";
import { expect, test } from "vitest";
import { WouldLift } from "../../src/changes/checks.ts";
import { offerOf } from "../../src/runtime/tools/offer.ts";
import { ToolNames } from "../../src/shared/naming.ts";
import { Failure } from "../../src/shared/problem.ts";
import { callsIn, createDeciderWith, db, listed, reads, writes } from "../support/access.ts";
import { running } from "../support/manager.ts";
import { call, script, scriptedModel } from "../support/model.ts";
import { ask } from "../support/pi.ts";
import { sandbox } from "../support/sandbox.ts";

const POOL = [
  reads("get-env"),
  reads("get_row"),
  reads("list"),
  writes("drop"),
  writes("drop.row"),
  { name: "sync" },
];
/** No list has these yet. A restriction must hold for them too. */
const FUTURE = [reads("get_later"), writes("drop_later"), writes("later")];
const STRICTNESS = { allow: 0, ask: 1, refuse: 2 };

// What follows says what the rules mean in the test's own words, and uses none of the product's matching.

const modelName = (tool) => `mcp__db__${tool.replace(/\W/g, "_")}`;
const bare = (rule) => rule.replace(/^(?:mcp__db__|db_)/, "").replace(/[-.]/g, "_");
const names = (rule, tool) => new RegExp(`^${bare(rule).replaceAll("*", ".*")}$`).test(bare(tool));
const anyNames = (rules, tool) => (rules ?? []).some((rule) => names(rule, tool));
const isRead = (tool) => tool.annotations?.readOnlyHint === true;

const toolName = fc.constantFrom(...POOL.map(({ name }) => name));
const pattern = fc.constantFrom("*", "get*", "drop*", "*row", "mcp__db__d*");
const spelled = fc
  .tuple(
    toolName,
    fc.constantFrom(
      (name) => name,
      modelName,
      bare,
      (name) => `db_${name}`,
    ),
  )
  .map(([name, spell]) => spell(name));
const rule = fc.oneof(toolName, spelled, pattern);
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

const world = fc.record({
  tools: fc.subarray(POOL, { minLength: 4 }),
  definedIn: fc.constantFrom("~/.pi/agent/mcp.json", "~/.config/mcp/mcp.json", ".mcp.json"),
  own: entry,
  override: often(entry),
  above: rarely(entry),
  usersSetting: rarely(approveTools),
  projectsSetting: rarely(approveTools),
  claude: fc.record({
    deny: rarely(fc.array(toolName.map(modelName), { maxLength: 2 })),
    ask: rarely(fc.constant(["mcp__db__drop*"])),
  }),
});

function build({ tools, definedIn, own, override, above, usersSetting, projectsSetting, claude }) {
  const box = sandbox();
  const files = {
    "~/.pi/agent/mcp.json": { settings: { approveTools: usersSetting } },
    ".pi/mcp.json": { settings: { approveTools: projectsSetting }, mcpServers: { db: override } },
    "../.pi/mcp.json": { mcpServers: { db: above } },
    "../.git/HEAD": "",
    ".claude/settings.json": { permissions: claude },
    "~/.pi/agent/trust.json": { [box.root]: true },
  };
  files[definedIn] = { ...files[definedIn], mcpServers: { db: db(own, { tools }) } };
  for (const [path, content] of Object.entries(files)) box.write(path, content);
  return box;
}

/** The least that the files must restrict a tool. */
function floorOf({ definedIn, own, override, above, usersSetting, projectsSetting, claude }, tool) {
  const layers = [own, override, above].filter(Boolean);
  const fromClaude = definedIn === ".mcp.json" ? claude : {};
  const hiddenIn = (layer, lifted = {}) => {
    const all = Object.entries(layer?.toolExposure ?? {});
    const mayOpen = all.some(([key, value]) => value !== "hidden" && names(key, tool.name));
    const hides = all.some(
      ([key, value]) =>
        value === "hidden" && names(key, tool.name) && (lifted[key] ?? "hidden") === "hidden",
    );
    return hides && !mayOpen && !lifted[tool.name];
  };
  const isUnlisted =
    own.exposure === "hidden" &&
    Object.values(own.toolExposure ?? {}).some((value) => value !== "hidden") &&
    ![own, override].some((layer) =>
      Object.keys(layer?.toolExposure ?? {}).some((key) => names(key, tool.name)),
    );
  const isRefused =
    layers.some(
      ({ excludeTools, includeTools }) =>
        anyNames(excludeTools, tool.name) || (includeTools && !anyNames(includeTools, tool.name)),
    ) ||
    anyNames(fromClaude.deny, tool.name) ||
    hiddenIn(own, override?.toolExposure) ||
    hiddenIn(override) ||
    hiddenIn(above) ||
    isUnlisted;
  if (isRefused) return "refuse";
  const values = [
    ...layers.map((layer) => layer.approveTools),
    own.approveTools === undefined || definedIn === ".mcp.json" ? usersSetting : undefined,
    projectsSetting,
    fromClaude.ask,
  ];
  const asks = (value) =>
    value === true ||
    (value === "writes" ? !isRead(tool) : Array.isArray(value) && anyNames(value, tool.name));
  return values.some(asks) ? "ask" : "allow";
}

const NOTHING = () => false;
const step = (label, run, frees = NOTHING, leaves = undefined) => ({
  run,
  frees,
  leaves,
  toString: () => label,
});
const keys = fc.uniqueArray(rule, { minLength: 1, maxLength: 2 });

/** An edit, the tools that it names given their access before, and the least that it leaves a tool. */
const edit = fc.oneof(
  mode.map((to) =>
    step(
      `expose ${to}`,
      (editor, options) => editor.setExposure("db", to, options),
      (tool, before, onList) =>
        to !== "hidden" &&
        (onList?.has(tool.name) ?? true) &&
        Object.values(before).every((access) => access === "refuse"),
    ),
  ),
  fc.tuple(keys, often(mode)).map(([chosen, to]) =>
    step(
      `expose ${to} ${chosen}`,
      (editor, options) => editor.setToolExposure("db", chosen, to, options),
      (tool) => to !== "hidden" && anyNames(chosen, tool.name),
      (tool) => (to === "hidden" && anyNames(chosen, tool.name) ? "refuse" : "allow"),
    ),
  ),
  fc.constant(
    step(
      "K",
      (editor, options, tools) => editor.keepOnly("db", tools.filter(isRead), options),
      NOTHING,
      (tool) => (isRead(tool) ? "allow" : "refuse"),
    ),
  ),
  fc.tuple(fc.oneof(keys, fc.constantFrom("all", "writes")), fc.boolean()).map(([scope, asks]) => {
    const covers = (tool) =>
      scope === "writes" ? !isRead(tool) : scope === "all" || anyNames(scope, tool.name);
    const isChoice = asks && scope === "writes";
    return step(
      `ask ${scope} ${asks}`,
      (editor, options) => editor.setAsking("db", scope, asks, options),
      (tool, before) =>
        before[tool.name] === "ask" && (isChoice ? isRead(tool) : !asks && covers(tool)),
      (tool) => (asks && covers(tool) ? "ask" : "allow"),
    );
  }),
  fc
    .boolean()
    .map((enabled) =>
      step(`enable ${enabled}`, (editor, options) => editor.setEnabled("db", enabled, options)),
    ),
  keys.map((chosen) =>
    step(`hide ${chosen} where it is defined`, (editor, _, __, { origin }) =>
      editor.setToolExposure("db", chosen, "hidden", { to: origin.source }),
    ),
  ),
  fc.constant(step("p", (editor) => editor.toggleInProject("db"))),
  fc.constant(
    step("add --replace", (editor, options, tools) =>
      editor.add([{ name: "db", entry: db({}, { tools }) }], { ...options, replace: true }),
    ),
  ),
);

function decisions(manager, tools) {
  const decide = createDeciderWith(manager.server("db"), tools);
  return Object.fromEntries(tools.map((tool) => [tool.name, decide(tool).access]));
}

/** What a call really meets, told from the server's own record of it. */
async function tried(manager, box, name, kind) {
  let wasAsked = false;
  const ask = async () => {
    wasAsked = true;
    return { value: "no" };
  };
  const before = callsIn(box).length;
  await manager.call("db", name, {}, { kind, ask }).catch(() => {});
  if (callsIn(box).length > before) return "allow";
  return wasAsked ? "ask" : "refuse";
}

test("no edit frees a tool that it doesn't name, and every caller meets the same decision", async () => {
  const property = fc.asyncProperty(
    world,
    fc.array(fc.tuple(edit, fc.boolean()), { minLength: 1, maxLength: 8 }),
    async (given, steps) => {
      using box = build(given);
      await using manager = await running(box);
      const { editor, targets } = manager;
      const all = [...given.tools, ...FUTURE];
      let now = decisions(manager, all);
      for (const tool of all)
        expect(STRICTNESS[now[tool.name]], tool.name).toBeGreaterThanOrEqual(
          STRICTNESS[floorOf(given, tool)],
        );

      // After K, the tools that have been open since. Only these may return when a hidden server is exposed again.
      let onList = null;
      for (const [each, isLocal] of steps) {
        const before = now;
        const isDone = await each
          .run(editor, isLocal ? { to: targets.project } : {}, given.tools, manager.server("db"))
          .then(
            () => true,
            (error) => {
              // Only a new entry may need the last defence: every other edit must be right by itself.
              if (
                !(error instanceof Failure) ||
                (error instanceof WouldLift && String(each) !== "add --replace")
              )
                throw error;
              return false;
            },
          );
        now = decisions(manager, all);
        for (const tool of all) {
          const [was, is] = [before, now].map((access) => STRICTNESS[access[tool.name]]);
          const what = `${each}: ${tool.name}`;
          if (!isDone || !each.frees(tool, before, onList))
            expect(is, what).toBeGreaterThanOrEqual(was);
          if (isDone && each.leaves)
            expect(is, what).toBeGreaterThanOrEqual(STRICTNESS[each.leaves(tool)]);
        }
        if (isDone && String(each) === "K") onList = new Set();
        if (/^expose .*[ ,]\*(?:,|$)/.test(each)) onList = null;
        for (const { name } of all) if (now[name] !== "refuse") onList?.add(name);
      }

      await editor.setEnabled("db", true, { to: targets.project });
      await manager.connect("db");
      const [offered] = offerOf(manager.store.getState(), new ToolNames()).servers;
      for (const { tool, exposure } of offered.tools) {
        const access = manager.accessOf("db")[tool.name];
        const met = [access];
        for (const kind of ["model", "app", "shell"])
          met.push(await tried(manager, box, tool.name, kind));
        expect([...met, exposure === "hidden"], tool.name).toEqual([
          ...Array(4).fill(now[tool.name]),
          access === "refuse",
        ]);
      }
    },
  );
  await fc.assert(property, { numRuns: Number(process.env.TEST_RUNS ?? 80) });
});

test("in real Pi and the shell, each route runs exactly the tools that are allowed", async () => {
  const on = ({ override, ...rest }) => ({ ...rest, override: { ...override, enabled: true } });
  const seen = new Set();
  for (const given of fc.sample(world.map(on), 5)) {
    using box = build(given);
    const [access, exposure] = [await listed(box), await listed(box, "exposure")];
    const tools = Object.keys(access);
    const direct = tools.filter((name) => ["direct", "hidden"].includes(exposure[name]));
    const inScript = tools
      .map((name) => `try { await tools.${modelName(name)}({}) } catch {}`)
      .join("\n");
    using model = await scriptedModel(box, [
      ...direct.map((name) => call(modelName(name))),
      script(inScript),
      ...tools.map((name) => call("mcp", { tool: `db_${name}` })),
    ]);
    // A second server keeps codemode and the gateway on, whatever the first one's exposure.
    box.write("~/.config/mcp/mcp.json", {
      mcpServers: {
        ...(box.exists("~/.config/mcp/mcp.json") && box.json("~/.config/mcp/mcp.json").mcpServers),
        other: db(),
      },
    });
    await ask(box);
    for (const name of tools) await box.cli("call", "db", name);
    const allowed = (list) => list.filter((name) => access[name] === "allow");
    expect([model.steps, callsIn(box)]).toEqual([
      [],
      [direct, tools, tools, tools].flatMap(allowed),
    ]);
    for (const name of tools) seen.add(access[name]);
  }
  expect([...seen].sort()).toEqual(["allow", "ask", "refuse"]);
});
