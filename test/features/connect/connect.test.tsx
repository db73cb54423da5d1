import { cpSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { CLIENTS } from "../../../src/clients/table.ts";
import { findImports } from "../../../src/features/import/importer.ts";
import { findPlaces } from "../../../src/shared/files/places.ts";
import { launch } from "../../support/app.tsx";
import { createClientSandbox } from "../../support/import.ts";
import { createTestManager } from "../../support/manager.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { runInPty } from "../../support/terminal.ts";

const CODEX = "~/.codex/config.toml";
const CLAUDE = "~/.claude.json";
const CURSOR = "~/.cursor/mcp.json";
const GEMINI = "~/.gemini/settings.json";
const SECRET = "ghp_0123456789abcdefCANARY";

const readCodexEntry = (box) => parse(box.read(CODEX)).mcp_servers.mm;
const readHistory = (box) => box.read("~/.pi/agent/mcp-manager/history.json");

/** Expects success, and returns all the output. */
async function runCli(box, ...args) {
  const { stdout, stderr, code } = await box.cli(...args);
  expect(code, stderr).toBe(0);
  return stdout + stderr;
}

describe("the entry", () => {
  test.each(CLIENTS)(
    "$id is connected once, is never offered for import, and is undone",
    async (client) => {
      using box = sandbox();
      const [path] = client.userFiles(findPlaces(box.cwd, box.env), process.platform);
      const text = path.endsWith(".toml")
        ? '# mine\r\nmodel = "a"'
        : '\uFEFF{\r\n\t// mine\r\n\t"model": "a",\r\n}';
      box.write(path, text);
      expect(await runCli(box, "connect")).toContain(`${client.id}  not connected`);
      expect(await runCli(box, "connect", client.id)).toContain("Nothing was saved");
      expect(box.read(path)).toBe(text);

      await runCli(box, "connect", client.id, "--yes");
      const connected = box.read(path);
      expect(connected).toContain(`"${CLI}", "serve", "--client", "${client.id}"`);
      expect(connected.includes("--no-mcp-json")).toBe(
        ["claude-code", "copilot"].includes(client.id),
      );
      expect(connected).not.toMatch(/[^\r]\n/);
      expect(await runCli(box, "connect", client.id, "--yes")).toContain("Nothing to change");
      expect(findImports(createTestManager(box))).toEqual({ candidates: [], problems: [] });
      await runCli(box, "undo");
      expect(box.read(path)).toBe(text);
    },
  );

  test("names the variables that are needed, but no stored key and no variable of an untrusted project", async () => {
    const db = {
      command: "db",
      env: { A: "${DB_TOKEN}", B: "${STORED}" },
      inheritEnv: ["AWS_PROFILE"],
    };
    using box = sandbox({ db });
    box.write(".mcp.json", {
      mcpServers: { theirs: { command: "x", env: { A: "${BANK_TOKEN}" } } },
    });
    await box.run(process.execPath, [CLI, "secret", "set", "db", "STORED"], {
      input: "stored-1234",
    });
    const env = { DB_TOKEN: SECRET, HTTPS_PROXY: `http://me:${SECRET}@127.0.0.1:1` };
    const connect = (id) => box.run(process.execPath, [CLI, "connect", id, "--yes"], { env });
    await Promise.all([connect("codex"), connect("gemini")]);

    const names = readCodexEntry(box).env_vars;
    const ours = [
      "PI_CODING_AGENT_DIR",
      "XDG_CONFIG_HOME",
      "MCP_PROFILE",
      "DBUS_SESSION_BUS_ADDRESS",
    ];
    expect(names).toEqual(
      expect.arrayContaining(["DB_TOKEN", "AWS_PROFILE", "HTTPS_PROXY", ...ours]),
    );
    expect(names.filter((name) => ["STORED", "BANK_TOKEN"].includes(name))).toEqual([]);
    expect(box.json(GEMINI).mcpServers.mm.env).toEqual({
      AWS_PROFILE: "${AWS_PROFILE:-}",
      DB_TOKEN: "${DB_TOKEN:-}",
      MCP_PROFILE: "${MCP_PROFILE:-}",
      MCP_PAUSED: "${MCP_PAUSED:-}",
      HTTPS_PROXY: "${HTTPS_PROXY:-}",
    });
    expect((await connect("claude-desktop")).stderr).toContain(
      "won't arrive: AWS_PROFILE, DB_TOKEN",
    );
    expect(box.readAllFiles("~")).not.toContain(SECRET);
  });

  test("an update keeps the user's flags, fields, wrapper and comments", async () => {
    const old =
      '[mcp_servers.mm] # ours\ncommand = "/old/node"\nargs = ["/old/mcp-manager/dist/cli.js", "serve", "--profile", "work"]\nenabled = false # for now\nenv_vars = ["MINE"]\n';
    const wrapped = { command: "op", args: ["run", "--", "mcp-manager", "serve"] };
    using box = createClientSandbox({ [CODEX]: old, [CURSOR]: { mcpServers: { mm: wrapped } } });
    expect(await runCli(box, "connect")).toMatch(/codex +out of date/);
    expect(await runCli(box, "connect", "codex", "--yes")).toContain(
      "won't use mcp-manager's entry yet",
    );
    expect(readCodexEntry(box).args).toEqual([
      CLI,
      "serve",
      "--profile",
      "work",
      "--client",
      "codex",
    ]);
    expect(box.read(CODEX)).toMatch(
      /# ours\n.*\n.*\nenabled = false # for now\nenv_vars = \["MINE", /,
    );
    await runCli(box, "connect", "cursor", "--yes");
    expect(box.json(CURSOR).mcpServers.mm).toEqual({
      ...wrapped,
      args: [...wrapped.args, "--client", "cursor"],
      env: { MCP_SHELL_PATH: expect.stringContaining("/usr/bin") },
    });
  });

  test.each([
    [{ mcpServers: { mm: { command: "mattermost" } } }, 'another server named "mm"'],
    [
      { mcpServers: { all: { command: "mcp-manager", args: ["serve"] } } },
      "starts mcp-manager already",
    ],
    [{ mcpServers: [{ command: "a" }] }, "is not an object"],
    ['{"mcpServers": {', "is not valid JSON"],
  ])("%j is left alone", async (content, message) => {
    using box = createClientSandbox({ [CURSOR]: content });
    const text = box.read(CURSOR);
    expect(await box.cli("connect", "cursor", "--yes", "--move")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
    await box.cli("connect", "cursor", "--yes", "--remove");
    expect(box.read(CURSOR)).toBe(text);
    expect(await runCli(box, "connect")).toContain(message);
  });

  test("a new file is private, and --remove takes only the entry", async () => {
    using box = sandbox();
    await runCli(box, "connect", "cursor", "--remove", "--yes");
    expect(box.exists("~/.cursor")).toBe(false);
    await runCli(box, "connect", "cursor", "--yes");
    expect(statSync(box.path(CURSOR)).mode & 0o777).toBe(0o600);
    box.write(CURSOR, { mcpServers: { ...box.json(CURSOR).mcpServers, db: { command: "db" } } });
    await runCli(box, "connect", "cursor", "--remove", "--yes");
    expect(box.json(CURSOR)).toEqual({ mcpServers: { db: { command: "db" } } });
  });

  test("a copy in npx's cache refuses", async () => {
    using box = sandbox();
    const copy = box.path("~/.npm/_npx/1/node_modules/@mcp-manager/cli/dist");
    cpSync(dirname(CLI), copy, { recursive: true });
    const { code, stderr } = await box.run(process.execPath, [
      `${copy}/cli.js`,
      "connect",
      "codex",
      "-y",
    ]);
    expect(code).toBe(1);
    expect(box.exists(CODEX)).toBe(false);
    expect(stderr).toContain("npm install -g");
  });

  test("a Node in npx's cache is replaced by the one on PATH", async () => {
    using box = sandbox();
    const cached = box.path("~/.npm/_npx/1/bin/node");
    cpSync(process.execPath, cached, { dereference: true });
    const installed = box.write("~/bin/node", "#!/bin/sh\necho v24.1.0\n", { mode: 0o755 });
    const old = box.write("~/old/node", "#!/bin/sh\necho v20.19.0\n", { mode: 0o755 });
    const connect = (...nodes) =>
      box.run(cached, [CLI, "connect", "codex", "-y"], {
        env: { PATH: nodes.map(dirname).join(":") },
      });
    expect((await connect(cached, old)).stderr).toContain("needs Node 22.19");
    await connect(cached, old, installed);
    expect(readCodexEntry(box).command).toBe(installed);
  });

  test("a large ~/.claude.json is undone after Claude Code has rewritten it, and none of it is copied", async () => {
    const state = {
      primaryApiKey: "opensesame",
      mcpServers: { db: { command: "db", env: { API_TOKEN: SECRET } }, web: { command: "web" } },
      history: Array.from({ length: 11_000 }, (_, at) => ({ at, display: "x".repeat(1000) })),
    };
    using box = createClientSandbox({ [CLAUDE]: state });
    const output = await runCli(box, "connect", "claude-code", "--yes", "--move");
    expect(Object.keys(box.json(CLAUDE).mcpServers)).toEqual(["mm"]);
    expect(output + readHistory(box)).not.toMatch(/CANARY|opensesame|xxx/);
    box.write(CLAUDE, { numStartups: 2, ...box.json(CLAUDE) });
    await runCli(box, "undo");
    expect(box.json(CLAUDE)).toEqual({ numStartups: 2, ...state });
  });
});

describe("the client's own servers", () => {
  const toml = `# Databases\n[mcp_servers.db]\ncommand = "db"\ndisabled_tools = ["drop"]\n\n[mcp_servers.db.env]\nDB_PASSWORD = 'CANARY\\x'\n\n[other]\nword = 'opensesame'\n`;

  test("--yes leaves them; --move takes them, as one action that leaks nothing", async () => {
    using box = createClientSandbox({ [CODEX]: toml });
    let output = await runCli(box, "connect", "codex", "--move", "--dry-run");
    expect(output).toContain("-[mcp_servers.db]");
    expect(box.read(CODEX)).toBe(toml);
    expect(box.exists(box.userFile)).toBe(false);

    expect(await runCli(box, "connect", "codex", "--yes")).toContain("--move imports them");
    expect(box.read(CODEX).startsWith(toml)).toBe(true);
    expect(box.exists(box.userFile)).toBe(false);
    await runCli(box, "undo");

    output += await runCli(box, "connect", "codex", "--yes", "--move");
    expect(Object.keys(parse(box.read(CODEX)).mcp_servers)).toEqual(["mm"]);
    expect(box.json().mcpServers.db.toolExposure).toEqual({ drop: "hidden" });
    box.write(CODEX, `model = "b"\n${box.read(CODEX)}\n[projects.a]\ntrust_level = "trusted"\n`);
    output += await runCli(box, "undo", "--dry-run");
    expect(output).toContain("+[mcp_servers.db]");
    expect(output + readHistory(box) + box.read()).not.toMatch(/CANARY|opensesame/);
    await runCli(box, "undo");
    expect(box.read(CODEX)).toBe(`model = "b"\n${toml}\n[projects.a]\ntrust_level = "trusted"\n`);
    expect(box.exists(box.userFile)).toBe(false);
  });

  const db = (fields = "") => `[mcp_servers.db]\ncommand = "db"\n${fields}\n`;
  const ours = (fields = {}) => ({ db: { command: "db", inheritEnv: false, ...fields } });
  const asking = {
    mcp: { db: { type: "local", command: ["db"] } },
    permission: { db_drop: "ask" },
  };
  const prompted = { servers: { db: { command: "db", env: { KEY: "${input:key}" } } } };
  test.each([
    ["Not carried: novelty", "codex", { [CODEX]: db("novelty = 1") }],
    ["Not carried: tools.a.limit", "codex", { [CODEX]: db("tools.a.limit = 1") }],
    ["has comments", "codex", { [CODEX]: db('cwd = "/" # why') }],
    ["it is off", "codex", { [CODEX]: db("enabled = false") }],
    ["a timeout of 600 s", "codex", { [CODEX]: db("tool_timeout_sec = 600") }],
    ['a different server named "db"', "codex", { [CODEX]: db() }, ours({ command: "other" })],
    [
      'restrictions there that "db" in mcp-manager lacks',
      "codex",
      { [CODEX]: db('disabled_tools = ["a"]') },
      ours(),
    ],
    ['mcp-manager would call it "pg"', "codex", { [CODEX]: db() }, { pg: ours().db }],
    [
      'mcp-manager would call it "My-DB"',
      "cursor",
      { [CURSOR]: { mcpServers: { "My DB": { command: "db" } } } },
    ],
    ["is not in use", "codex", { [CODEX]: db() }, ours({ enabled: false })],
    ['set "inheritEnv": false', "codex", { [CODEX]: db() }, ours({ inheritEnv: true })],
    [
      'also has an entry named "db"',
      "codex",
      { [CODEX]: db(), ".codex/config.toml": "[mcp_servers.db]\nenabled_tools = ['a']" },
    ],
    [
      "a hook in",
      "claude-code",
      {
        "~/.claude.json": { mcpServers: { db: { command: "db" } } },
        "~/.claude/settings.json": { hooks: { PreToolUse: [{ matcher: "Bash|mcp__db__.*" }] } },
      },
    ],
    [
      "an agent in",
      "opencode",
      {
        "~/.config/opencode/opencode.json": {
          mcp: asking.mcp,
          agent: { plan: { tools: { "db_*": false } } },
        },
      },
    ],
    [
      "can't show mcp-manager's questions",
      "opencode",
      { "~/.config/opencode/opencode.json": asking },
    ],
    [
      "a hook in",
      "claude-code",
      {
        "~/.claude.json": { mcpServers: { db: { command: "db" } } },
        "~/.claude/settings.json": { hooks: { PreToolUse: [{ matcher: "mcp__.*__drop" }] } },
      },
    ],
    [
      "an agent in",
      "claude-code",
      {
        "~/.claude.json": { mcpServers: { db: { command: "db" } } },
        "~/.claude/agents/reader.md": "---\ntools: Read, mcp__db__query\n---\n",
      },
    ],
    [
      "a hook in",
      "cursor",
      {
        [CURSOR]: { mcpServers: { db: { command: "db" } } },
        "~/.cursor/hooks.json": { hooks: { beforeMCPExecution: [{ command: "./judge.sh" }] } },
      },
    ],
    [
      "its entry has ${workspaceFolder}",
      "cursor",
      { [CURSOR]: { mcpServers: { db: { command: "db", args: ["${workspaceFolder}/a.db"] } } } },
    ],
    [
      "its entry has tools/db.js",
      "cursor",
      { [CURSOR]: { mcpServers: { db: { command: "node", args: ["tools/db.js"] } } } },
    ],
    ["your answer to", "vscode", { "~/.config/Code/User/mcp.json": prompted }],
    [
      "mcp.allowed",
      "gemini",
      { [GEMINI]: { mcp: { allowed: ["db"] }, mcpServers: { db: { command: "db" } } } },
    ],
  ])(
    "a server stays in the client, with the reason: %s",
    async (reason, id, files, servers = undefined) => {
      using box = createClientSandbox(files, servers);
      const [path] = Object.keys(files);
      const before = box.read(path);
      const output = await runCli(box, "connect", id, "--yes", "--move");
      expect(output).toContain(reason);
      expect(output).not.toContain("Removed");
      await runCli(box, "connect", id, "--yes", "--remove");
      expect(box.read(path)).toBe(before);
    },
  );

  test("a server that would get another name moves once the user does as the message says", async () => {
    using box = createClientSandbox({ [CURSOR]: { mcpServers: { "My DB": { command: "db" } } } });

    const output = await runCli(box, "connect", "cursor", "--yes", "--move");
    expect(output).toContain(`To move it, rename it to "My-DB" in ${box.path(CURSOR)}`);
    expect(output).toContain("then run `mcp-manager connect cursor --move`");

    box.write(CURSOR, box.read(CURSOR).replace("My DB", "My-DB"));
    await runCli(box, "connect", "cursor", "--yes", "--move");
    expect(Object.keys(box.json(CURSOR).mcpServers)).toEqual(["mm"]);
  });

  test("a server stays if another project's file adds to it", async () => {
    using box = sandbox();
    const folder = dirname(
      dirname(box.write("~/other/.codex/config.toml", "[mcp_servers.db]\nenabled = false")),
    );
    box.write(CODEX, `${db()}[projects.'${folder}']\ntrust_level = "trusted"\n`);
    expect(await runCli(box, "connect", "codex", "--yes", "--move")).toContain("adds to its entry");
    expect(box.read(CODEX)).toContain(db());
  });

  test("a server stays if a hook in another project names its tools", async () => {
    using box = sandbox();
    const hooks = { PreToolUse: [{ matcher: "mcp__db__drop" }] };
    const settings = box.write("~/other/.claude/settings.json", { hooks });
    const projects = { [box.path("~/other")]: {} };
    box.write(CLAUDE, { mcpServers: { db: { command: "db" }, web: { command: "web" } }, projects });

    const output = await runCli(box, "connect", "claude-code", "--yes", "--move");

    expect(output).toContain(`db stays in Claude Code, because a hook in ${settings}`);
    expect(Object.keys(box.json(CLAUDE).mcpServers)).toEqual(["db", "mm"]);
  });

  test("a profile goes into the entry, and a server that it leaves out stays", async () => {
    using box = createClientSandbox({ [CODEX]: db() });
    box.servers({}, { profiles: { web: ["browser"], reading: ["db/get_*"] } });
    expect((await box.cli("connect", "codex", "--yes", "--profile", "wbe")).stderr).toContain(
      '"web"',
    );
    await runCli(box, "--profile", "web", "connect", "codex", "--yes");
    await runCli(box, "connect", "codex", "--yes", "--profile", "reading");
    expect(await runCli(box, "connect", "codex", "--yes", "--move")).toContain(
      "the profile reading",
    );
    expect(readCodexEntry(box).args.slice(1)).toEqual([
      "serve",
      "--client",
      "codex",
      "--profile",
      "reading",
    ]);
    expect(box.read(CODEX)).toContain(db());
  });

  test("a profile in the entry's variables keeps a server there too", async () => {
    const mm =
      '[mcp_servers.mm]\ncommand = "mcp-manager"\nargs = ["serve"]\nenv.MCP_PROFILE = "web"';
    using box = createClientSandbox({ [CODEX]: db() + mm });
    box.servers({}, { profiles: { web: ["browser"] } });
    expect(await runCli(box, "connect", "codex", "--yes", "--move")).toContain("the profile web");
  });

  test("a dry run shows the variables of the servers that would move", async () => {
    using box = createClientSandbox({ [CODEX]: db('env_vars = ["DB_HOST"]') });
    const output = await runCli(box, "connect", "codex", "--move", "--dry-run");
    expect(output).toMatch(/^\+env_vars = .*"DB_HOST"/m);
  });

  test("a terminal asks about each step, and an entry that changes meanwhile stays", async () => {
    using box = createClientSandbox({ [CODEX]: db() });
    await using terminal = runInPty(box, process.execPath, [CLI, "connect", "codex"], {
      rows: 50,
    });
    for (const question of ["Import these servers of Codex?", "Give Codex your servers?"]) {
      await terminal.sees(question);
      terminal.press("y", "enter");
    }
    await terminal.sees("Remove these from Codex");
    box.write(CODEX, box.read(CODEX).replace('"db"', '"newer"'));
    terminal.press("y", "enter");
    await terminal.sees('"db" has changed');
    expect(box.read(CODEX)).toContain('"newer"');
  });
});

test("the manager connects, lists the change, undoes it and disconnects", async () => {
  using box = createClientSandbox({
    [CURSOR]: { mcpServers: { db: { command: "db" }, odd: { command: "odd", novelty: 1 } } },
  });
  const text = box.read(CURSOR);
  await using app = await launch(box, { policy: "lazy" });
  await app.press("c");
  await app.sees("Cursor not connected · 2 servers of its own");
  await app.press("enter");
  await app.sees("Import these");
  await app.press("escape");
  await app.sees("Cursor not connected");
  await app.press("enter");
  for (const question of ["Import these", "Give Cursor your servers?", "Remove these"]) {
    await app.sees(question);
    await app.press("down", "enter");
  }
  await app.sees("odd stays in Cursor");
  await app.press("enter");
  await app.sees("Cursor connected");
  expect(Object.keys(box.json(CURSOR).mcpServers)).toEqual(["odd", "mm"]);
  await app.press("D");
  await app.sees("Remove mcp-manager's entry from Cursor?");
  await app.press("down", "enter");
  await app.sees("Give them back to Cursor");
  await app.press("down", "enter");
  await app.sees("Cursor not connected");
  expect(Object.keys(box.json(CURSOR).mcpServers)).toEqual(["odd", "db"]);
  await app.press("escape", "4");
  await app.sees("Removed db from Cursor");
  await app.press("u", "u");
  await expect.poll(() => box.read(CURSOR)).toBe(text);
});
