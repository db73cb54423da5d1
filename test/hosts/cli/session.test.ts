// Sessions keep servers running between commands. The sandbox ends those that a test leaves.
import { once } from "node:events";
import { readdirSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { CLI, isRunning, sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";
import { runInPty } from "../../support/terminal.ts";

const inSession = (box, words, options = {}) =>
  box.run(process.execPath, [CLI, ...words.split(" ")], {
    ...options,
    env: { MCP_SESSION: "job", ...options.env },
  });
const readPid = async (box, options) =>
  Number((await inSession(box, "call s pid", options)).stdout);
const readStats = async (box) => JSON.parse((await inSession(box, "call s stats")).stdout);
const listSessions = async (box) => JSON.parse((await box.cli("session", "list", "--json")).stdout);
const waitUntil = (isTrue) => expect.poll(isTrue).toBe(true);

function getRecordPath(box) {
  const folder = "~/.pi/agent/mcp-manager/sessions";

  return `${folder}/${readdirSync(box.path(folder)).find((name) => name.endsWith(".json"))}`;
}

test("six first calls at once share one server, which ends with the session", async () => {
  using box = sandbox({ s: fixture() });

  const pids = await Promise.all(Array.from({ length: 6 }, () => readPid(box)));

  expect(new Set(pids).size).toBe(1);
  expect(await listSessions(box)).toMatchObject([{ name: "job", folder: box.cwd, servers: ["s"] }]);
  expect(statSync(dirname(box.json(getRecordPath(box)).socket)).mode & 0o777).toBe(0o700);
  expect(statSync(box.path(getRecordPath(box))).mode & 0o777).toBe(0o600);

  expect((await box.cli("session", "end", "job")).stdout).toContain("Ended the session job");
  expect(isRunning(pids[0])).toBe(false);
  expect(await listSessions(box)).toEqual([]);
});

test("a killed session takes its servers along, and the next caller is told", async () => {
  using box = sandbox({ s: fixture() });
  const pid = await readPid(box);

  process.kill((await listSessions(box))[0].pid, "SIGKILL");
  await waitUntil(() => !isRunning(pid));
  const next = await inSession(box, "call s pid");

  expect(next.stderr).toContain("What its servers held in memory is gone");
  expect(next.code).toBe(0);
});

test("a call whose session dies is not sent again", async () => {
  using box = sandbox({ s: fixture() });
  const hanging = inSession(box, "call s hang");
  await waitUntil(async () => (await readStats(box)).calls.hang === 1);

  await box.cli("session", "end", "--all");

  expect((await hanging).stderr).toContain("may have run, so it was not sent again");
  expect(await listSessions(box)).toEqual([]);
});

test("a session of another release is ended and replaced", async () => {
  using box = sandbox({ s: fixture() });
  const pid = await readPid(box);
  box.write(getRecordPath(box), { ...box.json(getRecordPath(box)), release: "0.0.1" });

  const next = await inSession(box, "call s pid");

  expect(next.stderr).toContain("was started by mcp-manager 0.0.1");
  expect(isRunning(pid)).toBe(false);
});

test("an idle session ends, also under a temporary folder with a long path", async () => {
  using box = sandbox({ s: fixture() });
  const TMPDIR = dirname(box.write(`~/${"long".repeat(30)}/file`, ""));

  const pid = await readPid(box, { env: { TMPDIR, MCP_SESSION_IDLE_MINUTES: "0.01" } });
  const session = box.json(getRecordPath(box));

  expect(pid).toBeGreaterThan(0);
  await waitUntil(() => !isRunning(session.pid));
  expect(isRunning(pid)).toBe(false);
});

test("a session that can't use the temporary folder names that folder", async () => {
  using box = sandbox({ s: fixture() });
  const TMPDIR = box.write("~/file", "");

  const { stderr } = await inSession(box, "call s pid", { env: { TMPDIR } });

  expect(stderr).toContain(`${TMPDIR} can't hold its socket`);
  expect(stderr).toContain("TMPDIR");
});

test("a session whose record is deleted ends, since no command can reach it", async () => {
  using box = sandbox({ s: fixture() });
  const pid = await readPid(box);
  const session = box.json(getRecordPath(box));

  rmSync(box.path(getRecordPath(box)));

  await waitUntil(() => !isRunning(session.pid));
  expect(isRunning(pid)).toBe(false);
});

test("another folder has a session of its own, and says so", async () => {
  using box = sandbox({ s: fixture() });
  const pid = await readPid(box);

  const other = await inSession(box, "call s pid", { cwd: box.home });

  expect(Number(other.stdout)).not.toBe(pid);
  expect(other.stderr).toContain("is for that folder only");
});

test("each call is judged by the config and the profile of that moment", async () => {
  using box = sandbox(
    { s: fixture(), t: fixture() },
    { profiles: { few: ["s/pid"], other: ["t"] } },
  );
  const pid = await readPid(box);

  expect((await inSession(box, "call s echo --profile few")).stderr).toContain("is hidden");
  expect((await inSession(box, "call s echo --profile other")).code).toBe(1);
  expect((await inSession(box, "call s echo")).code).toBe(0);

  await box.cli("expose", "s", "hidden", "echo");
  expect((await inSession(box, "call s echo")).stderr).toContain("is hidden");
  expect(await readPid(box)).toBe(pid);

  await box.cli("disable", "s");
  await waitUntil(() => !isRunning(pid));
});

test("--approve holds for its own call only", async () => {
  using box = sandbox({});
  box.write(".pi/mcp.json", { mcpServers: { s: fixture() } });

  expect((await inSession(box, "call s pid --approve")).code).toBe(0);
  expect((await inSession(box, "call s pid")).stderr).toContain("trust");
});

test("a caller never gets a server with another caller's keys or variables", async () => {
  using box = sandbox({ s: fixture({}, { env: { TEAM: "${TEAM}" } }), t: fixture() });
  const env = { TEAM: "red", API_TOKEN: "first-token", OLDPWD: "/a" };
  const pid = await readPid(box, { env });

  expect(await readPid(box, { env: { ...env, OLDPWD: "/b" } })).toBe(pid);

  const refused = await inSession(box, "call s pid", { env: { TEAM: "blue" } });
  expect(refused.stderr).toContain("another API_TOKEN, TEAM than yours");
  expect(refused.stderr).toContain("session end job");
  expect(refused.stderr).not.toContain("first-token");

  expect((await inSession(box, "call t env name=API_TOKEN")).stdout).toBe("(unset)");
});

test("progress and long integers come through, and Ctrl+C cancels the call", async () => {
  using box = sandbox({ s: fixture() });

  expect((await inSession(box, "call s steps count:=2 ms:=1")).stderr).toContain("Progress 2/2");
  expect((await inSession(box, "call s result digits=9007199254740993 --json")).stdout).toContain(
    '"id": 9007199254740993',
  );

  const child = box.start(process.execPath, [CLI, "call", "s", "hang", "--session", "job"]);
  await waitUntil(async () => (await readStats(box)).calls.hang === 1);
  child.kill("SIGINT");
  await once(child, "close");

  await waitUntil(async () => (await readStats(box)).cancelled === 1);
});

test("a question goes to the caller's terminal, and its answer is for that call alone", async () => {
  using box = sandbox({ s: fixture({}, { approveTools: ["echo"] }) });
  await using terminal = runInPty(box, process.execPath, [
    CLI,
    "call",
    "s",
    "echo",
    "a=b",
    "--session",
    "job",
  ]);

  await terminal.sees("Your answer");
  terminal.press("yes\r");
  await terminal.sees('{"a":"b"}');

  expect((await inSession(box, "call s echo")).stderr).toContain("there is nobody to ask");
});

test("only the second call in a row from a terminal mentions --session", async () => {
  using box = sandbox({ s: fixture() });
  const mentions = [];

  for (let call = 0; call < 3; call++) {
    await using terminal = runInPty(box, process.execPath, [CLI, "call", "s", "pid"]);
    await terminal.exited;
    mentions.push(terminal.output().includes("--session"));
  }

  expect(mentions).toEqual([false, true, false]);
});

test("a server that must start anyway gets the whole environment of that caller", async () => {
  using box = sandbox({ s: fixture() });
  const callWith = (COLOUR, ...words) =>
    box.run(process.execPath, [CLI, "call", "s", ...words], { env: { MCP_SESSION: "a", COLOUR } });

  await callWith("red", "crash");

  expect((await callWith("blue", "env", '{"name": "COLOUR"}')).stdout).toBe("blue");
});
