import { expect, test } from "vitest";
import { findMatchingItems } from "../../src/shared/find.ts";

test("a search finishes quickly on input that makes a regular expression backtrack", () => {
  const items = ["a".repeat(200_000)];
  const query = `${"a".repeat(150)}b${"a".repeat(4850)}`;

  expect(findMatchingItems(items, query, (name) => name)).toEqual([]);
});
