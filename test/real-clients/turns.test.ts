import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { call } from "../support/model.ts";
import { CLI, isRunning, sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";
import { anthropic, chat, gemini, responses, startScriptedModel } from "./models.ts";

const enableVariables = (...names) => Object.fromEntries(names.map((name) => [name, "1"]));

/** `prepare` writes the client's settings and returns its variables. With `denied`, the client refuses that tool of `mm`. */
const CLIENTS = {
  "claude-code": {
    format: anthropic,
    prefix: "mcp__mm__",
    command: ["claude", "-p", "go"],
    prepare(box, url, denied) {
      const permissions = { allow: ["mcp__mm"], deny: denied.map((tool) => `mcp__mm__${tool}`) };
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

const KEY = "key-from-the-shell";

beforeAll(() => {
  expect(Object.keys(networkInterfaces()), "Run this with `npm run test:clients`").toEqual(["lo"]);
});

describe.each(Object.entries(CLIENTS))("%s", (id, { format, prefix, command, prepare }) => {
  /** Connects the client, runs one turn, and returns what the model got for each step. */
  async function runTurn(box, steps, denied = []) {
    using model = await startScriptedModel(
      format,
      steps.map(({ name, args }) => call(prefix + name, args)),
    );
    const env = { ...prepare(box, model.url, denied), NOTES_API_KEY: KEY };
    for (const args of [["connect", id, "--yes"], ["list"]])
      expect(await box.run(process.execPath, [CLI, ...args], { env })).toMatchObject({ code: 0 });
    expect(box.readAllFiles("~")).not.toContain(KEY);

    const [program, ...args] = command;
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
    const results = await runTurn(box, steps, ["notes__pid"]);
    expect(results.at(-1)).toContain("straight");
    expect(box.lines("~/calls")).toEqual(["echo"]);
  });
});
