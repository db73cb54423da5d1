import { expect, test } from "vitest";
import { launch } from "../../support/app.tsx";
import { CANARY, readServerVariable, setKey } from "../../support/canary.ts";
import { httpFixture } from "../../support/http-server.ts";
import { startTestManager } from "../../support/manager.ts";
import { sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";

test("a server keeps its values, rules and keys through all three files, and one undo takes a move back", async () => {
  const env = { PRICE: "$$5 $HOME", TOKEN: "${TOKEN}" };
  using box = sandbox({ s: fixture({}, { env, timeout: 30, toolExposure: { crash: "hidden" } }) });
  box.trust();
  await setKey(box, "s", "TOKEN");
  for (const [to, file] of [
    ["mcp.json", ".mcp.json"],
    ["project", ".pi/mcp.json"],
    ["user", box.userFile],
  ]) {
    expect(await box.cli("move", "s", to)).toMatchObject({ code: 0 });

    await using manager = await startTestManager(box);
    const { origin, shadows, config } = manager.server("s");
    expect(origin.source.path).toEqual(box.path(file));
    expect(shadows).toEqual([]);
    expect(config.timeoutMs).toBe(30_000);
    expect(manager.getAccessByTool("s").crash).toBe("refuse");

    const readVariable = (name) => manager.text("s", "env", { name });
    expect(await readVariable("PRICE")).toBe(`$5 ${box.home}`);
    expect(await readVariable("TOKEN")).toBe(CANARY);
  }
  await box.cli("undo");
  expect(box.json().mcpServers).toEqual({});
  expect(await readServerVariable(box, "s", "TOKEN")).toBe(CANARY);
});

test("its comments move with it, and a project's override is kept", async () => {
  using box = sandbox();
  box.trust();
  box.write(
    box.userFile,
    '{"mcpServers": {\n"a": {\n  // Why\n  "command": "a"\n},\n"b": {"command": "b"}}}',
  );

  await box.cli("disable", "b", "-l");
  for (const name of ["a", "b"]) await box.cli("move", name, "project");
  expect(box.read(".pi/mcp.json")).toContain(
    '    "a": {\n      // Why\n      "command": "a"\n    }',
  );

  await using manager = await startTestManager(box);
  expect(manager.server("b")).toMatchObject({ state: { kind: "disabled" }, raw: { command: "b" } });
});

test("a project's script still means that project, and Claude Code's rules come along", async () => {
  using box = sandbox();
  box.trust();
  box.write("server.js", "");
  box.write(".mcp.json", {
    mcpServers: { s: { command: "node", args: ["server.js"], envFile: ".env" } },
  });
  box.write(".claude/settings.json", { permissions: { deny: ["mcp__s__drop"] } });

  await box.cli("move", "s", "user");
  expect(box.json().mcpServers.s).toMatchObject({
    cwd: box.cwd,
    envFile: box.path(".env"),
    excludeTools: ["mcp__s__drop"],
  });
});

test.each([
  ["a command", { env: { KEY: "!cat key" } }, true, "would be plain text"],
  [
    "a provider's token",
    { url: "https://a.example", auth: { provider: "p" } },
    true,
    "only in your own",
  ],
  [
    "a secret in a script's here-document",
    { args: ["-c", "x <<END\n--token abcd-1234\nEND"] },
    true,
    "can't be stored for you",
  ],
  ["an untrusted project", {}, false, "not trusted"],
])("%s stops a move, and no file changes", async (_, fields, isTrusted, reason) => {
  using box = sandbox({ s: { command: "sh", ...fields } });
  box.trust(isTrusted);
  const original = box.read();
  expect((await box.cli("move", "s", "mcp.json")).stderr).toContain(reason);
  expect(box.read()).toBe(original);
  expect(box.exists(".mcp.json")).toBe(false);
});

test("an untrusted project's server can't be moved into the user's file", async () => {
  using box = sandbox();
  box.write(".mcp.json", { mcpServers: { s: fixture() } });

  expect((await box.cli("move", "s", "user")).stderr).toContain(
    "s belongs to a project that is not trusted",
  );
  expect(box.exists(box.userFile)).toBe(false);
});

test("a move to the user's file still asks for what the user's approveTools setting asked for", async () => {
  using box = sandbox({}, { settings: { approveTools: true } });
  box.trust();
  box.write(".pi/mcp.json", { mcpServers: { s: fixture({}, { approveTools: ["crash"] }) } });

  await box.cli("move", "s", "user");

  expect(box.json().mcpServers.s.approveTools).toBe(true);
});

test("the manager adds to .mcp.json in Claude Code's format, and moves from there", async () => {
  using server = await httpFixture();
  using box = sandbox({});
  box.trust();
  await using app = await launch(box, { policy: "none" });

  await app.press(
    "a",
    server.url,
    "tab",
    "s",
    "tab",
    `X-Api-Key=${CANARY} X-Note=a$b`,
    "tab",
    "right",
    "right",
    "enter",
  );
  await app.press("down", "enter");
  expect(box.json(".mcp.json").mcpServers.s).toEqual({
    type: "http",
    url: server.url,
    headers: { "X-Api-Key": "${S_API_KEY}", "X-Note": "a$b" },
  });

  await app.press(">", "enter");
  await app.sees("Moved s to the user file");
  expect(box.json().mcpServers.s.headers["X-Note"]).toBe("a$$b");
});

test("a server that is moved out of a project keeps the project's approveTools setting", async () => {
  using box = sandbox();
  box.trust();
  box.write(".pi/mcp.json", { mcpServers: { s: fixture() }, settings: { approveTools: "writes" } });

  await box.cli("move", "s", "user");
  expect(box.json().mcpServers.s.approveTools).toBe("writes");
});
