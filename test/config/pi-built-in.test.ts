import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

test.each([
  ["has never run Pi", {}, false],
  [
    "has turned Pi's own MCP support off",
    { "settings.json": { extensions: ["-builtin:mcp"] } },
    false,
  ],
  ["has settings for Pi", { "settings.json": {} }, true],
  ["has run Pi, and changed no setting", { "auth.json": {} }, true],
])("a field that Pi doesn't know, for a user who %s", async (_, piFiles, isMentioned) => {
  using box = sandbox({ s: fixture({}, { requestTimeoutMs: 5000 }) });
  for (const [name, content] of Object.entries(piFiles)) box.write(`~/.pi/agent/${name}`, content);

  const { stdout } = await box.cli("doctor");

  expect(stdout.includes("requestTimeoutMs")).toBe(isMentioned);
});
