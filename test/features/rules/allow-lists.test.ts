import { expect, test } from "vitest";
import {
  createReadTool,
  createWriteTool,
  db,
  listToolsWithAccess,
  TOOLS,
} from "../../support/access.ts";
import { startTestManager } from "../../support/manager.ts";
import { call, scriptedModel } from "../../support/model.ts";
import { ask } from "../../support/pi.ts";
import { sandbox } from "../../support/sandbox.ts";
import { connectToServe } from "../../support/serve.ts";
import { fixture } from "../../support/servers.ts";

test("hiding and exposing a server keeps a tool that its list spells another way", async () => {
  using box = sandbox({ db: db({ includeTools: ["get_env"] }) });

  await box.cli("expose", "db", "hidden");
  await box.cli("expose", "db", "direct");

  expect(await listToolsWithAccess("allow", box)).toEqual(["get-env"]);
});

test("a tool that is hidden while its allow-list is hidden stays so when the list is restored", async () => {
  const toolExposure = { drop: "direct", "d*": "direct", list_rows: "direct" };
  using box = sandbox({ db: db({ exposure: "hidden", toolExposure }) });

  await box.cli("expose", "db", "hidden");
  await box.cli("expose", "db", "hidden", "dr*");
  await box.cli("expose", "db", "direct");

  expect(await listToolsWithAccess("allow", box)).toEqual(["list_rows", "delete_row"]);
});

test("a move keeps an allow-list that the project has narrowed", async () => {
  using box = sandbox({
    db: db({ exposure: "hidden", toolExposure: { list_rows: "direct", drop: "direct" } }),
  });
  box.trust();

  await box.cli("expose", "db", "hidden", "drop", "-l");
  await box.cli("move", "db", "project");

  expect(await listToolsWithAccess("allow", box)).toEqual(["list_rows"]);
});

test("a new pattern on an allow-list doesn't get ahead of a narrower one that hides", async () => {
  using box = sandbox({ db: db({ toolExposure: { "*": "hidden", "delete*": "hidden" } }) });

  await box.cli("expose", "db", "direct", "d*");

  expect(await listToolsWithAccess("allow", box)).toEqual(["drop"]);
});

test("a tool with a * in its name can't be allowed always, since its rule would free others", async () => {
  const tool = createWriteTool("d*");
  using box = sandbox({ db: db({ approveTools: true }, { tools: [tool] }) });
  await using manager = await startTestManager(box);
  let options = [];
  const answerNo = async (question) => {
    options = question.options;
  };

  await manager.call("db", "d*", {}, { kind: "model", ask: answerNo }).catch(() => {});

  expect(options.find(({ value }) => value === "always").unavailable).toContain("has a *");
});

const search = (rules) =>
  db(rules, { tools: [createReadTool("search_web"), createWriteTool("purge")] });

test("an allowing pattern that starts with its server's name is about the tools' own names", async () => {
  using inEntry = sandbox({ search: search({ includeTools: ["search_*"] }) });
  using inProfile = sandbox(
    { search: search() },
    { profiles: { web: ["search/search_*"] }, settings: { profile: "web" } },
  );

  expect(await listToolsWithAccess("allow", inEntry, "search")).toEqual(["search_web"]);
  expect(await listToolsWithAccess("allow", inProfile, "search")).toEqual(["search_web"]);
});

test("a hiding pattern with two readings hides by both, and expose asks which is meant", async () => {
  using written = sandbox({ search: search({ toolExposure: { "search_*": "hidden" } }) });
  using box = sandbox({ search: search() });

  const { stderr } = await box.cli("expose", "search", "hidden", "search_*");
  await box.cli("expose", "search", "hidden", "search/search_*");

  expect(await listToolsWithAccess("allow", written, "search")).toEqual([]);
  expect(stderr).toContain("search/search_*");
  expect(await listToolsWithAccess("allow", box, "search")).toEqual(["purge"]);
});

test("a tool that K kept is refused once an upgrade takes its read-only mark away", async () => {
  using box = sandbox({ db: db() });
  await using manager = await startTestManager(box);
  await manager.editor.keepOnly("db", TOOLS.slice(0, 2));

  const upgraded = db({}, { tools: [createReadTool("get-env"), createWriteTool("list_rows")] });
  box.servers({ db: { ...box.json().mcpServers.db, args: upgraded.args } });

  expect(await listToolsWithAccess("allow", box)).toEqual(["get-env"]);

  await box.cli("expose", "db", "direct", "list_rows");
  expect(await listToolsWithAccess("allow", box)).toEqual(["get-env", "list_rows"]);
});

const RESOURCES = ["notes://private", "notes://linked", "ui://app"].map((uri) => ({
  uri,
  text: `text of ${uri}`,
}));
const LINK = { content: [{ type: "resource_link", uri: "notes://linked", name: "linked" }] };

function createNotesServer(rules) {
  const tools = [createReadTool("show", { _meta: { ui: { resourceUri: "ui://app" } } })];

  return fixture({ resources: RESOURCES, tools }, rules);
}

test.each([
  [{ excludeTools: ["*"] }, []],
  [{ includeTools: ["result"] }, []],
  [{ toolExposure: { result: "direct", "*": "hidden" } }, []],
  [{ includeTools: ["result"], resources: true }, RESOURCES],
  [{ excludeTools: ["result"] }, RESOURCES],
  [{ resources: false }, []],
])("with %j, a client is offered these resources", async (rules, offered) => {
  using box = sandbox({ notes: createNotesServer(rules) });
  await box.cli("list");
  await using client = await connectToServe(box);

  const { resources } = await client.listResources();

  expect(resources.map(({ uri }) => uri)).toEqual(offered.map(({ uri }) => uri));
});

test("behind an allow-list, a client reads an allowed tool's app and links, and nothing else", async () => {
  using box = sandbox({ notes: createNotesServer({ includeTools: ["result", "show"] }) });
  await using client = await connectToServe(box);
  const read = async (uri) => (await client.readResource({ uri })).contents[0].text;

  await client.call("call_tool", { tool: "notes__result", args: { result: LINK } });

  expect(await read("notes://linked")).toBe("text of notes://linked");
  expect(await read("ui://app")).toBe("text of ui://app");
  await expect(read("notes://private")).rejects.toThrow("No server has");
});

test("in Pi, the model follows an allowed tool's link, and reads nothing else", async () => {
  using box = sandbox({ notes: createNotesServer({ includeTools: ["result"] }) });
  const read = (uri) => call("mcp", { tool: "read_mcp_resource", args: { server: "notes", uri } });
  using model = await scriptedModel(box, [
    call("mcp", { tool: "notes_result", args: { result: LINK } }),
    read("notes://linked"),
    read("notes://private"),
  ]);

  await ask(box);

  expect(JSON.stringify(model.requests)).toContain("text of notes://linked");
  expect(JSON.stringify(model.requests)).not.toContain("text of notes://private");
});
