import { expect, test } from "vitest";
import { getToolRows } from "../../src/runtime/store/tools.ts";
import { createTestManager, startTestManager } from "../support/manager.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const createGhServer = (fields) =>
  fixture({ only: true, tools: ["read_file", "delete_file", "delete_repo"] }, fields);
const listHiddenTools = (manager) =>
  getToolRows(manager.server("gh")).flatMap(({ tool, exposure }) =>
    exposure === "hidden" ? tool.name : [],
  );
const DELETE_TOOLS = ["delete_file", "delete_repo"];

test.each([
  { excludeTools: ["gh_delete_repo", "delete-file"] },
  { includeTools: ["read_file", "delete_file"], disabledTools: ["delete_*"] },
  { includeTools: ["read_file", "delete_file"], toolExposure: { "delete_*": "hidden" } },
  { includeTools: ["read_file"], directTools: ["delete_repo"] },
  { disabledTools: ["delete_*"], directTools: ["delete_repo"] },
  { tools: ["read_file"] },
  { allowedTools: ["read_*"] },
])("pasting %j exposes no tool that it hid", async (restriction) => {
  using box = sandbox();
  await box.run(process.execPath, [CLI, "add", "-"], {
    input: JSON.stringify({ gh: createGhServer(restriction) }),
  });
  await using manager = await startTestManager(box);
  expect(listHiddenTools(manager)).toEqual(DELETE_TOOLS);
});

test("a server's new exposure doesn't lift a pattern that outranked its directTools", async () => {
  using box = sandbox({
    gh: createGhServer({
      directTools: ["read_file", "delete_file"],
      toolExposure: { "delete_*": "hidden" },
    }),
  });
  await using manager = await startTestManager(box);

  await manager.editor.setExposure("gh", "deferred");
  expect(listHiddenTools(manager)).toEqual(DELETE_TOOLS);
});

test("a rename that would expose a tool or start a shadowed server is refused, and a removal warns", async () => {
  using box = sandbox({
    gh: createGhServer({ excludeTools: ["gh_delete_repo"] }),
    twin: createGhServer({ enabled: false }),
  });
  box.write("~/.config/mcp/mcp.json", { mcpServers: { twin: createGhServer() } });
  await using manager = createTestManager(box);
  const rename = (name) => () =>
    manager.editor.update(manager.server(name), "", [], { renameTo: "other" });

  await expect(rename("gh")).rejects.toThrow("would also expose gh/delete_repo (excludeTools in");
  await expect(rename("twin")).rejects.toThrow("would take its place");
  expect((await box.cli("remove", "twin")).stderr).toMatch(
    /twin in .*mcp\/mcp.json:3 takes its place/,
  );
});

test("oauth: false survives an import", async () => {
  using box = sandbox();
  box.write("~/.config/opencode/opencode.json", {
    mcp: { s: { type: "remote", url: "http://127.0.0.1:1", oauth: false } },
  });

  await box.cli("import", "--yes");
  expect(box.json().mcpServers.s.oauth).toBe(false);
});

test.each([
  ['"settings": {"approveTools": true}, "settings": {"lifecycle": "lazy"},', "", ["held", "held"]],
  [
    "",
    '"a": {"command": "x", "toolExposure": {"drop": "hidden"}, "toolExposure": {}},',
    ["held", "idle"],
  ],
  ["", '"a": {"command": "x", "toolExposure": {"*": "hidden", "*": "direct"}},', ["held", "idle"]],
  ["", '"a": {"command": "x", "enabled": false}, "a": {"command": "y"},', ["held", "idle"]],
  [
    "",
    '"a": {"command": "x", "approveTools": true}, "a": {"command": "y", "approveTools": true},',
    ["idle", "idle"],
  ],
  ['"mcpServers": {"c": {"command": "x"}},', '"a": {"command": "x"},', ["idle", "idle"]],
])(
  "a key that is written twice is reported, and the servers that it restricted are held: %s%s",
  (top, entries, [firstState, secondState]) => {
    using box = sandbox();
    box.write(
      box.userFile,
      `{"//": 1, "//": 2, ${top} "mcpServers": {${entries || '"a": {"command": "x"},'} "b": {"command": "x"}}}`,
    );
    const manager = createTestManager(box);

    expect(manager.getServerState("a")).toBe(firstState);
    expect(manager.getServerState("b")).toBe(secondState);
    expect(manager.store.getState().notices.map(({ summary }) => summary)).toEqual([
      expect.stringContaining("is written twice"),
    ]);
  },
);

test("doctor names a field that nothing reads", async () => {
  using box = sandbox({ gh: createGhServer({ colour: "blue" }) });

  const { stdout } = await box.cli("doctor");

  expect(stdout).toContain('"colour" is not a known field, and is ignored');
});
