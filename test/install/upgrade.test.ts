// Builds each earlier release from this repository, uses it, and then opens the same home with today's code.
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { launch } from "../support/app.tsx";
import { entry, mcpRegistry } from "../support/registry.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { connectStdioClient, startServeOverHttp } from "../support/serve.ts";
import { broken, fixture, ROOT } from "../support/servers.ts";
import { runInPty } from "../support/terminal.ts";
import { npm } from "./npm.ts";

const RELEASES = { "0.1.0": "f48ee9e", "0.2.0": "9fc7d3a" };
const INSTALL_MS = 300_000;
const DATA = "~/.pi/agent/mcp-manager";

/** A shallow clone lacks the commits. */
const hasCommit = (commit) =>
  spawnSync("git", ["cat-file", "-e", commit], { cwd: ROOT }).status === 0;

describe.each(Object.entries(RELEASES))("what %s stored", (version, commit) => {
  const source = sandbox();
  const OLD_CLI = source.path("dist/cli.js");
  const testRelease = test.runIf(hasCommit(commit));
  const testSinceKeys = test.runIf(hasCommit(commit) && version !== "0.1.0");

  beforeAll(async () => {
    if (!hasCommit(commit)) return;

    execFileSync("sh", ["-c", 'git archive "$0" | tar -x -C "$1"', commit, source.cwd], {
      cwd: ROOT,
    });
    await npm(source, "ci", "--no-audit");
  }, INSTALL_MS);
  afterAll(() => source[Symbol.dispose](), INSTALL_MS);

  async function runOld(box, words, input = "") {
    const { code, stderr } = await box.run(process.execPath, [OLD_CLI, ...words], { input });

    expect(code, stderr).toBe(0);
  }

  testRelease("its history is undone and redone, byte for byte", async () => {
    using box = sandbox();
    const texts = [`{\n\t// Mine\n\t"mcpServers": ${JSON.stringify({ db: fixture() })}\n}\n`];
    box.write(box.userFile, texts[0]);

    for (const words of ["expose db hidden crash", "add notes -- notes", "disable db"]) {
      await runOld(box, words.split(" "));
      texts.push(box.read());
    }

    for (const text of texts.slice(0, -1).reverse()) {
      await box.cli("undo");
      expect(box.read()).toBe(text);
    }

    for (const text of texts.slice(1)) {
      await box.cli("redo");
      expect(box.read()).toBe(text);
    }
  });

  testRelease("its tool cache is used, so no server starts", async () => {
    using box = sandbox({ db: fixture() });
    await runOld(box, ["list"]);

    expect((await box.cli("tools", "db")).stdout).toContain("echo");
    expect(box.starts()).toHaveLength(1);
  });

  testRelease("the tools that were seen in its manager are not new", async () => {
    const listTools = (...tools) => fixture({ only: true, tools });
    using box = sandbox({ db: listTools("first") });

    await using terminal = runInPty(box, process.execPath, [OLD_CLI]);
    await terminal.sees("1 up");
    terminal.press("2");
    await terminal.sees("first");
    terminal.press("q");
    await terminal.exited;

    box.servers({ db: listTools("first", "second") });
    await using app = await launch(box);
    await app.press("2");

    await app.sees("new second");
    expect(app.text()).not.toContain("new first");
  });

  testSinceKeys("its keys reach their servers, also a project's", async () => {
    const server = fixture({}, { env: { API_KEY: "${API_KEY}" } });
    using box = sandbox({ mine: server });
    box.write(".pi/mcp.json", { mcpServers: { ours: server } });
    box.trust();

    for (const name of ["mine", "ours"])
      await runOld(box, ["secret", "set", name, "API_KEY"], `key-of-${name}`);

    for (const name of ["mine", "ours"])
      expect((await box.cli("call", name, "env", "name=API_KEY")).stdout).toBe(`key-of-${name}`);
  });

  testSinceKeys("its counts of calls and its failures are shown", async () => {
    using box = sandbox({ db: fixture(), bad: broken() });
    await runOld(box, ["call", "db", "echo", "{}"]);
    await box.run(process.execPath, [OLD_CLI, "list", "bad"]);

    const rows = JSON.parse((await box.cli("usage", "db", "--json")).stdout);

    expect(rows.filter(({ calls }) => calls > 0)).toMatchObject([{ calls: 1 }]);
    expect((await box.cli("logs", "bad")).stdout).toContain("Error");
  });

  testSinceKeys("its answers from the registry serve when that is down", async () => {
    using box = sandbox();

    {
      using registry = await mcpRegistry([entry("com.acme/notes")]);
      box.servers({}, { settings: { registry: registry.url } });
      await runOld(box, ["search", "notes"]);
    }

    expect((await box.cli("search", "notes")).stdout).toContain("com.acme/notes");
  });

  testSinceKeys("its token for `serve --http` stays", async () => {
    using box = sandbox({});
    const old = box.start(process.execPath, [OLD_CLI, "serve", "--http"]);
    await once(old.stdout, "data");
    old.kill();
    await once(old, "exit");
    const token = box.read(`${DATA}/serve-token`).trim();

    await using serving = await startServeOverHttp(box);
    await using client = await serving.client();

    expect(serving.headers.authorization).toBe(`Bearer ${token}`);
    expect(await client.names()).toContain("find_tools");
  });

  testSinceKeys("a client that it connected works, and gets its moved server back", async () => {
    using box = sandbox({});
    const file = box.write("~/.cursor/mcp.json", { mcpServers: { db: fixture() } });
    const original = box.read(file);
    await runOld(box, ["connect", "cursor", "--yes", "--move"]);

    // An upgrade puts today's program where the old one was.
    const args = box.json(file).mcpServers.mm.args.map((arg) => (arg === OLD_CLI ? CLI : arg));
    await using client = await connectStdioClient(box, args);

    expect(args).toContain(CLI);
    expect(await client.text("call_tool", { tool: "db__echo", args: { a: 1 } })).toBe('{"a":1}');

    // That release saved the import, our entry and the removal as up to three changes.
    for (let step = 0; step < 3; step++) await box.cli("undo");

    expect(box.read(file)).toBe(original);
  });
});
