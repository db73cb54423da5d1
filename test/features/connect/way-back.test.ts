// `connect --remove` and `export` give a client its servers in its own format.

import { rmSync } from "node:fs";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { commit } from "../../../src/changes/commit.ts";
import { CLIENTS } from "../../../src/clients/table.ts";
import {
  planAddClientEntry,
  planRemoveClientEntry,
} from "../../../src/features/connect/client-entry.ts";
import { exportServers } from "../../../src/features/connect/export.ts";
import { planUpdate } from "../../../src/features/edit/update.ts";
import { findPlaces } from "../../../src/shared/files/places.ts";
import { createClientSandbox, importAll, readToolLimits } from "../../support/import.ts";
import { createTestManager } from "../../support/manager.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { runInPty } from "../../support/terminal.ts";

const CLAUDE = "~/.claude.json";
const CLAUDE_SETTINGS = "~/.claude/settings.json";
const CODEX = "~/.codex/config.toml";
const CURSOR = "~/.cursor/mcp.json";
const HISTORY = "~/.pi/agent/mcp-manager/history.json";
const KEY = "CANARY-plain-words";

const getUserFile = (box, client) =>
  client.userFiles(findPlaces(box.cwd, box.env), process.platform)[0];

async function moveServers(box, id) {
  const { stdout, stderr } = await box.cli("connect", id, "--yes", "--move");
  expect(stdout, stderr).toContain("Removed");
}

describe("after a plain connect, --remove leaves the file byte for byte", () => {
  const JSON_TEXTS = [
    undefined,
    "",
    "{}",
    "{ }\n",
    '{"a":1}',
    '\uFEFF{\r\n\t// mine\r\n\t"a": 1,\r\n}',
    '{"mcpServers":{},"mcp":{},"servers":{\n}}',
  ];
  const TOML_TEXTS = [undefined, "", 'model = "a"', "# mine\r\n[a]\r\nb = 1\r\n\r\n"];

  test.each(CLIENTS)("$id", async (client) => {
    for (const text of client.id === "codex" ? TOML_TEXTS : JSON_TEXTS) {
      using box = sandbox({ db: { command: "db" } });
      const path = getUserFile(box, client);
      if (text !== undefined) box.write(path, text);
      await using manager = createTestManager(box);

      await commit(manager, planAddClientEntry(manager, client));
      await commit(manager, planAddClientEntry(manager, client, { profile: "all" }));
      await commit(manager, planRemoveClientEntry(manager, client));

      expect(box.exists(path) ? box.read(path) : undefined).toBe(text);
    }
  });

  test("also when the client has changed another part of it", async () => {
    using box = createClientSandbox({ [CLAUDE]: '{\n  "starts": 1\n}' });
    await box.cli("connect", "claude-code", "--yes");
    box.write(CLAUDE, box.read(CLAUDE).replace('"starts": 1', '"starts": 22'));

    await box.cli("connect", "claude-code", "--yes", "--remove");

    expect(box.read(CLAUDE)).toBe('{\n  "starts": 22\n}');
  });
});

describe("connect --remove", () => {
  const db = { command: "db", args: ["--fast"] };

  test("gives back a renamed server with today's rules, long after the history is gone", async () => {
    using box = createClientSandbox({ [CLAUDE]: { mcpServers: { db, web: { command: "web" } } } });
    await moveServers(box, "claude-code");
    await using manager = createTestManager(box);
    await commit(
      manager,
      await planUpdate(manager, manager.server("db"), "Renamed db", [], { renameTo: "pg" }),
    );
    box.servers({
      pg: { ...db, toolExposure: { "drop_*": "hidden" }, approveTools: ["query"] },
      web: { command: "web", excludeTools: ["post"] },
      mine: { command: "mine" },
    });
    rmSync(box.path(HISTORY));

    const { stdout } = await box.cli("connect", "claude-code", "--remove", "--yes");

    expect(stdout).toContain("Gave pg, web back to Claude Code");
    expect(box.json(CLAUDE).mcpServers).toEqual({
      pg: { type: "stdio", ...db },
      web: { type: "stdio", command: "web", args: [] },
    });
    expect(box.json(CLAUDE_SETTINGS).permissions).toEqual({
      deny: ["mcp__pg__drop_*", "mcp__web__post"],
      ask: ["mcp__pg__query"],
    });
  });

  test("carries a rule that the client has on the server's tool under our entry", async () => {
    using box = createClientSandbox({ [CLAUDE]: { mcpServers: { db } } });
    await moveServers(box, "claude-code");
    box.write(CLAUDE_SETTINGS, { permissions: { deny: ["mcp__mm__db__drop"] } });

    await box.cli("connect", "claude-code", "--remove", "--yes");

    expect(box.json(CLAUDE_SETTINGS).permissions.deny).toContain("mcp__db__drop");
  });

  test("--yes names a server that would lose a rule, here or in another project", async () => {
    const servers = { db, web: { command: "web" }, plain: { command: "plain" } };
    using box = createClientSandbox({ [CURSOR]: { mcpServers: servers } });
    await moveServers(box, "cursor");
    box.servers({ ...servers, db: { ...db, approveTools: "writes" } });
    box.write("~/other/.pi/mcp.json", { mcpServers: { web: { enabled: false } } });
    box.write("~/.pi/agent/trust.json", { [box.path("~/other")]: true });

    const { stderr } = await box.cli("connect", "cursor", "--remove", "--yes");

    expect(Object.keys(box.json(CURSOR).mcpServers)).toEqual(["plain"]);
    expect(stderr).toContain("db: Cursor has no place for approveTools");
    expect(stderr).toContain(
      `web: Cursor has no place for the switch that turns it off, in ${box.path("~/other")}`,
    );
  });

  test("writes a stored key only after a question, and shows and keeps no copy of it", async () => {
    const toml = `[mcp_servers.db]\ncommand = "db"\ndisabled_tools = ["drop"]\nenv = { DB_PASSWORD = "${KEY}" }\n`;
    using box = createClientSandbox({ [CODEX]: toml });
    await moveServers(box, "codex");

    const { stderr } = await box.cli("connect", "codex", "--remove", "--yes");
    expect(stderr).toContain("db was not given back to Codex");
    expect(box.read(CODEX)).not.toContain("mcp_servers");

    await using terminal = runInPty(box, process.execPath, [CLI, "connect", "codex", "--remove"]);
    await terminal.sees("Write DB_PASSWORD into that file?");
    terminal.press("y", "enter");
    await terminal.sees("Gave db back to Codex");
    await terminal.exited;

    expect(parse(box.read(CODEX)).mcp_servers.db).toEqual({
      ...parse(toml).mcp_servers.db,
      args: [],
    });
    expect(box.read(HISTORY)).not.toContain(KEY);
    expect((await box.cli("undo", "--dry-run")).stdout).not.toContain(KEY);

    await box.cli("undo");
    expect(box.read(CODEX)).not.toContain(KEY);
  });

  test.each([
    ['default_tools_approval_mode = "prompt"', { default_tools_approval_mode: "prompt" }],
    ["enabled = false", { enabled: false }],
    ['tools.call_tool.approval_mode = "prompt"', { default_tools_approval_mode: "writes" }],
    ['disabled_tools = ["call_tool"]', undefined],
  ])("carries %s from our entry, or keeps the server back", async (line, fields) => {
    using box = createClientSandbox({ [CODEX]: '[mcp_servers.db]\ncommand = "db"\n' });
    await moveServers(box, "codex");
    box.write(CODEX, `${box.read(CODEX)}${line}\n`);

    await box.cli("connect", "codex", "--remove", "--yes");

    expect(parse(box.read(CODEX)).mcp_servers?.db).toEqual(
      fields && { command: "db", args: [], ...fields },
    );
  });

  test("a second run still knows what our entry held back", async () => {
    using box = createClientSandbox({ [CODEX]: '[mcp_servers.db]\ncommand = "db"\n' });
    await moveServers(box, "codex");
    box.write(CODEX, `${box.read(CODEX)}disabled_tools = ["db__drop"]\n`);
    box.servers({ db: { command: "db", roots: false } });
    await box.cli("connect", "codex", "--remove", "--yes");

    box.servers({ db: { command: "db" } });
    await box.cli("connect", "codex", "--remove", "--yes");

    expect(parse(box.read(CODEX)).mcp_servers.db.disabled_tools).toEqual(["drop"]);
  });

  test("sees a rule in another of the client's projects, which stops a rename too", async () => {
    using box = sandbox();
    box.write(CLAUDE, { mcpServers: { db }, projects: { [box.path("~/other")]: {} } });
    await moveServers(box, "claude-code");
    box.write("~/other/.claude/settings.json", { permissions: { deny: ["mcp__mm__db__drop"] } });

    await using manager = createTestManager(box);
    const renaming = planUpdate(manager, manager.server("db"), "Renamed db", [], {
      renameTo: "pg",
    });
    await expect(renaming).rejects.toThrow("Claude Code");

    const { stderr } = await box.cli("connect", "claude-code", "--remove", "--yes");
    expect(stderr).toContain("db was not given back");
  });

  test("Ctrl+C at a later question saves none of the earlier answers", async () => {
    using box = createClientSandbox({ [CURSOR]: { mcpServers: { db } } });
    await moveServers(box, "cursor");
    const before = box.read(CURSOR);

    await using terminal = runInPty(box, process.execPath, [CLI, "connect", "cursor", "--remove"], {
      rows: 50,
    });
    await terminal.sees("Remove mcp-manager's entry");
    terminal.press("y", "enter");
    await terminal.sees("Give them back");
    terminal.press("ctrl+c");
    await terminal.sees("Nothing was changed");

    expect(box.read(CURSOR)).toBe(before);
  });

  test("doesn't give back a new server that has the name of a removed one", async () => {
    using box = createClientSandbox({ [CURSOR]: { mcpServers: { db } } });
    await moveServers(box, "cursor");
    await box.cli("remove", "db");
    await box.cli("add", "db", "--", "another");

    await box.cli("connect", "cursor", "--remove", "--yes");

    expect(box.json(CURSOR).mcpServers).toEqual({});
  });

  test("offers nothing after the move was undone", async () => {
    using box = createClientSandbox({ [CURSOR]: { mcpServers: { db } } });
    await moveServers(box, "cursor");
    await box.cli("undo");

    expect(await box.cli("connect", "cursor", "--remove", "--yes")).toMatchObject({
      stderr: "",
      code: 0,
    });
  });
});

describe("export", () => {
  const RULES = { toolExposure: { drop: "hidden" }, approveTools: ["delete_row"] };
  const HIDING = ["claude-code", "codex", "gemini", "opencode", "windsurf", "zed"];
  const ASKING = ["claude-code", "codex", "gemini", "opencode", "vscode", "zed"];

  test.each(CLIENTS)(
    "$id reads back what it prints, and each rule is carried or named",
    async (client) => {
      using source = sandbox({
        db: { command: "db", args: ["a b"], env: { MODE: "fast" }, ...RULES },
      });
      const { text, rules, notes } = exportServers(createTestManager(source), client, []);

      using box = sandbox();
      box.write(getUserFile(box, client), text);
      if (rules) box.write(rules.path.replace(source.home, box.home), rules.text);
      await importAll(box, client.id);

      const limits = readToolLimits(box);
      expect(box.json().mcpServers.db).toMatchObject({
        command: "db",
        args: ["a b"],
        env: { MODE: "fast" },
      });
      expect(limits.drop === "refuse").toBe(HIDING.includes(client.id));
      expect(limits.delete_row === "ask").toBe(ASKING.includes(client.id));
      expect(notes.join().includes("rule drop")).toBe(!HIDING.includes(client.id));
      expect(notes.join().includes("approveTools")).toBe(!ASKING.includes(client.id));
    },
  );

  test.each([
    ["claude-code", '"Bearer ${API_TOKEN}"'],
    ["cursor", '"Bearer ${env:API_TOKEN}"'],
    ["opencode", '"Bearer {env:API_TOKEN}"'],
    ["codex", 'bearer_token_env_var = "API_TOKEN"'],
  ])("%s gets a variable in place of a stored key and of a literal one", async (id, expected) => {
    const web = {
      url: "https://example.com/mcp",
      headers: { Authorization: "Bearer ${API_TOKEN}" },
    };
    using box = sandbox({ web, db: { command: "db", env: { DB_PASSWORD: `${KEY}-2` } } });
    await box.run(process.execPath, [CLI, "secret", "set", "web", "API_TOKEN"], { input: KEY });

    const { stdout, stderr, code } = await box.cli("export", id);

    expect(code).toBe(0);
    expect(stdout).toContain(expected);
    expect(stdout + stderr).not.toContain(KEY);
    expect(stderr).toContain("needs a value for DB_PASSWORD");
  });

  test("names argument rules, limits and settings that the client has no place for", async () => {
    const argumentRules = [{ tool: "*", when: { path: { under: "/srv" } }, access: "refuse" }];
    const env = { A: "!pass show a", B: "${B}" };
    using box = sandbox({ db: { command: "db", cwd: "~", env, inheritEnv: false, argumentRules } });

    const { stdout, stderr } = await box.cli("export", "zed", "db");

    expect(stdout).not.toContain("pass show");
    expect(stderr).toContain('the argument rule "refuse * when path under /srv"');
    expect(stderr).toContain('"inheritEnv"');
    expect(stderr).toContain('no setting like "cwd"');
    expect(stderr).toContain("put a value in place of ${B}");
  });

  test("fails for a server that the client can't use", async () => {
    using box = sandbox({ web: { url: "https://example.com/mcp" } });

    const { stdout, stderr, code } = await box.cli("export", "claude-desktop");

    expect(stdout).toBe("");
    expect(stderr).toContain("there is no entry for an HTTP server");
    expect(code).toBe(1);
  });
});

test("Zed's servers are imported in each of its formats, and an extension's is not", async () => {
  const context_servers = {
    db: { source: "custom", command: "db", args: ["a"] },
    old: { command: { path: "old", args: ["b"], env: { A: "1" } }, settings: {} },
    web: { url: "https://example.com/mcp", enabled: false },
    extension: { settings: { url: "x" } },
  };
  using box = createClientSandbox({
    "~/.config/zed/settings.json": { theme: "a", context_servers },
  });

  await importAll(box, "zed");

  expect(box.json().mcpServers).toEqual({
    db: { command: "db", args: ["a"] },
    old: { command: "old", args: ["b"], env: { A: "1" } },
    web: { url: "https://example.com/mcp", enabled: false },
  });
});
