import { once } from "node:events";
import { createServer } from "node:http";
import { stringify as toml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { commit } from "../../../src/changes/commit.ts";
import { findImports, importServers } from "../../../src/features/import/importer.ts";
import { launch } from "../../support/app.tsx";
import { clientsWith, elsewhere, importAll, limitsOf } from "../../support/import.ts";
import { managerIn, running } from "../../support/manager.ts";
import { sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";

const stage = (name) => ({ command: "db-mcp", env: { STAGE: name } });
const stageIn = (box, name = "db") => managerIn(box).server(name).raw.env.STAGE;
const codex = (db) => ({ "~/.codex/config.toml": toml({ mcp_servers: { db } }) });
const found = (box, from = undefined) => findImports(managerIn(box), from).candidates;
const outcomes = (candidates) => candidates.map(({ name, status }) => `${name} ${status}`);

describe("a project's server that shadows the user's", () => {
  const inClaude = ({ cwd }) => ({
    "~/.claude.json": {
      mcpServers: { db: stage("production") },
      projects: { [cwd]: { mcpServers: { db: stage("staging") } } },
    },
  });

  test.each([
    ["Claude Code", inClaude],
    [
      "Cursor",
      {
        "~/.cursor/mcp.json": { mcpServers: { db: stage("production") } },
        ".cursor/mcp.json": { mcpServers: { db: stage("staging") } },
      },
    ],
    [
      "Codex, which merges them",
      {
        ...codex(stage("production")),
        ".codex/config.toml": 'mcp_servers.db.env.STAGE = "staging"',
      },
    ],
  ])("goes on doing so: %s", async (_, files) => {
    using box = clientsWith(files);
    expect(outcomes(await importAll(box))).toEqual(["db new", "db new"]);
    expect([stageIn(box), limitsOf(box), stageIn(elsewhere(box))]).toEqual([
      "staging",
      {},
      "production",
    ]);
    await box.cli("undo");
    expect(managerIn(box).servers()).toEqual([]);
  });

  test("does so when the user's was imported earlier", async () => {
    using box = clientsWith(inClaude);
    await importAll(elsewhere(box));
    await using app = await launch(box);
    await app.press("i");
    expect(app.text()).toContain("Claude Code → project, private · new");
    await app.press("enter");
    expect(stageIn(box)).toBe("staging");

    // The first import turned db off here, and only the user may end that.
    expect(limitsOf(box)).toBe("off");
    await box.cli("enable", "db");
    expect(limitsOf(box)).toEqual({});
  });

  test("does so under another name, and leaves your own server of that name alone", async () => {
    using box = clientsWith(inClaude, { db: stage("mine") });
    expect(outcomes(found(box))).toEqual(["db-2 conflict", "db-2 conflict"]);
    await box.cli("import", "db", "--yes");
    expect([stageIn(box), stageIn(box, "db-2")]).toEqual(["mine", "staging"]);
    expect(outcomes(found(box))).toEqual(["db-2 present", "db-2 present"]);
  });

  test("leaves the user's off here when it is left out, and can follow later", async () => {
    using box = clientsWith(inClaude);
    await using manager = managerIn(box);
    await commit(manager, importServers(manager, found(box).slice(0, 1)));
    expect([limitsOf(box), limitsOf(elsewhere(box))]).toEqual(["off", {}]);
    await importAll(box);
    expect(stageIn(box)).toBe("staging");
  });

  test("does so with no trust, if the server was private to the project", async () => {
    using box = clientsWith(inClaude);
    box.write("~/.pi/agent/trust.json", {});
    await using app = await launch(box);
    await app.press("i", "enter");

    expect(stageIn(box)).toBe("staging");
    expect(box.exists(".pi/mcp.json")).toBe(false);
  });

  test("is the only one that -l imports", async () => {
    using box = clientsWith(inClaude);
    expect(outcomes(await importAll(box, undefined, true))).toEqual(["db new"]);
    expect(stageIn(box)).toBe("staging");
  });
});

test("Claude Code's server for this project goes on shadowing the team's", async () => {
  using box = clientsWith(({ cwd }) => ({
    ".mcp.json": { mcpServers: { db: stage("team") } },
    "~/.claude.json": { projects: { [cwd]: { mcpServers: { db: stage("mine") } } } },
  }));
  await importAll(box);
  expect(stageIn(box)).toBe("mine");
});

describe("already there", () => {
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
  const twoClients = (shape) => ({
    "~/.cursor/mcp.json": { mcpServers: { gh: shape(KEYS[0]) } },
    "~/.claude.json": { mcpServers: { gh: shape(KEYS[1]) } },
  });

  test.each(shapes)("is never a server with another key in %s", async (_, shape) => {
    using box = clientsWith(twoClients(shape));
    expect(outcomes(await importAll(box))).toEqual(["gh new", "gh-2 new"]);
    expect(outcomes(found(box))).toEqual(["gh present", "gh-2 present"]);
  });

  test.each(shapes)("is a renamed server whose key in %s is stored", async (_, shape) => {
    using box = clientsWith(twoClients(shape));
    await importAll(box);
    await using manager = managerIn(box);
    await manager.editor.remove("gh");
    expect(box.read()).not.toContain("FAKE");
    expect(outcomes(found(box))).toEqual(["gh new", "gh-2 present"]);
  });

  test("is a server whose variable has that key in the shell, and no other", () => {
    const [[, shape]] = shapes;
    const mine = { command: "gh-mcp", env: { GITHUB_TOKEN: "${MINE}" } };
    using box = clientsWith(twoClients(shape), { gh: mine });
    expect(outcomes(found(box))).toEqual(["gh-2 conflict", "gh-3 conflict"]);
    box.env.MINE = `${KEYS[1]}$`;
    expect(outcomes(found(box))).toEqual(["gh-2 conflict", "gh present"]);
  });

  test.each([
    [{ envFile: ".env.a" }, { envFile: ".env.b" }],
    [{ env: { DB: "${DB:-a}" } }, { env: { DB: "${DB:-b}" } }],
  ])("is not %j for %j", (mine, theirs) => {
    using box = clientsWith(
      { "~/.claude.json": { mcpServers: { db: { command: "x", ...theirs } } } },
      { db: { command: "x", ...mine } },
    );
    expect(outcomes(found(box))).toEqual(["db-2 conflict"]);
  });
});

test("only a secret that can't be stored keeps a server out of the project's file", () => {
  using box = clientsWith({
    ".cursor/mcp.json": {
      mcpServers: {
        plain: { command: "a", env: { API_KEY: "FAKE-0001-key" } },
        script: { command: "ssh", args: ["box", "exec b --password=FAKE-0002-key"] },
      },
    },
  });
  expect(outcomes(found(box))).toEqual(["plain new", "script secret"]);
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
  using box = clientsWith({ [file]: { mcpServers: { db: { command: "db-mcp", envFile } } } });
  await importAll(box, box.path(file));
  expect(managerIn(box).server("db").config.target.envFile).toBe(expected(box));
});

test("an imported server gets its envFile's variables, and not the shell's", async () => {
  using box = clientsWith({
    ".vscode/mcp.json": { servers: { db: fixture({}, { envFile: "${workspaceFolder}/.env" }) } },
    ".env": "STAGE=staging\n",
  });
  box.env.STAGE = "production";
  await importAll(box);
  await using manager = await running(box);
  expect(await manager.text("db", "env", { name: "STAGE" })).toBe("staging");
});

test("VS Code's inputs become variables of that server's own, which the shell doesn't have", async () => {
  const env = {
    A: "${input:token}",
    B: "${input:api-key}",
    C: "${input:apiKey}",
    D: "${input:api-key}",
  };
  using box = clientsWith({
    ".vscode/mcp.json": {
      servers: {
        github: { command: "gh-mcp", args: ["${input:path}"], env },
        db1: { command: "db-mcp", env: { PW: "${input:pw1}" } },
        db2: { command: "db-mcp", env: { PW: "${input:pw2}" } },
      },
    },
  });
  Object.assign(box.env, { TOKEN: "shell", GITHUB_TOKEN: "shell", API_KEY: "shell" });
  expect(outcomes(await importAll(box))).toEqual(["github new", "db1 new", "db2 new"]);
  await using manager = managerIn(box);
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
  using box = clientsWith(
    codex(fixture({}, { env_vars: ["SET", "UNSET", "OWN"], env: { OWN: "own" } })),
  );
  Object.assign(box.env, { SET: "shell", OWN: "shell" });
  await importAll(box);
  await using manager = await running(box);
  const values = ["SET", "OWN"].map((name) => manager.text("db", "env", { name }));
  expect(await Promise.all(values)).toEqual(["shell", "own"]);
});

test("Codex's env_http_headers are sent when set, and else skipped or left to the fixed header", async () => {
  const seen = [];
  await using server = createServer((request, response) => {
    seen.push(request.headers);
    response.writeHead(403).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  using box = clientsWith(
    codex({
      url: `http://127.0.0.1:${server.address().port}/mcp`,
      http_headers: { "X-Team": "fixed", "X-Org": "fixed" },
      env_http_headers: { "X-Unset": "UNSET", "x-team": "UNSET", "X-Org": "SET" },
    }),
  );
  box.env.SET = "shell";
  await importAll(box);
  await using _manager = await running(box);
  expect(seen[0]).toMatchObject({ "x-team": "fixed", "x-org": "shell" });
  expect(seen[0]).not.toHaveProperty("x-unset");
});

test.each([
  [codex({ command: "x", startup_timeout_sec: 120, tool_timeout_sec: 5 }), 120],
  [codex({ command: "x", startup_timeout_ms: 90_000 }), 90],
  [codex({ command: "x", startup_timeout_sec: 20 }), 60],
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
  using box = clientsWith(files);
  await importAll(box);
  expect(managerIn(box).server("db")).toMatchObject({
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
])("%s, given by its path, with %j", (file, given, expected) => {
  const address = given.url ? {} : { command: "x" };
  using box = clientsWith({ [file]: { mcpServers: { db: { ...address, ...given } } } });
  const { inheritEnv, ...entry } = found(box, file)[0].entry;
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
  await using manager = await running(box);
  const got = (server) =>
    Promise.all(
      ["ASKED", "PLAIN", "CLOUD_TOKEN", "DB"].map((name) => manager.text(server, "env", { name })),
    );
  expect(await got("codex")).toEqual(["1", "(unset)", "(unset)", "(unset)"]);
  expect(await got("gemini")).toEqual(["1", "2", "(unset)", "(unset)"]);
});
