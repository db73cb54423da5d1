import { describe, expect, test } from "vitest";
import { launch } from "../support/app.tsx";
import { STORE } from "../support/canary.ts";
import { clickOn, wheel } from "../support/keys.ts";
import { sandbox } from "../support/sandbox.ts";
import { filesystem, fixture, ROOT } from "../support/servers.ts";

const disabledServer = (fields = {}) => fixture({}, { enabled: false, ...fields });
const click = (app, text) => app.press(clickOn(app.screen(), text));

describe("panels and layout", () => {
  test("a small panel leaves the list in view, and shows each exposure's token cost", async () => {
    using box = sandbox({ files: filesystem(), other: disabledServer() });
    await using app = await launch(box);

    await app.press("x");
    expect(app.screen()).toContain("╭─ Exposure of files");
    expect(app.row("other")).toContain("disabled");
    const [, price] = /direct +(~\S+) +the tool is described/.exec(app.text());
    expect(app.text()).toContain("hidden 0 ");

    await app.press("d");
    expect(app.screen().split("\n")[0]).toContain(`${price} tokens`);
  });

  test("spare room shows the costliest tools with bars, and the last log lines", async () => {
    using box = sandbox({ files: filesystem() });
    await using app = await launch(box, { columns: 200, rows: 60 });

    expect(app.text()).toMatch(/Tools, by cost │ read_text_file codemode ~\d+ ╌{10} /);
    expect(app.text()).toContain("Last log lines │ Secure MCP Filesystem Server");
  });

  test("a narrow window keeps names whole, and a wider one never has fewer columns", async () => {
    const name = "a-server-with-a-long-name";
    using box = sandbox({ [name]: disabledServer() });
    await using app = await launch(box, { columns: 240 });
    let narrowerTitles = [];
    for (let columns = 40; columns <= 240; columns += 5) {
      app.resize(columns, 24);
      const titles = app
        .screen()
        .split("\n")[1]
        .split("│")[0]
        .match(/[A-Z]+/g);
      expect(titles).toEqual(expect.arrayContaining(narrowerTitles));
      if (columns >= 50) expect(app.row(name)).toContain("disabled");
      narrowerTitles = titles;
    }
    expect(narrowerTitles).toContain("FROM");
  });

  test("a connecting server shows its time and its last stderr line", async () => {
    using box = sandbox({ slow: fixture({ waitFor: "never", stderr: ["Fetching packages"] }) });
    await using app = await launch(box, { settle: false });

    await expect.poll(app.text).toMatch(/slow connecting [1-9]\d* s .* Stderr Fetching packages/);
  });

  test("details and list --json have the server's version", async () => {
    using box = sandbox({ notes: fixture() });
    await using app = await launch(box);

    await app.press("v");
    expect(app.text()).toContain("version 1 ");
    expect(JSON.parse((await box.cli("list", "--json")).stdout).servers[0].version).toBe("1");
  });

  test.each([
    ["a variable", ["tab", "tab", "backspace"]],
    ["an argument", ["tab", "backspace", "backspace", "new"]],
  ])("a partly deleted mask is never saved over the secret in %s", async (_, keys) => {
    const entry = {
      command: "true",
      args: ["--token", "tok-0123456789"],
      env: { API_KEY: "key-0123456789" },
    };
    using box = sandbox({ notes: { ...entry, enabled: false } });
    await using app = await launch(box);

    await app.press("e", ...keys, "enter");
    expect(app.text()).toContain("Type its hidden part again");
    expect(box.json().mcpServers.notes).toMatchObject(entry);
  });

  test("the Edit form shows bullets for a new key", async () => {
    using box = sandbox({ notes: disabledServer({ env: { API_KEY: "old-0123456789" } }) });
    await using app = await launch(box);

    await app.press("e", "tab", "tab", "ctrl+u", "new-first", "tab", "TOKEN=new-second");
    expect(app.text()).toContain("TOKEN=••••");
    expect(app.text()).not.toContain("new-");

    await app.press("enter");
    expect(box.json(STORE).keys.map(({ value }) => value)).toEqual(["new-first", "new-second"]);
  });
});

describe("keys", () => {
  test("Esc doesn't close, G goes to the end, / takes a * pattern, and ? finds other views' commands", async () => {
    using box = sandbox({ files: filesystem(), last: disabledServer() });
    await using app = await launch(box);

    await app.press("escape");
    expect(app.terminal.closed).toBe(false);
    expect(app.text()).toContain("q closes");

    await app.press("G");
    expect(app.cursor()).toContain("last");

    await app.press("home", "2", "/list_*", "enter");
    expect(app.text()).toContain("3 of 14");

    await app.press("?", "lifecycle", "enter");
    await app.sees("Lifecycle of files");
  });

  test("marked servers change together, and one undo takes it back", async () => {
    using box = sandbox({ a: disabledServer(), b: disabledServer(), c: disabledServer() });
    const original = box.read();
    await using app = await launch(box);

    await app.press("m", "G", "m");
    expect(app.text()).toContain("2 marked");

    await app.press("x", "h");
    const { a, b, c } = box.json().mcpServers;
    expect(a.exposure).toBe("hidden");
    expect(b.exposure).toBeUndefined();
    expect(c.exposure).toBe("hidden");

    await app.press("u");
    expect(box.read()).toBe(original);
  });

  test("setting the exposure of marked servers or tools skips the hidden ones", async () => {
    const toolExposure = { "dr*": "hidden" };
    using box = sandbox({
      a: fixture({ only: true, tools: ["drop", "read"] }, { toolExposure }),
      b: fixture({ name: "b", only: true, tools: ["peek"] }, { exposure: "hidden" }),
    });
    await using app = await launch(box);

    await app.sees("2 up");

    await app.press("*", "x", "d");
    await app.sees("1 stays hidden");

    await app.press("2", "tab");
    await app.sees("read");

    await app.press("*", "f");
    const { a, b } = box.json().mcpServers;
    expect(a.exposure).toBe("direct");
    expect(a.toolExposure).toEqual({ ...toolExposure, read: "deferred" });
    expect(b.exposure).toBe("hidden");
  });

  test("when only some marked servers are on, Space turns those off and starts none", async () => {
    using box = sandbox({ a: fixture(), b: fixture({ name: "b" }, { enabled: false }) });
    await using app = await launch(box);

    await app.press("*", "space");
    expect(app.manager.getServerState("a")).toBe("disabled");
    expect(app.manager.getServerState("b")).toBe("disabled");
    expect(box.starts("b")).toEqual([]);
  });

  test("a dialog names marked servers that a filter hides, and a removed server's mark selects no other", async () => {
    using box = sandbox({ dev: disabledServer(), prod: disabledServer() });
    await using app = await launch(box);

    await app.press("*", "/dev", "enter", "A");
    expect(app.text()).toContain("dev, prod");

    await app.press("escape", "escape", "escape", "m", "D", "down", "enter", "space");
    expect(box.json().mcpServers).toMatchObject({ prod: { enabled: false } });
  });

  test("--cached before list starts nothing, and is refused before another command", async () => {
    using box = sandbox({ s: fixture() });
    expect((await box.cli("--cached", "list")).stdout).toContain("s: ");
    expect((await box.cli("--cached", "doctor")).code).toBe(2);
    expect(box.starts()).toEqual([]);
  });

  test("enable and disable take patterns", async () => {
    using box = sandbox({ "db-a": fixture(), "db-b": fixture(), other: fixture() });
    const readEnabled = (name) => box.json().mcpServers[name].enabled;

    expect(await box.cli("disable", "db-*")).toMatchObject({ code: 0 });
    expect(readEnabled("db-a")).toBe(false);
    expect(readEnabled("db-b")).toBe(false);
    expect(readEnabled("other")).toBeUndefined();

    expect((await box.cli("enable", "nothing*")).code).not.toBe(0);

    await box.cli("enable", "*-b");
    expect(readEnabled("db-a")).toBe(false);
    expect(readEnabled("db-b")).toBe(true);
    expect(readEnabled("other")).toBeUndefined();
  });
});

describe("the mouse", () => {
  test("a click picks a row, a view or an option, and the wheel moves", async () => {
    using box = sandbox({ alpha: fixture(), beta: fixture() });
    await using app = await launch(box);

    await click(app, "beta");
    expect(app.cursor()).toContain("beta");

    await app.press(wheel("up"));
    expect(app.cursor()).toContain("alpha");

    await app.press("x");
    await click(app, "deferred");
    expect(box.json().mcpServers.alpha.exposure).toBe("deferred");

    await click(app, "Tools");
    await app.paste(clickOn(app.screen(), "Logs"));
    expect(app.text()).toContain("[2 Tools]");
  });

  test("no click or wheel gives a consent, or reaches the list behind it", async () => {
    using box = sandbox({ alpha: disabledServer(), beta: disabledServer() });
    await using app = await launch(box);

    await app.press("D", wheel("down"));
    expect(app.cursor()).toContain("Cancel");

    await click(app, "beta");
    await click(app, "Remove it");
    expect(app.text()).toContain("Remove alpha?");
    expect(Object.keys(box.json().mcpServers)).toEqual(["alpha", "beta"]);
  });
});

describe("writing a server", () => {
  /** The code of a server with one tool, `greet`, which answers with `word`. */
  const serverCode = (word, readOnlyHint = true) => `
    process.argv[2] = JSON.stringify({
      only: true,
      aliases: { greet: "env" },
      tools: [{
        name: "greet",
        annotations: { readOnlyHint: ${readOnlyHint} },
        inputSchema: { type: "object", properties: { name: { type: "string" } } },
      }],
      calls: "calls",
    });
    process.env.WORD = "${word}";
    await import(${JSON.stringify(`${ROOT}/test/fixtures/stdio-server.js`)});`;
  function createProject() {
    const box = sandbox({ mine: { command: process.execPath, args: ["server.mjs"] } });
    box.write("server.mjs", serverCode("first"));
    box.trust();
    return box;
  }
  const TRY_KEYS = ["2", "t", "WORD", "enter"];

  test("Try remembers its arguments, runs again with one key, and copies the call", async () => {
    using box = createProject();
    await using app = await launch(box);

    await app.press(...TRY_KEYS);
    await app.sees("first");

    await app.press(".", "c");
    await expect.poll(() => box.lines("~/calls")).toHaveLength(2);
    expect(app.terminal.copied).toEqual([`mcp-manager call mine greet '{"name":"WORD"}'`]);

    await app.sees("first");

    await app.press("escape", "t");
    expect(app.text()).toContain("name WORD");

    box.write("server.mjs", serverCode("second"));
    await app.press("escape", "r", ".");
    await app.sees("second");
  });

  test("a watched server restarts and runs the call again at each save, also after a broken one", async () => {
    using box = createProject();
    await using app = await launch(box);

    await app.press(...TRY_KEYS);
    await app.sees("first");

    await app.press("w");
    await app.sees("restarts when its code changes, and runs this again");

    box.write("server.mjs", serverCode("second"));
    await app.sees("second");

    box.write("server.mjs", "throw new Error('a typo');");
    await app.sees("a typo");

    box.write("server.mjs", serverCode("third"));
    await app.sees("third");
    expect(box.lines("~/calls")).toHaveLength(3);
  });

  test("a tool that stops being read-only is not run again unasked", async () => {
    using box = createProject();
    await using app = await launch(box);

    await app.press(...TRY_KEYS);
    await app.sees("first");

    await app.press("w");
    await app.sees("restarts when code changes in");
    box.write("server.mjs", serverCode("second", false));
    await app.sees("has changed, so it was not run");
    expect(box.lines("~/calls")).toHaveLength(1);
  });

  test("a confirmed call is not repeated after the server's variables change", async () => {
    using box = createProject();
    box.write("server.mjs", serverCode("first", false));
    await using app = await launch(box);

    await app.press(...TRY_KEYS, "down", "enter");
    await app.sees("first");

    await app.press("a");
    box.servers({ mine: { ...box.json().mcpServers.mine, env: { DB: "production" } } });
    await app.sees("has changed, so it was not run");
    expect(box.lines("~/calls")).toHaveLength(1);
  });

  test("removing a server stops watching it", async () => {
    using box = createProject();
    await using app = await launch(box);

    await app.press("w");
    await app.sees("restarts when code changes");

    await app.press("D", "down", "enter");
    expect(app.manager.store.getState().watched.size).toBe(0);
  });

  test("an argument that the schema doesn't list is kept for the next try", async () => {
    using box = createProject();
    await using app = await launch(box);

    await app.press("2", "t", "ctrl+r", "ctrl+u", "{", '"more":1}', "enter");
    await app.sees("done");

    await app.press("t");
    expect(app.text()).toContain('{"more":1}');
  });

  test("the protocol log pairs a request with its answer and its time", async () => {
    using box = createProject();
    await using app = await launch(box, { rows: 50 });

    await app.manager.call("mine", "greet", { name: "WORD" });
    await app.press("3", "v", "v");
    await expect.poll(app.cursor).toMatch(/\d+ ms ✓ .*tools\/call/);

    await app.press("enter");
    expect(app.text()).toMatch(/request .*"name": "WORD".* after \d+ ms .*"text": "first"/);
  });
});
