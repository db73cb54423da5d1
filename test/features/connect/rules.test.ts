import { realpathSync } from "node:fs";
import { expect, test } from "vitest";
import { commit } from "../../../src/changes/commit.ts";
import { requireKnownClient } from "../../../src/clients/connect/client-file.ts";
import { ClientRules } from "../../../src/clients/connect/client-rules.ts";
import { isActive } from "../../../src/config/server.ts";
import { planAddClientEntry } from "../../../src/features/connect/client-entry.ts";
import { createDeciderWith } from "../../support/access.ts";
import { createClientSandbox } from "../../support/import.ts";
import { createTestManager } from "../../support/manager.ts";
import { CLI } from "../../support/sandbox.ts";
import { connectStdioClient } from "../../support/serve.ts";
import { fixture } from "../../support/servers.ts";

const CLAUDE = "~/.claude/settings.json";
const CODEX = "~/.codex/config.toml";
const GEMINI = "~/.gemini/settings.json";
const OPENCODE = "~/.config/opencode/opencode.json";
const createDenySettings = (...deny) => ({ permissions: { deny } });

// Each row: the client, its files, whether its entry gets --direct, and the expected result.
// The result is "off", or the access of each tool of our db server that `serve` restricts.
test.each([
  ["claude-code", { [CLAUDE]: createDenySettings("Bash(rm:*)", "mcp__web__get") }, false, {}],
  ["claude-code", { [CLAUDE]: createDenySettings("mcp__db__drop") }, false, { drop: "refuse" }],
  [
    "claude-code",
    { ".claude/settings.json": createDenySettings("mcp__db") },
    false,
    { drop: "refuse", query: "refuse" },
  ],
  ["claude-code", { [CLAUDE]: createDenySettings("mcp__*__dr*") }, false, { drop: "refuse" }],
  [
    "claude-code",
    { [CLAUDE]: createDenySettings("mcp__db__query(sql:DROP*)") },
    false,
    { query: "ask" },
  ],
  ["claude-code", { [CLAUDE]: createDenySettings("mcp__mm__db__drop") }, true, { drop: "refuse" }],
  ["claude-code", { [CLAUDE]: { permissions: { ask: ["mcp__mm__db__drop"] } } }, true, {}],
  [
    "claude-code",
    { [CLAUDE]: { permissions: { ask: ["mcp__mm__db__drop", "mcp__mm__call_tool"] } } },
    false,
    { drop: "ask" },
  ],
  ["claude-code", { [CLAUDE]: "{ broken" }, false, "off"],
  ["claude-code", { [CLAUDE]: { deniedMcpServers: [{ serverCommand: ["db"] }] } }, false, "off"],
  ["claude-code", { ".mcp.json": { mcpServers: { db: { command: "staging" } } } }, false, "off"],
  [
    "claude-code",
    {
      ".mcp.json": { mcpServers: { pg: { command: "db" } } },
      ".claude/settings.local.json": { disabledMcpjsonServers: ["pg"] },
    },
    false,
    {},
  ],
  ["copilot", { ".mcp.json": { mcpServers: { pg: { command: "db" } } } }, false, "off"],
  [
    "codex",
    { ".codex/config.toml": '[mcp_servers.db]\ndisabled_tools = ["drop"]' },
    false,
    { drop: "refuse" },
  ],
  ["codex", { [CODEX]: '[mcp_servers.other-name]\ncommand = "db"' }, false, "off"],
  [
    "codex",
    { [CODEX]: '[mcp_servers.db]\ncommand = "db2"\nenabled_tools = ["query"]' },
    false,
    { drop: "refuse" },
  ],
  [
    "codex",
    {
      [CODEX]:
        '[mcp_servers.mm]\ncommand = "mcp-manager"\nargs = ["serve"]\nenabled_tools = ["db__query"]',
    },
    true,
    {},
  ],
  [
    "gemini",
    { [GEMINI]: { tools: { exclude: ["drop", "write_file"] } } },
    false,
    { drop: "refuse" },
  ],
  ["gemini", { [GEMINI]: { mcp: { excluded: ["db"] } } }, false, "off"],
  ["gemini", { [GEMINI]: { mcp: { allowed: ["mm"] } } }, false, {}],
  ["opencode", { [OPENCODE]: { permission: "ask" } }, false, {}],
  ["opencode", { [OPENCODE]: { permission: { "*": "deny", "mm_*": "allow" } } }, false, {}],
  [
    "opencode",
    { [OPENCODE]: { permission: { "*": "ask", db_drop: "deny" } } },
    false,
    { drop: "refuse" },
  ],
  [
    "opencode",
    { [OPENCODE]: { permission: { "*": "ask", "mm_*": "allow", db_drop: "ask" } } },
    false,
    { drop: "ask", query: "ask" },
  ],
  ["cursor", { ".cursor/mcp.json": { mcpServers: { db: { command: "staging" } } } }, false, "off"],
  [
    "cursor",
    { "~/.cursor/cli-config.json": createDenySettings("Mcp(db:drop)") },
    false,
    { drop: "refuse" },
  ],
])("%s with %j", async (id, files, isDirect, expected) => {
  using box = createClientSandbox(files, { db: { command: "db" } });
  await using manager = createTestManager(box);
  const client = requireKnownClient(id);
  const { results } = await commit(manager, planAddClientEntry(manager, client));
  const [path] = results[0].paths;
  expect(box.read(path).includes("--direct")).toBe(isDirect);

  const [db] = new ClientRules(client, manager.places).restrictServers(
    [manager.server("db")],
    isDirect,
  );
  const decide = createDeciderWith(db);
  const limits = ["drop", "query"]
    .map((name) => [name, decide({ name }).access])
    .filter(([, access]) => access !== "allow");
  expect(isActive(db) ? Object.fromEntries(limits) : "off").toEqual(expected);
});

test("the entry that `connect` writes applies the client's rules, including those added later", async () => {
  const db = fixture({ calls: "calls" });
  const twice = fixture({ name: "twice" });
  using box = createClientSandbox(
    { "~/.claude.json": { mcpServers: { theirs: twice } } },
    { db, twice },
  );
  expect((await box.cli("connect", "claude-code", "--yes")).stderr).toContain(
    "turns them off: twice",
  );

  box.write(".claude/settings.local.json", createDenySettings("mcp__db__pid"));
  const { command, args } = box.json("~/.claude.json").mcpServers.mm;
  expect(realpathSync(command)).toEqual(realpathSync(process.execPath));
  expect(args[0]).toEqual(CLI);

  await using client = await connectStdioClient(box, args);
  const call = (tool) => client.call("call_tool", { tool, args: {} });
  expect((await call("db__echo")).isError).toBeFalsy();
  expect((await call("db__pid")).isError).toBe(true);
  expect((await call("twice__echo")).isError).toBe(true);
  expect(box.lines("~/calls")).toEqual(["echo"]);
  expect(box.starts("twice")).toEqual([]);
});

test("the rules at a repository's root apply in its subfolders, and unreadable ones are named", async () => {
  using box = createClientSandbox(
    { "../.git/HEAD": "", "../opencode.json": { permission: { db_pid: "deny" } } },
    { db: fixture() },
  );
  const serve = () => connectStdioClient(box, [CLI, "serve", "--client", "opencode"]);
  await using client = await serve();

  expect(await client.text("call_tool", { tool: "db__echo" })).toBe("{}");
  expect((await client.call("call_tool", { tool: "db__pid" })).isError).toBe(true);

  box.write("../opencode.json", "{ broken");
  await using other = await serve();
  expect(await other.text("call_tool", { tool: "db__echo" })).toMatch(
    /opencode.json:1:3 is not valid JSON/,
  );
});

test("an entry that was copied from another client gets the rules of the client that it is in", async () => {
  const mm = { command: "mcp-manager", args: ["serve", "--client=claude-code"] };
  using box = createClientSandbox({ "~/.cursor/mcp.json": { mcpServers: { mm } } });
  await box.cli("connect", "cursor", "--yes");
  expect(box.json("~/.cursor/mcp.json").mcpServers.mm.args.slice(-3)).toEqual([
    "serve",
    "--client",
    "cursor",
  ]);
});
