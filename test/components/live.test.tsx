import { describe, expect, test } from "vitest";
import { SCREENS } from "../../components/screens/index.tsx";
import { topScreen } from "../../src/hosts/tui/store/ui.ts";
import { launch } from "../support/app.tsx";
import { pasted } from "../support/keys.ts";
import { protectedServer } from "../support/oauth.ts";
import { entry, mcpRegistry, packaged } from "../support/registry.ts";
import { sandbox } from "../support/sandbox.ts";
import { everything, fixture } from "../support/servers.ts";

const tool = (name, more = {}) => ({ name, inputSchema: { type: "object" }, ...more });
const READS = { annotations: { readOnlyHint: true } };
const notes = (more = {}) => fixture({ tools: [tool("peek", READS), "delete_all"] }, more);

/** Edits the user's file, as another program would. */
function editing(change) {
  return (app, box) => {
    const { mcpServers, ...rest } = box.json();
    change(mcpServers);
    box.servers(mcpServers, rest);
    app.manager.reload();
  };
}
const setting = (fields) => editing((servers) => Object.assign(servers.notes, fields));
const adding = (name) =>
  editing((servers) => Object.assign(servers, { [name]: fixture({}, { enabled: false }) }));
const retooling =
  (...tools) =>
  (app) =>
    app.manager.call("notes", "retool", { tools });
const crashing = (app) => app.manager.call("notes", "crash").catch(() => {});
const removing = editing((servers) => delete servers.notes);
const onTool = (name, ...keys) => ["2", `/${name}`, "enter", ...keys];

const listed = (url) => ({
  gallery: `${url || "http://a"}/v0.1/servers/com.acme%2Flater`,
  version: "1.0.0",
});
const updating = (more, declared = {}) => ({
  registry: [
    entry("com.acme/later", "2.0.0", {
      packages: [packaged("oci", "later:2.0.0", "2.0.0", declared)],
    }),
  ],
  server: (url) => ({ ...fixture(), args: [...fixture().args, "later:1.0.0"], ...listed(url) }),
  keys: ["V"],
  ready: "2.0.0 is out",
  more,
  change: setting({ cwd: "/usr" }),
  gains: "notes was changed meanwhile",
});

/** For each screen: the keys that open it, what happens meanwhile, and what it must then say. */
const CASES = {
  actions: { keys: ["enter"], change: setting({ enabled: false }), loses: "Reconnect, or start" },
  keys: { keys: ["?", "all that failed"], change: crashing, loses: "No server has failed" },
  details: { keys: ["v"], change: crashing, gains: "notes · failed" },
  exposure: { keys: ["x"], change: setting({ exposure: "hidden" }), gains: "> h hidden" },
  asking: {
    keys: ["A"],
    change: retooling("a", "b", "c", "d", "e"),
    loses: "every call: 16 tools",
  },
  lifecycle: { keys: ["L"], change: setting({ lifecycle: "eager" }), gains: "> eager" },
  remove: { keys: ["D"], change: removing, gains: "notes is gone" },
  edit: { keys: ["e"], change: setting({ cwd: "/usr" }), gains: "Folder /usr" },
  move: { keys: [">"], change: removing, gains: "notes is gone" },
  "stored-keys": {
    keys: ["K"],
    change: setting({ env: { A: "${LATER}" } }),
    gains: "LATER not set",
  },
  key: {
    files: { "~/.pi/agent/mcp.json": { mcpServers: { notes: notes({ env: { A: "${KEY}" } }) } } },
    keys: ["K"],
    change: setting({ command: "swapped" }),
    gains: "goes only to swapped",
  },
  "delete-key": {
    files: {
      "~/.pi/agent/mcp-manager/secrets.json": {
        version: 1,
        keys: [{ id: "1", file: "~/.pi/agent/mcp.json", server: "notes", name: "KEY", value: "v" }],
      },
    },
    keys: ["K", "D"],
    change: removing,
    gains: "KEY is gone",
  },
  call: {
    keys: [...onTool("peek", "t", "enter", "escape"), "5"],
    ready: "notes/peek",
    more: ["enter"],
    change: (app) =>
      Promise.all(Array.from({ length: 200 }, () => app.manager.call("notes", "echo"))),
    gains: "That call is gone",
  },
  profiles: {
    keys: ["P"],
    change(app, box) {
      box.servers(box.json().mcpServers, { profiles: { later: ["notes"] } });
      app.manager.reload();
    },
    gains: "later notes",
  },
  "save-profile": {
    keys: ["m", "P", "enter", "later"],
    change(app, box) {
      box.servers(box.json().mcpServers, { profiles: { later: ["other"] } });
      app.manager.reload();
    },
    gains: "This replaces: other",
  },
  add: { keys: ["a", "tab", "later"], change: adding("later"), gains: "There is a later already" },
  search: {
    registry: [entry("com.acme/later")],
    keys: ["f", "later"],
    ready: "com.acme/later",
    change: editing((servers) =>
      Object.assign(servers, { later: { ...fixture(), ...listed("") } }),
    ),
    gains: "installed",
  },
  versions: { keys: ["V"], change: adding("later"), gains: "later It is neither" },
  "update-answers": updating(["enter"], {
    environmentVariables: [{ name: "PIN", isRequired: true }],
  }),
  update: updating(["enter"]),
  trial: updating(["enter", "down", "enter"]),
  alternatives: {
    keys: [pasted("npx later-mcp\nuvx later-mcp")],
    change: adding("later"),
    gains: "There is a later already",
  },
  snippet: {
    keys: [pasted('{"later": {"command": "true"}}')],
    change: adding("later"),
    gains: "later-2",
  },
  secret: {
    keys: ["a", "sh -c 'x # --token 0123-abcd'", "tab", "tab", "tab", "right", "enter"],
    change: adding("later"),
    gains: "○ later disabled",
  },
  replace: {
    keys: ["a", "true", "tab", "notes", "enter"],
    change: removing,
    gains: "has gone meanwhile",
  },
  import: {
    files: { "~/.cursor/mcp.json": { mcpServers: { later: { command: "true" } } } },
    keys: ["i"],
    change: adding("later"),
    gains: 'There is a "later" now',
  },
  connect: {
    files: { "~/.codex/config.toml": "" },
    keys: ["c", "enter", "down", "enter"],
    ready: "Codex connected",
    change: setting({ env: { A: "${LATER}" } }),
    gains: "Codex out of date",
  },
  "connect-step": {
    files: { "~/.cursor/mcp.json": {} },
    keys: ["c", "enter"],
    ready: "Give Cursor your servers?",
    change: adding("later"),
    gains: "○ later disabled",
  },
  "built-in": { opening: "setup", keys: [], change: adding("later"), gains: "○ later disabled" },
  trust: {
    files: { ".pi/mcp.json": { mcpServers: { ours: { command: "true" } } } },
    keys: ["T"],
    change(app, box) {
      box.write(".pi/mcp.json", { mcpServers: { ours: { command: "swapped" } } });
      app.manager.reload();
    },
    gains: "swapped",
  },
  tool: {
    keys: onTool("peek", "v"),
    change: retooling(tool("peek", { description: "Rewritten" })),
    gains: "Rewritten",
  },
  rules: {
    keys: ["2", "g"],
    change: setting({ toolExposure: { "delete_*": "hidden" } }),
    gains: "delete_* hidden matches 1",
  },
  rule: {
    keys: ["2", "g", "a", "delete_*"],
    change: retooling("delete_all", "delete_one"),
    gains: "delete_all, delete_one",
  },
  guess: {
    server: fixture(),
    keys: ["2", "K"],
    change: retooling("get_page"),
    gains: "[x] get_page",
  },
  "open-all": {
    server: fixture(
      { tools: [tool("peek", READS), tool("look", READS)] },
      { exposure: "hidden", toolExposure: { peek: "codemode" } },
    ),
    keys: ["2", "K"],
    change: retooling(tool("peek", READS)),
    gains: "14 more tools",
  },
  try: {
    keys: onTool("peek", "t"),
    change: retooling({
      name: "peek",
      inputSchema: { type: "object", properties: { depth: { type: "number" } } },
    }),
    gains: "depth",
  },
  "confirm-call": {
    keys: onTool("delete_all", "t", "enter"),
    change: setting({ toolExposure: { delete_all: "hidden" } }),
    gains: "It is hidden from the model",
  },
  result: {
    keys: onTool("peek", "t", "enter"),
    ready: "peek got",
    change: crashing,
    gains: "notes: ",
  },
  resources: {
    server: fixture({ resources: [{ uri: "note://a", text: "A" }] }),
    keys: ["b"],
    ready: "note://a",
    change: crashing,
    gains: "code 3",
  },
  template: {
    server: everything(),
    keys: ["b"],
    ready: "⏎ read",
    more: ["{", "enter"],
    change: removing,
    gains: "notes is gone",
  },
  resource: {
    server: fixture({ resources: [{ uri: "note://a", text: "First" }], holdReads: "go" }),
    keys: ["b"],
    ready: "note://a",
    more: ["enter"],
    change: (_, box) => box.write("~/go", ""),
    gains: "First",
  },
  "log-line": {
    async before(app) {
      app.manager.call("notes", "hang").catch(() => {});
      await expect.poll(() => app.manager.logsOf("notes", "protocol").at(-1)).toContain("hang");
    },
    keys: ["3", "v", "v", "enter"],
    change: (app) =>
      app.manager.call("notes", "raw", {
        line: JSON.stringify({
          jsonrpc: "2.0",
          id: JSON.parse(app.manager.logsOf("notes", "protocol").at(-1).slice(2)).id,
          result: { content: [] },
        }),
      }),
    loses: "No answer yet",
  },
  change: {
    keys: ["space", "4", "enter"],
    change: (app) => app.manager.editor.reverse("undo"),
    gains: "Redo this change",
  },
  question: {
    async before(app) {
      const params = { message: "Which one?", requestedSchema: { type: "object", properties: {} } };
      const requests = [{ method: "elicitation/create", params }];
      app.manager.call("notes", "ask", { requests }).catch(() => {});
      await app.sees("Which one?");
    },
    keys: [],
    change: crashing,
    loses: "Which one?",
  },
};

const routeOf = (app) => topScreen(app.ui.getState())?.route.kind;

describe("an open screen follows the store", () => {
  test("every screen has a case here", () => {
    expect([...Object.keys(CASES), "account", "sign-in"].sort()).toEqual(
      Object.keys(SCREENS).sort(),
    );
  });

  test.each(Object.entries(CASES))("%s", async (kind, scenario) => {
    const {
      server = notes(),
      files = {},
      opening,
      keys,
      ready,
      more = [],
      gains,
      loses,
    } = scenario;
    using registry = await mcpRegistry(scenario.registry);
    using box = sandbox(
      { notes: typeof server === "function" ? server(registry.url) : server },
      { settings: { registry: registry.url } },
    );
    if (kind !== "trust") box.trust();
    for (const [name, content] of Object.entries(files)) box.write(name, content);
    await using app = await launch(box, { opening, columns: 100, rows: 36 });
    await scenario.before?.(app);
    await app.press(...keys);
    if (ready) await app.sees(ready);
    await app.press(...more);
    await expect.poll(() => routeOf(app)).toBe(kind);
    if (loses) await app.sees(loses);
    else expect(app.text()).not.toContain(gains);

    await scenario.change(app, box);
    if (loses) await expect.poll(app.text).not.toContain(loses);
    else await app.sees(gains);
  });

  test("sign-in and account", async () => {
    using server = await protectedServer();
    using box = sandbox({ tracker: { url: server.url } });
    await using app = await launch(box);
    await app.press("s");
    await app.sees("✓ Identify this client … Approve in the browser");
    await expect.poll(box.opened).toHaveLength(1);
    await fetch(box.opened()[0]);
    await app.sees("Signed in to tracker");

    await app.press("s");
    expect(app.text()).toContain("You are signed in to tracker");
    await app.manager.signIns.signOut("tracker");
    await app.sees("You are signed out of tracker");
  });
});

describe("an outside edit survives the save of an open editor", () => {
  const before = { toolExposure: { "p*": "direct", "e*": "deferred" } };
  const outside = (entry) => ({
    ...entry,
    timeout: 7,
    toolExposure: { "delete_*": "hidden", ...entry.toolExposure },
  });
  const EDITORS = [
    ["exposure", ["x"], ["d"]],
    ["asking", ["A"], ["a"]],
    ["lifecycle", ["L"], ["down", "enter"]],
    ["the Edit form", ["e", "tab", "tab", "A=b"], ["enter"]],
    ["a rule's move", ["2", "g", "down"], ["K"]],
    ["a rule's removal", ["2", "g", "down"], ["backspace"]],
    ["a new rule", ["2", "g", "a", "r*"], ["enter"]],
    ["a changed rule", ["2", "g", "down", "enter", "tab", "right"], ["enter"]],
  ];
  // The edit may come too late for the screen to have shown it.
  describe.each(["shown", "not yet read"])("%s", (when) => {
    test.each(EDITORS)("%s", async (_, opening, saving) => {
      using box = sandbox({ notes: notes(before) });
      await using app = await launch(box);
      await app.press(...opening);
      const edited = outside(box.json().mcpServers.notes);
      box.servers({ notes: edited });
      if (when === "shown") app.manager.reload();
      await app.press(...saving);

      await app.sees("u undo");
      const saved = box.json().mcpServers.notes;
      expect(JSON.stringify(saved)).not.toBe(JSON.stringify(edited));
      expect(saved).toMatchObject({ timeout: 7, toolExposure: { "delete_*": "hidden" } });
    });
  });

  test("a secret that both changed is not saved over, though it looks the same", async () => {
    using box = sandbox({ notes: notes({ env: { API_TOKEN: "first-0123456789" } }) });
    await using app = await launch(box);
    await app.press("e", "tab", "tab", "ctrl+u", "typed-0123456789");
    setting({ env: { API_TOKEN: "rotated-0123456789" } })(app, box);
    await app.press("enter");
    expect(app.text()).toContain("changed in the file meanwhile");
    expect(box.json().mcpServers.notes.env.API_TOKEN).toBe("rotated-0123456789");
  });

  test.each([
    ["rule", ["2", "g", "down"], { toolExposure: { "d*": "hidden" } }, ["backspace"]],
    ["field", ["e", "tab", "tab", "ctrl+u", "se"], { env: {} }, ["cret", "enter"]],
  ])("keys for a %s that has gone land on no other", async (_, opening, fields, keys) => {
    const entry = { env: { API_TOKEN: "first" }, toolExposure: { "d*": "hidden", "p*": "direct" } };
    using box = sandbox({ notes: notes(entry) });
    await using app = await launch(box);
    await app.press(...opening);
    setting(fields)(app, box);
    const text = box.read();
    await app.press();
    await app.press(...keys);
    expect(app.text()).toContain("What the cursor was on has gone");
    expect(box.read()).toBe(text);
  });

  test("a field that both changed is not saved over", async () => {
    using box = sandbox({ notes: notes({ cwd: "/usr" }) });
    await using app = await launch(box);
    await app.press("e", "tab", "tab", "tab", "/bin");
    setting({ cwd: "/etc" })(app, box);
    await app.press("enter");
    expect(app.text()).toContain("Folder was changed in the file meanwhile");
    expect(box.json().mcpServers.notes.cwd).toBe("/etc");
  });
});

test.each([
  ["the Servers view", []],
  ["the Tools view", ["2"]],
  ["the Logs view", ["3"]],
  ["details", ["v"]],
  ["the rule editor", ["2", "g"]],
])("a change that %s doesn't show draws no frame", async (_, keys) => {
  using box = sandbox({ notes: notes(), other: fixture() });
  await using app = await launch(box);
  await app.press("up", ...keys);
  const drawn = app.frames();
  await app.manager.call("other", "notify", {
    method: "notifications/message",
    params: { level: "info", data: "elsewhere" },
  });
  expect(app.manager.logsOf("other", "server log").join()).toContain("elsewhere");
  await app.press();
  expect(app.frames()).toBe(drawn);

  await app.press("?");
  await app.press("escape");
  expect(app.frames()).toBeGreaterThan(drawn);
});

test("a command that changes behind a menu can't be started from it, unseen", async () => {
  using box = sandbox();
  box.trust();
  box.write(".pi/mcp.json", { mcpServers: { ours: fixture() } });
  await using app = await launch(box);
  await app.press("enter");
  box.write(".pi/mcp.json", { mcpServers: { ours: fixture({ name: "swapped" }) } });
  await app.manager.catchUp();
  await app.press();
  await app.press("r");
  expect(app.manager.stateOf("ours")).toBe("waiting");
});
