import { expect, test } from "vitest";
import { httpFixture, reply } from "../../support/http-server.ts";
import { call, script, scriptedModel } from "../../support/model.ts";
import { EXTENSION_FLAGS, isOldestPi, MODEL_FLAGS, runPi } from "../../support/pi.ts";
import { sandbox } from "../../support/sandbox.ts";
import {
  everything,
  everythingOverHttp,
  filesystem,
  fixture,
  memory,
} from "../../support/servers.ts";

// The differences that these functions remove are the ones listed in docs/migrating.md.

const isResourceTool = (name) => /^(?:list|read)_mcp_/.test(name);
const removeDescriptions = (value) =>
  JSON.parse(JSON.stringify(value, (key, item) => (key === "description" ? undefined : item)));

function listDeclarations({ tools }) {
  const all = tools.map((tool) => tool.function).filter(({ name }) => name !== "mcp");
  return Object.fromEntries(
    all.map((tool) => [tool.name, isResourceTool(tool.name) ? removeDescriptions(tool) : tool]),
  );
}

/** Times and the names of temporary files differ from run to run. */
const maskVaryingText = (value, box) =>
  JSON.parse(
    JSON.stringify(value)
      .replaceAll(box.root, "ROOT")
      .replace(/pi-[a-z-]+-[0-9a-f]{16}/g, "FILE")
      .replace(/Wall time[^\\]*/g, "")
      .replace(/\d+:\d\d:\d\d\W*[AP]M/g, "TIME"),
  );

async function runConversation(flags, servers, steps) {
  using box = sandbox(servers);
  box.write("long.txt", "größe ✓ 日本語 👩‍👩‍👧 line\n".repeat(2000));
  using model = await scriptedModel(box, [...steps]);

  await runPi(box, [...flags, ...MODEL_FLAGS, "-p", "Go"]);

  expect(model.results()).toHaveLength(steps.length);

  const last = model.requests.at(-1);
  const messages = last.messages.filter(({ role }) => role === "tool" || role === "user");
  return maskVaryingText(
    { first: listDeclarations(model.requests[0]), last: listDeclarations(last), messages },
    box,
  );
}

async function expectSame(servers, steps) {
  const [builtIn, ours] = await Promise.all([
    runConversation([], servers, steps),
    runConversation(EXTENSION_FLAGS, servers, steps),
  ]);
  expect(ours).toEqual(builtIn);
  return ours;
}

test.skipIf(isOldestPi)(
  "direct tools: the same names, schemas and results as the built-in",
  async () => {
    const odd = fixture(
      {
        tools: [
          "a-b",
          "a_b",
          "x".repeat(70),
          { name: "titled", title: "A title", inputSchema: {} },
        ],
      },
      { exposure: "direct" },
    );
    const servers = {
      every: everything({ exposure: "direct" }),
      files: filesystem({ exposure: "direct" }),
      memory: memory({ exposure: "direct" }),
      "my-srv": odd,
    };
    const result = (value) => call("mcp__my_srv__result", { result: value });
    const blob = (mimeType) => ({
      type: "resource",
      resource: { uri: "file:///a.bin", mimeType, blob: "aGk=" },
    });
    const { first } = await expectSame(servers, [
      call("mcp__every__echo", { message: "hello" }),
      call("mcp__every__get_sum", { a: "2", b: 3 }),
      call("mcp__every__get_sum", { a: "two" }),
      call("mcp__every__get_tiny_image"),
      call("mcp__every__get_resource_links", { count: 2 }),
      call("mcp__every__get_resource_reference", { resourceType: "Text", resourceId: 1 }),
      call("mcp__every__get_structured_content", { location: "Chicago" }),
      call("mcp__every__get_annotated_message", { messageType: "error" }),
      call("mcp__files__read_text_file", { path: "long.txt" }),
      call("mcp__files__read_text_file", { path: "missing.txt" }),
      call("mcp__memory__create_entities", {
        entities: [{ name: "a", entityType: "b", observations: [] }],
      }),
      call("mcp__my_srv__a_b_8ac80e4f"),
      result({
        content: [
          { type: "audio", data: "aGk=", mimeType: "audio/wav" },
          blob("application/zip"),
          blob("application/json"),
          { type: "hologram" },
        ],
      }),
      result({ content: [], structuredContent: { only: "structured" } }),
      result({ content: [], isError: true }),
      call("list_mcp_resources"),
      call("list_mcp_resources", { server: "every" }),
      call("list_mcp_resource_templates"),
      call("read_mcp_resource", {
        server: "every",
        uri: "demo://resource/static/document/features.md",
      }),
      call("read_mcp_resource", { server: "files", uri: "a://b" }),
    ]);
    expect(Object.keys(first)).toEqual(
      expect.arrayContaining([
        "mcp__my_srv__a_b_023273ec",
        "mcp__files__edit_file",
        "read_mcp_resource",
      ]),
    );
  },
);

test.skipIf(isOldestPi)(
  "codemode and tool_search: the same namespaces, signatures and results as the built-in",
  async () => {
    await using remote = await everythingOverHttp();
    const servers = {
      remote: { url: remote.url },
      "my-files": filesystem({
        description: "The project's files",
        toolExposure: { "write_*": "hidden" },
      }),
      memory: memory({ exposure: "deferred" }),
    };
    const { last, messages } = await expectSame(servers, [
      call("tool_search", { query: "search_nodes", limit: 1 }),
      call("mcp__memory__search_nodes", { query: "a" }),
      script('return await api("my-files", "memory", "mcp__remote__get_structured_content")'),
      script('return await describeNamespace("remote")'),
      script("return ALL_TOOLS.map(({ name }) => name).sort()"),
      script('return await tools.mcp__remote__get_structured_content({ location: "Chicago" })'),
      script(
        'return (await tools.mcp__my_files__read_text_file({ path: "long.txt" })).content[0].text.length',
      ),
      script('return await tools.mcp__my_files__read_text_file({ path: "missing.txt" })'),
      script('return await tools.list_mcp_resource_templates({ server: "remote" })'),
    ]);
    expect(last).toHaveProperty("mcp__memory__search_nodes");
    expect(JSON.stringify(messages)).not.toContain("Script failed");
  },
);

test.skipIf(isOldestPi)("we can call every unusual server that the built-in can call", async () => {
  const oddities = {
    sloppy: { sloppy: true },
    paged: { count: 25, pageSize: 10 },
    noisy: { banner: "Listening on stdio!", flood: 1000 },
    repeating: { cursors: "repeat" },
    nulls: { tools: [{ name: "odd", description: null, annotations: null, inputSchema: {} }] },
    nameless: { tools: [{ description: "It has no name" }] },
  };
  using json = await httpFixture({ json: true });
  using sloppyHttp = await httpFixture({ sloppy: true });
  using noStream = await httpFixture(
    {},
    ({ method }, response) => method === "GET" && reply(response, 400),
  );
  const remote = { json, sloppyHttp, noStream };
  const servers = Object.fromEntries([
    ...Object.entries(oddities).map(([name, options]) => [
      name,
      fixture(options, { exposure: "direct" }),
    ]),
    ...Object.entries(remote).map(([name, { url }]) => [name, { url, exposure: "direct" }]),
  ]);
  const steps = Object.keys(servers).map((name) => call(`mcp__${name}__echo`, { from: name }));
  const listReachedServers = async (flags) => {
    const { messages } = await runConversation(flags, servers, steps);
    return Object.keys(servers).filter((from) =>
      messages.some(({ content }) => content === JSON.stringify({ from })),
    );
  };
  const builtIn = await listReachedServers([]);
  expect(builtIn).toContain("json");
  expect(await listReachedServers(EXTENSION_FLAGS)).toEqual(expect.arrayContaining(builtIn));
});
