import { expect, test } from "vitest";
import { call, scriptedModel } from "../../support/model.ts";
import { ask, interactivePi, isOldestPi } from "../../support/pi.ts";
import { isRunning, sandbox } from "../../support/sandbox.ts";
import { filesystem, fixture, memory } from "../../support/servers.ts";
import { expectMouseToWork } from "../../support/terminal.ts";

test("/mcp shows the manager in real Pi, and its edits reach the model at once", async () => {
  const wide = fixture({
    only: true,
    tools: [{ name: "wide", description: "हिन्दी में विवरण ภาษาไทยน้ำ ".repeat(30) }],
  });
  using box = sandbox({ files: filesystem(), memory: memory(), wide });
  using model = await scriptedModel(box);
  await using pi = await interactivePi(box);

  await pi.submit("/mcp");
  await pi.sees("3 up");
  expect(pi.row("files")).toMatch(/connected +14 +codemode/);

  pi.press("end", "2");
  await pi.sees("wide/wide");
  pi.press("1", "/memory", "enter", "2", "/read_graph", "enter", "d");
  await pi.sees("Made memory/read_graph direct");
  // `?` as the kitty protocol sends it, and then a bare Esc.
  pi.press("\x1b[47:63;2u");
  await pi.sees("─ Keys");
  pi.press("\x1b");
  await pi.gone("─ Keys");
  pi.resize(60, 16);
  pi.press("q");
  await pi.sees("scripted");

  await pi.submit("Go");
  await pi.sees("Finished");
  expect(model.declared().filter((name) => name.startsWith("mcp__"))).toEqual([
    "mcp__memory__read_graph",
  ]);
});

test("list keys follow Pi's keybindings, and subcommands and server names are completed", async () => {
  using box = sandbox({ alpha: fixture(), beta: fixture() });
  box.write("~/.pi/agent/keybindings.json", { "tui.select.down": ["down", "ctrl+n"] });
  using _ = await scriptedModel(box);
  await using pi = await interactivePi(box);

  await pi.submit("/mcp");
  await pi.sees("2 up");
  pi.press("ctrl+n");
  await pi.sees(">● beta");
  pi.press("q");
  await pi.gone("2 up");

  pi.press("/mcp rec");
  await pi.sees("Start a server again");
  pi.press("onnect b");
  await pi.sees("beta connected");
});

test.each(isOldestPi ? ["regular"] : ["fullscreen", "regular"])(
  "the wheel and clicks work in Pi's %s mode, and its mouse is left as it was",
  async (tuiMode) => {
    using box = sandbox({ alpha: fixture(), beta: fixture() });
    box.write("~/.pi/agent/settings.json", { tuiMode });
    using _ = await scriptedModel(box);
    await using pi = await interactivePi(box);

    expect(pi.hasMouse()).toBe(tuiMode === "fullscreen");

    await pi.submit("/mcp");
    await pi.sees("2 up");
    await expectMouseToWork(pi);
    pi.press("q");
    await pi.sees("scripted");
    expect(pi.hasMouse()).toBe(tuiMode === "fullscreen");
  },
);

test("a dialog of Pi's is not hidden behind the manager", async () => {
  using box = sandbox({ alpha: fixture() });
  using _ = await scriptedModel(box);
  const asker = box.write(
    "~/asker.ts",
    `import { watch } from "node:fs";
     export default function (pi) {
       pi.on("session_start", (_, ctx) => {
         const watcher = watch(ctx.cwd, () => { watcher.close(); ctx.ui.confirm("Delete everything?", "Really"); });
       });
     }`,
  );
  await using pi = await interactivePi(box, ["-e", asker]);

  await pi.submit("/mcp");
  await pi.sees("1 up");
  box.write("now", "");
  await pi.sees("Delete everything?");
  pi.press("escape");
  await pi.sees("1 up");
  pi.press("space");
  await pi.sees("Disabled alpha");
});

test("/reload restarts servers cleanly, and keeps what tool_search loaded", async () => {
  using box = sandbox({ s: fixture({ grandchild: true }, { exposure: "deferred" }) });
  using model = await scriptedModel(box, [
    call("tool_search", { query: "pid", limit: 1 }),
    "Loaded",
    call("mcp__s__pid"),
  ]);
  await using pi = await interactivePi(box);

  await pi.submit("Load it");
  await pi.until(() => model.requests.length === 2 && /^ Loaded *$/m.test(pi.screen()));
  await pi.submit("/reload");
  await pi.sees("Reloaded");
  await expect
    .poll(() => [...box.starts(), ...box.starts("grandchild")].filter(isRunning))
    .toEqual([]);

  await pi.submit("Call it");
  await pi.sees("Finished");
  expect(model.results().at(-1)).toBe(String(box.starts()[1]));
});

test("a resumed conversation shows calls compactly, even to a server that is gone", async () => {
  using box = sandbox({ s: fixture({}, { exposure: "direct" }) });
  const text = Array.from({ length: 30 }, (_, index) => `\x1b[41mrow ${index}`).join("\n");
  using _ = await scriptedModel(box, [
    call("mcp__s__result", { result: { content: [{ type: "text", text }] } }),
  ]);

  await ask(box);
  box.servers({});
  await using pi = await interactivePi(box, ["--continue"], { rows: 60 });

  await pi.sees("… 25 more lines");
  expect(pi.text()).toContain("s/result result=");
  expect(pi.text()).not.toContain("row 5");
  expect(pi.output()).not.toContain("\x1b[41m");
});

test("/mcp setup imports, and turns off the built-in only after a yes", async () => {
  using box = sandbox();
  box.write("~/.cursor/mcp.json", { mcpServers: { notes: fixture() } });
  box.write("~/.pi/agent/settings.json", { theme: "dark" });
  using _ = await scriptedModel(box);
  await using pi = await interactivePi(box);

  await pi.submit("/mcp setup");
  await pi.sees("[x] notes");
  pi.press("enter");
  await pi.sees("Turn off Pi's built-in");
  expect(box.json("~/.pi/agent/settings.json").extensions).toBeUndefined();

  pi.press("down", "enter");
  await pi.sees("Turned off Pi's built-in");
  expect(box.json("~/.pi/agent/settings.json")).toMatchObject({
    theme: "dark",
    extensions: ["-builtin:mcp"],
  });
  expect(pi.row("notes")).toContain("idle");
  expect(box.starts()).toEqual([]);

  pi.press("u");
  await pi.sees("Undid: Turned off Pi's built-in");
  expect(box.json("~/.pi/agent/settings.json").extensions).toBeUndefined();
});
