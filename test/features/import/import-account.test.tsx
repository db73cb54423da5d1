import { once } from "node:events";
import { createServer } from "node:http";
import { stringify as toml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { commit } from "../../../src/changes/commit.ts";
import { findImports, importServers } from "../../../src/features/import/importer.ts";
import { launch } from "../../support/app.tsx";
import {
  createClientSandbox,
  importAll,
  readToolLimits,
  switchToOtherProject,
} from "../../support/import.ts";
import { createTestManager, startTestManager } from "../../support/manager.ts";
import { sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";

const createStageServer = (name) => ({ command: "db-mcp", env: { STAGE: name } });
const readStage = (box, name = "db") => createTestManager(box).server(name).raw.env.STAGE;
const createCodexFiles = (db) => ({ "~/.codex/config.toml": toml({ mcp_servers: { db } }) });
const findCandidates = (box, from = undefined) =>
  findImports(createTestManager(box), from).candidates;
const describeOutcomes = (candidates) => candidates.map(({ name, status }) => `${name} ${status}`);

describe("a project's server that shadows the user's", () => {
  const createClaudeFiles = ({ cwd }) => ({
    "~/.claude.json": {
      mcpServers: { db: createStageServer("production") },
      projects: { [cwd]: { mcpServers: { db: createStageServer("staging") } } },
    },
  });

  test.each([
    ["Claude Code", createClaudeFiles],
    [
      "Cursor",
      {
        "~/.cursor/mcp.json": { mcpServers: { db: createStageServer("production") } },
        ".cursor/mcp.json": { mcpServers: { db: createStageServer("staging") } },
      },
    ],
    [
      "Codex, which merges them",
      {
        ...createCodexFiles(createStageServer("production")),
        ".codex/config.toml": 'mcp_servers.db.env.STAGE = "staging"',
      },
    ],
  ])("still shadows it after an import from %s", async (_, files) => {
    using box = createClientSandbox(files);
    expect(describeOutcomes(await importAll(box))).toEqual(["db new", "db new"]);
    expect(readStage(box)).toBe("staging");
    expect(readToolLimits(box)).toEqual({});
    expect(readStage(switchToOtherProject(box))).toBe("production");

    await box.cli("undo");
    expect(createTestManager(box).servers()).toEqual([]);
  });

  test("shadows it when the user's server was imported earlier", async () => {
    using box = createClientSandbox(createClaudeFiles);

    await importAll(switchToOtherProject(box));
    await using app = await launch(box);
    await app.press("i");
    expect(app.text()).toContain("Claude Code → project, private · new");

    await app.press("enter");
    expect(readStage(box)).toBe("staging");

    // The first import turned db off here, and only the user may end that.
    expect(readToolLimits(box)).toBe("off");

    await box.cli("enable", "db");
    expect(readToolLimits(box)).toEqual({});
  });

  test("shadows it under a new name, if the user already has another server of that name", async () => {
    using box = createClientSandbox(createClaudeFiles, { db: createStageServer("mine") });

    expect(describeOutcomes(findCandidates(box))).toEqual(["db-2 conflict", "db-2 conflict"]);

    await box.cli("import", "db", "--yes");
    expect(readStage(box)).toBe("mine");
    expect(readStage(box, "db-2")).toBe("staging");
    expect(describeOutcomes(findCandidates(box))).toEqual(["db-2 present", "db-2 present"]);
  });

  test("turns the user's server off here if it is left out, and can be imported later", async () => {
    using box = createClientSandbox(createClaudeFiles);
    await using manager = createTestManager(box);

    await commit(manager, importServers(manager, findCandidates(box).slice(0, 1)));
    expect(readToolLimits(box)).toBe("off");
    expect(readToolLimits(switchToOtherProject(box))).toEqual({});

    await importAll(box);
    expect(readStage(box)).toBe("staging");
  });

  test("shadows it without trust, if the server was private to the project", async () => {
    using box = createClientSandbox(createClaudeFiles);
    box.write("~/.pi/agent/trust.json", {});
    await using app = await launch(box);

    await app.press("i", "enter");

    expect(readStage(box)).toBe("staging");
    expect(box.exists(".pi/mcp.json")).toBe(false);
  });

  test("is the only one that -l imports", async () => {
    using box = createClientSandbox(createClaudeFiles);

    expect(describeOutcomes(await importAll(box, undefined, true))).toEqual(["db new"]);
    expect(readStage(box)).toBe("staging");
  });
});

test("Claude Code's server for this project still shadows the team's", async () => {
  using box = createClientSandbox(({ cwd }) => ({
    ".mcp.json": { mcpServers: { db: createStageServer("team") } },
    "~/.claude.json": { projects: { [cwd]: { mcpServers: { db: createStageServer("mine") } } } },
  }));

  await importAll(box);
  expect(readStage(box)).toBe("mine");
});

describe("deciding whether a server is already imported", () => {
  const KEYS = ["ghp_FAKE1a2b3c4d5e6f7a8b9c0d", "ghp_FAKE9z8y7x6w5v4u3t2s1r0q"];
  const shapes = [
    ["env", (key) => ({ command: "gh-mcp", env: { GITHUB_TOKEN: `${key}$` } })],
    ["args", (key) => ({ command: "gh-mcp", args: ["--token", key] })],
    ["docker's -e", (key) => ({ command: "docker", args: ["run", "-e", `GH_TOKEN=${key}`, "gh"] })],
    [
      "a header",
      (key) => ({ url: "https://gh.example", headers: { Authorization: `Bearer ${key}` } }),
    ],
  ];
  const createTwoClientFiles = (shape) => ({
    "~/.cursor/mcp.json": { mcpServers: { gh: shape(KEYS[0]) } },
    "~/.claude.json": { mcpServers: { gh: shape(KEYS[1]) } },
  });

  test.each(shapes)("a server with a different key in %s is new", async (_, shape) => {
    using box = createClientSandbox(createTwoClientFiles(shape));

    expect(describeOutcomes(await importAll(box))).toEqual(["gh new", "gh-2 new"]);
    expect(describeOutcomes(findCandidates(box))).toEqual(["gh present", "gh-2 present"]);
  });

  test.each(shapes)("a renamed server is recognised by its stored key in %s", async (_, shape) => {
    using box = createClientSandbox(createTwoClientFiles(shape));

    await importAll(box);
    await using manager = createTestManager(box);
    await manager.editor.remove("gh");
    expect(box.read()).not.toContain("FAKE");
    expect(describeOutcomes(findCandidates(box))).toEqual(["gh new", "gh-2 present"]);
  });

  test("a server that reads a variable matches only if the shell's value is the same key", () => {
    const [[, shape]] = shapes;
    const mine = { command: "gh-mcp", env: { GITHUB_TOKEN: "${MINE}" } };
    using box = createClientSandbox(createTwoClientFiles(shape), { gh: mine });
    expect(describeOutcomes(findCandidates(box))).toEqual(["gh-2 conflict", "gh-3 conflict"]);

    box.env.MINE = `${KEYS[1]}$`;
    expect(describeOutcomes(findCandidates(box))).toEqual(["gh-2 conflict", "gh present"]);
  });

  test.each([
    [{ envFile: ".env.a" }, { envFile: ".env.b" }],
    [{ env: { DB: "${DB:-a}" } }, { env: { DB: "${DB:-b}" } }],
  ])("%j and %j are different servers", (mine, theirs) => {
    using box = createClientSandbox(
      { "~/.claude.json": { mcpServers: { db: { command: "x", ...theirs } } } },
      { db: { command: "x", ...mine } },
    );
    expect(describeOutcomes(findCandidates(box))).toEqual(["db-2 conflict"]);
  });
});

test("only a secret that can't be stored keeps a server out of the project's file", () => {
  using box = createClientSandbox({
    ".cursor/mcp.json": {
      mcpServers: {
        plain: { command: "a", env: { API_KEY: "FAKE-0001-key" } },
        script: { command: "ssh", args: ["box", "exec b --password=FAKE-0002-key"] },
      },
    },
  });

  expect(describeOutcomes(findCandidates(box))).toEqual(["plain new", "script secret"]);
});

test.each([
  [".cursor/mcp.json", ".env", () => ".env"],
  ["~/.cursor/mcp.json", "${workspaceFolder}/.env", () => "${workspaceFolder}/.env"],
  ["~/.cursor/mcp.json", "${userHome}/db.env", ({ home }) => `${home}/db.env`],
  ["servers.json", ".env", ({ cwd }) => `${cwd}/.env`],
  ["servers.json", "~/db.env", () => "~/db.env"],
  ["../app/.vscode/mcp.json", "${workspaceFolder}/.env", ({ root }) => `${root}/app/.env`],
  ["../app/.vscode/mcp.json", "config/.env", ({ root }) => `${root}/app/config/.env`],
])("in %s, the envFile %s stays the same file", async (file, envFile, expected) => {
  using box = createClientSandbox({
    [file]: { mcpServers: { db: { command: "db-mcp", envFile } } },
  });
  await importAll(box, box.path(file));
  expect(createTestManager(box).server("db").config.target.envFile).toBe(expected(box));
});

test("an imported server gets its envFile's variables, and not the shell's", async () => {
  using box = createClientSandbox({
    ".vscode/mcp.json": { servers: { db: fixture({}, { envFile: "${workspaceFolder}/.env" }) } },
    ".env": "STAGE=staging\n",
  });
  box.env.STAGE = "production";

  await importAll(box);
  await using manager = await startTestManager(box);
  expect(await manager.text("db", "env", { name: "STAGE" })).toBe("staging");
});

test("VS Code's inputs become variables named after the server, so that they don't pick up the shell's", async () => {
  const env = {
    A: "${input:token}",
    B: "${input:api-key}",
    C: "${input:apiKey}",
    D: "${input:api-key}",
  };
  using box = createClientSandbox({
    ".vscode/mcp.json": {
      servers: {
        github: { command: "gh-mcp", args: ["${input:path}"], env },
        db1: { command: "db-mcp", env: { PW: "${input:pw1}" } },
        db2: { command: "db-mcp", env: { PW: "${input:pw2}" } },
      },
    },
  });
  Object.assign(box.env, { TOKEN: "shell", GITHUB_TOKEN: "shell", API_KEY: "shell" });
  expect(describeOutcomes(await importAll(box))).toEqual(["github new", "db1 new", "db2 new"]);

  await using manager = createTestManager(box);
  expect(manager.server("github").config.target).toMatchObject({
    args: ["${GITHUB_INPUT_PATH}"],
    env: {
      A: "${GITHUB_INPUT_TOKEN}",
      B: "${GITHUB_INPUT_API_KEY}",
      C: "${GITHUB_INPUT_API_KEY_2}",
      D: "${GITHUB_INPUT_API_KEY}",
    },
  });
  await expect(manager.connect("github")).rejects.toThrow("GITHUB_INPUT_PATH");
});

test("Codex's env_vars are passed on when set and skipped when not, and env wins", async () => {
  using box = createClientSandbox(
    createCodexFiles(fixture({}, { env_vars: ["SET", "UNSET", "OWN"], env: { OWN: "own" } })),
  );
  Object.assign(box.env, { SET: "shell", OWN: "shell" });

  await importAll(box);
  await using manager = await startTestManager(box);
  const values = ["SET", "OWN"].map((name) => manager.text("db", "env", { name }));
  expect(await Promise.all(values)).toEqual(["shell", "own"]);
});

test("Codex's env_http_headers are sent when set, and otherwise fall back to the fixed header or to none", async () => {
  const seen = [];
  await using server = createServer((request, response) => {
    seen.push(request.headers);
    response.writeHead(403).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  using box = createClientSandbox(
    createCodexFiles({
      url: `http://127.0.0.1:${server.address().port}/mcp`,
      http_headers: { "X-Team": "fixed", "X-Org": "fixed" },
      env_http_headers: { "X-Unset": "UNSET", "x-team": "UNSET", "X-Org": "SET" },
    }),
  );
  box.env.SET = "shell";
  await importAll(box);
  await using _manager = await startTestManager(box);
  expect(seen[0]).toMatchObject({ "x-team": "fixed", "x-org": "shell" });
  expect(seen[0]).not.toHaveProperty("x-unset");
});

test.each([
  [createCodexFiles({ command: "x", startup_timeout_sec: 120, tool_timeout_sec: 5 }), 120],
  [createCodexFiles({ command: "x", startup_timeout_ms: 90_000 }), 90],
  [createCodexFiles({ command: "x", startup_timeout_sec: 20 }), 60],
  [
    {
      "opencode.json": {
        mcp: { db: { command: ["x"], timeout: { startup: 99_000, execution: 5000 } } },
      },
    },
    99,
  ],
  [{ "~/.cursor/mcp.json": { mcpServers: { db: { command: "x", timeout: "30" } } } }, 30],
  [{ "~/.claude.json": { mcpServers: { db: { command: "x", timeout: "30" } } } }, 30],
  [{ "~/.claude.json": { mcpServers: { db: { command: "x", timeout: "30000" } } } }, 30],
  [{ ".mcp.json": { mcpServers: { db: { command: "x", timeout: "30" } } } }, 30],
  [{ "~/.pi/agent/mcp.json": { mcpServers: { db: { command: "x", timeout: "30" } } } }, 30],
])("%j has %i s to start", async (files, seconds) => {
  using box = createClientSandbox(files);
  await importAll(box);
  expect(createTestManager(box).server("db")).toMatchObject({
    config: { timeoutMs: seconds * 1000 },
    warnings: [],
  });
});

test.each([
  ["old/.gemini/settings.json", { env: { K: "$dir/x" } }, { env: { K: "${dir}/x" } }],
  ["backup.json", { env: { K: "$DB_KEY" } }, { env: { K: "${DB_KEY}" } }],
  ["backup.json", { env: { K: "a:$B" }, trust: true }, { env: { K: "a:${B}" } }],
  ["backup.json", { env: { K: "pa$s" } }, { env: { K: "pa$$s" } }],
  [
    "backup.json",
    { url: "https://db.example/sse", httpUrl: "https://db.example/mcp" },
    { url: "https://db.example/mcp" },
  ],
])("importing %s by its path translates %j", (file, given, expected) => {
  const address = given.url ? {} : { command: "x" };
  using box = createClientSandbox({ [file]: { mcpServers: { db: { ...address, ...given } } } });
  const { inheritEnv, ...entry } = findCandidates(box, file)[0].entry;
  expect(entry).toEqual({ ...address, ...expected });
});

test("a server gets no more of the shell's variables than Codex or Gemini CLI gave it", async () => {
  const { command, args } = fixture();
  using box = sandbox();
  box.write(
    "~/.codex/config.toml",
    `[mcp_servers.codex]\ncommand = "${command}"\nargs = ${JSON.stringify(args)}\nenv_vars = ["ASKED"]\n`,
  );
  box.write("~/.gemini/settings.json", { mcpServers: { gemini: fixture({ name: "other" }) } });
  Object.assign(box.env, { ASKED: "1", PLAIN: "2", CLOUD_TOKEN: "3", DB: "db://a:pw@h" });
  await importAll(box);
  await using manager = await startTestManager(box);
  const readVariables = (server) =>
    Promise.all(
      ["ASKED", "PLAIN", "CLOUD_TOKEN", "DB"].map((name) => manager.text(server, "env", { name })),
    );
  expect(await readVariables("codex")).toEqual(["1", "(unset)", "(unset)", "(unset)"]);
  expect(await readVariables("gemini")).toEqual(["1", "2", "(unset)", "(unset)"]);
});
