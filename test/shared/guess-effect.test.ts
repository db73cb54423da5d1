import { expect, test } from "vitest";
import { guessEffect } from "../../src/shared/guess-effect.ts";

test.each([
  ["listIssues", "read-only"],
  ["slack_get_thread", "read-only"],
  ["get_or_create_branch", "writes"],
  ["search_and_delete", "destructive"],
  ["getaway", "unlabelled"],
])("%s is guessed to be %s", (name, effect) => {
  expect(guessEffect(name)).toBe(effect);
});
