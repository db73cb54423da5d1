import { statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { launch } from "../support/app.tsx";
import {
  CANARY,
  findFilesContaining,
  readServerVariable,
  STORE,
  setKey,
} from "../support/canary.ts";
import { httpFixture } from "../support/http-server.ts";
import { startTestManager } from "../support/manager.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const serverWithToken = (more = {}) => fixture({}, { env: { TOKEN: "${TOKEN}" }, ...more });
const listKeys = async (box) => JSON.parse((await box.cli("secret", "list", "--json")).stdout);

test("a stored key comes before the environment, for its server alone", async () => {
  using box = sandbox({ s: serverWithToken(), other: serverWithToken() });
  box.env.TOKEN = "exported";
  await setKey(box, "s", "TOKEN");
  expect(await readServerVariable(box, "s", "TOKEN")).toBe(CANARY);
  expect(await readServerVariable(box, "other", "TOKEN")).toBe("exported");
  expect(box.json(STORE).version).toBe(2);
  expect(statSync(box.path(STORE)).mode & 0o777).toBe(0o600);
  expect(await listKeys(box)).toEqual([
    { server: "s", name: "TOKEN", file: "~/.pi/agent/mcp.json", store: "file", used: true },
  ]);

  await box.cli("secret", "remove", "s", "TOKEN");
  expect(await readServerVariable(box, "s", "TOKEN")).toBe("exported");
  expect(findFilesContaining(box)).toEqual([]);
});

test("an unset variable offers to store it, and a running manager uses it", async () => {
  using box = sandbox({ s: serverWithToken() });
  await using app = await launch(box);
  expect(app.text()).toMatch(/secret set s TOKEN.*K enter it now/);
  expect(app.text()).not.toContain(":-");

  await setKey(box, "s", "TOKEN");
  await app.sees("● s connected");
  await setKey(box, "s", "TOKEN", "rotated");
  await expect.poll(() => app.manager.text("s", "env", { name: "TOKEN" })).toBe("rotated");

  await app.press("K", "D", "down", "enter");
  await app.sees("Deleted TOKEN of s");
  expect(findFilesContaining(box)).toEqual([]);
  expect(findFilesContaining(box, "rotated")).toEqual([]);
});

test("a team's file takes each person's key, and another project can't have it", async () => {
  using box = sandbox();
  const team = { mcpServers: { s: serverWithToken() } };
  box.write(".mcp.json", team);
  expect((await setKey(box, "s", "TOKEN")).stderr).toContain("not yet let s run");

  box.write("~/.pi/agent/trust.json", { [box.root]: true });
  await setKey(box, "s", "TOKEN");
  expect(await readServerVariable(box, "s", "TOKEN")).toBe(CANARY);
  expect(box.json(".mcp.json")).toEqual(team);

  box.write("../copy/.mcp.json", team);
  box.write("../link/README", "");
  symlinkSync(box.path(".mcp.json"), box.path("../link/.mcp.json"));
  for (const folder of ["copy", "link"]) {
    await using manager = await startTestManager({ ...box, cwd: box.path(`../${folder}`) });
    expect(manager.getServerProblem("s")).toContain('TOKEN, used in "env.TOKEN", is not set');
  }
});

test("a remote server's key works in its address and headers, and stays with its origin", async () => {
  using first = await httpFixture();
  using second = await httpFixture();
  using box = sandbox();
  await box.cli(
    "add",
    "s",
    "--url",
    `${first.url}?api_key=${CANARY}-1`,
    "--header",
    `Authorization=Bearer ${CANARY}-2`,
  );
  const entry = {
    url: `${first.url}?api_key=\${S_API_KEY}`,
    headers: { Authorization: "Bearer ${S_TOKEN}" },
  };
  expect(box.json().mcpServers.s).toEqual(entry);

  await box.cli("list");
  const [{ url, headers }] = first.requests;
  expect(url.search).toBe(`?api_key=${CANARY}-1`);
  expect(headers.authorization).toBe(`Bearer ${CANARY}-2`);

  box.servers({ s: { ...entry, url: second.url } });
  const { stdout } = await box.cli("doctor");
  expect(stdout).toContain(`stored for ${first.origin}`);
  expect(second.requests).toEqual([]);
});

test("a key in an address that the environment completes is for that host", async () => {
  using first = await httpFixture();
  using second = await httpFixture();
  using box = sandbox({ s: { url: "${BASE}/mcp", headers: { "X-Key": "${KEY}" } } });
  box.env.BASE = first.origin;
  await setKey(box, "s", "KEY");
  expect((await box.cli("list")).code).toBe(0);

  box.env.BASE = second.origin;
  expect((await box.cli("list")).code).toBe(1);
  expect(second.requests).toEqual([]);
});

test("a key works in args, and reaches a script as a variable and not as code", async () => {
  const { command, args } = fixture();
  const run = `exec "${command}" "${args[0]}"`;
  using box = sandbox({
    plain: { command: "env", args: ["GOT=${TOKEN}", command, ...args] },
    script: { command: "sh", args: ["-c", `GOT="\${TOKEN}" ${run}`] },
  });
  const shellCode = `a"b $(touch ran) \${HOME}`;
  for (const server of ["plain", "script"]) {
    await setKey(box, server, "TOKEN", shellCode);
    expect(await readServerVariable(box, server, "GOT")).toBe(shellCode);
  }
  expect(box.exists("ran")).toBe(false);
  expect((await box.cli("doctor")).stdout).not.toContain("not expanded");
});

test("a key follows a rename, is retired with its server, and comes back with an undo", async () => {
  using box = sandbox({ s: serverWithToken() });
  await setKey(box, "s", "TOKEN");
  await using manager = await startTestManager(box);
  await manager.editor.update(manager.server("s"), "Renamed", [], { renameTo: "t" });
  expect(await readServerVariable(box, "t", "TOKEN")).toBe(CANARY);

  await box.cli("remove", "t");
  expect(await listKeys(box)).toEqual([]);

  await box.cli("undo");
  await box.cli("undo");
  expect(await readServerVariable(box, "s", "TOKEN")).toBe(CANARY);
  expect((await listKeys(box)).length).toBe(1);
});

test("a key in a file that other programs read comes with a note for them", async () => {
  using box = sandbox();
  box.trust();
  box.write(".mcp.json", { mcpServers: { s: { command: "x", env: { TOKEN: CANARY } } } });

  const { stderr } = await box.cli("secret", "move");

  expect(stderr).toContain("can't use stored keys, so set TOKEN in their environment");
});

test("a key that is replaced comes back with an undo, and a refused add stores nothing", async () => {
  using box = sandbox();
  const { command, args } = fixture();
  const add = (key, ...flags) =>
    box.cli("add", "s", ...flags, "--env", `TOKEN=${key}`, "--", command, ...args);
  expect((await add(CANARY)).stderr).toContain("TOKEN is stored in your private key file.\n");
  expect((await add("refused-key")).code).toBe(1);
  expect((await add("dry-key", "--replace", "--dry-run")).code).toBe(0);
  expect(findFilesContaining(box, "refused-key")).toEqual([]);
  expect(findFilesContaining(box, "dry-key")).toEqual([]);

  await add("second-key", "--replace");
  expect(await readServerVariable(box, "s", "TOKEN")).toBe("second-key");

  await box.cli("undo");
  expect(await readServerVariable(box, "s", "TOKEN")).toBe(CANARY);
});

test("a damaged store is left as it is, and stops only the servers that have a variable", async () => {
  using box = sandbox({ s: serverWithToken(), plain: fixture() });
  box.env.TOKEN = "another-account";
  box.write(STORE, '{"version": 1, "keys": [{"val');
  await using manager = await startTestManager(box);
  expect(manager.getServerProblem("s")).toContain("is damaged");
  expect(manager.getServerState("plain")).toBe("connected");
  expect((await setKey(box, "s", "TOKEN")).code).toBe(1);
  expect((await box.cli("remove", "plain")).code).toBe(0);
  expect(box.read(STORE)).toBe('{"version": 1, "keys": [{"val');
});

test.each([
  [["s", "TOKEN", CANARY], "", "not an argument"],
  [["s", `TOKEN=${CANARY}`], "", "Give the name alone"],
  [["s", "TOKN"], CANARY, 'Did you mean "TOKEN"'],
  [["s", "TOKEN"], " \n", "The key is empty"],
  [["s", "TOKEN"], "k".repeat(70_000), "longer than 64 KB"],
])("secret set %j is refused, and the key is not repeated", async (words, input, why) => {
  using box = sandbox({ s: serverWithToken() });
  const { stderr } = await box.run(process.execPath, [CLI, "secret", "set", ...words], { input });
  expect(stderr).toContain(why);
  expect(stderr).not.toContain(CANARY);
  expect(box.exists(STORE)).toBe(false);
});

test("ten processes that store at once all keep their keys", async () => {
  const names = Array.from({ length: 10 }, (_, at) => `s${at}`);
  using box = sandbox(Object.fromEntries(names.map((name) => [name, serverWithToken()])));
  await Promise.all(names.map((name) => setKey(box, name, "TOKEN")));
  expect(await listKeys(box)).toHaveLength(10);
});

test("envFile overrides the shell's variables, and env overrides envFile", async () => {
  const entry = fixture({ stderr: ["%DATABASE_URL%"] }, { envFile: ".env", env: { B: "own" } });
  using box = sandbox({ s: entry });
  box.env.DATABASE_URL = "production";
  const listServers = async () => (await box.cli("list")).stdout;
  expect(await listServers()).toContain("this project is not trusted");

  box.trust();
  expect(await listServers()).toContain(".env doesn't exist");

  box.write(".env", `\ufeffexport DATABASE_URL="db://a:${CANARY}@h" # staging\r\nB=theirs\r\n`);
  await using manager = await startTestManager(box);
  const getVariable = (name) => manager.text("s", "env", { name });
  expect(await getVariable("DATABASE_URL")).toBe(`db://a:${CANARY}@h`);
  expect(await getVariable("B")).toBe("own");
  expect(manager.readLogLines("s", "stderr")).toEqual(["${DATABASE_URL}"]);
});

const advanceOneDay = (box) =>
  box.write(
    STORE,
    box.read(STORE).replace(/(?<="expires": )\d+/g, (date) => date - 24 * 3600_000),
  );

test("undoing a move, even days later, takes the current key back", async () => {
  using box = sandbox({ s: serverWithToken() });
  box.trust();
  await setKey(box, "s", "TOKEN", "first-key");
  await box.cli("move", "s", "project");
  await setKey(box, "s", "TOKEN");
  advanceOneDay(box);
  await box.cli("list");
  expect((await box.cli("undo")).stderr).toContain(
    "the key that it would bring back is no longer kept",
  );

  await box.cli("undo");
  expect(await readServerVariable(box, "s", "TOKEN")).toBe(CANARY);
  expect((await listKeys(box))[0].file).toBe("~/.pi/agent/mcp.json");
});

test("an undo that would swap a key for one that has been deleted is refused", async () => {
  using box = sandbox();
  const { command, args } = fixture();
  for (const key of ["first-key", CANARY])
    await box.cli("add", "s", "--replace", "--env", `TOKEN=${key}`, "--", command, ...args);
  advanceOneDay(box);
  await box.cli("list");
  expect((await box.cli("undo")).code).toBe(1);
  expect(await readServerVariable(box, "s", "TOKEN")).toBe(CANARY);
});

test("a new server gets no key that an earlier one of its name left behind", async () => {
  using box = sandbox({ s: serverWithToken() });
  await setKey(box, "s", "TOKEN");
  box.servers({});
  await box.cli("add", "s", "--env", "TOKEN=${TOKEN}", "--", "true");
  expect(await listKeys(box)).toEqual([]);
});

test("a key for a new origin keeps the old origin's key, and one for an unknown origin is refused", async () => {
  using box = sandbox();
  const setUrl = (url) =>
    box.servers({ s: { url, headers: { "X-Key": "${KEY}" }, enabled: false } });
  for (const url of ["https://a.test/mcp", "https://b.test/mcp"]) {
    setUrl(url);
    await setKey(box, "s", "KEY");
  }
  expect((await listKeys(box)).map(({ origin }) => origin)).toEqual([
    "https://a.test",
    "https://b.test",
  ]);

  setUrl("${BASE}/mcp");
  expect((await setKey(box, "s", "KEY")).stderr).toContain("store BASE first");

  for (const name of ["BASE", "KEY"]) await setKey(box, "s", name, "https://c.test");
  expect((await setKey(box, "s", "BASE", "https://d.test")).stderr).toContain(
    "enter its other keys again",
  );
});

test("a script in .mcp.json gets its key as a variable too", async () => {
  using box = sandbox();
  box.trust();
  const script = `GOT=\${TOKEN} exec node "${fixture().args[0]}"`;
  box.write(".mcp.json", { mcpServers: { s: { command: "bash", args: ["-c", script] } } });
  await setKey(box, "s", "TOKEN", "a$(touch${IFS}ran)&b");
  expect(await readServerVariable(box, "s", "GOT")).toBe("a$(touch${IFS}ran)&b");
  expect(box.exists("ran")).toBe(false);
});

test("removing a key that was moved leaves no copy for the undo", async () => {
  using box = sandbox({
    s: { Command: "x", Env: { TOKEN: CANARY }, args: ["-c", "my config.json"] },
  });
  await box.cli("secret", "move");
  await box.cli("secret", "remove", "s", "TOKEN");
  expect(findFilesContaining(box)).toEqual([]);
  expect((await box.cli("undo")).code).toBe(1);
});
