import { expect, test } from "vitest";
import { httpFixture } from "../../support/http-server.ts";
import { GET_TOOL, ID, ROUNDED, receivedArguments } from "../../support/long-integers.ts";
import { call, script, scriptedModel } from "../../support/model.ts";
import { ask, isOldestPi, rpcPi } from "../../support/pi.ts";
import { sandbox } from "../../support/sandbox.ts";

const NUMBER = JSON.rawJSON(ID);
/** Later versions of Pi wrap a single value in a list. */
const LIST = isOldestPi ? [ID] : ID;

const ROUTES = {
  "a direct call": { exposure: "direct", step: (args) => call("mcp__s__get", args) },
  "a script": {
    exposure: "codemode",
    step: (args) => script(`return await tools.mcp__s__get(${JSON.stringify(args)})`),
  },
  "the gateway": {
    exposure: "codemode",
    hasGateway: true,
    step: (args) => call("mcp", { tool: "s_get", args }),
  },
};

test.each(Object.keys(ROUTES))(
  "in %s, a rounded id is refused, and a string of digits is sent exactly",
  async (route) => {
    const { exposure, hasGateway, step } = ROUTES[route];
    using server = await httpFixture({ tools: [GET_TOOL] });
    using box = sandbox({ s: { url: server.url, exposure } });
    box.write(box.userFile, { ...box.json(), settings: { disableProxyTool: !hasGateway } });
    using model = await scriptedModel(box, [
      step({ id: NUMBER }),
      step({ key: NUMBER }),
      step({ id: ID, key: ID, ids: LIST }),
      step({ ids: `[${ID}]`, mass: 1.989e30 }),
    ]);

    await ask(box);

    const [asInteger, asString] = model.results();
    expect(asInteger).toContain("Write its original digits as a string");
    expect(asString).toContain(ROUNDED);
    expect(receivedArguments(server)).toEqual([
      `{"id":${ID},"key":"${ID}","ids":[${ID}]}`,
      `{"ids":[${ID}],"mass":1.989e+30}`,
    ]);
  },
);

test("a script can send back the ids that it got, even two that round to the same number", async () => {
  const next = "1234567890123450038";
  using server = await httpFixture({ tools: [GET_TOOL] });
  using box = sandbox({ s: { url: server.url } });
  using _ = await scriptedModel(box, [
    script(`await Promise.all(["${ID}", "${next}"].map(async (digits) => {
      const { structuredContent } = await tools.mcp__s__result({ digits });
      await tools.mcp__s__get({ id: structuredContent.id });
    }))`),
  ]);

  await ask(box);

  expect(receivedArguments(server).sort()).toEqual([`{"id":${ID}}`, `{"id":${next}}`]);
});

test("an app's rounded id is refused, and its string of digits is sent exactly", async () => {
  const tools = [GET_TOOL, { name: "show", _meta: { ui: { resourceUri: "ui://app" } } }];
  const resources = [{ uri: "ui://app", mimeType: "text/html", text: "<p>App</p>" }];
  using server = await httpFixture({ tools, resources });
  using box = sandbox({ s: { url: server.url, exposure: "direct" } });
  using _ = await scriptedModel(box, [call("mcp__s__show")]);
  await using pi = rpcPi(box, [], ({ options }) => ({ value: options.at(-1) }));

  await pi.turn();
  await expect.poll(box.opened).toHaveLength(1);

  async function callFromApp(args) {
    const body = JSON.stringify({ method: "tools/call", params: { name: "get", arguments: args } });
    const response = await fetch(`${box.opened()[0]}request`, { method: "POST", body });
    return response.text();
  }

  expect(await callFromApp({ id: Number(ID) })).toContain(ROUNDED);
  expect(await callFromApp({ key: Number(ID) })).toContain(ROUNDED);

  await callFromApp({ id: ID });
  expect(receivedArguments(server)).toEqual([`{"id":${ID}}`]);
});
