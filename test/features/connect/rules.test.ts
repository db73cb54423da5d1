import { realpathSync } from "node:fs";
import { expect, test } from "vitest";
import { commit } from "../../../src/changes/commit.ts";
import { requireKnownClient } from "../../../src/clients/connect/client-file.ts";
import { ClientRules } from "../../../src/clients/connect/client-rules.ts";
import { isActive } from "../../../src/config/server.ts";
import { planAddClientEntry } from "../../../src/features/connect/client-entry.ts";
import { quoteShellWord } from "../../../src/shared/shell-quote.ts";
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
const ZED = "~/.config/zed/settings.json";
const createHook = (matcher, command = "true", event = "PreToolUse") => ({
  hooks: { [event]: [{ matcher, hooks: [{ type: "command", command }] }] },
});
const DENY_POLICY = '[[rule]]\nmcpName = "db"\ntoolName = "drop"\ndecision = "deny"';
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
  ["claude-code", { [CLAUDE]: createHook("mcp__.*__drop") }, false, { drop: "ask" }],
  ["claude-code", { [CLAUDE]: createHook("^mcp__(web|db)__(drop|x)$") }, false, { drop: "ask" }],
  ["claude-code", { [CLAUDE]: createHook("Edit|Notebook.*|mcp__web__.*") }, false, {}],
  ["claude-code", { [CLAUDE]: createHook("mcp__.*") }, false, {}],
  ["claude-code", { [CLAUDE]: createHook("mcp__db__drop", "true", "PostToolUse") }, false, {}],
  [
    "claude-code",
    {
      [CLAUDE]: createHook("*", 'sh "$HOME/judge.sh"'),
      "~/judge.sh": "grep -q mcp__db__drop && exit 2",
    },
    false,
    { drop: "ask" },
  ],
  [
    "claude-code",
    { ".claude/agents/a.md": "---\ndescription: a: b\ndisallowedTools: Bash, mcp__db__drop\n---" },
    false,
    { drop: "ask" },
  ],
  [
    "claude-code",
    { "~/.claude/agents/team/a.md": "---\r\ndisallowedTools:\r\n  - mcp__db\r\n---\r\n" },
    false,
    { drop: "ask", query: "ask" },
  ],
  [
    "claude-code",
    { "~/.claude/remote-settings.json": createDenySettings("mcp__db__drop") },
    false,
    { drop: "refuse" },
  ],
  ["claude-code", { [CLAUDE]: createHook("mcp__mm__db__drop") }, false, { drop: "ask" }],
  [
    "codex",
    { "~/.codex/ci.config.toml": '[mcp_servers.db]\ndisabled_tools = ["drop"]' },
    false,
    { drop: "ask" },
  ],
  ["codex", { "~/.codex/hooks.json": createHook("mcp__db__drop") }, false, { drop: "ask" }],
  [
    "gemini",
    { [GEMINI]: { policyPaths: ["~/rules"] }, "~/rules/db.toml": DENY_POLICY },
    false,
    { drop: "refuse" },
  ],
  [
    "gemini",
    { ".gemini/settings.json": { policyPaths: ["db.toml"] }, "db.toml": DENY_POLICY },
    false,
    { drop: "refuse" },
  ],
  [
    "gemini",
    {
      "~/.gemini/extensions/a/gemini-extension.json": { excludeTools: ["mcp_db_query"] },
      "~/.gemini/extensions/a/policies/db.toml": DENY_POLICY,
    },
    false,
    { drop: "refuse", query: "refuse" },
  ],
  [
    "gemini",
    { [GEMINI]: { tools: { confirmationRequired: ["mcp_db_drop"] } } },
    false,
    { drop: "ask" },
  ],
  [
    "opencode",
    { "~/.config/opencode/agents/plan.md": "---\npermission:\n  db_drop: deny\n---" },
    false,
    { drop: "ask" },
  ],
  [
    "opencode",
    { "~/.opencode/opencode.json": { tools: { db_drop: false } } },
    false,
    { drop: "refuse" },
  ],
  [
    "zed",
    { [ZED]: { agent: { tool_permissions: { tools: { "mcp:db:drop": { default: "deny" } } } } } },
    false,
    { drop: "refuse" },
  ],
  [
    "zed",
    {
      [ZED]: {
        agent: { profiles: { write: { context_servers: { db: { tools: { drop: false } } } } } },
      },
    },
    false,
    { drop: "refuse" },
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

/** Whether `serve` runs the tool for this client. */
async function runsThroughServe(box, id, tool, env = {}) {
  const args = [CLI, "serve", "--client", id];
  await using client = await connectStdioClient({ ...box, env: { ...box.env, ...env } }, args);

  return !(await client.call("call_tool", { tool })).isError;
}

test.each([
  ["opencode", "OPENCODE_CONFIG", "~/a.json", "~/a.json", { permission: { db_pid: "deny" } }],
  ["opencode", "OPENCODE_CONFIG_DIR", "~/a", "~/a/opencode.json", { tools: { db_pid: false } }],
  [
    "gemini",
    "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
    "~/a.json",
    "~/a.json",
    { tools: { exclude: ["pid"] } },
  ],
  [
    "claude-code",
    "CLAUDE_CODE_MANAGED_SETTINGS_PATH",
    "~/a",
    "~/a/managed-settings.d/1.json",
    createDenySettings("mcp__db__pid"),
  ],
])("%s's rules are read from where %s points", async (id, variable, value, path, content) => {
  using box = createClientSandbox({ [path]: content }, { db: fixture() });
  const env = { [variable]: box.path(value) };

  expect(await runsThroughServe(box, id, "db__echo", env)).toBe(true);
  expect(await runsThroughServe(box, id, "db__pid", env)).toBe(false);
});

test.each([
  { OPENCODE_CONFIG_CONTENT: '{"permission": {"db_pid": "deny"}}' },
  { OPENCODE_PERMISSION: '{"db_pid": "deny"}' },
])("OpenCode's rules are read from %j", async (env) => {
  using box = createClientSandbox({}, { db: fixture() });

  expect(await runsThroughServe(box, "opencode", "db__pid", env)).toBe(false);
});

test("in a git worktree, Claude Code's rules for the main checkout hold", async () => {
  using box = createClientSandbox(
    {
      "../main/.git/worktrees/a/commondir": "../..",
      ".git": "gitdir: ../main/.git/worktrees/a",
      "../main/.claude/settings.local.json": createDenySettings("mcp__db__pid"),
    },
    { db: fixture(), web: fixture({ name: "web" }) },
  );
  box.write("~/.claude.json", {
    projects: { [box.path("../main")]: { disabledMcpServers: ["web"] } },
  });

  expect(await runsThroughServe(box, "claude-code", "db__echo")).toBe(true);
  expect(await runsThroughServe(box, "claude-code", "db__pid")).toBe(false);
  expect(await runsThroughServe(box, "claude-code", "web__echo")).toBe(false);
});

test.each([
  ["claude-code", ".claude/settings.local.json", createDenySettings("mcp__db__pid")],
  ["gemini", "~/.gemini/policies/new.toml", DENY_POLICY.replace("drop", "pid")],
])("a rule that is added to %s while serve runs is applied", async (id, path, content) => {
  using box = createClientSandbox({}, { db: fixture() });
  await using client = await connectStdioClient(box, [CLI, "serve", "--client", id]);
  const isRefused = async () => (await client.call("call_tool", { tool: "db__pid" })).isError;
  expect(await isRefused()).toBeFalsy();

  box.write(path, content);

  await expect.poll(isRefused).toBe(true);
  expect(box.starts()).toHaveLength(1);
});

test("a tool that needs the user's interaction is declared, and Claude Code can't reach it by the gateway", async () => {
  const _meta = { "anthropic/requiresUserInteraction": true };
  const tools = [{ name: "grant", inputSchema: { type: "object" }, _meta }];
  using box = createClientSandbox({}, { db: fixture({ tools, calls: "calls" }) });
  await using client = await connectStdioClient(box, [CLI, "serve"], { name: "claude-code" });

  expect(await client.text("call_tool", { tool: "db__grant" })).toContain("call it directly");
  expect(box.lines("~/calls")).toEqual([]);

  const listed = (await client.listTools(undefined, { cacheMode: "bypass" })).tools;
  expect(listed.find(({ name }) => name === "db__grant")._meta).toEqual(_meta);
});

test("a desktop app's serve gets the shell's PATH and SSH agent, but not a project's programs", async () => {
  using box = createClientSandbox({ "~/agent.sock": "" }, { db: { command: "only-in-shell" } });
  const { command, args } = fixture();
  const script = `#!/bin/sh\nexec ${[command, ...args].map(quoteShellWord).join(" ")}`;
  box.write("~/tools/only-in-shell", script, { mode: 0o755 });

  const shell = {
    PATH: `${box.path("bin")}:${box.path("~/tools")}:${box.env.PATH}`,
    SSH_AUTH_SOCK: box.path("~/agent.sock"),
    API_KEY: "from-the-shell",
  };
  await box.run(process.execPath, [CLI, "connect", "claude-desktop", "--yes"], { env: shell });

  const path = "~/.config/Claude/claude_desktop_config.json";
  const entry = box.json(path).mcpServers.mm;
  const env = { HOME: box.home, PATH: "/usr/bin:/bin", ...entry.env };
  await using client = await connectStdioClient({ cwd: box.home, env }, entry.args);

  const readVariable = (name) => client.text("call_tool", { tool: "db__env", args: { name } });
  expect(await readVariable("SSH_AUTH_SOCK")).toBe(shell.SSH_AUTH_SOCK);
  expect(box.read(path)).not.toContain(box.path("bin"));
  expect(box.read(path)).not.toContain(shell.API_KEY);
});

test("a client is out of date when its entry's PATH lacks a server's program, and not otherwise", async () => {
  using box = createClientSandbox({ "~/tools/db": "", "~/other/a": "" }, { db: { command: "db" } });
  await box.cli("connect", "codex", "--yes");

  const readStatus = async (folder) => {
    const env = { PATH: `${box.path(folder)}:${box.env.PATH}` };

    return (await box.run(process.execPath, [CLI, "connect"], { env })).stdout;
  };

  expect(await readStatus("~/other")).toContain("codex  connected");
  expect(await readStatus("~/tools")).toContain("codex  out of date");
  expect(box.read(CODEX)).toContain('"SSH_AUTH_SOCK"');
});
