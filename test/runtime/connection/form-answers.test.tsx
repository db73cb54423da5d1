import { expect, test } from "vitest";
import { launch } from "../../support/app.tsx";
import { httpFixture } from "../../support/http-server.ts";
import { createIdQuestion, ID } from "../../support/long-integers.ts";
import { sandbox } from "../../support/sandbox.ts";

test.each([
  ["with a session", false, {}],
  ["stateless", true, { protocol: "2026-07-28" }],
])("a server (%s) gets the digits that are typed in its form", async (_, stateless, entry) => {
  const { intercept, answer } = createIdQuestion({ stateless });
  using server = await httpFixture({ stateless }, intercept);
  using box = sandbox({ s: { url: server.url, ...entry } });
  await using app = await launch(box);

  const calling = app.manager.call("s", "ask");
  await app.sees("Which?");
  await app.press("tab", ID, "enter");
  await calling;

  expect(await answer).toContain(`{"id":${ID}}`);
});
