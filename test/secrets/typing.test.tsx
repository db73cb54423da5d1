import { expect, test } from "vitest";
import { hideTypedSecrets } from "../../src/secrets/typed-secrets.ts";
import { launch } from "../support/app.tsx";
import { CANARY } from "../support/canary.ts";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const DOTS = "•".repeat(CANARY.length);

test.each([
  ["https://ada:hunter", "https://ada:••••••"],
  ["https://ada:123", "https://ada:•••"],
  ["server db://ada:a/b --fast", "server db://ada:••• --fast"],
  ["URL='redis://:hunter", "URL='redis://:••••••"],
  ["https://ada:hunter@db:5432", "https://ada:••••••@db:5432"],
  ["http://localhost:3000"],
  ["http://127.0.0.1:3000"],
  ["http://[::1]:3000"],
  ["http://box:3000/mcp"],
  ["http://${HOST:-box}:${PORT}/mcp"],
  ["https://ada:${PASSWORD"],
])("the address %s is shown without its password", (typed, shown = typed) => {
  expect(hideTypedSecrets({ kind: "text", secret: "values" }, typed)).toBe(shown);
});

test.each([
  ['{"phrase": "ab', '{"phrase": "••'],
  ['{"user": "ada", "phrase": "a\\"b", "n": 1}', '{"user": "ada", "phrase": "••••", "n": 1}'],
  ['{"login": {"phrase":"ab"}}', '{"login": {"phrase":"••"}}'],
])("the JSON %s is shown without its password", (typed, shown) => {
  const bounds = { properties: { phrase: { type: "string", format: "password" } } };

  expect(hideTypedSecrets({ kind: "json", bounds }, typed)).toBe(shown);
});

test.each([
  ["Add", ["a"]],
  ["Edit", ["e", "tab", "ctrl+u"]],
])("%s hides a URL's password before its @ is typed", async (_, keys) => {
  using box = sandbox({ s: { url: "http://127.0.0.1:9/mcp", enabled: false } });
  await using app = await launch(box);

  await app.press(...keys, `https://ada:${CANARY}`);

  expect(app.text()).toContain(`https://ada:${DOTS}`);
});

test("a password in Try reaches the server, and no screen or log", async () => {
  const properties = { phrase: { type: "string", format: "password" } };
  const tools = [{ name: "log_in", inputSchema: { type: "object", properties } }];
  const options = { only: true, tools, aliases: { log_in: "pid" }, logsCalls: true, record: "got" };
  using box = sandbox({ s: fixture(options) });
  await using app = await launch(box);

  await app.press("2", "t", CANARY);
  expect(app.text()).toContain(DOTS);

  await app.press("ctrl+r");
  expect(app.text()).toContain(`{"phrase":"${DOTS}"}`);

  await app.press("ctrl+r");
  expect(app.text()).toContain(DOTS);

  await app.press("enter");
  expect(app.text()).toContain('phrase: "••••"');

  await app.press("down", "enter");
  await expect
    .poll(() => app.manager.readLogLines("s", "stderr").join())
    .toContain('{"phrase":"••••"}');
  expect(box.read("~/got")).toContain(CANARY);
  expect(app.manager.readLogLines("s", "protocol").join()).not.toContain(CANARY);

  await app.press("escape", "5");
  await app.sees('phrase: "••••"');
});
