// A fault that the preload fails to inject would let every scenario pass.
import { describe, expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { runWithFault } from "./runner.ts";

function runScript(box, script, fault = undefined) {
  const imports = `
    import { appendFile, openSync, writeFileSync, writeSync } from "node:fs";
    import { open, writeFile } from "node:fs/promises";
    import { promisify } from "node:util";`;

  return runWithFault(box, ["--input-type=module", "-e", imports + script], { fault });
}

describe.each([
  ["writeFileSync", 'writeFileSync("file", Buffer.from("abcd"))'],
  ["appendFile with a callback", 'await promisify(appendFile)("file", "abcd")'],
  ["writeFile with a promise", 'await writeFile("file", "abcd", { flush: true })'],
])("%s", (_, script) => {
  test("is one operation", async () => {
    using box = sandbox();

    const { operations } = await runScript(box, script);

    expect(operations).toHaveLength(1);
    expect(box.read("file")).toBe("abcd");
  });

  test.each([
    { kind: "fail", code: 1, text: undefined },
    { kind: "short", code: 1, text: "ab" },
    { kind: "kill", code: null, text: "abcd" },
    { kind: "short-kill", code: null, text: "ab" },
    { kind: "interrupt", code: null, text: "abcd" },
  ])("gets the fault $kind", async ({ kind, code, text }) => {
    using box = sandbox();

    const run = await runScript(box, script, { kind, at: 1 });

    expect(run.code).toBe(code);
    expect(box.lines("file")[0]).toBe(text);
  });
});

test.each([
  ["a descriptor", 'writeSync(openSync("file", "w"), "abcd")'],
  ["a FileHandle", '(await (await open("file", "w")).write(Buffer.from("abcd"))).bytesWritten'],
])("a short write to %s returns its count", async (_, write) => {
  using box = sandbox();

  const { stdout } = await runScript(box, `console.log(${write})`, { kind: "short", at: 2 });

  expect(stdout).toBe("2\n");
  expect(box.read("file")).toBe("ab");
});
