// What the manager shows to someone who is writing a server.
import { expect, test } from "vitest";
import { selectLogRows } from "../../../src/hosts/tui/selectors/log-rows.ts";
import { selectExchangeLines } from "../../../src/hosts/tui/selectors/logs.ts";
import {
  expandTemplate,
  listTemplateFields,
} from "../../../src/hosts/tui/selectors/uri-template.ts";
import { launch } from "../../support/app.tsx";
import { startTestManager } from "../../support/manager.ts";
import { sandbox } from "../../support/sandbox.ts";
import { everything, fixture } from "../../support/servers.ts";

test("a prompt is run from a form", async () => {
  using box = sandbox({ s: everything() });
  await using app = await launch(box);
  await app.sees("1 up");

  await app.press("B", "args", "enter", "Oslo", "enter");
  await app.sees("✓ done");

  expect(app.text()).toContain("Oslo");
});

test("Try takes a list as words, and shows the structured part beside the text", async () => {
  const properties = {
    tags: { type: "array", items: { type: "string" } },
    digits: { type: "string", default: "7" },
  };
  const annotations = { readOnlyHint: true };
  using box = sandbox({
    s: fixture({
      only: true,
      tools: [{ name: "result", annotations, inputSchema: { type: "object", properties } }],
    }),
  });
  await using app = await launch(box);
  await app.sees("1 up");

  await app.press("2", "t", "a 'b c'", "enter");
  await app.sees("✓ done");

  expect(app.text()).toContain('1 row structuredContent { "id": 7 }');
  expect([...app.ui.getState().lastArguments.values()][0].tags).toEqual(["a", "b c"]);
});

test("a template has a field for each of its parts", () => {
  const template = "repo://{owner}{?branch}";

  expect(listTemplateFields(template)).toMatchObject([
    { name: "owner", required: true },
    { name: "branch", required: false },
  ]);
  expect(expandTemplate(template, { owner: "a b", branch: "" })).toBe("repo://a%20b");
});

test("a protocol message opens whole but masked, and an error result is an error", async () => {
  using box = sandbox({ s: fixture({}, { env: { API_KEY: "a-long-secret-key" } }) });
  await using manager = await startTestManager(box);
  const result = {
    isError: true,
    content: [{ type: "text", text: `${"word ".repeat(2000)}a-long-secret-key END` }],
  };

  await manager.calls.call({ server: "s", name: "result", args: { result } }, { kind: "user" });
  manager.connections.logs.flush();

  const row = selectLogRows(manager.store.getState(), "s", "protocol").at(-1);
  expect(row.answer.exchange.part).toBe("error");
  expect(selectExchangeLines(row).join()).toContain("END");
  expect(selectExchangeLines(row).join()).not.toContain("a-long-secret-key");
});

test("doctor warns of text on stdout", async () => {
  const { command, args } = fixture();
  using box = sandbox({
    s: { command: "sh", args: ["-c", 'echo Listening; exec "$@"', "sh", command, ...args] },
  });

  expect((await box.cli("doctor")).stdout).toMatch(/prints text on stdout.*\n {2}Listening/);
});
