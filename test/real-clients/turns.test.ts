import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { mapValues } from "../../src/shared/json.ts";
import { call } from "../support/model.ts";
import { CLI, isRunning, sandbox } from "../support/sandbox.ts";
import { fixture, memory } from "../support/servers.ts";
import { anthropic, chat, gemini, responses, startScriptedModel } from "./models.ts";

const enableVariables = (...names) => Object.fromEntries(names.map((name) => [name, "1"]));

/** `prepare` writes the client's settings and returns its variables. With `denied`, the client refuses that tool of `mm`. */
const CLIENTS = {
  "claude-code": {
    format: anthropic,
    prefix: "mcp__mm__",
    command: ["claude", "-p", "go"],
    prepare(box, url, denied) {
      const permissions = {
        allow: ["mcp__mm", "mcp__notes"],
        deny: denied.map((tool) => `mcp__mm__${tool}`),
      };
      box.write("~/.claude/settings.json", { permissions });
      return {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: "dummy",
        ...enableVariables(
          "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
          "DISABLE_TELEMETRY",
          "DISABLE_AUTOUPDATER",
          "DISABLE_ERROR_REPORTING",
        ),
      };
    },
  },
  codex: {
    format: responses,
    prefix: "",
    command: [
      "codex",
      "exec",
      "--skip-git-repo-check",
      "-c",
      'mcp_servers.mm.default_tools_approval_mode="approve"',
      "go",
    ],
    prepare(box, url, denied) {
      const existingEntry = `[mcp_servers.mm]\ncommand = "node"\nargs = ["${CLI}", "serve"]\ndisabled_tools = ${JSON.stringify(denied)}`;
      const lines = [
        'model = "scripted"',
        'model_provider = "loopback"',
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "feedback.enabled = false",
        "features = { plugins = false, apps = false }",
        "[model_providers.loopback]",
        'name = "loopback"',
        `base_url = "${url}/v1"`,
        'env_key = "DUMMY"',
        'wire_api = "responses"',
        denied.length > 0 ? existingEntry : "",
      ];
      box.write("~/.codex/config.toml", lines.join("\n"));
      return { DUMMY: "dummy" };
    },
  },
  gemini: {
    format: gemini,
    prefix: "mcp_mm_",
    command: [
      "gemini",
      "-m",
      "gemini-2.5-flash",
      "--allowed-mcp-server-names",
      "mm",
      "--yolo",
      "-p",
      "go",
    ],
    prepare(box, url, denied) {
      box.write("~/.gemini/settings.json", {
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        tools: { exclude: denied.map((tool) => `mcp_mm_${tool}`) },
      });
      return {
        GOOGLE_GEMINI_BASE_URL: url,
        GEMINI_API_KEY: "dummy",
        GEMINI_CLI_TRUST_WORKSPACE: "true",
      };
    },
  },
  opencode: {
    format: chat,
    prefix: "mm_",
    command: ["opencode", "run", "--pure", "go"],
    prepare(box, url, denied) {
      const loopback = {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL: `${url}/v1`, apiKey: "dummy" },
        models: { scripted: {} },
      };
      box.write("~/.config/opencode/opencode.json", {
        model: "loopback/scripted",
        provider: { loopback },
        permission: Object.fromEntries(denied.map((tool) => [`mm_${tool}`, "deny"])),
      });
      const off = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"];
      return {
        ...enableVariables(...off.map((name) => `OPENCODE_DISABLE_${name}`)),
        npm_config_offline: "true",
      };
    },
  },
};

const HOOK = {
  hooks: {
    PreToolUse: [{ matcher: "mcp__.*__pid", hooks: [{ type: "command", command: "exit 2" }] }],
  },
};

/** Each case has a name, files that hold the tool `pid` of the server `notes`, and variables that name those files. */
const RULES_ELSEWHERE = {
  "claude-code": [
    ["a hook on a pattern", { ".claude/settings.json": HOOK }],
    [
      "a subagent's list",
      {
        ".claude/agents/a.md":
          "---\nname: a\ndescription: a\ndisallowedTools: mcp__notes__pid\n---\n",
      },
    ],
    [
      "the main checkout of a worktree",
      {
        ".git": "gitdir: ../main/.git/worktrees/a",
        "../main/.git/worktrees/a/commondir": "../..",
        "../main/.claude/settings.local.json": { permissions: { deny: ["mcp__notes__pid"] } },
      },
    ],
  ],
  codex: [["a hook on a pattern", { "~/.codex/hooks.json": HOOK }]],
  gemini: [
    [
      "policyPaths",
      {
        ".gemini/settings.json": { policyPaths: ["~/rules.toml"] },
        "~/rules.toml":
          '[[rule]]\nmcpName = "notes"\ntoolName = "pid"\ndecision = "deny"\npriority = 1',
      },
    ],
  ],
  opencode: [
    [
      "$OPENCODE_CONFIG",
      { "~/more.json": { permission: { notes_pid: "deny" } } },
      { OPENCODE_CONFIG: "~/more.json" },
    ],
  ],
};

const KEY = "key-from-the-shell";

beforeAll(() => {
  expect(Object.keys(networkInterfaces()), "Run this with `npm run test:clients`").toEqual(["lo"]);
});

describe.each(Object.entries(CLIENTS))("%s", (id, { format, prefix, command, prepare }) => {
  /** Connects the client, runs one turn, and returns what the model got for each step. */
  async function runTurn(
    box,
    steps,
    { denied = [], setUp = async () => ({}), server = "mm" } = {},
  ) {
    using model = await startScriptedModel(
      format,
      steps.map(({ name, args }) => ({
        ...call(prefix.replace("mm", server) + name, args),
        server,
      })),
    );
    const env = { ...prepare(box, model.url, denied), NOTES_API_KEY: KEY };
    for (const args of [["connect", id, "--yes"], ["list"]])
      expect(await box.run(process.execPath, [CLI, ...args], { env })).toMatchObject({ code: 0 });
    expect(box.readAllFiles("~")).not.toContain(KEY);

    Object.assign(env, await setUp());

    const [program, ...args] = command.map((word) => word.replace(/\bmm\b/, server));
    const path = join(process.env.TEST_CLIENTS, "node_modules/.bin", program);
    const { stdout, stderr, code } = await box.run(path, args, { env });
    expect(code, stderr).toBe(0);
    expect(stdout, stderr).toContain("Finished");
    await expect.poll(() => box.starts().filter(isRunning)).toEqual([]);
    return model.results();
  }

  const notes = (more = {}) =>
    fixture({ calls: "calls" }, { env: { GREETING: "has ${NOTES_API_KEY}" }, ...more });

  test("makes a direct call, a search and a gateway call", async () => {
    using box = sandbox({ notes: notes({ toolExposure: { echo: "direct" } }) });
    const results = await runTurn(box, [
      call("notes__echo", { said: "straight" }),
      call("find_tools", { search: "env" }),
      call("call_tool", { tool: "notes__env", args: { name: "GREETING" } }),
    ]);
    expect(results).toEqual([
      expect.stringContaining("straight"),
      expect.stringContaining("notes__env"),
      expect.stringContaining(`has ${KEY}`),
    ]);
    expect(box.lines("~/calls")).toEqual(["echo", "env"]);
  });

  test("still refuses a tool that its own settings deny", async () => {
    using box = sandbox({ notes: notes() });
    const steps = [
      call("notes__pid"),
      call("call_tool", { tool: "notes__pid", args: {} }),
      call("notes__echo", { said: "straight" }),
    ];
    const results = await runTurn(box, steps, { denied: ["notes__pid"] });
    expect(results.at(-1)).toContain("straight");
    expect(box.lines("~/calls")).toEqual(["echo"]);
  });

  test.each(RULES_ELSEWHERE[id])(
    "doesn't run a tool that is held by %s",
    async (_, files, env = {}) => {
      using box = sandbox({ notes: notes() });
      const setUp = async () => {
        for (const [path, content] of Object.entries(files)) box.write(path, content);

        return mapValues(env, box.path);
      };

      await runTurn(
        box,
        ["pid", "echo"].map((tool) => call("call_tool", { tool: `notes__${tool}` })),
        { setUp },
      );

      expect(box.lines("~/calls")).toEqual(["echo"]);
    },
  );

  test("keeps its tools when a direct one has an invalid declaration", async () => {
    const inputSchema = { type: "object", properties: { never: false } };
    const tools = [{ name: "odd", inputSchema, annotations: { title: null } }];
    using box = sandbox({
      notes: fixture(
        { calls: "calls", tools },
        { toolExposure: { odd: "direct", echo: "direct" } },
      ),
    });

    await runTurn(box, [call("notes__echo", { said: "straight" })]);

    expect(box.lines("~/calls")).toEqual(["echo"]);
  });

  test("runs a server that it is given back, and refuses the tool that we hid", async () => {
    using box = sandbox();
    const env = { MEMORY_FILE_PATH: box.path("~/memory.jsonl") };
    box.servers({ notes: memory({ env, toolExposure: { delete_entities: "hidden" } }) });
    const setUp = async () => {
      box.write(`~/.pi/agent/mcp-manager/clients/${id}.json`, { version: 1, moved: ["notes"] });
      expect((await box.cli("connect", id, "--remove", "--yes")).stdout).toContain(
        "Gave notes back",
      );

      return {};
    };

    const steps = [
      call("create_entities", { entities: [{ name: "kept", entityType: "a", observations: [] }] }),
      call("delete_entities", { entityNames: ["kept"] }),
    ];
    await runTurn(box, steps, { setUp, server: "notes" });

    expect(box.read("~/memory.jsonl")).toContain("kept");
  });

  test.runIf(id === "claude-code")(
    "doesn't run a tool that needs its user, with no user there",
    async () => {
      const _meta = { "anthropic/requiresUserInteraction": true };
      const tools = [{ name: "grant", inputSchema: { type: "object" }, _meta }];
      using box = sandbox({ notes: fixture({ calls: "calls", tools }) });

      await runTurn(box, [
        call("call_tool", { tool: "notes__grant" }),
        call("notes__grant"),
        call("call_tool", { tool: "notes__echo" }),
      ]);

      expect(box.lines("~/calls")).toEqual(["echo"]);
    },
  );
});
