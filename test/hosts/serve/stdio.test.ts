import { once } from "node:events";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { setKey } from "../../support/canary.ts";
import { protectedServer } from "../../support/oauth.ts";
import { CLI, isRunning, sandbox } from "../../support/sandbox.ts";
import {
  connectStdioClient,
  connectToServe,
  REVISIONS,
  startServeOverHttp,
} from "../../support/serve.ts";
import { everything, filesystem, fixture, stateless } from "../../support/servers.ts";

const GATEWAY = ["find_tools", "call_read_only_tool", "call_tool"];
const READ_ONLY_TOOL = {
  name: "peek",
  description: "Looks at a ledger",
  annotations: { readOnlyHint: true },
};
const question = {
  method: "elicitation/create",
  params: { message: "Who?", requestedSchema: { type: "object", properties: {} } },
};

describe.each(REVISIONS)("a client on %s", (revision) => {
  test("gets its lists from the cache, and only a call starts a server", async () => {
    const toolExposure = { peek: "direct", crash: "hidden" };
    using box = sandbox({
      s: fixture({ tools: [READ_ONLY_TOOL], instructions: "Be brief" }, { toolExposure }),
      other: fixture({ name: "other", instructions: "Ledgers\nAnd much more" }),
    });

    await box.cli("list");
    await using client = await connectToServe(box, { revision, answers: { elicitation() {} } });
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(["s__peek", ...GATEWAY]);
    expect(tools[0].annotations).toEqual(READ_ONLY_TOOL.annotations);
    expect(client.getInstructions()).toMatch(/- other: Ledgers\n\nInstructions of s:\nBe brief$/);
    expect(await client.text("find_tools", { search: "look at ledgers" })).toMatch(
      /^s__peek \(read-only\): Looks/,
    );
    expect(await client.text("find_tools", { server: "other" })).toContain("And much more");

    await Promise.all([client.listPrompts(), client.listResources()]);
    expect(box.starts()).toHaveLength(1);
    expect(box.starts("other")).toHaveLength(1);

    expect(await client.text("s__peek", { a: 1 })).toBe('peek got {"a":1}');
    expect(await client.text("call_tool", { tool: "s__echo", args: '{"b": 2}' })).toBe('{"b":2}');
    expect(await client.text("call_read_only_tool", { tool: "s__peek" })).toBe("peek got {}");
    expect(await client.call("call_read_only_tool", { tool: "s__echo" })).toMatchObject({
      isError: true,
    });
    expect(await client.call("call_tool", { tool: "s__crash" })).toMatchObject({ isError: true });
    await expect(client.call("s__crash")).rejects.toThrow("No MCP tool");
    expect(JSON.parse(await client.text("call_tool", { tool: "s__stats" })).calls).toEqual({
      peek: 2,
      echo: 1,
      stats: 1,
    });
    expect(box.starts("other")).toHaveLength(1);
  });

  test("gets progress, can cancel, and is notified when a list changes", async () => {
    using box = sandbox({ s: fixture() });
    await using client = await connectToServe(box, { revision, flags: ["--direct"] });

    expect(await client.names()).not.toContain("call_tool");

    await client.follow();
    const seen = [];
    await client.call(
      "s__steps",
      { count: 3, ms: 30 },
      { onprogress: ({ progress }) => seen.push(progress) },
    );
    expect(seen.slice(0, 2)).toEqual([1, 2]);

    const stop = new AbortController();
    await expect(
      client.call(
        "s__steps",
        { count: 99, ms: 50 },
        { signal: stop.signal, onprogress: () => stop.abort() },
      ),
    ).rejects.toThrow();
    await expect.poll(async () => JSON.parse(await client.text("s__stats")).cancelled).toBe(1);

    client.heard.length = 0;
    await client.call("s__retool", { tools: ["fresh"] });
    await expect
      .poll(() => client.heard.map(({ method }) => method))
      .toContain("notifications/tools/list_changed");
    expect(await client.names()).toContain("s__fresh");
  });

  test("gets form, sampling and roots requests from servers of either revision", async () => {
    using box = sandbox({ s: fixture(), modern: stateless() });
    const answers = {
      elicitation: () => ({ action: "accept", content: { name: "Bo" } }),
      sampling: () => ({
        role: "assistant",
        model: "m",
        content: { type: "text", text: "Pondered" },
      }),
      roots: () => ({ roots: [{ uri: "file:///theirs" }] }),
    };
    await using client = await connectToServe(box, { revision, answers });
    const call = (tool, args) => client.text("call_tool", { tool, args });
    expect(
      JSON.parse(await call("s__ask", { requests: [question, { method: "roots/list" }] })),
    ).toEqual([answers.elicitation(), answers.roots()]);
    expect(await call("modern__greet")).toBe("Hello, Bo");
    expect(await call("modern__ponder")).toBe("Pondered");
    expect(JSON.parse(await call("s__stats")).calls.ask).toBe(1);
  });

  test("is asked to approve a call, and the call is refused if the client has no forms", async () => {
    using box = sandbox({
      s: fixture({ calls: "calls" }, { exposure: "direct", approveTools: ["echo"] }),
    });
    const replies = [
      { action: "decline" },
      { action: "accept" },
      { action: "accept", content: { allow: "yes" } },
      { action: "accept", content: { allow: "session" } },
    ];
    const messages = [];
    const elicitation = ({ message }) => {
      messages.push(message);
      return replies.shift();
    };
    await using client = await connectToServe(box, { revision, answers: { elicitation } });
    const results = [];
    for (const n of [1, 2, 3, 4, 5]) results.push(await client.text("s__echo", { n }));

    // The second answer is a bare "accept", which some clients give without showing the form to anyone.
    expect(results.slice(0, 2)).toEqual(Array(2).fill(expect.stringContaining("declined")));
    expect(results.slice(2)).toEqual(['{"n":3}', '{"n":4}', '{"n":5}']);
    expect(messages).toEqual([1, 2, 3, 4].map((n) => expect.stringContaining(`n: ${n}`)));

    await using clientWithoutForms = await connectToServe(box, { revision });

    expect(await clientWithoutForms.text("s__echo")).toContain("nobody to ask");
    expect(box.lines("~/calls")).toHaveLength(3);
  });

  test("gets images, structured content, prompts and resources, even from servers that share addresses", async () => {
    using box = sandbox({ a: everything(), b: everything() });

    await box.cli("list");
    await using client = await connectToServe(box, { revision, flags: ["--direct"] });

    expect((await client.call("a__get-tiny-image")).content.map(({ type }) => type)).toContain(
      "image",
    );
    expect(
      (await client.call("a__get-structured-content", { location: "Chicago" })).structuredContent,
    ).toHaveProperty("temperature");

    const prompt = await client.getPrompt({ name: "b__args-prompt", arguments: { city: "Oslo" } });
    expect(prompt.messages[0].content.text).toContain("Oslo");

    const ref = { type: "ref/prompt", name: "b__completable-prompt" };
    expect(
      (await client.complete({ ref, argument: { name: "department", value: "E" } })).completion
        .values,
    ).toEqual(["Engineering"]);

    const uris = (await client.listResources()).resources
      .map(({ uri }) => uri)
      .filter((uri) => uri.endsWith("features.md"));
    expect(uris).toEqual([expect.stringMatching(/^demo:/), `mcp-manager://b/${uris[0]}`]);

    for (const uri of [...uris, "demo://resource/dynamic/text/1"])
      expect((await client.readResource({ uri })).contents).toMatchObject([
        { uri, text: expect.any(String) },
      ]);
    await expect(client.readResource({ uri: "nobody://has/this" })).rejects.toThrow(
      "No server has",
    );
  });
});

/** The real file server, with a folder of its own that its entry doesn't name. */
function createFileServer(box, folder) {
  const [program] = filesystem().args;
  const source = `process.argv[2] = ${JSON.stringify(folder)}; await import(${JSON.stringify(program)});`;

  return filesystem({ args: [box.write("~/files.mjs", source)] });
}

test("a server uses the client's roots if it has some, and otherwise its own folders", async () => {
  using box = sandbox();
  const [given, first, second] = ["given", "first", "second"].map((name) =>
    dirname(box.write(`~/${name}/file`, "")),
  );
  box.servers({ files: createFileServer(box, given) });
  const allowed = (client) => client.text("call_tool", { tool: "files__list_allowed_directories" });
  await using clientWithoutRoots = await connectToServe(box);
  await using serving = await startServeOverHttp(box);
  await using shared = await serving.client({ answers: { roots: () => ({ roots: [] }) } });
  let root = first;
  const roots = () => ({ roots: [{ uri: pathToFileURL(root).href }] });
  await using clientWithRoots = await connectToServe(box, { answers: { roots } });

  await Promise.all([clientWithoutRoots, shared].map(allowed));
  await expect.poll(() => allowed(clientWithRoots)).toContain(first);

  root = second;
  await clientWithRoots.sendRootsListChanged();
  await expect.poll(() => allowed(clientWithRoots)).toContain(second);

  for (const client of [clientWithoutRoots, shared]) expect(await allowed(client)).toContain(given);
});

test("a server that was listed before a stateless client could give its roots gets no other folder", async () => {
  using box = sandbox();
  const [given, root] = ["given", "root"].map((name) => dirname(box.write(`~/${name}/file`, "")));
  box.servers({ files: createFileServer(box, given) });
  const answers = { roots: () => ({ roots: [{ uri: pathToFileURL(root).href }] }) };
  await using client = await connectToServe(box, {
    revision: REVISIONS[1],
    answers,
    flags: ["--direct"],
  });

  await client.listTools();
  const allowed = () => client.text("files__list_allowed_directories");
  expect(await allowed()).not.toContain(box.cwd);
  await expect.poll(allowed).toContain(root);
});

test("a server that asks for roots between a stateless client's calls is not restarted for that", async () => {
  using box = sandbox({ s: fixture({ asksForRootsAt: "now" }) });

  await box.cli("list");
  const answers = { roots: () => ({ roots: [] }) };
  await using client = await connectToServe(box, { revision: REVISIONS[1], answers });
  const call = (tool, args) => client.text("call_tool", { tool, args });
  await call("s__echo");
  box.write("~/now", "");
  await expect.poll(() => box.exists("~/answered")).toBe(true);
  expect(JSON.parse(await call("s__stats")).calls.echo).toBe(1);
});

test("the first listing has the prompts and resources of a server that isn't cached", async () => {
  using box = sandbox({ s: fixture({ resources: [{ uri: "a://1", text: "" }] }), e: everything() });
  await using client = await connectToServe(box);
  const [{ prompts }, { resources }] = await Promise.all([
    client.listPrompts(),
    client.listResources(),
  ]);
  expect(prompts.map(({ name }) => name)).toContain("e__simple-prompt");
  expect(resources.map(({ uri }) => uri)).toContain("a://1");
});

test("a call is not run if its arguments are outside args", async () => {
  using box = sandbox({ s: fixture({ calls: "calls" }) });
  await using client = await connectToServe(box);

  expect(await client.text("call_tool", { tool: "s__echo", arguments: { a: 1 } })).toContain(
    'go in "args", not in "arguments"',
  );

  for (const misplaced of [{ search: "x" }, { args: {}, arguments: { a: 1 } }, { args: "", a: 1 }])
    await client.call("call_tool", { tool: "s__echo", ...misplaced });
  expect(box.lines("~/calls")).toEqual([]);
});

test("with no gateway, a server that needs a key has a tool that says so, until it has one", async () => {
  using box = sandbox({ keyed: fixture({}, { env: { KEY: "${KEY}" } }) });
  await using client = await connectToServe(box, { flags: ["--direct"] });
  const command = expect.stringContaining("mcp-manager secret set keyed KEY");
  expect((await client.listTools()).tools).toMatchObject([
    { name: "keyed__unavailable", description: command },
  ]);
  expect(await client.text("keyed__unavailable")).toEqual(command);

  await setKey(box, "keyed", "KEY");
  await expect.poll(() => client.names()).toContain("keyed__echo");
  expect(await client.names()).not.toContain("keyed__unavailable");
});

test("serve works with no HOME in its environment, as on Windows", async () => {
  using box = sandbox();

  box.servers({ s: fixture({}, { env: { HOME: box.env.HOME } }) });
  const preload = `import os from "node:os"; import { syncBuiltinESMExports } from "node:module";
    os.homedir = () => ${JSON.stringify(box.env.HOME)}; syncBuiltinESMExports();`;
  const args = ["--import", box.write("~/home.mjs", preload), CLI, "serve", "--direct"];
  const client = await connectStdioClient({ cwd: box.cwd, env: { HOME: undefined } }, args);
  expect(await client.names()).toContain("s__echo");

  await client.close();
});

test("resources that were listed once are listed again with no server started", async () => {
  using box = sandbox({ s: fixture({ resources: [{ uri: "a://one", text: "1" }] }) });

  await box.cli("list");
  for (const _ of ["first", "second"]) {
    await using client = await connectToServe(box);
    expect((await client.listResources()).resources).toMatchObject([{ uri: "a://one" }]);
  }
  expect(box.starts()).toHaveLength(2);
});

test("the output limit covers structured content, and an invalid block becomes text", async () => {
  using box = sandbox({ s: fixture({}, { exposure: "direct", maxOutputBytes: 500 }) });
  await using client = await connectToServe(box);
  const result = (given) => client.call("s__result", { result: given });
  const cut = await result({
    content: [{ type: "text", text: "1 row" }],
    structuredContent: { row: "x".repeat(5000) },
  });
  expect(cut.structuredContent).toBeUndefined();
  expect(cut.content[0].text).toMatch(/1 row\n\{"row":"x{1,500}….*Full output/s);
  expect((await result({ content: [{ type: "hologram" }] })).content).toEqual([
    { type: "text", text: '{"type":"hologram"}' },
  ]);
});

test("names are short and distinct for every client", async () => {
  const tools = ["a-b", "a_b", "a.b", "x".repeat(90), `${"x".repeat(90)}y`];
  using box = sandbox({ "my server": fixture({ only: true, tools }, { exposure: "direct" }) });
  await using client = await connectToServe(box);
  const names = await client.names();
  expect(new Set(names.map((name) => name.replaceAll("-", "_"))).size).toBe(5);

  for (const [index, name] of names.entries()) {
    expect(name).toMatch(/^[\w-]{1,55}$/);
    expect(await client.text(name)).toBe(`${tools[index]} got {}`);
  }
});

test("a tool that has stopped being read-only since it was cached is not run as one", async () => {
  using box = sandbox({ s: fixture({ toolsFile: "tools", calls: "calls" }) });
  box.write("~/tools", [READ_ONLY_TOOL]);
  await box.cli("list");
  box.write("~/tools", [{ name: "peek" }]);
  await using client = await connectToServe(box);

  expect(await client.text("call_read_only_tool", { tool: "s__peek" })).toContain("has changed");
  expect(box.lines("~/calls")).toEqual([]);
});

test("a slow server delays Codex's list only briefly, and a later search finds its tools", async () => {
  using box = sandbox({ s: fixture({ waitFor: "ready" }, { exposure: "direct" }) });
  await using client = await connectToServe(box, { name: "codex-mcp-client" });

  expect(await client.names()).toEqual(GATEWAY);

  const found = client.text("find_tools", { search: "echo" });
  box.write("~/ready", "");
  expect(await found).toMatch(/^s__echo/);
});

test("a server that needs a key, trust or a sign-in names the command, and works after it with no restart", async () => {
  using remote = await protectedServer();
  using box = sandbox({
    keyed: fixture({}, { env: { KEY: "${KEY}" } }),
    remote: { url: remote.url },
    broken: fixture({ exit: 1 }),
  });
  box.write(".mcp.json", { mcpServers: { ours: fixture({ name: "ours" }) } });
  await using client = await connectToServe(box);
  const echo = (server) => client.text("call_tool", { tool: `${server}__echo` });
  expect(await echo("keyed")).toContain("mcp-manager secret set keyed KEY");
  expect(await echo("ours")).toContain("mcp-manager trust");
  expect(await echo("remote")).toContain("mcp-manager login remote");
  expect(box.starts("ours")).toEqual([]);

  await setKey(box, "keyed", "KEY");
  await box.cli("trust");
  const login = box.cli("login", "remote");
  await expect.poll(box.opened).toHaveLength(1);

  await Promise.all([fetch(box.opened()[0]), login]);
  expect(await echo("keyed")).toBe("{}");
  expect(await echo("ours")).toBe("{}");
  expect(await echo("remote")).toBe("{}");
});

test("serve never starts itself, and obeys --no-mcp-json and --profile", async () => {
  using box = sandbox({}, {});
  const hidden = box.write("wrapper", `#!/bin/sh\nexec node "${CLI}" serve --direct\n`, {
    mode: 0o755,
  });
  const servers = {
    mm: { command: "node", args: [CLI, "serve"] },
    hidden: { command: hidden },
    s: fixture(),
    out: fixture(),
  };
  box.servers(servers, { profiles: { p: ["mm", "hidden", "s", "team"] } });
  box.trust();
  box.write(".mcp.json", { mcpServers: { team: fixture() } });
  await using client = await connectToServe(box, {
    flags: ["--direct", "--no-mcp-json", "--profile", "p"],
  });

  expect(new Set((await client.names()).map((name) => name.split("__")[0]))).toEqual(
    new Set(["s"]),
  );
  expect(box.starts()).toHaveLength(1);
});

/** Starts `serve` without an SDK client, so that a test can send any line. `send` returns the next answer. */
function startRawClient(box) {
  const child = box.start(process.execPath, [CLI, "serve"]);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = async (line) => {
    child.stdin.write(
      `${typeof line === "string" ? line : JSON.stringify({ jsonrpc: "2.0", ...line })}\n`,
    );
    for (;;) {
      const { value } = await lines.next();
      if ("id" in JSON.parse(value)) return value;
    }
  };
  const params = {
    protocolVersion: REVISIONS[0],
    capabilities: {},
    clientInfo: { name: "raw", version: "1" },
  };
  return { child, send, initialized: send({ id: 0, method: "initialize", params }) };
}
const gatewayCall = (id, tool, args) => ({
  id,
  method: "tools/call",
  params: { name: "call_tool", arguments: { tool, args } },
});

test("a malformed or oversized request gets a protocol error, and the next one works", async () => {
  using box = sandbox({ s: fixture({ banner: "Listening!" }) });
  const { child, send, initialized } = startRawClient(box);
  await initialized;
  for (const [line, id, code] of [
    ["{", null, -32700],
    ["[]", null, -32600],
    [{ id: 1, method: 7 }, 1, -32600],
    [{ id: 2, method: "nothing" }, 2, -32601],
    [{ id: 3, method: "tools/call", params: {} }, 3, -32602],
    [
      `{"jsonrpc":"2.0","id":4,"method":"ping","params":${'{"a":'.repeat(9000)}1${"}".repeat(9000)}}`,
      4,
      -32600,
    ],
    [gatewayCall(5, "s__echo", { text: "x".repeat(65 * 1024 * 1024) }), 5, -32600],
  ])
    expect(JSON.parse(await send(line))).toMatchObject({ id, error: { code } });
  expect(await send(gatewayCall(6, "s__result", { digits: "9007199254740993" }))).toContain(
    '{"id":9007199254740993}',
  );

  child.stdin.end();
  expect((await once(child, "exit"))[0]).toBe(0);
});

test.each(["the end of its input", "SIGINT", "SIGTERM", "SIGKILL"])(
  "no server is left running when serve is ended by %s",
  async (how) => {
    using box = sandbox({ s: fixture({ stubborn: true }) });
    const { child, send, initialized } = startRawClient(box);
    await initialized;
    await send(gatewayCall(1, "s__echo"));
    void send(gatewayCall(2, "s__hang")).catch(() => {});
    if (how.startsWith("SIG")) child.kill(how);
    else child.stdin.end();
    await once(child, "exit");
    await expect.poll(() => box.starts().map(isRunning)).toEqual([false]);
  },
);
