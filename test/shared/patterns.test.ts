import fc from "fast-check";
import { expect, test } from "vitest";
import { matchesPattern } from "../../src/shared/patterns.ts";
import { createTextArbitrary } from "../support/random-text.ts";

test("a pattern matches as its regular expression would", () => {
  fc.assert(
    fc.property(
      createTextArbitrary("ab*", { maxLength: 7 }),
      createTextArbitrary("ab"),
      (pattern, name) =>
        matchesPattern(pattern, name) ===
        new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name),
    ),
    { numRuns: 3000 },
  );
});

test("a pattern finishes quickly on input that makes a regular expression backtrack", () => {
  expect(matchesPattern(`${"*a".repeat(200)}*b*`, "a".repeat(200_000))).toBe(false);
});
