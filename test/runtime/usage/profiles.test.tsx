import { expect, test } from "vitest";
import { launch } from "../../support/app.tsx";
import { startTestManager } from "../../support/manager.ts";
import { call, scriptedModel } from "../../support/model.ts";
import { rpcPi } from "../../support/pi.ts";
import { sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";

const createServer = (name, fields = {}) =>
  fixture(
    { name, only: true, tools: ["get_a", "get_b", "put"] },
    { exposure: "direct", ...fields },
  );
const SERVERS = {
  web: createServer("web"),
  git: createServer("git", { toolExposure: { get_b: "hidden" }, approveTools: ["get_a"] }),
  "db-1": createServer("db-1"),
  "db-2": createServer("db-2", { enabled: false }),
};
const profiles = { web: ["web", "git/get_*"], data: ["db-*"] };
const listStartedServers = (box) =>
  Object.keys(SERVERS).filter((name) => box.starts(name).length > 0);

test("a profile only narrows, and what is outside it doesn't start", async () => {
  using box = sandbox(SERVERS, { profiles, settings: { profile: "web" } });
  await using manager = await startTestManager(box);

  expect(manager.getAccessByTool("git")).toEqual({ get_a: "ask", get_b: "refuse", put: "refuse" });
  expect(manager.getServerState("db-1")).toBe("outside");
  expect(listStartedServers(box)).toEqual(["web", "git"]);
  expect((await box.cli("call", "db-1", "put")).stderr).toContain(
    "db-1 is outside the profile web",
  );
  expect((await box.cli("call", "git", "put")).stderr).toContain("not in profile web");

  manager.setProfile("data");
  expect(manager.getServerState("web")).toBe("outside");
  expect(manager.getServerState("db-2")).toBe("disabled");
});

test.each([
  [[], undefined, ["db-1"]],
  [[], "web", ["web", "git"]],
  [[], "all", ["web", "git", "db-1"]],
  [["--profile", "web"], "data", ["web", "git"]],
])("with %j and MCP_PROFILE=%s, %j run", async (flags, variable, expected) => {
  using box = sandbox(SERVERS, { profiles, settings: { profile: "data" } });
  box.env.MCP_PROFILE = variable;
  expect((await box.cli(...flags, "list")).code).toBe(0);
  expect(listStartedServers(box)).toEqual(expected);
});

test.each([
  [
    { profiles, settings: { profile: "wob" } },
    'no profile "wob", so no server runs. Did you mean "web"',
  ],
  [{ profiles: { web: { web: true } }, settings: { profile: "web" } }, "is not a list of names"],
  [{ profiles: { web: ["web", 5] }, settings: { profile: "web" } }, "is not a list of names"],
  [{ profiles: ["web"], settings: { profile: "web" } }, '"profiles" is not an object'],
  [{ profiles, settings: { profile: ["web"] } }, '"settings.profile" must be text'],
  [{ profiles, settings: { profil: "web" } }, "looks like a choice of profile"],
  [{ profiles, profile: "web" }, "looks like a choice of profile"],
])("with %j nothing runs, and it says why", async (top, reason) => {
  using box = sandbox(SERVERS, top);
  expect(await box.cli("list")).toMatchObject({ code: 1, stdout: expect.stringContaining(reason) });
  expect((await box.cli("call", "web", "put")).stderr).toContain("no server runs");
  expect(listStartedServers(box)).toEqual([]);
});

test("a file that doesn't parse, and chooses a profile, stops other files' servers too", async () => {
  using box = sandbox();
  box.trust();
  box.write(box.userFile, '{"settings": {"profile": "data"}, "profiles": {');
  box.write(".mcp.json", { mcpServers: SERVERS });

  expect((await box.cli("list")).stdout).toContain("no server runs");
  expect(listStartedServers(box)).toEqual([]);
});

test("a project adds profiles once it is trusted, and can't widen one of the user's", async () => {
  using box = sandbox(SERVERS, { profiles });
  box.write(".pi/mcp.json", { profiles: { web: ["*"], ours: ["git"] } });

  expect((await box.cli("list", "--profile", "ours")).code).toBe(1);

  box.trust();
  for (const name of ["ours", "web"]) await box.cli("list", "--profile", name);
  expect(listStartedServers(box)).toEqual(["web", "git"]);
});

test("an item that matches nothing gets a warning", async () => {
  using box = sandbox(SERVERS, { profiles: { web: ["web", "gti", "git/gte_*"] } });
  const { stdout, code } = await box.cli("doctor", "--profile", "web");

  expect(code).toBe(0);
  expect(stdout).toMatch(/"gti" in the profile web matches no server.*"git\/gte_\*" .* no tool/s);
});

test("P switches this session and saves marked servers, S pauses one, and only the save changes a file", async () => {
  using box = sandbox(SERVERS, { profiles });
  const original = box.read();
  await using app = await launch(box);

  await app.press("P", "down", "enter");
  expect(app.screen().split("\n")[0]).toContain("web ·");
  expect(app.row("db-1")).toContain("not in profile");

  await app.press("/web", "enter", "S");
  expect(app.cursor()).toMatch(/web +paused/);
  expect(box.read()).toBe(original);
  await expect(app.manager.call("web", "put")).rejects.toThrow("paused for this session");

  await app.press("S");
  await app.sees("● web connected");

  await app.press("escape", "/git", "enter", "m", "P", "enter", "mine", "enter");
  expect(box.json().profiles).toEqual({ ...profiles, mine: ["git/get_*"] });

  await app.press("u");
  expect(box.read()).toBe(original);
});

test("two Pis in one folder run different profiles, and a switch changes only its own next request", async () => {
  using box = sandbox(SERVERS, { profiles });
  using model = await scriptedModel(box);
  await using first = rpcPi(box, ["--mcp-profile", "web"]);
  box.env.MCP_PROFILE = "data";
  await using second = rpcPi(box);
  const listOfferedServers = async (pi) => {
    await pi.turn();
    const servers = model.declared().flatMap((name) => /^mcp__(.+)__/.exec(name)?.[1] ?? []);

    return [...new Set(servers)].sort();
  };
  expect(await listOfferedServers(first)).toEqual(["git", "web"]);
  expect(await listOfferedServers(second)).toEqual(["db_1"]);

  const original = box.read();
  await first.command("/mcp profile all");
  await first.command("/mcp pause web");
  expect(await listOfferedServers(first)).toEqual(["db_1", "git"]);
  expect(await listOfferedServers(second)).toEqual(["db_1"]);

  // A typo changes nothing, and the choice still applies in a new conversation and in the agent's shell.
  await first.command("/mcp profile wob");
  await first.send({ type: "new_session" });
  model.steps.push(call("bash", { command: 'echo "$MCP_PROFILE $MCP_PAUSED"' }));
  expect(await listOfferedServers(first)).toEqual(["db_1", "git"]);
  expect(model.results().at(-1).trim()).toBe("all web");
  expect(box.read()).toBe(original);

  await first.command("/mcp resume web");
  expect(await listOfferedServers(first)).toEqual(["db_1", "git", "web"]);
});
