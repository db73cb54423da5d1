import { expect, test } from "vitest";
import { joinCommandLine } from "../../src/shared/shell-quote.ts";
import { launch } from "../support/app.tsx";
import { CANARY, findFilesContaining, setKey } from "../support/canary.ts";
import { call, scriptedModel } from "../support/model.ts";
import { ask } from "../support/pi.ts";
import { commandLines } from "../support/processes.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";
import { runInPty } from "../support/terminal.ts";

/** This server repeats its key in its stderr and in its instructions. */
const { command, args } = fixture({ stderr: ["key %API_KEY%"], instructions: "Use %API_KEY%" });
const entry = (API_KEY) => ({ command, args, env: { API_KEY } });
const line = joinCommandLine([command, ...args]);

const pressInManager =
  (servers, ...keys) =>
  async (box) => {
    box.servers(servers);
    await using app = await launch(box);

    let shown = "";
    for (const key of keys) {
      await (key.paste ? app.paste(key.paste) : app.press(key));
      shown += app.screen();
    }

    await app.sees("● s connected");

    return shown;
  };

const runInShell = async (box, ...words) => Object.values(await box.cli(...words)).join();

/** The ways to enter a key. Each returns all the text that it showed. */
const WAYS_TO_ENTER = {
  "Add's variables": pressInManager({}, "a", line, "tab", "s", "tab", `API_KEY=${CANARY}`, "enter"),
  "Add's command": pressInManager({}, "a", "A", `PI_KEY=${CANARY} ${line}`, "tab", "s", "enter"),
  "a pasted entry": pressInManager({}, { paste: JSON.stringify({ s: entry(CANARY) }) }, "enter"),
  "a placeholder": pressInManager(
    {},
    { paste: JSON.stringify({ s: entry("YOUR_KEY") }) },
    CANARY,
    "enter",
  ),
  Edit: pressInManager({ s: entry("${OLD}") }, "e", "tab", "tab", "ctrl+u", CANARY, "enter"),
  "enter it now": pressInManager({ s: entry("${API_KEY}") }, "K", CANARY, "enter"),
  "the manager's move": pressInManager({ s: entry(CANARY) }, "K", "enter", "escape"),
  add: (box) => runInShell(box, "add", "s", "--env", `API_KEY=${CANARY}`, "--", command, ...args),
  async import(box) {
    box.write("~/.cursor/mcp.json", { mcpServers: { s: entry(CANARY) } });
    const shown = await runInShell(box, "import", "--yes");
    box.write("~/.cursor/mcp.json", {});
    return shown;
  },
  async "secret set, from stdin"(box) {
    box.servers({ s: entry("${API_KEY}") });
    return Object.values(await setKey(box, "s", "API_KEY", `${CANARY}\r\n`)).join();
  },
  async "secret set, at a prompt"(box) {
    box.servers({ s: entry("${API_KEY}") });
    await using terminal = runInPty(box, process.execPath, [CLI, "secret", "set", "s", "API_KEY"]);
    await terminal.sees("(hidden):");
    terminal.press(CANARY, "enter");
    await terminal.sees("Stored API_KEY");
    return terminal.output();
  },
  async "secret move, after edits that copied it"(box) {
    box.servers({ s: entry(CANARY) });
    for (const words of [["list"], ["remove", "s"], ["undo"]]) await box.cli(...words);
    expect(findFilesContaining(box)).toContain("history.json");
    return runInShell(box, "secret", "move");
  },
  "move to a project": async (box) => {
    box.servers({ s: entry(CANARY) });
    box.trust();
    return runInShell(box, "move", "s", "mcp.json");
  },
};

test.each(Object.entries(WAYS_TO_ENTER))(
  "a key from %s is only in the store and its server",
  async (_, enter) => {
    using box = sandbox();
    let shown = await enter(box);
    await using app = await launch(box, { columns: 200, rows: 40 });
    expect(await app.manager.text("s", "env", { name: "API_KEY" })).toBe(CANARY);

    for (const key of ["v", "escape", "e", "escape", "K", "escape", "3", "v", "v", "4"]) {
      await app.press(key);
      shown += app.screen();
    }
    shown += commandLines().filter((words) => words.includes("key %API_KEY%"));
    expect(shown).toContain("key ${API_KEY}");
    expect(shown).not.toContain(CANARY);

    await app.manager.close();
    expect(findFilesContaining(box)).toEqual(["secrets.json"]);
  },
);

test("in Pi, a stored key reaches its server, and never the model", async () => {
  const failing = fixture(
    { stderr: ["Error: bad %API_KEY%"], exit: 1 },
    { env: { API_KEY: "${API_KEY}" } },
  );
  using box = sandbox({ s: entry("${API_KEY}"), failing });
  for (const server of ["s", "failing"]) await setKey(box, server, "API_KEY");
  using model = await scriptedModel(box, [
    call("mcp", { connect: "failing" }),
    call("mcp", { connect: "s" }),
    call("mcp", {}),
  ]);
  await ask(box);
  expect(model.results().join()).toMatch(/Error: bad \$\{API_KEY\}.*Use \$\{API_KEY\}/s);
  expect(JSON.stringify(model.requests)).not.toContain(CANARY);
  expect(findFilesContaining(box)).toEqual(["secrets.json"]);
});
