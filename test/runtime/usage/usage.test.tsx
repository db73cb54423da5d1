import { readdirSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { UsageCounts } from "../../../src/runtime/usage/record.ts";
import { DAY_MS } from "../../../src/shared/limits.ts";
import { launch } from "../../support/app.tsx";
import { findFilesContaining } from "../../support/canary.ts";
import { startTestManager } from "../../support/manager.ts";
import { call, script, scriptedModel } from "../../support/model.ts";
import { ask } from "../../support/pi.ts";
import { sandbox } from "../../support/sandbox.ts";
import { fixture, ROOT } from "../../support/servers.ts";

const FOLDER = "~/.pi/agent/mcp-manager/usage";
const getDayFile = (daysAgo) =>
  `${FOLDER}/${new Date(Date.now() - daysAgo * DAY_MS).toISOString().slice(0, 10)}.jsonl`;

async function readUsageRows(box, ...words) {
  const rows = JSON.parse((await box.cli("usage", "--json", ...words)).stdout);
  return Object.fromEntries(rows.map((row) => [row.tool, row]));
}

/** A past day on which `direct` were offered, and `called` were each called once. */
function writePastDay(box, daysAgo, direct, called = []) {
  const lastUsed = Date.now() - daysAgo * DAY_MS;
  const lines = called.map((tool) => {
    const counts = new UsageCounts();
    counts.add("s", tool, { calls: 1, errors: 0, lastUsed, ms: { 20: 1 }, bytes: { 40: 1 } });
    return counts.toLines();
  });
  const counts = new UsageCounts();
  counts.addDirectTools("s", direct);
  box.write(getDayFile(daysAgo), lines.join("") + counts.toLines());
}

test("calls from Pi, a script and the shell add up, with a row for each unused tool too", async () => {
  using box = sandbox({ s: fixture({}, { toolExposure: { echo: "direct", crash: "hidden" } }) });
  using _ = await scriptedModel(box, [
    call("mcp__s__echo", { word: "typed-in-call-1" }),
    script(
      'await tools.mcp__s__result({ result: { content: [{ type: "text", text: "typed-in-call-2" }], isError: true } })',
    ),
  ]);
  await ask(box, "Go", "--no-session");
  await box.cli("call", "s", "echo", '{"word": "typed-in-call-3"}');
  await box.cli("call", "s", "big", '{"bytes": 4000}');
  for (const refused of ["crash", "typed-in-call-4"]) await box.cli("call", "s", refused);

  const rows = await readUsageRows(box);

  expect(rows).toMatchObject({
    echo: { server: "s", calls: 2, errors: 0, exposure: "direct" },
    result: { calls: 1, errors: 1 },
    crash: { calls: 0, errors: 0, lastUsed: null, typicalMs: null },
  });
  expect(Date.now() - Date.parse(rows.echo.lastUsed)).toBeLessThan(DAY_MS);
  expect(rows.big.typicalBytes / 4000).toBeCloseTo(1, 0.7);
  expect((await box.cli("usage")).stdout).toMatch(/^s: 4 calls, 1 error .*\n {2}echo: 2 calls/);
  expect(findFilesContaining(box, "typed-in-call-")).toEqual([]);
  expect(statSync(box.path(getDayFile(0))).mode & 0o777).toBe(0o600);
  expect(box.read(getDayFile(0))).toContain('"direct":["echo"]');

  await box.cli("usage", "--clear");

  expect((await readUsageRows(box)).echo.calls).toBe(0);
});

test("ten processes make 1,000 calls each at once, and every one is counted", async () => {
  using box = sandbox({ s: fixture() });
  const words = [
    "--import",
    `${ROOT}node_modules/tsx/dist/loader.mjs`,
    `${ROOT}test/fixtures/many-calls.js`,
  ];
  const runs = await Promise.all(
    Array.from({ length: 10 }, () => box.run(process.execPath, words)),
  );

  expect(runs.map(({ stderr }) => stderr).join("")).toBe("");
  expect((await readUsageRows(box)).echo.calls).toBe(10_000);
  expect(findFilesContaining(box, "typed-in-call-")).toEqual([]);
});

test("a project's server has its own record, and only the user can turn the record off", async () => {
  using box = sandbox({ s: fixture() });
  await box.cli("call", "s", "echo");
  box.trust();
  box.write(".pi/mcp.json", { mcpServers: { s: fixture() }, settings: { usage: true } });

  expect((await readUsageRows(box)).echo.calls).toBe(0);

  box.servers({}, { settings: { usage: false } });
  await box.cli("call", "s", "echo");

  expect((await readUsageRows(box)).echo.calls).toBe(0);
});

test("a damaged or unwritable record fails no call, and a bad line loses only itself", async () => {
  using box = sandbox({ s: fixture() });
  box.write(FOLDER, "a file in the folder's place");

  expect(await box.cli("call", "s", "echo")).toEqual({ code: 0, stdout: "{}", stderr: "" });

  await box.cli("usage", "--clear");

  writePastDay(box, 0, [], ["echo"]);
  const damagedLines =
    '{"version":1,"server":"s","tools":[["echo",{"calls":-5}],7]}\nnull\n\0\0\n{"version":1,"ser';
  box.write(getDayFile(0), `${box.read(getDayFile(0))}\n${damagedLines}`);
  await box.cli("call", "s", "echo");

  expect((await readUsageRows(box)).echo.calls).toBe(2);
});

test("a day's first call compacts old days, and deletes those older than 90 days", async () => {
  using box = sandbox({ s: fixture() });
  for (const daysAgo of [5, 90]) writePastDay(box, daysAgo, [], ["echo", "echo", "pid"]);
  await box.cli("call", "s", "echo");

  expect(readdirSync(box.path(FOLDER))).toHaveLength(2);
  expect(box.lines(getDayFile(5))).toHaveLength(1);
  expect(await readUsageRows(box)).toMatchObject({ echo: { calls: 3 }, pid: { calls: 1 } });
});

test("the Calls view follows calls as they run, and sends one to Try", async () => {
  using box = sandbox({ s: fixture({}, { toolExposure: { crash: "hidden" } }) });
  await using app = await launch(box);
  await app.press("5");
  await app.sees("No tool has been called");

  const stop = new AbortController();
  const hanging = app.manager
    .call("s", "hang", {}, { kind: "model", signal: stop.signal })
    .catch(() => {});

  await app.sees("model s/hang … running");

  await app.manager.call("s", "crash", {}, { kind: "shell" }).catch(() => {});
  await app.manager.call("s", "echo", { word: "hello" });
  stop.abort();
  await hanging;

  await expect
    .poll(app.text)
    .toMatch(/user s\/echo hello ✓ ok \d+ ms 16 B.*shell s\/crash ! refused.*s\/hang ○ cancelled/);

  await app.press("enter");
  expect(app.text()).toMatch(/word: "hello" ✓ ok \{"word":"hello"\}/);

  await app.press("t");
  expect(app.text()).toMatch(/Try s\/echo.*\{"word":"hello"\}/);
});

test("the lists sort by use, filter to the unused, and follow another process's calls", async () => {
  using box = sandbox({ idle: fixture(), s: fixture() });
  writePastDay(box, 3, [], ["pid", "pid", "stats"]);
  await using app = await launch(box);

  await expect.poll(() => app.manager.store.getState().usage.size).toBe(1);

  await app.press("o", "o", "o", "home");
  await expect.poll(app.text).toMatch(/CALLS.*>● s connected.* 3 .*● idle/);

  await box.cli("call", "s", "pid");

  await app.sees("Use 4 calls · just now");

  await app.press("2", "o", "o", "o");
  expect(app.cursor()).toMatch(/pid .* 3/);

  await app.press("n");
  expect(app.text()).toContain("unused only");
  expect(app.row("pid")).toBeFalsy();
  expect(app.row("stats")).toBeFalsy();

  await app.press("1", "n");
  expect(app.row("idle")).toBeTruthy();
  expect(app.text()).not.toContain("● s ");
});

const createDirectServers = () => ({
  s: fixture(
    { only: true, tools: ["a", "b", "c", "late", "off"] },
    { exposure: "direct", toolExposure: { off: "hidden" }, approveTools: ["b"] },
  ),
});

test("`$` changes long-unused direct tools to codemode, and `u` undoes it", async () => {
  using box = sandbox(createDirectServers());
  writePastDay(box, 40, ["a", "b", "c", "off"], ["b"]);
  for (const daysAgo of [1, 2, 3, 4, 5])
    writePastDay(box, daysAgo, ["a", "b", "c", "late", "off"], ["a"]);
  const original = box.read();

  expect((await box.cli("usage")).stdout).toContain("mcp-manager expose s codemode b c");

  await using app = await launch(box);

  await expect
    .poll(app.text)
    .toMatch(/2 direct tools unused for 30 days cost ~\d+ tokens in each request/);

  const access = app.manager.getAccessByTool("s");
  await app.press("$");
  expect(box.json().mcpServers.s.toolExposure).toEqual({
    off: "hidden",
    b: "codemode",
    c: "codemode",
  });
  expect(app.manager.getAccessByTool("s")).toEqual(access);
  expect(app.text()).not.toContain("unused for");

  await app.press("u");
  expect(box.read()).toBe(original);
});

test.each([
  ["too short a history", [1, 2, 3, 4, 5, 25]],
  ["a month away", [1, 40, 41, 42, 43, 44]],
])("there is no advice after %s", async (_, days) => {
  using box = sandbox(createDirectServers());
  for (const daysAgo of days) writePastDay(box, daysAgo, ["a", "b"], ["a"]);

  expect((await box.cli("usage")).stdout).toMatch(/^s: 6 calls(?![\s\S]*codemode)/);
});

test("a failure in Pi can be read afterwards, masked, where the server is healthy", async () => {
  const script = `if (process.env.BREAK) { console.error("opening db\\nError: bad", process.env.API_KEY); process.exit(2) }
    await import(${JSON.stringify(fixture().args[0])})`;
  using box = sandbox();
  box.servers({
    s: { command: "node", args: [box.write("s.mjs", script)], env: { API_KEY: "${KEY}" } },
  });
  Object.assign(box.env, { KEY: "canary-bird", BREAK: "1" });
  using _ = await scriptedModel(box, [call("mcp", { connect: "s" })]);
  await ask(box);
  delete box.env.BREAK;

  const failedInPi = /[Ff]ailed (?:just now|\d+ min ago), in Pi, in \S+project/;

  expect((await box.cli("logs", "s")).stdout).toMatch(
    new RegExp(`${failedInPi.source}.*Exited with code 2.*stderr: opening db`, "s"),
  );
  expect(await box.cli("doctor")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(failedInPi),
  });

  await using app = await launch(box, { columns: 100, rows: 30 });

  await expect.poll(app.text).toMatch(/● s connected.*Failed .* in Pi.*Error: bad \$\{KEY\}/);

  await app.press("l");
  expect(app.text()).toContain("opening db");
  expect(findFilesContaining(box)).toEqual([]);
});

test("a call's arguments that a crashing server logged are not saved", async () => {
  using box = sandbox({ s: fixture({ logsCalls: true }) });
  await using manager = await startTestManager(box);
  await manager.call("s", "crash", { word: "typed-in-call-1" }).catch(() => {});

  expect(manager.readLogLines("s", "stderr").join()).toContain("typed-in-call-1");

  await manager.close();

  expect((await box.cli("logs")).stdout).toContain('called with {"word":"••••"}');
  expect(findFilesContaining(box, "typed-in-call-")).toEqual([]);
});
