import { describe, expect, test } from "vitest";
import { createReadTool, createWriteTool, db, readCalledTools } from "../support/access.ts";
import { startTestManager } from "../support/manager.ts";
import { call, script, scriptedModel } from "../support/model.ts";
import { ask, rpcPi } from "../support/pi.ts";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const withParameters = (properties) => ({ inputSchema: { type: "object", properties } });
const OLD_TOOL = createReadTool(
  "purge",
  withParameters({ dry_run: { type: "boolean" }, age: { enum: ["day"] } }),
);
const NEW_TOOL = createWriteTool(
  "purge",
  withParameters({ dryRun: { type: "boolean" }, age: { enum: ["day", "year"] } }),
);

/** The cache has the tools `before`, and the server has the tools `after`. */
async function createUpgradedServer(before, after, entry = {}) {
  const box = sandbox({ db: db(entry, { toolsFile: "tools.json" }) });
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
const createRouteFields = (route) => (route === "direct" ? { exposure: "direct" } : {});

const READ_ONLY_HOOK = `export default (pi) => pi.on("tool_call", ({ toolName }) => {
  const tool = pi.getAllTools().find(({ name }) => name === toolName);
  if (toolName.startsWith("mcp__") && !tool.annotations?.readOnlyHint) return { block: true, reason: "Blocked by the hook" };
});`;

describe.each(Object.entries(ROUTES))("by the %s route", (route, callTool) => {
  test("a call to a changed tool isn't sent, and Pi's hooks see the new tool on the next try", async () => {
    using box = await createUpgradedServer([OLD_TOOL], [NEW_TOOL], createRouteFields(route));
    using model = await scriptedModel(box, [
      callTool("purge", { dry_run: true }),
      callTool("purge", { dryRun: true }),
    ]);

    await ask(box, "Go", "-e", box.write("~/hook.js", READ_ONLY_HOOK));
    expect(readCalledTools(box)).toEqual([]);
    expect(model.results()[1]).toContain("Blocked by the hook");
  });

  test("the model gets the new declaration, and can then call it", async () => {
    using box = await createUpgradedServer([OLD_TOOL], [NEW_TOOL], createRouteFields(route));
    using model = await scriptedModel(box, [
      callTool("purge", { dry_run: true }),
      callTool("purge", { dryRun: true }),
    ]);

    await ask(box);
    expect(model.results()[0]).toMatch(
      /has changed, so the call was not sent.*dryRun.*"readOnlyHint":false/s,
    );
    expect(readCalledTools(box)).toEqual(["purge"]);
  });

  test("a value that the cached schema refuses works at the next try", async () => {
    using box = await createUpgradedServer([OLD_TOOL], [NEW_TOOL], createRouteFields(route));
    using model = await scriptedModel(box, [
      callTool("purge", { age: "year" }),
      callTool("purge", { age: "year" }),
    ]);

    await ask(box);
    expect(model.results()[1]).toContain("purge got");
    expect(readCalledTools(box)).toEqual(["purge"]);
  });

  test("a new tool works at once, or as soon as Pi can declare it", async () => {
    using box = await createUpgradedServer(
      [OLD_TOOL],
      [OLD_TOOL, createReadTool("fresh")],
      createRouteFields(route),
    );
    using model = await scriptedModel(
      box,
      Array(route === "direct" ? 2 : 1).fill(callTool("fresh")),
    );

    await ask(box);
    expect(model.results().at(-1)).toContain("fresh got");
  });

  test("the next result after a restart says so, once", async () => {
    using box = sandbox({ db: fixture({}, createRouteFields(route)) });
    using model = await scriptedModel(
      box,
      ["echo", "crash", "echo", "echo"].map((name) => callTool(name)),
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

test("a changed description doesn't stop a call, and a call to a hidden tool starts no server", async () => {
  using box = await createUpgradedServer(
    [OLD_TOOL, createReadTool("secret")],
    [{ ...OLD_TOOL, description: "Reworded" }],
    {
      toolExposure: { secret: "hidden" },
    },
  );
  using model = await scriptedModel(box, [ROUTES.gateway("secret"), ROUTES.script("secret")]);

  await ask(box);
  expect(box.starts()).toHaveLength(1);

  model.steps.push(ROUTES.script("purge"));
  await ask(box);
  expect(readCalledTools(box)).toEqual(["purge"]);
});

test("connect lists the tools again, even if the running server announced no change", async () => {
  using box = await createUpgradedServer([OLD_TOOL], [OLD_TOOL]);
  const upgrade = () => {
    box.write("~/tools.json", [OLD_TOOL, createReadTool("fresh")]);
    return call("mcp", { connect: "db" });
  };
  using model = await scriptedModel(box, [ROUTES.gateway("purge"), upgrade]);

  await ask(box);
  expect(model.results()[1]).toContain("mcp__db__fresh");
  expect(box.starts()).toHaveLength(2);
});

test("a change that the server has just announced is read before a call is sent", async () => {
  using box = sandbox({
    db: fixture({ tools: [OLD_TOOL], calls: "calls" }, { approveTools: ["writes", "!retool"] }),
  });
  await using manager = await startTestManager(box);

  await manager.call("db", "retool", { tools: [NEW_TOOL] });
  await expect(manager.call("db", "purge", {}, { kind: "shell" })).rejects.toThrow("approval");
  expect(readCalledTools(box)).toEqual(["retool"]);
});

test.each([
  [OLD_TOOL, NEW_TOOL, 1, []],
  [NEW_TOOL, OLD_TOOL, 0, ["purge"]],
])(
  "`call` uses the server's current read-only mark, not the cached one: %#",
  async (before, after, code, sent) => {
    using box = await createUpgradedServer([before], [after], { approveTools: "writes" });

    expect((await box.cli("call", "db", "purge")).code).toBe(code);
    expect(readCalledTools(box)).toEqual(sent);
  },
);

test("when one host sees new tools, the others refresh their lists, and then use the cache again", async () => {
  using box = await createUpgradedServer([OLD_TOOL], [OLD_TOOL], { exposure: "direct" });
  using model = await scriptedModel(box);
  const runPiSession = async () => {
    await using pi = rpcPi(box);

    await pi.turn();
  };
  const runManager = async () =>
    (await startTestManager(box, { ask: async () => undefined })).close();

  await runPiSession();
  box.write("~/tools.json", [OLD_TOOL, createReadTool("fresh")]);
  await runManager();
  for (const run of [runPiSession, () => ask(box)]) {
    await run();
    expect(model.declared()).toContain("mcp__db__fresh");
  }
  const starts = box.starts().length;
  await runPiSession();
  await ask(box);
  expect(box.starts()).toHaveLength(starts);
});
