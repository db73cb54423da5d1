import fc from "fast-check";
import { stringify as toml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { ACCESSES } from "../../../src/policy/types.ts";
import { matchesPattern } from "../../../src/shared/patterns.ts";
import { db, listToolField, TOOLS } from "../../support/access.ts";
import {
  createClientSandbox,
  importAll,
  readToolLimits,
  switchToOtherProject,
} from "../../support/import.ts";

const DB = { command: "db-mcp" };
const createServerList = (fields = {}) => ({ mcpServers: { db: { ...DB, ...fields } } });
const createClaudeFiles = (settings) => ({
  "~/.claude.json": createServerList(),
  "~/.claude/settings.json": settings,
});
const createCodexFiles = (fields) => ({
  "~/.codex/config.toml": toml({ mcp_servers: { db: { ...DB, ...fields } } }),
});
const OPENCODE = "~/.config/opencode/opencode.json";
const OPENCODE_SERVERS = { db: { type: "local", command: ["db-mcp"] } };
const createOpenCodeFiles = (top) => ({ [OPENCODE]: { mcp: OPENCODE_SERVERS, ...top } });
const createGeminiFiles = (top) => ({
  "~/.gemini/settings.json": { ...createServerList(), ...top },
});
const createGeminiPolicyFiles = (...rule) => ({
  ...createGeminiFiles(),
  "~/.gemini/policies/mine.toml": toml({ rule }),
});
const createCopilotFiles = (fields) => ({
  "~/.copilot/mcp-config.json": createServerList({ type: "local", ...fields }),
});
const VS_CODE_FILES = { "~/.config/Code/User/mcp.json": { servers: { db: DB } } };

/** Gives this access to every tool, apart from the exceptions. */
function mapToolsToAccess(access, ...exceptions) {
  const tools = TOOLS.filter(({ name }) => !exceptions.includes(name));

  return Object.fromEntries(tools.map(({ name }) => [name, access]));
}

const WRITES_ASK = { drop: "ask", delete_row: "ask" };

test.each([
  [
    "Claude Code's deny and ask",
    createClaudeFiles({
      permissions: {
        deny: ["mcp__db__drop", "mcp__db__get-env(name:KEY)", "mcp__other", "Bash(rm *)"],
        ask: ["mcp__db__d*"],
      },
    }),
    { drop: "refuse", delete_row: "ask", "get-env": "ask" },
  ],
  [
    "Claude Code's deny of a server",
    createClaudeFiles({ permissions: { deny: ["mcp__db"] } }),
    mapToolsToAccess("refuse"),
  ],
  [
    "Claude Code's ask for all servers",
    createClaudeFiles({ permissions: { ask: ["mcp__*"] } }),
    mapToolsToAccess("ask"),
  ],
  ["Claude Code's switch for .mcp.json", createClaudeFiles({ disabledMcpjsonServers: ["db"] }), {}],
  [
    "a denied command",
    createClaudeFiles({ deniedMcpServers: [{ serverCommand: ["db-mcp"] }] }),
    "off",
  ],
  ["an allowed name", createClaudeFiles({ allowedMcpServers: [{ serverName: "db" }] }), {}],
  ["an empty list of allowed servers", createClaudeFiles({ allowedMcpServers: [] }), "off"],
  [
    "Codex's prompt",
    createCodexFiles({ default_tools_approval_mode: "prompt" }),
    mapToolsToAccess("ask"),
  ],
  ["Codex's writes", createCodexFiles({ default_tools_approval_mode: "writes" }), WRITES_ASK],
  ["Codex's auto", createCodexFiles({ default_tools_approval_mode: " Auto" }), WRITES_ASK],
  ["Codex's approve", createCodexFiles({ default_tools_approval_mode: "approve" }), {}],
  [
    "a mode that is new to us",
    createCodexFiles({ default_tools_approval_mode: "review" }),
    mapToolsToAccess("ask"),
  ],
  [
    "Codex's modes for single tools",
    createCodexFiles({
      default_tools_approval_mode: "writes",
      disabled_tools: ["get-env"],
      tools: { list_rows: { approval_mode: "prompt" }, drop: { approval_mode: "approve" } },
    }),
    { "get-env": "refuse", list_rows: "ask", delete_row: "ask" },
  ],
  ["OpenCode's ask", createOpenCodeFiles({ permission: { "db_d*": "ask" } }), WRITES_ASK],
  ["OpenCode's one word", createOpenCodeFiles({ permission: "Ask " }), mapToolsToAccess("ask")],
  [
    "OpenCode's exceptions",
    createOpenCodeFiles({
      permission: { "*": "ask", db_list_rows: "allow", db_dro_: "allow", "db_dro?": "deny" },
    }),
    { ...mapToolsToAccess("ask", "list_rows"), drop: "refuse" },
  ],
  [
    "OpenCode's nested rule",
    createOpenCodeFiles({ permission: { db_drop: { "*": "deny" } } }),
    { drop: "refuse" },
  ],
  [
    "OpenCode's default agent",
    createOpenCodeFiles({
      agent: { build: { tools: { db_drop: false } }, plan: { permission: "deny" } },
    }),
    { drop: "refuse" },
  ],
  [
    "Copilot's tools",
    createCopilotFiles({ tools: ["list_rows"] }),
    mapToolsToAccess("refuse", "list_rows"),
  ],
  [
    "Copilot's tools, as text",
    createCopilotFiles({ tools: "list_rows, drop" }),
    mapToolsToAccess("refuse", "list_rows", "drop"),
  ],
  ["Copilot's star", createCopilotFiles({ tools: ["*"] }), {}],
  ["Copilot's empty list", createCopilotFiles({ tools: [] }), mapToolsToAccess("refuse")],
  [
    "Copilot's switch",
    { ...createCopilotFiles(), "~/.copilot/settings.json": { disabledMcpServers: ["db"] } },
    "off",
  ],
  [
    "two lists of each kind",
    {
      "~/.cursor/mcp.json": createServerList({
        allowedTools: ["d*", "list_rows"],
        includeTools: ["drop", "delete_row", "list_rows", "get-env"],
        disabledTools: ["drop"],
        disabled_tools: ["delete_row"],
      }),
    },
    mapToolsToAccess("refuse", "list_rows"),
  ],
  [
    "Cursor's deny",
    {
      "~/.cursor/mcp.json": createServerList(),
      "~/.cursor/cli-config.json": { permissions: { deny: ["Mcp(*:drop)", "Mcp(other:*)"] } },
    },
    { drop: "refuse" },
  ],
  [
    "Gemini's excluded tools",
    createGeminiFiles({
      tools: { exclude: ["mcp_db_drop", "db__delete_row", "get-env", "mcp_other_*"] },
    }),
    mapToolsToAccess("refuse", "list_rows"),
  ],
  [
    "Gemini's policies",
    createGeminiPolicyFiles(
      { mcpName: "db", decision: "deny", priority: 10 },
      { mcpName: "db", toolName: ["list_rows", "drop"], decision: "allow", priority: 20 },
      { toolName: "mcp_db_drop", argsPattern: "prod", decision: "deny", priority: 30 },
      { mcpName: "db", decision: "allow", priority: 40, modes: ["yolo"] },
      { mcpName: "db", argsPattern: "test", decision: "allow", priority: 50 },
    ),
    { ...mapToolsToAccess("refuse", "list_rows"), drop: "ask" },
  ],
  [
    "VS Code's tools that always ask",
    {
      ...VS_CODE_FILES,
      "~/.config/Code/User/settings.json": {
        "chat.tools.eligibleForAutoApproval": {
          "db/drop": false,
          "db/get-env": true,
          fetch: false,
        },
      },
    },
    { drop: "ask" },
  ],
  [
    "Windsurf's permissions",
    {
      "~/.codeium/windsurf/mcp_config.json": createServerList(),
      "~/.config/devin/config.json": {
        proxy: { url: "x" },
        permissions: { ask: ["mcp__db__drop"] },
      },
    },
    { drop: "ask" },
  ],
])("an import keeps the effect of %s", async (_, files, limits) => {
  using box = createClientSandbox(files);
  expect((await importAll(box)).map(({ status }) => status)).toEqual(["new"]);
  expect(readToolLimits(box)).toEqual(limits);
  expect(readToolLimits(switchToOtherProject(box))).toEqual(limits);
  expect(box.exists(".pi/mcp.json")).toBe(false);
});

test("the rules follow a server that gets another name, and the preview shows them", async () => {
  const permissions = { deny: ["mcp__my_db__drop"], ask: ["mcp__my_db__get-env"] };
  using box = createClientSandbox(
    {
      "~/.claude.json": { mcpServers: { "my.db": db() } },
      "~/.claude/settings.json": { permissions },
    },
    { "my-db": { command: "mine", enabled: false } },
  );
  const { stdout } = await box.cli("import", "my.db", "--yes");
  expect(stdout).toContain("Access: hides drop; asks first for get-env");
  expect(await listToolField(box, "access", "my-db-2")).toEqual({
    ...mapToolsToAccess("allow"),
    drop: "refuse",
    "get-env": "ask",
  });
});

test.each([
  ["a sandbox", createGeminiFiles({ tools: { sandbox: "docker" } }), "keeps it in a sandbox"],
  [
    "Copilot's sandbox",
    { ...createCopilotFiles(), "~/.copilot/settings.json": { sandbox: { enabled: true } } },
    "sandbox",
  ],
  [
    "another machine",
    createCodexFiles({ experimental_environment: "remote" }),
    "on another machine",
  ],
  [
    "a service account",
    createGeminiFiles({
      mcpServers: { db: { url: "https://db.example", authProviderType: "google_credentials" } },
    }),
    '"authProviderType" picks its account',
  ],
  [
    "settings that don't parse",
    createClaudeFiles('{"permissions": {"deny": ['),
    "is not valid JSON",
  ],
  [
    "a list of the wrong type",
    createClaudeFiles({ permissions: { deny: "mcp__db" } }),
    "is not a list",
  ],
  [
    "a policy that doesn't parse",
    { ...createGeminiFiles(), "~/.gemini/policies/a.toml": "[[rule" },
    "a.toml",
  ],
  [
    "a switch for all servers",
    { ...VS_CODE_FILES, "~/.config/Code/User/settings.json": { "chat.mcp.access": "none" } },
    "chat.mcp.access",
  ],
])("with %s, a server is imported turned off, and says why", async (_, files, reason) => {
  using box = createClientSandbox(files);
  const [{ notes }] = await importAll(box);
  expect(notes.find((note) => note.startsWith("Off:"))).toContain(reason);
  expect(readToolLimits(box)).toBe("off");
});

describe("a project's restriction on one of the user's servers", () => {
  const offInClaude = ({ cwd }) => ({
    "~/.claude.json": {
      ...createServerList(),
      projects: { [cwd]: { disabledMcpServers: ["db"] } },
    },
  });

  test.each([
    ["Claude Code's switch", offInClaude, "off"],
    [
      "Claude Code's settings",
      {
        "~/.claude.json": createServerList(),
        ".claude/settings.json": { permissions: { deny: ["mcp__db__drop"] } },
        ".claude/settings.local.json": { permissions: { ask: ["mcp__db__get-env"] } },
      },
      { drop: "refuse", "get-env": "ask" },
    ],
    [
      "OpenCode's switch",
      { ...createOpenCodeFiles(), "opencode.json": { mcp: { db: { enabled: false } } } },
      "off",
    ],
    [
      "OpenCode's allow-list",
      {
        ...createOpenCodeFiles(),
        "opencode.json": { permission: { "db_*": "deny", db_list_rows: "ask" } },
      },
      { ...mapToolsToAccess("refuse"), list_rows: "ask" },
    ],
    [
      "Gemini's list of servers",
      { ...createGeminiFiles(), ".gemini/settings.json": { mcp: { allowed: ["x"] } } },
      "off",
    ],
    [
      "Gemini's copy with fewer tools",
      {
        ...createGeminiFiles(),
        ".gemini/settings.json": createServerList({ excludeTools: ["drop"] }),
      },
      { drop: "refuse" },
    ],
    [
      "Codex's fields",
      { ...createCodexFiles(), ".codex/config.toml": '[mcp_servers.db]\nenabled_tools = ["drop"]' },
      mapToolsToAccess("refuse", "drop"),
    ],
    ["a file that doesn't parse", { ...createOpenCodeFiles(), "opencode.json": "{" }, "off"],
  ])("applies only in that project: %s", async (_, files, limits) => {
    using box = createClientSandbox(files);
    expect(await importAll(box)).toHaveLength(1);
    expect(readToolLimits(box)).toEqual(limits);
    expect(readToolLimits(switchToOtherProject(box))).toEqual({});
  });

  test("lifts nothing", async () => {
    using box = createClientSandbox({
      ...createOpenCodeFiles({ permission: { db_drop: "deny", db_delete_row: "ask" } }),
      "opencode.json": { permission: { db_drop: "allow", db_delete_row: "allow" } },
    });

    await importAll(box);
    expect(readToolLimits(box)).toEqual({ drop: "refuse", delete_row: "ask" });
  });

  test("is added to the override of a server that was imported elsewhere, and undone in one step", async () => {
    const override = '{\n  // Mine\n  "mcpServers": { "db": { "excludeTools": ["get-env"] } }\n}\n';
    using box = createClientSandbox({
      "~/.claude.json": createServerList(),
      ".claude/settings.json": { permissions: { deny: ["mcp__db__drop"] } },
      ".pi/mcp.json": override,
    });
    await importAll(switchToOtherProject(box));
    expect(await importAll(box)).toMatchObject([{ status: "stricter" }]);
    expect(readToolLimits(box)).toEqual({ drop: "refuse", "get-env": "refuse" });

    await box.cli("undo");
    expect(box.read(".pi/mcp.json")).toBe(override);
  });

  test("applies in that project even when the import runs in another project", async () => {
    using box = createClientSandbox(offInClaude);

    await importAll(switchToOtherProject(box));

    expect(readToolLimits(box)).toBe("off");
    expect(readToolLimits(switchToOtherProject(box))).toEqual({});
  });

  test.each([
    ["refused", { decision: false }],
    ["undecided", {}],
  ])("applies only in that project while its trust is %s", async (_, { decision }) => {
    using box = createClientSandbox(offInClaude);
    box.write("~/.pi/agent/trust.json", { [box.cwd]: decision });

    expect((await box.cli("import", "--yes")).code).toBe(0);
    expect(readToolLimits(box)).toBe("off");
    expect(readToolLimits(switchToOtherProject(box))).toEqual({});
    expect(box.exists(".pi/mcp.json")).toBe(false);
  });

  test("goes into the entry with -l", async () => {
    using box = createClientSandbox(offInClaude);

    await importAll(box, undefined, true);
    expect(box.json(".pi/mcp.json").mcpServers).toEqual({ db: { ...DB, enabled: false } });
  });
});

test.each([
  [
    "OpenCode",
    { [OPENCODE]: { tools: { db_drop: false } }, "opencode.json": { mcp: OPENCODE_SERVERS } },
    { drop: "refuse" },
  ],
  [
    "Gemini CLI",
    {
      "~/.gemini/settings.json": { mcp: { excluded: ["db"] } },
      ".gemini/settings.json": createServerList(),
    },
    "off",
  ],
])("the user's %s file restricts a project's server", async (_, files, limits) => {
  using box = createClientSandbox(files);
  const projectFile = Object.keys(files)[1];
  expect(await importAll(box, projectFile)).toMatchObject([{ toProject: true }]);
  expect(readToolLimits(box)).toEqual(limits);
});

test("an imported server's ask rules are added to the user's approveTools setting", async () => {
  using box = createClientSandbox(
    createClaudeFiles({ permissions: { ask: ["mcp__db__get-env"] } }),
  );
  box.servers({}, { settings: { approveTools: "writes" } });

  await importAll(box);
  expect(readToolLimits(box)).toEqual({ ...WRITES_ASK, "get-env": "ask" });
});

test("a server that two clients have is imported once, with the restrictions of both", async () => {
  using box = createClientSandbox({
    "~/.cursor/mcp.json": createServerList({ disabledTools: ["get-env"] }),
    ...createClaudeFiles({ permissions: { deny: ["mcp__db__drop"] } }),
    ".claude/settings.json": { permissions: { ask: ["mcp__db__delete_row"] } },
  });

  expect((await importAll(box)).map(({ status }) => status)).toEqual(["new", "present"]);

  const everywhere = { "get-env": "refuse", drop: "refuse" };
  expect(readToolLimits(switchToOtherProject(box))).toEqual(everywhere);
  expect(readToolLimits(box)).toEqual({ ...everywhere, delete_row: "ask" });
});

test("no tool is less restricted than under OpenCode's rules, in the project or outside", async () => {
  const pattern = fc.constantFrom(
    ...["*", "db_*", "d*", "db_d*", "*_row*", "db_*e*", "*_drop"],
    ...TOOLS.map(({ name }) => `db_${name}`),
  );
  const effects = ["allow", "ask", "deny"];
  const rules = fc.array(fc.record({ action: pattern, effect: fc.constantFrom(...effects) }), {
    maxLength: 4,
  });
  const expectNoLooser = (limits, written) => {
    for (const { name } of TOOLS) {
      const rule = written.findLast(({ action }) => matchesPattern(action, `db_${name}`));
      const strictness = ACCESSES.indexOf(limits[name] ?? "allow");
      expect(strictness, name).toBeGreaterThanOrEqual(effects.indexOf(rule?.effect ?? "allow"));
    }
  };
  await fc.assert(
    fc.asyncProperty(rules, rules, async (userRules, projectRules) => {
      using box = createClientSandbox({
        ...createOpenCodeFiles({ permissions: userRules }),
        "opencode.json": { permissions: projectRules },
      });

      await importAll(box);
      expectNoLooser(readToolLimits(switchToOtherProject(box)), userRules);
      expectNoLooser(readToolLimits(box), [...userRules, ...projectRules]);
    }),
    { numRuns: Number(process.env.TEST_RUNS ?? 20) },
  );
});
