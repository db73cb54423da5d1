import { readdirSync, statSync, utimesSync } from "node:fs";
import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { createClaudeState } from "../../bench/load.ts";
import { measureWidth, splitGraphemes, wrap } from "../../src/shared/layout.ts";
import { MB } from "../../src/shared/limits.ts";
import { toPlainText } from "../../src/shared/text.ts";
import { launch } from "../support/app.tsx";
import { createTestManager, startTestManager } from "../support/manager.ts";
import { call, script, scriptedModel } from "../support/model.ts";
import { ask, rpcPi } from "../support/pi.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=512" };
const gaps = (times) => times.slice(1).map((time, at) => time - times[at]);

test.each([[[]], [["--exclude-tools", "mcp__big__tool_7,mcp__small__echo"]]])(
  "8,000 cold tools all arrive, for the gateway and for scripts, with the flags %j",
  async (flags) => {
    using box = sandbox({ small: fixture(), big: fixture({ only: true, count: 8000 }) });
    Object.assign(box.env, SMALL_HEAP);
    using model = await scriptedModel(box, [
      call("mcp", { tool: "big_tool_7999" }),
      script("return await tools.mcp__big__tool_4321({})"),
      call("mcp", { tool: "big_tool_7" }),
    ]);
    await ask(box, "Go", ...flags);

    expect(model.results()).toHaveLength(3);
    expect(model.results()[0]).toContain("tool_7999 got");
    expect(model.results()[1]).toContain("tool_4321 got");
    expect(model.results()[2]).toContain(flags.length > 0 ? "No MCP tool" : "tool_7 got");
  },
);

test("no call waits for a server that it doesn't use, and one that does can be cancelled", async () => {
  using box = sandbox({
    small: fixture(),
    big: fixture({ count: 8000, waitFor: "never" }, { timeout: 600 }),
  });
  using model = await scriptedModel(box, [
    call("mcp", { tool: "small_pid" }),
    call("mcp", { tool: "big_tool_1" }),
  ]);
  await using pi = rpcPi(box);
  const turn = pi.turn();
  await pi.next(({ type, args }) => type === "tool_execution_start" && args.tool === "big_tool_1");
  await pi.send({ type: "abort" });
  await turn;
  expect(model.results()[0]).toMatch(/^\d+$/);
});

test("a script's large results leave no file, and our old output files are deleted", async () => {
  using box = sandbox({ s: fixture() });
  const names = ["pi-mcp-manager-0.txt", "pi-mcp-0123456789abcdef.txt"];
  for (const name of names) utimesSync(box.write(`${box.env.TMPDIR}/${name}`, ""), 0, 0);
  const outputs = () => readdirSync(box.env.TMPDIR).filter((name) => name.startsWith("pi-mcp-"));
  using model = await scriptedModel(box, [
    script("return (await tools.mcp__s__big({ bytes: 300000 })).content[0].text.length"),
    () =>
      call("mcp", {
        tool: "s_big",
        args: JSON.stringify({ bytes: 1e5, unit: String(outputs().length) }),
      }),
  ]);
  await ask(box);
  expect(model.results()[0]).toContain("300000");
  expect(model.results()[1]).toContain("2222");
  expect(outputs().sort()).toEqual([
    names[1],
    expect.stringMatching(/^pi-mcp-manager-\w{16}\.txt$/),
  ]);
});

test("a killed save's temporary file is deleted, as are records of seen tools unused for half a year", async () => {
  using box = sandbox({ s: fixture() });
  const [temporary, marks, usersFile] = [
    "mcp.json.tmp-0123456789ab",
    "mcp-manager/seen/gone.json",
    "mcp.json.tmp-mine",
  ].map((name) => box.write(`~/.pi/agent/${name}`, "{}"));
  for (const path of [temporary, marks, usersFile]) utimesSync(path, 0, 0);

  await using app = await launch(box);
  await app.press("2", "h", "1");
  await app.manager.close();

  await expect.poll(() => box.exists(temporary)).toBe(false);
  await expect.poll(() => box.exists(marks)).toBe(false);
  expect(box.exists(usersFile)).toBe(true);
});

test("a keep-alive server that dies just after connecting waits longer each time", async () => {
  using box = sandbox({
    s: fixture({ diesOnceListed: true, notesLists: "lists" }, { lifecycle: "keep-alive" }),
  });
  await using manager = createTestManager(box);
  manager.start("lazy");
  await expect.poll(() => box.lines("~/lists")).toHaveLength(3);
  expect(gaps(box.lines("~/lists"))[1]).toBeGreaterThan(2000);
});

test("a server that keeps announcing a changed list is asked ever more rarely, and the cache is not rewritten", async () => {
  using box = sandbox({ s: fixture({ restless: true, notesLists: "lists" }) });
  await using manager = await startTestManager(box);
  const cache = box.path("~/.pi/agent/mcp-manager/cache");
  const files = () =>
    readdirSync(cache)
      .filter((name) => name.endsWith(".json"))
      .map((name) => statSync(`${cache}/${name}`).ino);
  await expect.poll(files).toHaveLength(1);
  const written = files();
  await expect.poll(() => box.lines("~/lists").length).toBeGreaterThanOrEqual(5);
  expect(gaps(box.lines("~/lists"))[3]).toBeGreaterThan(700);
  expect(files()).toEqual(written);
  expect(await manager.text("s", "echo")).toBe("{}");
});

test("a flood of log messages all reach mcp.log, masked", async () => {
  using box = sandbox({ s: fixture() });
  const params = { level: "info", data: "token=hunter2-abc" };
  await box.cli(
    "call",
    "s",
    "notify",
    JSON.stringify({ method: "notifications/message", params, times: 5000 }),
  );
  const lines = box.lines("~/.pi/agent/mcp.log");
  expect(lines).toHaveLength(5000);
  expect(lines[4999]).toMatch(/\[s\] info token=••••$/);
});

test("a 58 MB ~/.claude.json is only named on the empty screen, and imports within a small heap", async () => {
  using box = sandbox();
  box.write("~/.claude.json", createClaudeState(58 * MB));
  await using app = await launch(box);
  await app.sees("Claude Code: not read yet, because its file is large");
  await box.run(process.execPath, [CLI, "import", "--yes"], { env: SMALL_HEAP });
  expect(box.json().mcpServers).toEqual({ notes: { command: "true" } });
});

test.each([
  ["an argument", (value) => ({ command: "true", args: [value] })],
  ["a variable", (value) => ({ command: "true", env: { DATA: value } })],
  ["an address", (value) => ({ url: `http://127.0.0.1:9/${value}` })],
  ["a description", (value) => ({ command: "true", description: value })],
])("a 6 MB word in %s is refused, and stops nothing else", async (_, entry) => {
  const value = "a1".repeat(3 * MB);
  using box = sandbox({});
  const before = box.read();
  const input = JSON.stringify({ mcpServers: { s: entry(value) } });
  const added = await box.run(process.execPath, [CLI, "add", "-"], { input, env: SMALL_HEAP });
  expect(box.read()).toBe(before);
  expect(added.stderr).toContain("longer than 1 MB");

  box.servers({ s: entry(value), other: fixture() });
  box.write("~/.cursor/mcp.json", { mcpServers: { theirs: entry(value) } });
  const runs = await Promise.all(
    [["disable", "other"], ["list", "--cached"], ["import"]].map((command) => box.cli(...command)),
  );
  const [disabled, listed, imported] = runs.map(({ stdout, stderr }) =>
    (stdout + stderr).slice(0, 2000),
  );
  expect(disabled).toContain("Disabled other");
  expect(listed).toContain("longer than 1 MB");
  expect(imported).toContain("longer than 1 MB");
  expect((await box.cli("remove", "s")).stdout).toContain("Removed s");
});

test("the fast paths for widths and graphemes agree with the full rules", () => {
  const unit = fc.oneof(
    fc.integer({ min: 0x20, max: 0xffff }).map((code) => String.fromCharCode(code)),
    fc.constantFrom(..."漢a é\u0301\ufe0f\u200d❤😀🇩🇪ｶﾞ각"),
  );
  const segmenter = new Intl.Segmenter();
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 12 }), (text) => {
      expect(measureWidth(text)).toBe(stringWidth(text));
      expect(splitGraphemes(text)).toEqual(
        Array.from(segmenter.segment(text), ({ segment }) => segment),
      );
    }),
    { seed: 19, numRuns: 3000 },
  );
  expect(wrap("漢字。".repeat(3), 7).map(toPlainText)).toEqual(["漢字。", "漢字。", "漢字。"]);
});
