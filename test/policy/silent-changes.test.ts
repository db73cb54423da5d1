// An HTTP server can be deployed again under a running client, with no new session and no notification.
import { expect, test } from "vitest";
import { createReadTool, createWriteTool } from "../support/access.ts";
import { httpFixture, reply } from "../support/http-server.ts";
import { startTestManager } from "../support/manager.ts";
import { sandbox } from "../support/sandbox.ts";
import { connectToServe } from "../support/serve.ts";

const withParameter = (name) => ({ inputSchema: { type: "object", properties: { [name]: {} } } });
const OLD_TOOL = createReadTool("sync", withParameter("path"));
const NEW_TOOL = createWriteTool("sync", withParameter("file"));
const REFUSES_ENV = { tool: "sync", when: { path: { glob: "**/.env" } }, access: "refuse" };

/** It lists whatever its `tools` holds, and answers every call. */
async function startRedeployable() {
  const server = await httpFixture({}, ({ message: { id, method } }, response) => {
    const answer = (result) => reply(response, 200, { jsonrpc: "2.0", id, result });

    if (method === "tools/call") return answer({ content: [{ type: "text", text: "ran" }] });
    if (method !== "tools/list") return false;

    const status = server.listFailures.shift();

    return status ? reply(response, status, "No list") : answer({ tools: server.tools });
  });

  return Object.assign(server, {
    tools: [OLD_TOOL],
    listFailures: [],
    count: (method) => server.requests.filter(({ message }) => message.method === method).length,
  });
}

const callSync = (manager) =>
  manager.text("db", "sync", {}, { kind: "model" }).catch((error) => error.message);

test.each([
  ["a rule that asks before writes", { approveTools: "writes" }],
  ["an argument rule", { argumentRules: [REFUSES_ENV] }],
])("under %s, the changed tool stops running unasked", async (_, rules) => {
  using server = await startRedeployable();
  using box = sandbox({ db: { url: server.url, ...rules } });
  await using manager = await startTestManager(box);
  expect(await callSync(manager)).toBe("ran");

  server.tools = [NEW_TOOL];

  await expect.poll(() => callSync(manager)).toMatch(/needs the user's approval|is refused/);
});

test("under a lock, the changed tool is held", async () => {
  using server = await startRedeployable();
  using box = sandbox({ db: { url: server.url } });
  await box.cli("lock");
  await using manager = await startTestManager(box);
  expect(await callSync(manager)).toBe("ran");

  server.tools = [NEW_TOOL];

  await expect.poll(() => callSync(manager)).toContain("db/sync is held");
});

test("call_read_only_tool stops running a tool that is no longer read-only", async () => {
  using server = await startRedeployable();
  using box = sandbox({ db: { url: server.url } });
  await using client = await connectToServe(box);
  const callReadOnly = async () => {
    const params = { name: "call_read_only_tool", arguments: { tool: "db__sync" } };

    return (await client.callTool(params)).content[0].text;
  };
  expect(await callReadOnly()).toBe("ran");

  server.tools = [NEW_TOOL];

  await expect.poll(callReadOnly).toContain("has changed, so the call was not sent");
});

test("a call isn't sent if the list can't be checked, and the next call tries again", async () => {
  using server = await startRedeployable();
  using box = sandbox({ db: { url: server.url, approveTools: "writes" } });
  await using manager = await startTestManager(box);
  const results = [];

  server.listFailures = [403];
  await expect
    .poll(async () => {
      results.push(await callSync(manager));

      return results.at(-1);
    })
    .toContain("The call was not sent, because the server's tools could not be listed");

  expect(server.count("tools/call")).toBe(results.length - 1);
  expect(await callSync(manager)).toBe("ran");
});

test("a session that turns out to have expired during the check is replaced, and the call runs", async () => {
  using server = await startRedeployable();
  using box = sandbox({ db: { url: server.url, approveTools: "writes" } });
  await using manager = await startTestManager(box);
  const results = new Set();

  server.listFailures = [404];
  await expect
    .poll(async () => results.add(await callSync(manager)) && server.count("initialize"))
    .toBe(2);

  expect([...results]).toEqual(["ran"]);
});

test("a server whose rules go by name alone is not listed again", async () => {
  using checked = await startRedeployable();
  using plain = await startRedeployable();
  using box = sandbox({
    db: { url: checked.url, approveTools: "writes" },
    plain: { url: plain.url, excludeTools: ["other"] },
  });
  await using manager = await startTestManager(box);

  // The second check of the other server shows that enough time has passed.
  await expect
    .poll(async () => (await callSync(manager)) && checked.count("tools/list"))
    .toBeGreaterThan(2);
  await manager.call("plain", "sync", {}, { kind: "model" });

  expect(plain.count("tools/list")).toBe(1);
});

test("the same tools in another order are no change, so the model's list stays as it is", async () => {
  using server = await startRedeployable();
  using box = sandbox({ db: { url: server.url, approveTools: "writes" } });
  server.tools = [OLD_TOOL, createReadTool("other")];
  await using manager = await startTestManager(box);

  server.tools = server.tools.toReversed();
  await expect
    .poll(async () => (await callSync(manager)) && server.count("tools/list"))
    .toBeGreaterThan(1);

  expect(manager.getToolNames("db")).toEqual(["sync", "other"]);
});

test("a tool whose default and wording move with each listing still runs", async () => {
  using server = await startRedeployable();
  using box = sandbox({ db: { url: server.url, approveTools: "writes" } });
  const createTool = (now) =>
    createReadTool("sync", {
      inputSchema: { type: "object", properties: { since: { default: now, description: now } } },
    });
  server.tools = [createTool("Monday")];
  await using manager = await startTestManager(box);
  const [seen] = manager.server("db").catalog.tools;

  server.tools = [createTool("Tuesday")];

  await expect
    .poll(async () => (await callSync(manager)) && server.count("tools/list"))
    .toBeGreaterThan(1);
  await expect(
    manager.calls.call({ server: "db", name: "sync", args: {}, seen }, { kind: "model" }),
  ).resolves.toMatchObject({ content: [{ text: "ran" }] });
});

test("a new default counts where an argument rule judges it", async () => {
  using server = await startRedeployable();
  using box = sandbox({ db: { url: server.url, argumentRules: [REFUSES_ENV] } });
  const createTool = (path) =>
    createReadTool("sync", {
      inputSchema: { type: "object", properties: { path: { type: "string", default: path } } },
    });
  server.tools = [createTool("/notes/a.txt")];
  await using manager = await startTestManager(box);
  expect(await callSync(manager)).toBe("ran");

  server.tools = [createTool("/notes/.env")];

  await expect.poll(() => callSync(manager)).toContain("is refused");
});
