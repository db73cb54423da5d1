import { describe, expect, test } from "vitest";
import { SCREENS } from "../../components/screens/index.tsx";
import { topScreen } from "../../src/hosts/tui/store/ui.ts";
import { launch } from "../support/app.tsx";
import { createSkill, skillServer } from "../support/extensions.ts";
import { encodePaste } from "../support/keys.ts";
import { protectedServer } from "../support/oauth.ts";
import { createRegistryPackage, entry, mcpRegistry } from "../support/registry.ts";
import { sandbox } from "../support/sandbox.ts";
import { everything, fixture } from "../support/servers.ts";

const tool = (name, fields = {}) => ({ name, inputSchema: { type: "object" }, ...fields });
const READ_ONLY = { annotations: { readOnlyHint: true } };
const notesServer = (fields = {}) =>
  fixture({ tools: [tool("peek", READ_ONLY), "delete_all"] }, fields);

/** Edits the user's file, as another program would. */
function editServers(change) {
  return (app, box) => {
    const { mcpServers, ...otherKeys } = box.json();
    change(mcpServers);
    box.servers(mcpServers, otherKeys);
    app.manager.reload();
  };
}
const setFields = (fields) => editServers((servers) => Object.assign(servers.notes, fields));
const addServer = (name) =>
  editServers((servers) => Object.assign(servers, { [name]: fixture({}, { enabled: false }) }));
const replaceTools =
  (...tools) =>
  (app) =>
    app.manager.call("notes", "retool", { tools });
const crashServer = (app) => app.manager.call("notes", "crash").catch(() => {});
const removeServer = editServers((servers) => delete servers.notes);
const selectTool = (name, ...keys) => ["2", `/${name}`, "enter", ...keys];

const registryFields = (url) => ({
  gallery: `${url || "http://a"}/v0.1/servers/com.acme%2Flater`,
  version: "1.0.0",
});
const updateCase = (keysWhenReady, declared = {}) => ({
  registry: [
    entry("com.acme/later", "2.0.0", {
      packages: [createRegistryPackage("oci", "later:2.0.0", "2.0.0", declared)],
    }),
  ],
  server: (url) => ({
    ...fixture(),
    args: [...fixture().args, "later:1.0.0"],
    ...registryFields(url),
  }),
  keys: ["V"],
  ready: "2.0.0 is out",
  keysWhenReady,
  change: setFields({ cwd: "/usr" }),
  appears: "notes was changed meanwhile",
});

/**
 * A case for each screen. The test presses `keys`, waits for the text `ready`, and presses
 * `keysWhenReady`, which leaves the screen open. Then `change` happens behind the screen, and some
 * text `appears` or `disappears`.
 */
const REVIEW_CASE = {
  files: { "~/.pi/agent/mcp.lock.json": { version: 1, servers: { notes: {} } } },
  change: removeServer,
  appears: "notes is gone",
};

const SKILL_CASE = {
  server: skillServer(),
  files: { "~/docs.skills.json": { skills: { style: createSkill("style") } } },
  change: setFields({ exposure: "hidden" }),
  appears: "closed by the server's rules",
};

const CASES = {
  actions: {
    keys: ["enter"],
    change: setFields({ enabled: false }),
    disappears: "Reconnect the server, or start",
  },
  keys: { keys: ["?", "all that failed"], change: crashServer, disappears: "No server has failed" },
  details: { keys: ["v"], change: crashServer, appears: "notes · failed" },
  exposure: { keys: ["x"], change: setFields({ exposure: "hidden" }), appears: "> h hidden" },
  asking: {
    keys: ["A"],
    change: replaceTools("a", "b", "c", "d", "e"),
    disappears: "every call: 16 tools",
  },
  lifecycle: { keys: ["L"], change: setFields({ lifecycle: "eager" }), appears: "> eager" },
  remove: { keys: ["D"], change: removeServer, appears: "notes is gone" },
  edit: { keys: ["e"], change: setFields({ cwd: "/usr" }), appears: "Folder /usr" },
  move: { keys: [">"], change: removeServer, appears: "notes is gone" },
  "stored-keys": {
    keys: ["K"],
    change: setFields({ env: { A: "${LATER}" } }),
    appears: "LATER not set",
  },
  key: {
    files: {
      "~/.pi/agent/mcp.json": { mcpServers: { notes: notesServer({ env: { A: "${KEY}" } }) } },
    },
    keys: ["K"],
    change: setFields({ command: "swapped" }),
    appears: "goes only to swapped",
  },
  "delete-key": {
    files: {
      "~/.pi/agent/mcp-manager/secrets.json": {
        version: 1,
        keys: [{ id: "1", file: "~/.pi/agent/mcp.json", server: "notes", name: "KEY", value: "v" }],
      },
    },
    keys: ["K", "D"],
    change: removeServer,
    appears: "KEY is gone",
  },
  call: {
    keys: [...selectTool("peek", "t", "enter", "escape"), "5"],
    ready: "notes/peek",
    keysWhenReady: ["enter"],
    change: (app) =>
      Promise.all(Array.from({ length: 200 }, () => app.manager.call("notes", "echo"))),
    appears: "That call is gone",
  },
  profiles: {
    keys: ["P"],
    change(app, box) {
      box.servers(box.json().mcpServers, { profiles: { later: ["notes"] } });
      app.manager.reload();
    },
    appears: "later notes",
  },
  review: { ...REVIEW_CASE, keys: ["I"] },
  "review-item": { ...REVIEW_CASE, keys: ["I", "enter"] },
  skills: { ...SKILL_CASE, keys: ["Y"] },
  skill: { ...SKILL_CASE, keys: ["Y", "enter"] },
  inputs: {
    before(app, box) {
      box.servers({ notes: fixture({}, { env: { PIN: "${PIN}" } }) }, { inputs: [{ id: "PIN" }] });
      app.manager.reload();
    },
    keys: ["K"],
    change: removeServer,
    appears: "Nothing is missing now",
  },
  "remove-profile": {
    before(app, box) {
      box.servers(box.json().mcpServers, { profiles: { first: ["notes"] } });
      app.manager.reload();
    },
    keys: ["P", "end", "enter"],
    change(app, box) {
      box.servers(box.json().mcpServers, { profiles: { later: ["notes"] } });
      app.manager.reload();
    },
    appears: "later notes",
  },
  prompts: { server: everything(), keys: ["B"], change: removeServer, appears: "notes is gone" },
  prompt: {
    server: everything(),
    keys: ["B", "args", "enter"],
    change: removeServer,
    appears: "notes is gone",
  },
  "save-profile": {
    keys: ["m", "P", "enter", "later"],
    change(app, box) {
      box.servers(box.json().mcpServers, { profiles: { later: ["other"] } });
      app.manager.reload();
    },
    appears: "This replaces: other",
  },
  add: {
    keys: ["a", "tab", "later"],
    change: addServer("later"),
    appears: "There is a later already",
  },
  search: {
    registry: [entry("com.acme/later")],
    keys: ["f", "later"],
    ready: "com.acme/later",
    change: editServers((servers) =>
      Object.assign(servers, { later: { ...fixture(), ...registryFields("") } }),
    ),
    appears: "installed",
  },
  versions: { keys: ["V"], change: addServer("later"), appears: "later It is not run by" },
  "update-answers": updateCase(["enter"], {
    environmentVariables: [{ name: "PIN", isRequired: true }],
  }),
  update: updateCase(["enter"]),
  trial: updateCase(["enter", "down", "enter"]),
  alternatives: {
    keys: [encodePaste("npx later-mcp\nuvx later-mcp")],
    change: addServer("later"),
    appears: "There is a later already",
  },
  snippet: {
    keys: [encodePaste('{"later": {"command": "true"}}')],
    change: addServer("later"),
    appears: "later-2",
  },
  secret: {
    keys: ["a", "sh -c 'x # --token 0123-abcd'", "tab", "tab", "tab", "right", "enter"],
    change: addServer("later"),
    appears: "○ later disabled",
  },
  replace: {
    keys: ["a", "true", "tab", "notes", "enter"],
    change: removeServer,
    appears: "has gone meanwhile",
  },
  import: {
    files: { "~/.cursor/mcp.json": { mcpServers: { later: { command: "true" } } } },
    keys: ["i"],
    change: addServer("later"),
    appears: 'There is a "later" now',
  },
  connect: {
    files: { "~/.codex/config.toml": "" },
    keys: ["c", "enter", "down", "enter"],
    ready: "Codex connected",
    change: setFields({ env: { A: "${LATER}" } }),
    appears: "Codex out of date",
  },
  "connect-step": {
    files: { "~/.cursor/mcp.json": {} },
    keys: ["c", "enter"],
    ready: "Give Cursor your servers?",
    change: addServer("later"),
    appears: "○ later disabled",
  },
  "built-in": {
    opening: "setup",
    keys: [],
    change: addServer("later"),
    appears: "○ later disabled",
  },
  trust: {
    files: { ".pi/mcp.json": { mcpServers: { ours: { command: "true" } } } },
    keys: ["T"],
    change(app, box) {
      box.write(".pi/mcp.json", { mcpServers: { ours: { command: "swapped" } } });
      app.manager.reload();
    },
    appears: "swapped",
  },
  tool: {
    keys: selectTool("peek", "v"),
    change: replaceTools(tool("peek", { description: "Rewritten" })),
    appears: "Rewritten",
  },
  rules: {
    keys: ["2", "g"],
    change: setFields({ toolExposure: { "delete_*": "hidden" } }),
    appears: "delete_* hidden matches 1",
  },
  rule: {
    keys: ["2", "g", "a", "delete_*"],
    change: replaceTools("delete_all", "delete_one"),
    appears: "delete_all, delete_one",
  },
  "argument-rules": {
    keys: ["W"],
    change: setFields({
      argumentRules: [{ tool: "peek", when: { id: { is: 7 } }, access: "refuse" }],
    }),
    appears: "refuse peek when id is 7",
  },
  "argument-rule": {
    keys: selectTool("peek", "W", "a"),
    change: replaceTools(tool("peek", { inputSchema: { properties: { folder: {} } } })),
    appears: "Parameter * folder",
  },
  guess: {
    server: fixture(),
    keys: ["2", "K"],
    change: replaceTools("get_page"),
    appears: "[x] get_page",
  },
  "open-all": {
    server: fixture(
      { tools: [tool("peek", READ_ONLY), tool("look", READ_ONLY)] },
      { exposure: "hidden", toolExposure: { peek: "codemode" } },
    ),
    keys: ["2", "K"],
    change: replaceTools(tool("peek", READ_ONLY)),
    appears: "14 more tools",
  },
  try: {
    keys: selectTool("peek", "t"),
    change: replaceTools({
      name: "peek",
      inputSchema: { type: "object", properties: { depth: { type: "number" } } },
    }),
    appears: "depth",
  },
  "confirm-call": {
    keys: selectTool("delete_all", "t", "enter"),
    change: setFields({ toolExposure: { delete_all: "hidden" } }),
    appears: "It is hidden from the model",
  },
  result: {
    keys: selectTool("peek", "t", "enter"),
    ready: "peek got",
    change: crashServer,
    appears: "notes: ",
  },
  resources: {
    server: fixture({ resources: [{ uri: "note://a", text: "A" }] }),
    keys: ["b"],
    ready: "note://a",
    change: crashServer,
    appears: "code 3",
  },
  template: {
    server: everything(),
    keys: ["b"],
    ready: "⏎ read",
    keysWhenReady: ["{", "enter"],
    change: removeServer,
    appears: "notes is gone",
  },
  resource: {
    server: fixture({ resources: [{ uri: "note://a", text: "First" }], holdReads: "go" }),
    keys: ["b"],
    ready: "note://a",
    keysWhenReady: ["enter"],
    change: (_, box) => box.write("~/go", ""),
    appears: "First",
  },
  "log-line": {
    async before(app) {
      app.manager.call("notes", "hang").catch(() => {});
      await expect
        .poll(() => app.manager.readLogLines("notes", "protocol").at(-1))
        .toContain("hang");
    },
    keys: ["3", "v", "v", "enter"],
    change: (app) =>
      app.manager.call("notes", "raw", {
        line: JSON.stringify({
          jsonrpc: "2.0",
          id: JSON.parse(app.manager.readLogLines("notes", "protocol").at(-1).slice(2)).id,
          result: { content: [] },
        }),
      }),
    disappears: "No answer yet",
  },
  change: {
    keys: ["space", "4", "enter"],
    change: (app) => app.manager.editor.reverse("undo"),
    appears: "Redo this change",
  },
  question: {
    async before(app) {
      const params = { message: "Which one?", requestedSchema: { type: "object", properties: {} } };
      const requests = [{ method: "elicitation/create", params }];
      app.manager.call("notes", "ask", { requests }).catch(() => {});
      await app.sees("Which one?");
    },
    keys: [],
    change: crashServer,
    disappears: "Which one?",
  },
};

const openScreenKind = (app) => topScreen(app.ui.getState())?.route.kind;

describe("an open screen shows changes as they happen", () => {
  test("every screen has a case here", () => {
    expect([...Object.keys(CASES), "account", "sign-in"].sort()).toEqual(
      Object.keys(SCREENS).sort(),
    );
  });

  test.each(Object.entries(CASES))("%s", async (kind, scenario) => {
    const {
      server = notesServer(),
      files = {},
      opening,
      keys,
      ready,
      keysWhenReady = [],
      appears,
      disappears,
    } = scenario;
    using registry = await mcpRegistry(scenario.registry);
    using box = sandbox(
      { notes: typeof server === "function" ? server(registry.url) : server },
      { settings: { registry: registry.url } },
    );
    if (kind !== "trust") box.trust();
    for (const [name, content] of Object.entries(files)) box.write(name, content);
    await using app = await launch(box, { opening, columns: 100, rows: 36 });

    await scenario.before?.(app, box);
    await app.press(...keys);
    if (ready) await app.sees(ready);
    await app.press(...keysWhenReady);
    await expect.poll(() => openScreenKind(app)).toBe(kind);
    if (disappears) await app.sees(disappears);
    else expect(app.text()).not.toContain(appears);

    await scenario.change(app, box);
    if (disappears) await expect.poll(app.text).not.toContain(disappears);
    else await app.sees(appears);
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

describe("saving from an open screen keeps another program's edit", () => {
  const before = { toolExposure: { "p*": "direct", "e*": "deferred" } };
  const editElsewhere = (entry) => ({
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

  // The other program's edit may come too late for the screen to have shown it.
  describe.each(["shown", "not yet read"])("%s", (when) => {
    test.each(EDITORS)("%s", async (_, openingKeys, savingKeys) => {
      using box = sandbox({ notes: notesServer(before) });
      await using app = await launch(box);

      await app.press(...openingKeys);
      const edited = editElsewhere(box.json().mcpServers.notes);
      box.servers({ notes: edited });
      if (when === "shown") app.manager.reload();
      await app.press(...savingKeys);

      await app.sees("u undo");
      const saved = box.json().mcpServers.notes;
      expect(JSON.stringify(saved)).not.toBe(JSON.stringify(edited));
      expect(saved).toMatchObject({ timeout: 7, toolExposure: { "delete_*": "hidden" } });
    });
  });

  test("a secret that also changed in the file is not overwritten, although its mask is the same", async () => {
    using box = sandbox({ notes: notesServer({ env: { API_TOKEN: "first-0123456789" } }) });
    await using app = await launch(box);

    await app.press("e", "tab", "tab", "ctrl+u", "typed-0123456789");
    setFields({ env: { API_TOKEN: "rotated-0123456789" } })(app, box);
    await app.press("enter");
    expect(app.text()).toContain("changed in the file meanwhile");
    expect(box.json().mcpServers.notes.env.API_TOKEN).toBe("rotated-0123456789");
  });

  test.each([
    ["rule", ["2", "g", "down"], { toolExposure: { "d*": "hidden" } }, ["backspace"]],
    ["field", ["e", "tab", "tab", "ctrl+u", "se"], { env: {} }, ["cret", "enter"]],
  ])(
    "keys meant for a deleted %s do not act on another one",
    async (_, openingKeys, fields, keys) => {
      const entry = {
        env: { API_TOKEN: "first" },
        toolExposure: { "d*": "hidden", "p*": "direct" },
      };
      using box = sandbox({ notes: notesServer(entry) });
      await using app = await launch(box);

      await app.press(...openingKeys);
      setFields(fields)(app, box);
      const text = box.read();
      await app.press();
      await app.press(...keys);
      expect(app.text()).toContain("What the cursor was on has gone");
      expect(box.read()).toBe(text);
    },
  );

  test("a field that also changed in the file is not overwritten", async () => {
    using box = sandbox({ notes: notesServer({ cwd: "/usr" }) });
    await using app = await launch(box);

    await app.press("e", "tab", "tab", "tab", "/bin");
    setFields({ cwd: "/etc" })(app, box);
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
  using box = sandbox({ notes: notesServer(), other: fixture() });
  await using app = await launch(box);

  await app.press("up", ...keys);
  const drawn = app.frames();
  await app.manager.call("other", "notify", {
    method: "notifications/message",
    params: { level: "info", data: "elsewhere" },
  });
  expect(app.manager.readLogLines("other", "server log").join()).toContain("elsewhere");

  await app.press();
  expect(app.frames()).toBe(drawn);

  await app.press("?");
  await app.press("escape");
  expect(app.frames()).toBeGreaterThan(drawn);
});

test("r in a menu does not start a server whose command changed behind the menu", async () => {
  using box = sandbox();
  box.trust();
  box.write(".pi/mcp.json", { mcpServers: { ours: fixture() } });
  await using app = await launch(box);

  await app.press("enter");
  box.write(".pi/mcp.json", { mcpServers: { ours: fixture({ name: "swapped" }) } });
  await app.manager.applyOutsideChanges();
  await app.press();
  await app.press("r");
  expect(app.manager.getServerState("ours")).toBe("waiting");
});
