import { cpSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { CLIENTS } from "../../../src/clients/table.ts";
import { findImports } from "../../../src/features/import/importer.ts";
import { findPlaces } from "../../../src/shared/files/places.ts";
import { launch } from "../../support/app.tsx";
import { clientsWith } from "../../support/import.ts";
import { managerIn } from "../../support/manager.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { inTerminal } from "../../support/terminal.ts";

const CODEX = "~/.codex/config.toml";
const CLAUDE = "~/.claude.json";
const CURSOR = "~/.cursor/mcp.json";
const GEMINI = "~/.gemini/settings.json";
const SECRET = "ghp_0123456789abcdefCANARY";

const codexEntry = (box) => parse(box.read(CODEX)).mcp_servers.mm;
const historyOf = (box) => box.read("~/.pi/agent/mcp-manager/history.json");
async function run(box, ...args) {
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
      expect(await run(box, "connect")).toContain(`${client.id}  not connected`);
      expect(await run(box, "connect", client.id)).toContain("Nothing was saved");
      expect(box.read(path)).toBe(text);

      await run(box, "connect", client.id, "--yes");
      const wired = box.read(path);
      expect(wired).toContain(`"${CLI}", "serve", "--client", "${client.id}"`);
      expect(wired.includes("--no-mcp-json")).toBe(["claude-code", "copilot"].includes(client.id));
      expect(wired).not.toMatch(/[^\r]\n/);
      expect(await run(box, "connect", client.id, "--yes")).toContain("Nothing to change");
      expect(findImports(managerIn(box))).toEqual({ candidates: [], problems: [] });
      await run(box, "undo");
      expect(box.read(path)).toBe(text);
    },
  );

  test("variables go by name: the servers' and ours, but no stored key and none of an untrusted project", async () => {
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

    const names = codexEntry(box).env_vars;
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
    expect(box.everythingIn("~")).not.toContain(SECRET);
  });

  test("an update keeps the user's flags, fields, wrapper and comments", async () => {
    const old =
      '[mcp_servers.mm] # ours\ncommand = "/old/node"\nargs = ["/old/mcp-manager/dist/cli.js", "serve", "--profile", "work"]\nenabled = false # for now\nenv_vars = ["MINE"]\n';
    const wrapped = { command: "op", args: ["run", "--", "mcp-manager", "serve"] };
    using box = clientsWith({ [CODEX]: old, [CURSOR]: { mcpServers: { mm: wrapped } } });
    expect(await run(box, "connect")).toMatch(/codex +out of date/);
    expect(await run(box, "connect", "codex", "--yes")).toContain("won't use the entry yet");
    expect(codexEntry(box).args).toEqual([CLI, "serve", "--profile", "work", "--client", "codex"]);
    expect(box.read(CODEX)).toMatch(
      /# ours\n.*\n.*\nenabled = false # for now\nenv_vars = \["MINE", /,
    );
    await run(box, "connect", "cursor", "--yes");
    expect(box.json(CURSOR).mcpServers.mm).toEqual({
      ...wrapped,
      args: [...wrapped.args, "--client", "cursor"],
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
    using box = clientsWith({ [CURSOR]: content });
    const text = box.read(CURSOR);
    expect(await box.cli("connect", "cursor", "--yes", "--move")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
    await box.cli("connect", "cursor", "--yes", "--remove");
    expect(box.read(CURSOR)).toBe(text);
    expect(await run(box, "connect")).toContain(message);
  });

  test("a new file is private, and --remove takes only the entry", async () => {
    using box = sandbox();
    await run(box, "connect", "cursor", "--remove", "--yes");
    expect(box.exists("~/.cursor")).toBe(false);
    await run(box, "connect", "cursor", "--yes");
    expect(statSync(box.path(CURSOR)).mode & 0o777).toBe(0o600);
    box.write(CURSOR, { mcpServers: { ...box.json(CURSOR).mcpServers, db: { command: "db" } } });
    await run(box, "connect", "cursor", "--remove", "--yes");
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
    expect([code, box.exists(CODEX)]).toEqual([1, false]);
    expect(stderr).toContain("npm install -g");
  });

  test("a Node in npx's cache gives way to the one on PATH", async () => {
    using box = sandbox();
    const passing = box.path("~/.npm/_npx/1/bin/node");
    cpSync(process.execPath, passing, { dereference: true });
    const lasting = box.write("~/bin/node", "#!/bin/sh\necho v24.1.0\n", { mode: 0o755 });
    const old = box.write("~/old/node", "#!/bin/sh\necho v20.19.0\n", { mode: 0o755 });
    const connect = (...nodes) =>
      box.run(passing, [CLI, "connect", "codex", "-y"], {
        env: { PATH: nodes.map(dirname).join(":") },
      });
    expect((await connect(passing, old)).stderr).toContain("needs Node 22.19");
    await connect(passing, old, lasting);
    expect(codexEntry(box).command).toBe(lasting);
  });

  test("a large ~/.claude.json is undone after Claude Code has rewritten it, and none of it is copied", async () => {
    const state = {
      primaryApiKey: "opensesame",
      mcpServers: { db: { command: "db", env: { API_TOKEN: SECRET } }, web: { command: "web" } },
      history: Array.from({ length: 11_000 }, (_, at) => ({ at, display: "x".repeat(1000) })),
    };
    using box = clientsWith({ [CLAUDE]: state });
    const said = await run(box, "connect", "claude-code", "--yes", "--move");
    expect(Object.keys(box.json(CLAUDE).mcpServers)).toEqual(["mm"]);
    expect(said + historyOf(box)).not.toMatch(/CANARY|opensesame|xxx/);
    box.write(CLAUDE, { numStartups: 2, ...box.json(CLAUDE) });
    await run(box, "undo");
    expect(box.json(CLAUDE)).toEqual({ numStartups: 2, ...state });
  });
});

describe("the client's own servers", () => {
  const toml = `# Databases\n[mcp_servers.db]\ncommand = "db"\ndisabled_tools = ["drop"]\n\n[mcp_servers.db.env]\nDB_PASSWORD = 'CANARY\\x'\n\n[other]\nword = 'opensesame'\n`;

  test("--yes leaves them; --move takes them, as one action that leaks nothing", async () => {
    using box = clientsWith({ [CODEX]: toml });
    let said = await run(box, "connect", "codex", "--move", "--dry-run");
    expect(said).toContain("-[mcp_servers.db]");
    expect([box.read(CODEX), box.exists(box.userFile)]).toEqual([toml, false]);
    expect(await run(box, "connect", "codex", "--yes")).toContain("--move imports them");
    expect([box.read(CODEX).startsWith(toml), box.exists(box.userFile)]).toEqual([true, false]);
    await run(box, "undo");

    said += await run(box, "connect", "codex", "--yes", "--move");
    expect(Object.keys(parse(box.read(CODEX)).mcp_servers)).toEqual(["mm"]);
    expect(box.json().mcpServers.db.toolExposure).toEqual({ drop: "hidden" });
    box.write(CODEX, `model = "b"\n${box.read(CODEX)}\n[projects.a]\ntrust_level = "trusted"\n`);
    said += await run(box, "undo", "--dry-run");
    expect(said).toContain("+[mcp_servers.db]");
    expect(said + historyOf(box) + box.read()).not.toMatch(/CANARY|opensesame/);
    await run(box, "undo");
    expect(box.read(CODEX)).toBe(`model = "b"\n${toml}\n[projects.a]\ntrust_level = "trusted"\n`);
    expect(box.exists(box.userFile)).toBe(false);
  });

  const db = (more = "") => `[mcp_servers.db]\ncommand = "db"\n${more}\n`;
  const ours = (more = {}) => ({ db: { command: "db", inheritEnv: false, ...more } });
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
    ["long timeout", "codex", { [CODEX]: db("tool_timeout_sec = 600") }],
    ["another server of that name", "codex", { [CODEX]: db() }, ours({ command: "other" })],
    ['rules that your "db" lacks', "codex", { [CODEX]: db('disabled_tools = ["a"]') }, ours()],
    ['name here would be "pg"', "codex", { [CODEX]: db() }, { pg: ours().db }],
    [
      'name here would be "My-DB"',
      "cursor",
      { [CURSOR]: { mcpServers: { "My DB": { command: "db" } } } },
    ],
    ["is not in use", "codex", { [CODEX]: db() }, ours({ enabled: false })],
    ['another "inheritEnv"', "codex", { [CODEX]: db() }, ours({ inheritEnv: true })],
    [
      "has it too",
      "codex",
      { [CODEX]: db(), ".codex/config.toml": "[mcp_servers.db]\nenabled_tools = ['a']" },
    ],
    [
      '"hooks" names its tools',
      "claude-code",
      {
        "~/.claude.json": { mcpServers: { db: { command: "db" } } },
        "~/.claude/settings.json": { hooks: { PreToolUse: [{ matcher: "Bash|mcp__db__.*" }] } },
      },
    ],
    [
      '"agent" names its tools',
      "opencode",
      {
        "~/.config/opencode/opencode.json": {
          mcp: asking.mcp,
          agent: { plan: { tools: { "db_*": false } } },
        },
      },
    ],
    ["can't ask for us", "opencode", { "~/.config/opencode/opencode.json": asking }],
    ["your answer to", "vscode", { "~/.config/Code/User/mcp.json": prompted }],
    [
      "mcp.allowed",
      "gemini",
      { [GEMINI]: { mcp: { allowed: ["db"] }, mcpServers: { db: { command: "db" } } } },
    ],
  ])("one stays: %s", async (why, id, files, servers = undefined) => {
    using box = clientsWith(files, servers);
    const [path] = Object.keys(files);
    const before = box.read(path);
    const said = await run(box, "connect", id, "--yes", "--move");
    expect(said).toContain(why);
    expect(said).not.toContain("Took");
    await run(box, "connect", id, "--yes", "--remove");
    expect(box.read(path)).toBe(before);
  });

  test("one stays that another project's file adds to", async () => {
    using box = sandbox();
    const folder = dirname(
      dirname(box.write("~/other/.codex/config.toml", "[mcp_servers.db]\nenabled = false")),
    );
    box.write(CODEX, `${db()}[projects.'${folder}']\ntrust_level = "trusted"\n`);
    expect(await run(box, "connect", "codex", "--yes", "--move")).toContain("adds to its entry");
    expect(box.read(CODEX)).toContain(db());
  });

  test("a profile goes into the entry, and a server that it leaves out stays", async () => {
    using box = clientsWith({ [CODEX]: db() });
    box.servers({}, { profiles: { web: ["browser"], reading: ["db/get_*"] } });
    expect((await box.cli("connect", "codex", "--yes", "--profile", "wbe")).stderr).toContain(
      '"web"',
    );
    await run(box, "--profile", "web", "connect", "codex", "--yes");
    await run(box, "connect", "codex", "--yes", "--profile", "reading");
    expect(await run(box, "connect", "codex", "--yes", "--move")).toContain("the profile reading");
    expect(codexEntry(box).args.slice(1)).toEqual([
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
    using box = clientsWith({ [CODEX]: db() + mm });
    box.servers({}, { profiles: { web: ["browser"] } });
    expect(await run(box, "connect", "codex", "--yes", "--move")).toContain("the profile web");
  });

  test("a dry run shows the variables of the servers that would move", async () => {
    using box = clientsWith({ [CODEX]: db('env_vars = ["DB_HOST"]') });
    const said = await run(box, "connect", "codex", "--move", "--dry-run");
    expect(said).toMatch(/^\+env_vars = .*"DB_HOST"/m);
  });

  test("a terminal asks about each step, and an entry that changes meanwhile stays", async () => {
    using box = clientsWith({ [CODEX]: db() });
    await using terminal = inTerminal(box, process.execPath, [CLI, "connect", "codex"], {
      rows: 50,
    });
    for (const question of ["Import these servers of Codex?", "Give Codex your servers?"]) {
      await terminal.sees(question);
      terminal.press("y", "enter");
    }
    await terminal.sees("Take these out of Codex");
    box.write(CODEX, box.read(CODEX).replace('"db"', '"newer"'));
    terminal.press("y", "enter");
    await terminal.sees('"db" has changed');
    expect(box.read(CODEX)).toContain('"newer"');
  });
});

test("the manager connects, lists the change, undoes it and disconnects", async () => {
  using box = clientsWith({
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
  for (const question of ["Import these", "Give Cursor your servers?", "Take these out"]) {
    await app.sees(question);
    await app.press("down", "enter");
  }
  await app.sees("odd stays in Cursor");
  await app.press("enter");
  await app.sees("Cursor connected");
  expect(Object.keys(box.json(CURSOR).mcpServers)).toEqual(["odd", "mm"]);
  await app.press("D");
  await app.sees("Take your servers away from Cursor?");
  await app.press("down", "enter");
  await app.sees("Cursor not connected");
  await app.press("escape", "4");
  await app.sees("Took db out of Cursor");
  await app.press("u", "u");
  await expect.poll(() => box.read(CURSOR)).toBe(text);
});
