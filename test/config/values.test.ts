import fc from "fast-check";
import { expect, test } from "vitest";
import { convertValue } from "../../src/clients/read/convert-value.ts";
import { resolveValue } from "../../src/config/resolve.ts";
import { escapeValue } from "../../src/config/values.ts";

const trickyText = fc
  .array(
    fc.constantFrom(
      "$",
      "$$",
      "!",
      "{",
      "}",
      "${",
      "${A}",
      "$A",
      ":-",
      "env:",
      "A",
      " ",
      "\n",
      "é",
    ),
  )
  .map((parts) => parts.join(""));

const resolve = (text, env = {}) =>
  resolveValue(
    text,
    "env.X",
    { server: "s", keys: [], places: { env }, source: { dialect: "pi", runsCommands: true } },
    { readCommandOutput: () => expect.unreachable("ran a command") },
  );

test("an escaped value reads back as itself", () => {
  fc.assert(fc.property(trickyText, (text) => resolve(escapeValue(text)) === text));
});

test("a variable's value is never expanded or run", () => {
  fc.assert(
    fc.property(trickyText, (text) => {
      const value = `!${text}`;

      const resolved = resolve("${V}|$V|${U:-${V}}", { V: value, A: "oops" });

      expect(resolved).toBe(`${value}|${value}|${value}`);
    }),
  );
});

test("an imported literal stays literal around its variables", () => {
  const literal = trickyText.filter((text) => !text.includes("env:"));
  fc.assert(
    fc.property(literal, literal, (before, after) => {
      const converted = convertValue(`${before}\${env:V}${after}`, true, {
        syntax: "editor",
        places: { cwd: "/" },
        notes: new Set(),
      });

      return resolve(converted, { V: "value", A: "oops" }) === `${before}value${after}`;
    }),
  );
});

test("any text resolves, or names an unset variable", () => {
  fc.assert(
    fc.property(trickyText, (text) => {
      try {
        expect(resolve(` ${text}`, { A: "a" })).toMatch(/^ /);
      } catch (error) {
        expect(error.message).toMatch(/^The variable \w+, used in "env.X", is not set/);
      }
    }),
  );
});

test("deeply nested defaults don't overflow the stack", () => {
  expect(resolve(`${"${U:-".repeat(50_000)}x${"}".repeat(50_000)}`)).toContain("x");
});
