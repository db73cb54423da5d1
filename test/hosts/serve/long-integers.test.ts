import { describe, expect, test } from "vitest";
import { httpFixture } from "../../support/http-server.ts";
import {
  createIdQuestion,
  GET_TOOL,
  ID,
  ROUNDED,
  receivedArguments,
} from "../../support/long-integers.ts";
import { sandbox } from "../../support/sandbox.ts";
import { connectToServe, REVISIONS, startServeOverHttp } from "../../support/serve.ts";

describe.each(REVISIONS)("on revision %s", (revision) => {
  test.each(["stdio", "HTTP"])("over %s, only exact digits reach the server", async (transport) => {
    using server = await httpFixture({ tools: [GET_TOOL] });
    using box = sandbox({ s: { url: server.url } });
    await using http = transport === "HTTP" ? await startServeOverHttp(box) : undefined;
    await using client = await (http
      ? http.client({ revision })
      : connectToServe(box, { revision }));

    const callDirectly = (args) => client.text("s__get", args);
    const callGateway = (args) => client.text("call_tool", { tool: "s__get", args });

    for (const send of [callDirectly, callGateway]) {
      expect(await send({ id: Number(ID) })).toContain(ROUNDED);
      await send({ id: ID });
      await send({ id: JSON.rawJSON(ID) });
    }
    await callGateway(`{"id": ${ID}}`);

    expect(receivedArguments(server)).toEqual(Array(5).fill(`{"id":${ID}}`));
  });

  test.each([
    ["a rounded id is refused", Number(ID), ROUNDED],
    ["a string of digits is sent exactly", ID, `{"id":${ID}}`],
  ])("in a form's answer, %s", async (_, id, expected) => {
    const { intercept, answer } = createIdQuestion({ stateless: false });
    using server = await httpFixture({}, intercept);
    using box = sandbox({ s: { url: server.url } });
    const answers = { elicitation: () => ({ action: "accept", content: { id } }) };
    await using client = await connectToServe(box, { revision, answers });

    await client.call("s__ask");

    expect(await answer).toContain(expected);
  });
});
