import { expect, test } from "vitest";
import { CallDataFilter } from "../../../src/runtime/usage/call-data-filter.ts";
import { findFilesContaining } from "../../support/canary.ts";
import { startTestManager } from "../../support/manager.ts";
import { sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";

test("a call's arguments stay out of a saved failure, however many calls came after it", async () => {
  using box = sandbox({ s: fixture({ logsCalls: true }), other: fixture({ name: "other" }) });
  await using manager = await startTestManager(box);

  await manager.call("s", "pid", { word: "argument-1" });
  await manager.call("s", "pid", { large: `argument-2 ${"a long text ".repeat(30_000)}` });
  for (let count = 0; count < 250; count++) await manager.call("other", "pid");

  await manager.call("s", "crash").catch(() => {});
  await manager.close();

  expect((await box.cli("logs")).stdout).toContain('called with {"word":"••••"}');
  expect(findFilesContaining(box, "argument-")).toEqual([]);
  expect(findFilesContaining(box, "long text")).toEqual([]);
});

test.each([
  ["a line of a value", "first line\nsecond line", "got second line.", "got ••••."],
  ["an escaped value", 'say "hello"', '{"a":"say \\"hello\\""}', '{"a":"••••"}'],
  [
    "a value that Python escaped",
    "Иванов",
    String.raw`"\u0418\u0432\u0430\u043d\u043e\u0432"`,
    '"••••"',
  ],
  ["a value that .NET escaped", "José", String.raw`"Jos\u00E9"`, '"••••"'],
  ["a value that Go escaped", "é & b", String.raw`"é \u0026 b"`, '"••••"'],
  ["a value in Python's bytes", "José", String.raw`b'Jos\xc3\xa9'`, "b'••••'"],
  ["a value in an address", "a b&c", "GET /?q=a%20b%26c", "GET /?q=••••"],
  ["a number", 123456, "pin 123456", "pin ••••"],
  [
    "a value that was cut short",
    "0123456789abcdefghijklmnopqrstuvwxyz",
    "0123456789abcdefghij…",
    "••••…",
  ],
])("%s is masked", (_, value, logged, expected) => {
  const filter = new CallDataFilter();

  filter.remember({ value });

  expect(filter.mask(logged)).toBe(expected);
});

test("an error is still readable after 100,000 calls", () => {
  const filter = new CallDataFilter();
  const error = "TypeError: Cannot read properties of undefined, at handle (server.js:10:5)";

  for (let id = 0; id < 100_000; id++) filter.remember({ query: `find the record ${id}` });

  expect(filter.mask(error)).toBe(error);
  expect(filter.mask("find the record 0")).toBe("••••");
});
