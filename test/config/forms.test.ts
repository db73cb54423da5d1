import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commit } from "../../src/changes/commit.ts";
import { resolveTarget } from "../../src/config/resolve.ts";
import { findImports, importServers } from "../../src/features/import/importer.ts";
import { formatStatusReport } from "../../src/features/status/status.ts";
import { createTestManager } from "../support/manager.ts";
import { sandbox } from "../support/sandbox.ts";
import { ROOT } from "../support/servers.ts";

const FORMS = join(ROOT, "test/fixtures/config-forms");

/** Where each client keeps its file. The first three are used in place, and the rest are imported. */
const CLIENT_FILES = {
  claude: ".mcp.json",
  pi: "~/.pi/agent/mcp.json",
  shared: "~/.config/mcp/mcp.json",
  cursor: "~/.cursor/mcp.json",
  vscode: ".vscode/mcp.json",
  codex: "~/.codex/config.toml",
  opencode: "~/.config/opencode/opencode.json",
  gemini: "~/.gemini/settings.json",
  windsurf: "~/.codeium/windsurf/mcp_config.json",
};

const getConnectProblem = (manager, name) => manager.connect(name).catch(({ problem }) => problem);

/** For each form: the servers that it lists, what else must hold, and perhaps another place for the file. */
const EXPECTATIONS = {
  "claude/no-wrapper.json": [
    ["almanac"],
    async ({ manager, box }) => {
      await manager.editor.setEnabled("almanac", false);
      expect(box.json(".mcp.json")).toEqual({
        almanac: { command: "example-almanac", args: ["--stdio"], enabled: false },
      });
    },
  ],
  "claude/plugin-root-and-helper.json": [
    ["ledger", "vault"],
    async ({ manager }) => {
      expect(await getConnectProblem(manager, "ledger")).toMatchObject({
        summary: expect.stringContaining("CLAUDE_PLUGIN_ROOT"),
        next: expect.stringContaining("Only Claude Code"),
      });
      expect(manager.getServerProblem("vault")).toContain('"headersHelper" is not supported');
    },
  ],
  "claude/windows-commands.json": [
    ["kiln", "loom"],
    async ({ manager, box, text }) => {
      expect(await getConnectProblem(manager, "loom")).toHaveProperty(
        "summary",
        "C:\\Example Tools\\loom.exe is a Windows path",
      );
      await manager.editor.update(
        manager.server("kiln"),
        "",
        (await getConnectProblem(manager, "kiln")).fix.patches,
      );
      expect(box.read(".mcp.json")).toBe(
        text.replace('"cmd", "args": ["/c", "example-kiln", ', '"example-kiln", "args": ['),
      );
    },
  ],
  "claude/nested-default.json": [
    ["hayloft"],
    async ({ manager, box, resolved }) => {
      await manager.editor.setExposure("hayloft", "direct");
      expect(resolved("hayloft").env.STORE).toBe(`${box.home}/.hayloft`);
      expect(box.read(".mcp.json")).toContain("${HAYLOFT_DIR:-${HOME}/.hayloft}");
    },
  ],
  "claude/bom-crlf.json": [
    ["dovecote"],
    async ({ manager, box, text }) => {
      await manager.editor.setEnabled("dovecote", false);
      expect(box.read(".mcp.json")).toBe(
        text.replace('dovecote" }', 'dovecote", "enabled": false }'),
      );
      expect(text).toMatch(/^\uFEFF\{\r\n/);
    },
  ],
  "claude/empty.json": [
    [],
    async ({ manager, box }) => {
      await manager.editor.add([{ name: "a", entry: { command: "x" } }]);
      expect(box.json()).toEqual({ mcpServers: { a: { command: "x" } } });
    },
    CLIENT_FILES.pi,
  ],
  "pi/override-only.json": [
    [],
    ({ manager, box }) => {
      expect(manager.store.getState().notices.map(({ summary }) => summary)).toEqual(
        Array(2).fill(expect.stringContaining("but no server has that name")),
      );
      box.servers({ orchard: { command: "x", enabled: false }, millpond: { command: "y" } });
      manager.reload();
      expect(manager.servers().map(({ state }) => state.kind)).toEqual(["idle", "disabled"]);
      for (const { override } of manager.servers()) expect(override.source.id).toBe("project");
    },
    ".pi/mcp.json",
  ],
  "pi/adapter-dialect.json": [
    ["lantern", "relay", "cellar"],
    async ({ manager, box, text }) => {
      expect(manager.server("lantern").config).toMatchObject({
        timeoutMs: 90_000,
        lifecycle: "lazy",
        target: { auth: { kind: "oauth" } },
      });
      expect(manager.server("relay").config).toMatchObject({
        policy: { exposure: { directTools: ["send_note"] } },
        target: { headers: { Authorization: "Bearer ${RELAY_TOKEN}" } },
      });
      expect(manager.getServerState("cellar")).toBe("disabled");
      await manager.editor.setEnabled("lantern", false);
      expect(box.read()).toBe(text.replace("90000", '90000, "enabled": false'));

      for (const { name, warnings } of manager.servers())
        await manager.editor.update(manager.server(name), "", warnings[0].fix.patches);
      const { lantern, relay, cellar } = JSON.parse(
        box.read().replace(/ {2}\/\/.*/, ""),
      ).mcpServers;
      expect(lantern).toEqual({
        url: "https://lantern.example.com/mcp",
        lifecycle: "lazy",
        enabled: false,
        timeout: 90,
      });
      expect(relay).toEqual({
        url: "https://relay.example.com/mcp",
        headers: { Authorization: "Bearer ${RELAY_TOKEN}" },
        toolExposure: { send_note: "direct" },
      });
      expect(cellar).toEqual({ command: "example-cellar", exposure: "direct", enabled: false });
    },
  ],
  "pi/native-oauth.json": [
    ["gazette", "atelier"],
    ({ manager }) => {
      const auth = (settings) => ({ kind: "http", auth: { kind: "oauth", settings } });
      expect(manager.server("gazette").config).toMatchObject({
        timeoutMs: 45_000,
        policy: { exposure: { exposure: "deferred" } },
        target: auth({ clientId: "example-client", callbackPort: 4711 }),
      });
      expect(manager.server("atelier").config.target).toMatchObject(
        auth({ clientName: "Example Client" }),
      );
    },
  ],
  "pi/variable-spellings.json": [
    ["spindle", "wrapped"],
    ({ manager, box, resolved }) => {
      Object.assign(box.env, { SPINDLE_A: "a", SPINDLE_B: "b" });
      expect(resolved("spindle")).toMatchObject({
        command: `${box.home}/bin/example-spindle`,
        env: { A: "a", B: "b" },
      });
      expect(manager.server("spindle").warnings.map(({ next }) => next)).toEqual([
        "Write ${SPINDLE_C}.",
        expect.stringContaining("Write ${PWD}"),
      ]);
      expect(resolved("wrapped").args[1]).toBe('exec example-spindle "$@"');
      expect(manager.server("wrapped").warnings).toEqual([]);
    },
  ],
  "shared/bridge-own-env.json": [
    ["ferry"],
    async ({ manager, box, resolved }) => {
      expect((await getConnectProblem(manager, "ferry")).summary).toContain("FERRY_TOKEN");
      box.env.FERRY_TOKEN = "t";
      expect(resolved("ferry")).toMatchObject({
        args: [expect.anything(), "--header", "Authorization:${FERRY_HEADER}"],
        env: { FERRY_HEADER: "Bearer t" },
      });
    },
  ],
  "cursor/disabled-and-approvals.json": [
    ["attic", "pantry"],
    ({ entries, notes }) => {
      expect(entries).toEqual({
        attic: { command: "example-attic", enabled: false },
        pantry: { command: "example-pantry", toolExposure: { empty_shelf: "hidden" } },
      });
      expect(notes).toContain("Not carried: alwaysAllow");
    },
  ],
  "cursor/non-string-env.json": [
    ["abacus"],
    ({ entries, notes }) => {
      expect(entries.abacus.env).toMatchObject({ MAX_TOKENS: "4096", RATIO: "0.5", PREFIX: "" });
      expect(notes).toMatch(/placeholder <workspace-id>\n.*placeholder YOUR_KEY_HERE/);
    },
  ],
  "cursor/literal-secrets.json": [
    ["quarry", "beacon"],
    ({ manager, box, entries, notes }) => {
      const state = manager.store.getState();
      expect(JSON.stringify(entries)).not.toContain("FAKE");
      expect(formatStatusReport(state) + notes + JSON.stringify(state.changes)).not.toContain(
        "FAKE",
      );
      box.servers({});
      manager.reload();
      expect(findImports(manager, "cursor", true).candidates.map(({ status }) => status)).toEqual([
        "new",
        "new",
      ]);
    },
  ],
  "cursor/transport-key.json": [
    ["anvil", "easel"],
    ({ entries }) => {
      expect(entries).toEqual({
        anvil: { command: "example-anvil" },
        easel: { url: "https://easel.example.com/mcp" },
      });
    },
  ],
  "cursor/workspace-envfile.json": [
    ["trellis"],
    ({ box, entries, manager, text }) => {
      expect(entries.trellis).toEqual({
        command: "${workspaceFolder}/bin/example-trellis",
        args: ["./data/plan.db"],
        env: { REGION: "${TRELLIS_REGION}" },
        envFile: "${workspaceFolder}/.env.trellis",
      });
      expect(findImports(manager, box.write("elsewhere.json", text)).candidates[0]).toMatchObject({
        toProject: false,
        entry: { command: `${box.cwd}/bin/example-trellis`, args: [`${box.cwd}/data/plan.db`] },
      });
    },
    ".cursor/mcp.json",
  ],
  "cursor/command-with-arguments.json": [
    ["turbine"],
    ({ entries }) => {
      expect(entries.turbine).toEqual({ command: "example-turbine", args: ["--root", "my notes"] });
    },
  ],
  "vscode/comments-trailing-commas.json": [
    ["sundial"],
    ({ entries }) => {
      expect(entries.sundial.args).toEqual(["--watch", "lib/**/*.mjs", "https://example.com/feed"]);
    },
  ],
  "vscode/inputs-and-sse.json": [
    ["harbor"],
    async ({ entries, manager }) => {
      expect(entries.harbor).toEqual({
        type: "sse",
        url: "https://${HARBOR_INPUT_SITE}.example.com/sse",
        headers: { "X-Key": "${HARBOR_INPUT_KEY}" },
      });
      expect((await getConnectProblem(manager, "harbor")).summary).toContain("HARBOR_INPUT_SITE");
    },
  ],
  "vscode/odd-names.json": [
    ["com-example-tide-tables", "example-maps", "example-maps-2", "weather-desk"],
    ({ candidates, notes, text }) => {
      expect(candidates.map(({ original }) => original)).toEqual(
        Object.keys(JSON.parse(text).servers),
      );
      expect(notes.match(/Renamed to/g)).toHaveLength(4);
    },
  ],
  "vscode/mcpservers-key.json": [
    ["compass"],
    ({ notes }) => expect(notes).toContain('VS Code reads "servers"'),
  ],
  "codex/env-and-timeouts.toml": [
    ["bellows", "signal"],
    ({ entries, notes }) => {
      expect(entries.bellows).toEqual({
        command: "example-bellows",
        args: ["--stdio"],
        env: { MODE: "quiet" },
        inheritEnv: ["BELLOWS_KEY"],
        timeout: 120,
      });
      expect(entries.signal.headers).toEqual({ Authorization: "Bearer ${SIGNAL_TOKEN}" });
      expect(notes).not.toContain("Not carried");
    },
  ],
  "opencode/local-remote.json": [
    ["gristmill", "postbox"],
    ({ entries }) => {
      expect(entries.gristmill).toEqual({
        command: "example-gristmill",
        args: ["serve"],
        env: { GRAIN: "rye" },
      });
      expect(entries.postbox).toEqual({
        url: "https://postbox.example.com/mcp?key=${POSTBOX_KEY}",
        timeout: 15,
        enabled: false,
      });
    },
  ],
  "gemini/httpurl-vs-url.json": [
    ["belfry", "weir"],
    ({ entries }) => {
      expect(entries).toEqual({
        belfry: { url: "https://belfry.example.com/mcp" },
        weir: { type: "sse", url: "https://weir.example.com/sse" },
      });
    },
  ],
  "gemini/no-servers.json": [
    [],
    ({ manager, box, text }) => {
      expect(findImports(manager, box.write("other.json", text))).toEqual({
        candidates: [],
        problems: [expect.objectContaining({ summary: expect.stringContaining("No server was") })],
      });
    },
  ],
  "windsurf/serverurl.json": [
    ["granary"],
    ({ entries }) => expect(entries.granary).toEqual({ url: "https://granary.example.com/mcp" }),
  ],
};

const forms = readdirSync(FORMS, { recursive: true }).filter((name) => name.includes("/"));

test.each(forms)("%s is read as its client reads it", async (form) => {
  const [names, check, place = CLIENT_FILES[form.split("/")[0]]] = EXPECTATIONS[form];
  const text = readFileSync(join(FORMS, form), "utf8");
  using box = sandbox();
  box.trust();
  box.write(place, text);
  if (form.startsWith("pi/")) box.write("~/.pi/agent/settings.json", {});
  await using manager = createTestManager(box);

  const { candidates, problems } = findImports(manager);
  await commit(manager, importServers(manager, candidates));
  expect(problems).toEqual([]);
  expect(manager.store.getState().errors).toEqual([]);
  expect(manager.servers().map(({ name }) => name)).toEqual(names);
  expect(findImports(manager).candidates.filter(({ status }) => status !== "present")).toEqual([]);
  expect(box.read(place)).toBe(text);

  const resolved = (name) => {
    const { config, origin } = manager.server(name);
    return resolveTarget(
      config.target,
      {
        server: name,
        places: manager.places,
        source: origin.source,
        projectTrusted: true,
        keys: [],
      },
      {},
    );
  };
  const entries = Object.fromEntries(manager.servers().map(({ name, raw }) => [name, raw]));
  await check({
    manager,
    box,
    text,
    entries,
    resolved,
    candidates,
    notes: candidates.flatMap(({ notes }) => notes).join("\n"),
  });
});
