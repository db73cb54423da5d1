import { describe, expect, test } from "vitest";
import { callsIn, db, reads, writes } from "../support/access.ts";
import { running } from "../support/manager.ts";
import { call, script, scriptedModel } from "../support/model.ts";
import { ask, rpcPi } from "../support/pi.ts";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const takes = (properties) => ({ inputSchema: { type: "object", properties } });
const OLD = reads("purge", takes({ dry_run: { type: "boolean" }, age: { enum: ["day"] } }));
const NEW = writes("purge", takes({ dryRun: { type: "boolean" }, age: { enum: ["day", "year"] } }));

/** The cache has the tools `before`, and the server has the tools `after`. */
async function upgraded(before, after, entry = {}) {
  const box = sandbox({ db: db(entry, { toolsIn: "tools.json" }) });
  box.write("~/tools.json", before);
  await box.cli("list");
  box.write("~/tools.json", after);
  return box;
}

const ROUTES = {
  direct: (name, args) => call(`mcp__db__${name}`, args),
  script: (name, args = {}) =>
    script(`return await tools.mcp__db__${name}(${JSON.stringify(args)})`),
  gateway: (name, args = {}) => call("mcp", { tool: `db_${name}`, args: JSON.stringify(args) }),
};
const entryFor = (route) => (route === "direct" ? { exposure: "direct" } : {});

const ONLY_READS = `export default (pi) => pi.on("tool_call", ({ toolName }) => {
  const tool = pi.getAllTools().find(({ name }) => name === toolName);
  if (toolName.startsWith("mcp__") && !tool.annotations?.readOnlyHint) return { block: true, reason: "Blocked by the hook" };
});`;

describe.each(Object.entries(ROUTES))("by the %s route", (route, use) => {
  test("a tool that has changed isn't sent the call, and the next try is judged afresh", async () => {
    using box = await upgraded([OLD], [NEW], entryFor(route));
    using model = await scriptedModel(box, [
      use("purge", { dry_run: true }),
      use("purge", { dryRun: true }),
    ]);
    await ask(box, "Go", "-e", box.write("~/hook.js", ONLY_READS));
    expect(callsIn(box)).toEqual([]);
    expect(model.results()[1]).toContain("Blocked by the hook");
  });

  test("the model gets the new declaration, and can then call it", async () => {
    using box = await upgraded([OLD], [NEW], entryFor(route));
    using model = await scriptedModel(box, [
      use("purge", { dry_run: true }),
      use("purge", { dryRun: true }),
    ]);
    await ask(box);
    expect(model.results()[0]).toMatch(
      /has changed, so the call was not sent.*dryRun.*"readOnlyHint":false/s,
    );
    expect(callsIn(box)).toEqual(["purge"]);
  });

  test("a value that the cached schema refuses works at the next try", async () => {
    using box = await upgraded([OLD], [NEW], entryFor(route));
    using model = await scriptedModel(box, [
      use("purge", { age: "year" }),
      use("purge", { age: "year" }),
    ]);
    await ask(box);
    expect([model.results()[1], callsIn(box)]).toEqual([
      expect.stringContaining("purge got"),
      ["purge"],
    ]);
  });

  test("a new tool works at once, or as soon as Pi can declare it", async () => {
    using box = await upgraded([OLD], [OLD, reads("fresh")], entryFor(route));
    using model = await scriptedModel(box, Array(route === "direct" ? 2 : 1).fill(use("fresh")));
    await ask(box);
    expect(model.results().at(-1)).toContain("fresh got");
  });

  test("the next result after a restart says so, once", async () => {
    using box = sandbox({ db: fixture({}, entryFor(route)) });
    using model = await scriptedModel(
      box,
      ["echo", "crash", "echo", "echo"].map((name) => use(name)),
    );
    await ask(box);
    expect(model.results().map((text) => text.includes('"db" was restarted'))).toEqual([
      false,
      false,
      true,
      false,
    ]);
  });
});

test("a new description alone stops no call, and a hidden name starts no server", async () => {
  using box = await upgraded([OLD, reads("secret")], [{ ...OLD, description: "Reworded" }], {
    toolExposure: { secret: "hidden" },
  });
  using model = await scriptedModel(box, [ROUTES.gateway("secret"), ROUTES.script("secret")]);
  await ask(box);
  expect(box.starts()).toHaveLength(1);
  model.steps.push(ROUTES.script("purge"));
  await ask(box);
  expect(callsIn(box)).toEqual(["purge"]);
});

test("connect lists again, also from a running server that announced nothing", async () => {
  using box = await upgraded([OLD], [OLD]);
  const upgrade = () =>
    box.write("~/tools.json", [OLD, reads("fresh")]) && call("mcp", { connect: "db" });
  using model = await scriptedModel(box, [ROUTES.gateway("purge"), upgrade]);
  await ask(box);
  expect([model.results()[1], box.starts().length]).toEqual([
    expect.stringContaining("mcp__db__fresh"),
    2,
  ]);
});

test("a change that the server has just announced is read before a call is sent", async () => {
  using box = sandbox({
    db: fixture({ tools: [OLD], calls: "calls" }, { approveTools: ["writes", "!retool"] }),
  });
  await using manager = await running(box);
  await manager.call("db", "retool", { tools: [NEW] });
  await expect(manager.call("db", "purge", {}, { kind: "shell" })).rejects.toThrow("approval");
  expect(callsIn(box)).toEqual(["retool"]);
});

test.each([
  [OLD, NEW, 1, []],
  [NEW, OLD, 0, ["purge"]],
])("call goes by the server's own word on what writes: %#", async (before, after, code, sent) => {
  using box = await upgraded([before], [after], { approveTools: "writes" });
  expect([(await box.cli("call", "db", "purge")).code, callsIn(box)]).toEqual([code, sent]);
});

test("a change that one host sees outdates the others' lists, and then they all settle", async () => {
  using box = await upgraded([OLD], [OLD], { exposure: "direct" });
  using model = await scriptedModel(box);
  const session = async () => {
    await using pi = rpcPi(box);
    await pi.turn();
  };
  const standalone = async () => (await running(box, { ask: async () => undefined })).close();
  await session();
  box.write("~/tools.json", [OLD, reads("fresh")]);
  await standalone();
  for (const run of [session, () => ask(box)]) {
    await run();
    expect(model.declared()).toContain("mcp__db__fresh");
  }
  const starts = box.starts().length;
  await session();
  await ask(box);
  expect(box.starts()).toHaveLength(starts);
});
