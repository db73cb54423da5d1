import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

test.each([
  ["has never run Pi", undefined, false],
  ["has turned Pi's own MCP support off", { extensions: ["-builtin:mcp"] }, false],
  ["may use Pi's own MCP support", {}, true],
])("a field that Pi doesn't know, for a user who %s", async (_, piSettings, isMentioned) => {
  using box = sandbox({ s: fixture({}, { requestTimeoutMs: 5000 }) });
  if (piSettings) box.write("~/.pi/agent/settings.json", piSettings);

  const { stdout } = await box.cli("doctor");

  expect(stdout.includes("requestTimeoutMs")).toBe(isMentioned);
});
