import { expect, test } from "vitest";
import { launch } from "../support/app.tsx";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const question = (properties = {}) => ({
  method: "elicitation/create",
  params: { message: "Which one?", requestedSchema: { type: "object", properties } },
});
const sending = (app, message) =>
  app.manager.call("s", "raw", { line: JSON.stringify({ jsonrpc: "2.0", ...message }) });

test("a question with id 0 closes when it is cancelled", async () => {
  using box = sandbox({ s: fixture() });
  await using app = await launch(box);
  await sending(app, { id: 0, ...question() });
  await app.sees("Which one?");
  await sending(app, { method: "notifications/cancelled", params: { requestId: 0 } });
  await expect.poll(app.text).not.toContain("Which one?");
});

test("a request with id 0 is answered with that id", async () => {
  using box = sandbox({ s: fixture() });
  await using app = await launch(box);
  await sending(app, { id: 0, method: "ping" });
  await expect.poll(() => app.manager.logsOf("s", "protocol")).toContain('→ {"result":{},"id":0}');
});

test.each([
  { anyOf: [{ type: "string" }, { type: "null" }], default: null },
  { type: ["string", "null"] },
])("a question's optional field %j is a form", async (nickname) => {
  using box = sandbox({ s: fixture() });
  await using app = await launch(box);
  const answers = app.manager.text("s", "ask", { requests: [question({ nickname })] });
  await app.sees("Which one?");
  await app.press("tab", "Bo", "enter");
  expect(JSON.parse(await answers)).toEqual([{ action: "accept", content: { nickname: "Bo" } }]);
});
