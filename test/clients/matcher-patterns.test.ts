import fc from "fast-check";
import { expect, test } from "vitest";
import { convertMatcher } from "../../src/clients/read/matcher-patterns.ts";
import { matchesPattern } from "../../src/shared/patterns.ts";

const PARTS = [
  "a",
  "b",
  "_",
  ".",
  ".*",
  "a+",
  "b?",
  "\\w",
  "[ab]",
  "(a|b_)",
  "(?:ab)*",
  "(?!a)",
  "|",
];

const expression = fc
  .tuple(fc.boolean(), fc.array(fc.constantFrom(...PARTS), { maxLength: 6 }), fc.boolean())
  .map(
    ([hasStart, parts, hasEnd]) => `${hasStart ? "^" : ""}${parts.join("")}${hasEnd ? "$" : ""}`,
  );
const name = fc.string({ unit: fc.constantFrom("a", "b", "_"), maxLength: 6 });

test("the patterns match every name that the regular expression matches", () => {
  fc.assert(
    fc.property(expression, name, (matcher, text) => {
      fc.pre(new RegExp(matcher).test(text));

      expect(convertMatcher(matcher, true).some((pattern) => matchesPattern(pattern, text))).toBe(
        true,
      );
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test.each([
  ["Edit | mcp__db__drop", ["Edit", "mcp__db__drop"]],
  ["^mcp__(db|web)__drop$", ["mcp__db__drop", "mcp__web__drop"]],
  ["mcp__.*__drop", ["*mcp__*__drop*"]],
  ["", ["*"]],
  ["*", ["*"]],
])("%j gives %j", (matcher, patterns) => {
  expect(convertMatcher(matcher, false)).toEqual(patterns);
});
