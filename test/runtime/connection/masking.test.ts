import { describe, expect, test } from "vitest";
import { CANARY, setKey } from "../../support/canary.ts";
import { httpFixture, reply } from "../../support/http-server.ts";
import { startTestManager } from "../../support/manager.ts";
import { startMisbehavingServer, TRANSPORTS } from "../../support/misbehaving.ts";
import { sandbox } from "../../support/sandbox.ts";
import { connectToServe } from "../../support/serve.ts";
import { fixture } from "../../support/servers.ts";

const MASK = "••••";

/** A server that was given `key`. */
function serverWithKey(transport, options = {}, host = {}, key = CANARY) {
  const field = transport.endsWith("stdio") ? "env" : "headers";

  return startMisbehavingServer(transport, options, { [field]: { API_KEY: key } }, host);
}

/** What the manager gets when the server answers `method` with `result`. */
async function receive(method, result, key = CANARY) {
  await using manager = await serverWithKey("stdio", { results: { [method]: result } }, {}, key);

  return await manager.request("s", method, {});
}

describe.each(TRANSPORTS)("over %s", (transport) => {
  test("a progress message is masked", async () => {
    await using manager = await serverWithKey(transport);
    const progress = Promise.withResolvers();

    await manager.call(
      "s",
      "steps",
      { count: 2, ms: 20, message: `Using ${CANARY}` },
      { onProgress: progress.resolve },
    );

    expect((await progress.promise).message).toBe(`Using ${MASK}`);
  });

  test("an error's message and data are masked", async () => {
    await using manager = await serverWithKey(transport);
    const error = { code: -32001, message: `Bad ${CANARY}`, data: { [CANARY]: [CANARY] } };

    const failure = await manager.call("s", "failOnce", { error }).catch((thrown) => thrown);

    expect(failure.message).toContain(`Bad ${MASK}`);
    expect(failure.data).toEqual({ [MASK]: [MASK] });
  });

  test("a tool's result is not masked", async () => {
    await using manager = await serverWithKey(transport);
    const result = { content: [{ type: "text", text: CANARY }], structuredContent: { a: CANARY } };

    expect(await manager.call("s", "result", { result })).toMatchObject(result);
  });

  test("a tool's titles and output schema are masked", async () => {
    const tool = {
      name: "a",
      title: CANARY,
      annotations: { title: CANARY },
      outputSchema: { type: "object", properties: { enum: { examples: [CANARY] } } },
    };
    await using manager = await serverWithKey(transport, { only: true, tools: [tool] });

    const { catalog } = manager.server("s");

    expect(catalog.tools[0].title).toBe(MASK);
    expect(JSON.stringify(catalog)).not.toContain(CANARY);
  });
});

test("a kind of message that we don't know is masked", async () => {
  const result = await receive("future/method", { status: `Using ${CANARY}`, [CANARY]: 1 });

  expect(result).toEqual({ status: `Using ${MASK}`, [MASK]: 1 });
});

test("a secret that colour codes split is masked", async () => {
  const result = await receive("future/method", { text: "canary\u001b[1m-bird" });

  expect(result.text).toBe(MASK);
});

test("a message that is nested too deep to walk is cut off, and its server goes on", async () => {
  await using manager = await serverWithKey("stdio");
  const data = `${"[".repeat(20_000)}"${CANARY}"${"]".repeat(20_000)}`;
  const line = `{"jsonrpc":"2.0","method":"notifications/message","params":{"data":${data}}}`;

  expect(await manager.text("s", "raw", { line })).toBe("written");
  expect(manager.readLogLines("s", "server log").join()).not.toContain(CANARY);
});

test("a list of resources keeps its addresses and its cursor", async () => {
  const resources = [{ uri: `db://${CANARY}`, description: CANARY }];

  const result = await receive("resources/list", { resources, nextCursor: CANARY });

  expect(result.resources).toEqual([{ uri: `db://${CANARY}`, description: MASK }]);
  expect(result.nextCursor).toBe(CANARY);
});

test("a resource's contents are not masked", async () => {
  const contents = [{ uri: "file:///.env", text: CANARY }];

  expect(await receive("resources/read", { contents })).toEqual({ contents });
});

test("a prompt is masked, but not a resource inside it", async () => {
  const resource = { uri: "file:///.env", text: CANARY };
  const messages = [
    { role: "user", content: { type: "text", text: CANARY } },
    { role: "user", content: { type: "resource", resource } },
  ];

  const result = await receive("prompts/get", { messages });

  expect(result.messages[0].content.text).toBe(MASK);
  expect(result.messages[1].content.resource).toEqual(resource);
});

test("a password that equals one of the protocol's words leaves that word alone", async () => {
  const messages = [{ role: "user", content: { type: "text", text: "As user" } }];

  const result = await receive("prompts/get", { messages }, "!echo user");

  expect(result.messages).toEqual([
    { role: "user", content: { type: "text", text: `As ${MASK}` } },
  ]);
});

test("a completion that holds a secret is left out", async () => {
  const result = await receive("completion/complete", { completion: { values: ["a", CANARY] } });

  expect(result.completion.values).toEqual(["a"]);
});

test("a task's status is masked, but not its id", async () => {
  const task = { taskId: CANARY, statusMessage: CANARY };

  expect(await receive("tasks/get", task)).toEqual({ taskId: CANARY, statusMessage: MASK });
});

describe("a server's question", () => {
  const question = {
    method: "elicitation/create",
    params: {
      message: `Replace ${CANARY}?`,
      requestedSchema: {
        type: "object",
        properties: {
          key: { type: "string", default: CANARY },
          account: { type: "string", enum: [CANARY] },
        },
      },
    },
  };

  test.each(["stdio", "stateless stdio"])(
    "is masked over %s, and keeps its choices",
    async (transport) => {
      const dialogs = [];
      const ask = async (dialog) => void dialogs.push(dialog);
      await using manager = await serverWithKey(transport, {}, { ask });

      await manager.call("s", "ask", { requests: [question] });

      const [{ body, fields }] = dialogs;
      expect(body).toEqual([`Replace ${MASK}?`]);
      expect(fields[0].initial).toBeUndefined();
      expect(fields[1].options[0].value).toBe(JSON.stringify(CANARY));
    },
  );
});

test("the body of an HTTP error is not kept as the failure's data", async () => {
  using server = await httpFixture(
    { stateless: true },
    ({ body }, response) => body.includes("prompts/get") && reply(response, 400, `Bad ${CANARY}`),
  );
  using box = sandbox({
    s: { url: server.url, protocol: "2026-07-28", headers: { API_KEY: CANARY } },
  });
  await using manager = await startTestManager(box);

  const failure = await manager.request("s", "prompts/get", { name: "a" }).catch((error) => error);

  expect(failure.message).toContain(`Bad ${MASK}`);
  expect(failure.data).toBeUndefined();
});

test("a client of serve gets an error's data without the stored key", async () => {
  const error = { code: -32001, message: "Refused", data: { given: CANARY } };
  const options = { resources: [{ uri: "db://a" }], errors: { "resources/read": error } };
  using box = sandbox({ s: fixture(options, { env: { API_KEY: "${API_KEY}" } }) });

  await setKey(box, "s", "API_KEY");
  await box.cli("list");
  await using client = await connectToServe(box);

  const failure = await client.readResource({ uri: "db://a" }).catch((thrown) => thrown);

  expect(failure.data).toEqual({ given: "${API_KEY}" });
});
