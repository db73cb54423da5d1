import { expect, test } from "vitest";
import { listClientFiles } from "../../../src/clients/read/discover.ts";
import { findImports } from "../../../src/features/import/importer.ts";
import { findPlaces } from "../../../src/shared/files/places.ts";
import { launch } from "../../support/app.tsx";
import { createTestManager, startTestManager } from "../../support/manager.ts";
import { sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";

const places = findPlaces("/project", {
  HOME: "/home/u",
  APPDATA: "/roaming",
  LOCALAPPDATA: "/local",
});
const findImportEntries = (box, from) =>
  Object.fromEntries(
    findImports(createTestManager(box), from).candidates.map(({ name, entry }) => [name, entry]),
  );

test.each([
  ["linux", "/home/u/.config"],
  ["darwin", "/home/u/Library/Application Support"],
  ["win32", "/roaming"],
])("on %s, the desktop apps' files are under %s", (platform, folder) => {
  const paths = listClientFiles(places, platform).map(({ path }) => path);
  expect(paths).toEqual(
    expect.arrayContaining([
      `${folder}/Claude/claude_desktop_config.json`,
      `${folder}/Code/User/mcp.json`,
      "/home/u/.cursor/mcp.json",
    ]),
  );
});

test("an import saves each server in its scope's file, starts none, and adds nothing the second time", async () => {
  using box = sandbox({ taken: { command: "mine", enabled: false } });
  box.trust();
  box.write("~/.claude.json", {
    mcpServers: {
      everywhere: fixture({}, { timeout: 5000 }),
      paused: { command: "p" },
      taken: { command: "theirs" },
    },
    projects: {
      [box.cwd]: {
        mcpServers: { here: { command: "h", args: ["${A}"] } },
        disabledMcpServers: ["paused"],
      },
      "/other": { mcpServers: { there: { command: "t" } } },
    },
  });
  box.write("~/.codex/config.toml", "[mcp_servers.broken\nsecret = 'hush'");
  const before = box.read();

  expect((await box.cli("init")).stderr).toContain("Nothing was imported");
  expect(box.read()).toBe(before);

  const { stderr } = await box.cli("import", "--yes");
  expect(stderr).toMatch(/config.toml:1:\d+ is not valid TOML[\s\S]*Left out.*taken/);
  expect(box.json().mcpServers).toEqual({
    taken: { command: "mine", enabled: false },
    everywhere: fixture({}, { timeout: 5 }),
    paused: { command: "p" },
  });
  expect(box.json(createTestManager(box).targets.private.path).mcpServers).toEqual({
    here: { command: "h", args: ["${A}"], expandArgs: true },
    paused: { enabled: false },
  });

  await box.cli("import", "claude-code", "taken", "--yes");
  const imported = box.read();
  expect(box.json().mcpServers["taken-2"]).toEqual({ command: "theirs" });

  const again = JSON.parse((await box.cli("import", "claude-code", "--yes", "--json")).stdout);
  expect(again.servers.map(({ status }) => status)).toEqual(Array(4).fill("present"));
  expect(box.read()).toBe(imported);
  expect(box.starts()).toEqual([]);
});

test("a literal value reaches the server as it was", async () => {
  using box = sandbox();
  const env = { A: "!touch pwned", B: "pa$$word $HOME ${HOME}" };
  box.write("~/.config/Claude/claude_desktop_config.json", {
    mcpServers: { s: fixture({}, { env }) },
  });

  await box.cli("import", "--yes");
  await using manager = await startTestManager(box);
  for (const [name, value] of Object.entries(env))
    expect(await manager.text("s", "env", { name })).toBe(value);
});

test("what Gemini CLI, Codex and OpenCode keep off stays off", () => {
  using box = sandbox();
  const server = { command: "x" };
  box.write("~/.gemini/mcp-server-enablement.json", { b: { enabled: false } });
  box.write(".gemini/settings.json", {
    mcp: { allowed: [], excluded: ["A"] },
    mcpServers: {
      a: server,
      B: { command: "b" },
      c: { command: "c", env: { K: "$KEY" }, includeTools: ["one", "two"], excludeTools: ["two"] },
    },
  });
  const inheritEnv = "no-secrets";

  expect(findImportEntries(box, "gemini")).toEqual({
    a: { ...server, inheritEnv, enabled: false },
    B: { command: "b", inheritEnv, enabled: false },
    c: {
      inheritEnv,
      command: "c",
      env: { K: "${KEY}" },
      exposure: "hidden",
      toolExposure: { one: "codemode", two: "hidden" },
    },
  });

  box.write(
    "~/.codex/config.toml",
    '[mcp_servers.a]\ncommand = "x"\nenabled = false\nenabled_tools = []',
  );
  expect(findImportEntries(box, "codex").a).toEqual({
    ...server,
    inheritEnv: false,
    enabled: false,
    exposure: "hidden",
  });

  const permissions = [
    { action: "*_delete", effect: "deny" },
    { action: "b_c_get*", effect: "deny" },
    { action: "b_c_get_one", effect: "allow" },
  ];
  box.write(".opencode/opencode.json", {
    permissions,
    mcp: {
      timeout: { execution: 9000 },
      servers: {
        "b.c": {
          type: "remote",
          url: "https://example.com",
          headers: { A: "Bearer {file:~/a key}" },
          oauth: { callback_port: 1234 },
        },
      },
    },
  });
  expect(findImportEntries(box, "opencode")["b-c"]).toEqual({
    url: "https://example.com",
    headers: { A: `!echo "Bearer $(cat ~/'a key')"` },
    oauth: { callbackPort: 1234 },
    timeout: 9,
    toolExposure: { get_one: "codemode", "get*": "hidden", "*_delete": "hidden", delete: "hidden" },
  });
});

test("the empty screen names what other clients have, and i imports the ticked ones without starting them", async () => {
  using box = sandbox();
  box.write("~/.cursor/mcp.json", {
    mcpServers: {
      "my notes": fixture(),
      other: { command: "x" },
      boxed: { command: "y", sandboxEnabled: true },
    },
  });
  await using app = await launch(box);

  expect(app.text()).toContain("Cursor: my-notes, other");

  await app.press("i");
  expect(app.text()).toContain('Renamed to "my-notes"');
  expect(app.text()).toContain("boxed Cursor → user · can't be imported");

  await app.press("down", "space", "enter");
  expect(Object.keys(box.json().mcpServers)).toEqual(["my-notes"]);
  expect(app.row("my-notes")).toContain("idle");
});
