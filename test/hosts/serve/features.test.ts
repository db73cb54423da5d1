// What a server did when the client ran it, it does through `serve`.
import { mkdirSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { ListToolsResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { describe, expect, test } from "vitest";
import { createReadTool, createWriteTool, db, readCalledTools } from "../../support/access.ts";
import { sandbox } from "../../support/sandbox.ts";
import { connectToServe, REVISIONS } from "../../support/serve.ts";
import { basicApp, fixture } from "../../support/servers.ts";

const DIRECT = ["--direct"];
const APPS = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } };

const read = async (client, uri) => (await client.readResource({ uri })).contents[0].text;
const listParams = ({ heard }, method) =>
  heard.filter((each) => each.method === `notifications/${method}`).map(({ params }) => params);

test("the list of tools is valid, whatever a server lists", async () => {
  const properties = { never: false, any: true, odd: 7, id: { type: "string" } };
  const tools = [
    {
      name: "a",
      inputSchema: {},
      annotations: { title: null, readOnlyHint: true, openWorldHint: "no" },
    },
    { name: "b", inputSchema: { type: "object", properties, required: ["id", 1] }, icons: [7] },
  ];
  using box = sandbox({ s: fixture({ only: true, tools }) });
  await using client = await connectToServe(box, { flags: DIRECT });

  const [a, b] = ListToolsResultSchema.parse(await client.listTools()).tools;

  expect(a.annotations).toEqual({ readOnlyHint: true });
  expect(b.inputSchema.properties).toEqual({ any: {}, odd: {}, id: { type: "string" } });
  expect(b.inputSchema.required).toEqual(["id"]);
});

test("a read goes to the server whose whole template matches", async () => {
  const uris = ["notes://7", "notes://team/2030/summary"];
  const createServer = (text, template) =>
    fixture({ templates: [template], resources: [], unlisted: uris.map((uri) => ({ uri, text })) });
  using box = sandbox({
    first: createServer("first", "notes://{id}"),
    second: createServer("second", "notes://team/{year}/summary"),
  });
  await box.cli("list");
  await using client = await connectToServe(box);

  expect(await read(client, uris[0])).toBe("first");
  expect(await read(client, uris[1])).toBe("second");
});

test.each([true, false])(
  "a link reads the resource of the server that gave it (listed before: %s)",
  async (listsFirst) => {
    const uri = "file:///out/report.csv";
    const createServer = (text) => fixture({ resources: [{ uri, text }] });
    using box = sandbox({ first: createServer("first"), second: createServer("second") });
    await box.cli("list");
    await using client = await connectToServe(box, { flags: DIRECT });
    if (listsFirst) await client.listResources();

    const result = { content: [{ type: "resource_link", uri, name: "report" }] };
    const [link] = (await client.call("second__result", { result })).content;
    const { resources } = await client.listResources();

    expect(await read(client, link.uri)).toBe("second");
    expect(await Promise.all(resources.map((each) => read(client, each.uri)))).toEqual([
      "first",
      "second",
    ]);
  },
);

describe("a server's instructions", () => {
  const createServer = (letter) => fixture({ instructions: letter.repeat(3000) });

  test("that don't fit in 4,096 characters come from a tool, which the others point to", async () => {
    using box = sandbox({ a: createServer("a"), b: createServer("b") });
    await box.cli("list");
    await using client = await connectToServe(box, { flags: DIRECT });

    expect(client.getInstructions().length).toBeLessThanOrEqual(4096);
    expect(client.getInstructions()).toContain("a".repeat(3000));
    expect(client.getInstructions()).toContain(
      "Call read_instructions before you first use the tools of: b.",
    );
    expect(await client.names()).toContain("read_instructions");
    expect(await client.text("read_instructions")).toBe(`Instructions of b:\n${"b".repeat(3000)}`);
  });

  test("that weren't known when the client connected come from that tool too", async () => {
    using box = sandbox({ a: createServer("a") });
    await using client = await connectToServe(box, { flags: DIRECT });

    expect(await client.names()).toContain("read_instructions");
    expect(await client.text("read_instructions")).toContain("a".repeat(3000));
  });
});

describe.each(REVISIONS)("a client on %s", (revision) => {
  test.each([false, true])("passes `_meta` both ways (stateless server: %s)", async (stateless) => {
    const _meta = { "example.com/trace": "7" };
    using box = sandbox({
      s: fixture(
        { stateless, only: true, tools: [createReadTool("context", { _meta })] },
        { protocol: stateless ? REVISIONS[1] : "auto" },
      ),
    });
    await using client = await connectToServe(box, { revision, flags: DIRECT });

    const { tools } = await client.listTools();
    const { content } = await client.callTool({ name: "s__context", _meta });

    expect(tools[0]._meta).toEqual(_meta);
    expect(JSON.parse(content[0].text).meta).toMatchObject(_meta);
  });

  test("hears of an update below an address that it subscribed to", async () => {
    using box = sandbox({ s: fixture({ resources: [{ uri: "file:///notes", text: "" }] }) });
    await box.cli("list");
    await using client = await connectToServe(box, { revision, flags: DIRECT });
    const countSubscriptions = async () =>
      JSON.parse(await client.text("s__stats")).requests["resources/subscribe"];
    await client.follow("file:///notes");
    await expect.poll(countSubscriptions).toBeGreaterThan(0);

    for (const uri of ["file:///notes-old", "file:///notes/a.md"])
      await client.call("s__notify", {
        method: "notifications/resources/updated",
        params: { uri },
      });

    const expected = revision === REVISIONS[0] ? "file:///notes/a.md" : "file:///notes";

    await expect
      .poll(() => listParams(client, "resources/updated").map(({ uri }) => uri))
      .toEqual([expected]);
  });

  test("that starts `serve` in the home folder gets the servers and the restrictions of its project", async () => {
    using box = sandbox({ db: db() });
    box.trust();
    box.write(".pi/mcp.json", { mcpServers: { db: { excludeTools: ["drop"] }, own: fixture() } });
    const roots = () => ({ roots: [{ uri: pathToFileURL(box.cwd).href }] });
    await using client = await connectToServe(
      { ...box, cwd: box.home },
      { revision, answers: { roots } },
    );

    const dropped = await client.call("call_tool", { tool: "db__drop" });

    expect(dropped.isError).toBe(true);
    expect(await client.text("call_tool", { tool: "own__echo" })).toBe("{}");
    expect(readCalledTools(box)).toEqual([]);
  });
});

test("the project of each other root restricts, also one that is opened later, and runs nothing", async () => {
  using box = sandbox({ db: db() });
  const folders = [box.cwd];
  const roots = () => ({ roots: folders.map((folder) => ({ uri: pathToFileURL(folder).href })) });
  await using client = await connectToServe(box, { flags: DIRECT, answers: { roots } });
  expect(await client.names()).toContain("db__drop");

  mkdirSync(box.path("../other"));
  box.write("../other/.pi/mcp.json", {
    mcpServers: { db: { excludeTools: ["drop"] }, own: fixture() },
  });
  folders.push(box.path("../other"));
  await client.sendRootsListChanged();

  await expect.poll(client.names).toEqual(["db__get-env", "db__list_rows", "db__delete_row"]);
});

test("a log level reaches a server that runs and one that starts later, and filters their messages", async () => {
  const createServer = () => fixture({ tools: ["context"] });
  using box = sandbox({ early: createServer(), late: createServer() });
  await box.cli("list");
  await using client = await connectToServe(box, { flags: DIRECT });
  await client.call("early__echo");

  await client.setLoggingLevel("warning");
  for (const level of ["info", "error"])
    await client.call("late__notify", {
      method: "notifications/message",
      params: { level, data: level },
    });

  expect(JSON.parse(await client.text("early__context")).level).toBe("warning");
  expect(JSON.parse(await client.text("late__context")).level).toBe("warning");
  expect(listParams(client, "message").map(({ data }) => data)).toEqual(["error"]);
});

test("the end of a question about a web page reaches the client", async () => {
  using box = sandbox({ s: fixture() });
  const capabilities = { elicitation: { url: {} } };
  await using client = await connectToServe(box, { flags: DIRECT, capabilities });
  const params = { elicitationId: "7" };

  await client.call("s__notify", { method: "notifications/elicitation/complete", params });

  expect(listParams(client, "elicitation/complete")).toEqual([params]);
});

test("find_tools shows a tool's outputSchema", async () => {
  const outputSchema = { type: "object", properties: { total: { type: "number" } } };
  using box = sandbox({ s: fixture({ tools: [createReadTool("sum", { outputSchema })] }) });
  await using client = await connectToServe(box);

  expect(await client.text("find_tools", { describe: "s__sum" })).toContain(
    JSON.stringify(outputSchema),
  );
});

describe("apps", () => {
  const options = { flags: DIRECT, capabilities: { extensions: APPS } };
  const forApp = { _meta: { ui: { visibility: ["app"] } } };
  const createAppServer = (text, fields = {}) =>
    fixture(
      {
        only: true,
        calls: `${text}.calls`,
        resources: [{ uri: "ui://app", text }],
        tools: [
          createReadTool("show", { _meta: { ui: { resourceUri: "ui://app" } } }),
          createReadTool("refresh", forApp),
          createWriteTool("wipe", forApp),
        ],
      },
      fields,
    );

  test("a real app's page can be read, and can call its tool by that tool's own name", async () => {
    using box = sandbox({ app: basicApp() });
    await using client = await connectToServe(box, options);

    const [forModel, forItsApp] = (await client.listTools()).tools;

    expect(forModel).toMatchObject({
      name: "app__get-time",
      _meta: { ui: { visibility: ["model"] } },
    });
    expect(forItsApp).toMatchObject({ name: "get-time", _meta: { ui: { visibility: ["app"] } } });
    expect(await read(client, forModel._meta.ui.resourceUri)).toContain("<html");
    expect((await client.call("get-time")).structuredContent).toHaveProperty("time");
  });

  test("an app's calls obey the access rules, and a client with no apps gets none of its tools", async () => {
    using box = sandbox({ s: createAppServer("s", { excludeTools: ["wipe"] }) });
    await using client = await connectToServe(box, options);
    await using plain = await connectToServe(box, { flags: DIRECT });

    expect(await client.names()).toEqual(["s__show", "show", "refresh"]);
    expect(await plain.names()).toEqual(["s__show"]);

    await Promise.allSettled([client.call("refresh"), client.call("wipe"), plain.call("refresh")]);

    expect(box.lines("~/s.calls")).toEqual(["refresh"]);
  });

  test("two servers' apps stay apart, and a call that could be for either is refused", async () => {
    using box = sandbox({ a: createAppServer("a"), b: createAppServer("b") });
    await using client = await connectToServe(box, options);
    const { tools } = await client.listTools();
    const openApp = (name) =>
      read(client, tools.find((tool) => tool.name === name)._meta.ui.resourceUri);

    expect(await openApp("b__show")).toBe("b");
    await client.call("refresh");
    expect(await openApp("a__show")).toBe("a");

    expect(await client.text("refresh")).toContain("not clear which server's app");
    expect(box.lines("~/a.calls")).toEqual([]);
    expect(box.lines("~/b.calls")).toEqual(["refresh"]);
  });
});
