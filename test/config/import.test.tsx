import fc from "fast-check";
import { quote } from "shlex";
import { describe, expect, test } from "vitest";
import { clientFiles } from "../../src/config/import/discover.ts";
import { parseSnippet } from "../../src/config/import/snippet.ts";
import { findPlaces } from "../../src/files/places.ts";
import { findImports } from "../../src/manager/importer.ts";
import { Failure } from "../../src/model/problem.ts";
import { launch } from "../support/app.tsx";
import { managerIn, running } from "../support/manager.ts";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const places = findPlaces("/project", {
  HOME: "/home/u",
  APPDATA: "/roaming",
  LOCALAPPDATA: "/local",
});
const entriesIn = (box, from) =>
  Object.fromEntries(
    findImports(managerIn(box), from).candidates.map(({ name, entry }) => [name, entry]),
  );

test.each([
  ["linux", "/home/u/.config"],
  ["darwin", "/home/u/Library/Application Support"],
  ["win32", "/roaming"],
])("on %s, the desktop apps' files are under %s", (platform, folder) => {
  const paths = clientFiles(places, platform).map(({ path }) => path);
  expect(paths).toEqual(
    expect.arrayContaining([
      `${folder}/Claude/claude_desktop_config.json`,
      `${folder}/Code/User/mcp.json`,
      "/home/u/.cursor/mcp.json",
    ]),
  );
});

test("user servers go to the user's file and this project's to its own; nothing starts; twice adds nothing", async () => {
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
  expect(box.json(".pi/mcp.json").mcpServers).toEqual({
    here: { command: "h", args: ["${A}"], expandArgs: true },
    paused: { enabled: false },
  });

  await box.cli("import", "claude-code", "taken", "--yes");
  const imported = box.read();
  expect(box.json().mcpServers["taken-2"]).toEqual({ command: "theirs" });
  const again = JSON.parse((await box.cli("import", "claude-code", "--yes", "--json")).stdout);
  expect(again.servers.map(({ status }) => status)).toEqual(Array(4).fill("present"));
  expect([box.read(), box.starts()]).toEqual([imported, []]);
});

test("a literal value reaches the server as it was", async () => {
  using box = sandbox();
  const env = { A: "!touch pwned", B: "pa$$word $HOME ${HOME}" };
  box.write("~/.config/Claude/claude_desktop_config.json", {
    mcpServers: { s: fixture({}, { env }) },
  });
  await box.cli("import", "--yes");
  await using manager = await running(box);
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
  expect(entriesIn(box, "gemini")).toEqual({
    a: { ...server, enabled: false },
    B: { command: "b", enabled: false },
    c: {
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
  expect(entriesIn(box, "codex").a).toEqual({ ...server, enabled: false, exposure: "hidden" });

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
  expect(entriesIn(box, "opencode")["b-c"]).toEqual({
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

describe("a snippet", () => {
  const local = { command: "npx", args: ["-y", "@acme/server-notes@latest"] };
  const json = JSON.stringify(local);
  const url = "https://mcp.notes.dev/mcp";
  test.each([
    [`{"mcpServers": {"notes": ${json}}}`, local],
    [
      `\`\`\`json\r\n{\r\n\u00a0 "servers": {"notes": ${json},}, "inputs": []\r\n}\r\n\`\`\``,
      local,
    ],
    [`{"mcp": {"servers": {"notes": ${json}}}}`, local],
    [`// add this\n"notes": ${json},`, local],
    [`"mcpServers": {"notes": ${json}}`, local],
    [json, local],
    [
      '{"mcp": {"notes": {"type": "local", "command": ["npx", "-y", "@acme/server-notes@latest"]}}}',
      local,
    ],
    ['[mcp_servers.notes]\ncommand = "npx"\nargs = ["-y", "@acme/server-notes@latest"]', local],
    ["$ npx -y \\\n  @acme/server-notes@latest\n", local],
    [
      'A=1 B="$KEY" uvx notes-mcp --dir "my notes"',
      { command: "uvx", args: ["notes-mcp", "--dir", "my notes"], env: { A: "1", B: "${KEY}" } },
    ],
    [
      "docker run -i --rm -e KEY ghcr.io/acme/notes-mcp-server:1.2",
      {
        command: "docker",
        args: ["run", "-i", "--rm", "-e", "KEY", "ghcr.io/acme/notes-mcp-server:1.2"],
      },
    ],
    [` ${url}\n`, { url }],
    [
      "claude mcp add notes -s user -e A=1 B='p$w' -- npx -y @acme/server-notes@latest",
      { ...local, env: { A: "1", B: "p$$w" } },
    ],
    [
      `claude mcp add --transport http notes ${url} --header "Authorization: Bearer $T"`,
      { url, headers: { Authorization: "Bearer ${T}" } },
    ],
    [`claude mcp add-json notes '${json}'`, local],
    [`code --add-mcp '${JSON.stringify({ name: "notes", ...local })}'`, local],
    [
      "pi mcp add notes --env K='!pass show k' --exposure direct -- npx -y @acme/server-notes@latest",
      { ...local, env: { K: "!pass show k" }, exposure: "direct" },
    ],
  ])("%s", (text, entry) => {
    expect(parseSnippet(text, places).map((server) => [server.name, server.entry])).toEqual([
      ["notes", entry],
    ]);
  });

  test.each([
    ["Some prose from the README", "No server was found"],
    ["npx a && rm -rf b", "more than one command"],
    ['npx "a', "never closed"],
    ["npx -y @smithery/cli install @acme/notes --client claude", "runs an installer"],
    ['{"mcpServers": {"a": {...}}}', "1:23 is not valid JSON"],
  ])("%s is refused", (text, message) => expect(() => parseSnippet(text, places)).toThrow(message));

  test.each([
    ["npx -y notes-mcp  # it's the latest", "notes", { command: "npx", args: ["-y", "notes-mcp"] }],
    ["localhost:3000/mcp", "local", { url: "http://localhost:3000/mcp" }],
    ["uvx --from git+https://example.com/x notes start-mcp-server", "notes", { command: "uvx" }],
    ["npx mcp-remote https://mcp.notes.example/mcp", "notes", { command: "npx" }],
  ])("%s is named %s", (text, name, entry) =>
    expect(parseSnippet(text, places)).toMatchObject([{ name, entry }]),
  );

  test("gives back any quoted arguments", () => {
    const word = fc.string({ unit: fc.constantFrom(..."ab -'\"\\$#;|&é<>*") });
    fc.assert(
      fc.property(
        fc.array(word, { minLength: 1 }),
        (args) =>
          void expect(
            parseSnippet(`npx ${args.map(quote).join(" ")}`, places)[0].entry.args,
          ).toEqual(args),
      ),
    );
  });

  test("of any text gives validly named servers or a message", () => {
    const piece = fc.constantFrom(
      "{",
      "}",
      '"a"',
      '"command"',
      '"url"',
      ":",
      ",",
      "[",
      "]",
      "null",
      "npx ",
      "claude mcp add ",
      "-- ",
      "-e ",
      "'",
      "\n",
      "[mcp_servers.a]\n",
      "=",
      "https://",
      "é ",
    );
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        try {
          for (const { name } of parseSnippet(pieces.join(""), places))
            expect(name).toMatch(/^[\w-]+$/);
        } catch (error) {
          if (!(error instanceof Failure)) throw error;
        }
      }),
      { numRuns: 2000 },
    );
  });
});
