import { expect, test } from "vitest";
import { launch } from "../../support/app.tsx";
import { CANARY, readServerVariable, setKey } from "../../support/canary.ts";
import { httpFixture } from "../../support/http-server.ts";
import { running } from "../../support/manager.ts";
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
    await using manager = await running(box);
    const { origin, shadows, config } = manager.server("s");
    expect([origin.source.path, shadows, config.timeoutMs, manager.accessOf("s").crash]).toEqual([
      box.path(file),
      [],
      30_000,
      "refuse",
    ]);
    const got = (name) => manager.text("s", "env", { name });
    expect([await got("PRICE"), await got("TOKEN")]).toEqual([`$5 ${box.home}`, CANARY]);
  }
  await box.cli("undo");
  expect([box.json().mcpServers, await readServerVariable(box, "s", "TOKEN")]).toEqual([
    {},
    CANARY,
  ]);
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
  await using manager = await running(box);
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
])("%s stops a move, and no file changes", async (_, more, isTrusted, why) => {
  using box = sandbox({ s: { command: "sh", ...more } });
  box.trust(isTrusted);
  const original = box.read();
  expect((await box.cli("move", "s", "mcp.json")).stderr).toContain(why);
  expect([box.read(), box.exists(".mcp.json")]).toEqual([original, false]);
});

test("an untrusted project's server can't be moved into the user's file", async () => {
  using box = sandbox();
  box.write(".mcp.json", { mcpServers: { s: fixture() } });
  expect([(await box.cli("move", "s", "user")).stderr, box.exists(box.userFile)]).toEqual([
    expect.stringContaining("s is untrusted"),
    false,
  ]);
});

test("a move to the user's file keeps the questions of their setting", async () => {
  using box = sandbox({}, { settings: { approveTools: true } });
  box.trust();
  box.write(".pi/mcp.json", { mcpServers: { s: fixture({}, { approveTools: ["crash"] }) } });

  await box.cli("move", "s", "user");

  expect(box.json().mcpServers.s.approveTools).toBe(true);
});

test("the manager adds to .mcp.json in Claude Code's words, and moves from there", async () => {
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

test("a project's setting that asks first goes with a server that leaves it", async () => {
  using box = sandbox();
  box.trust();
  box.write(".pi/mcp.json", { mcpServers: { s: fixture() }, settings: { approveTools: "writes" } });
  await box.cli("move", "s", "user");
  expect(box.json().mcpServers.s.approveTools).toBe("writes");
});
