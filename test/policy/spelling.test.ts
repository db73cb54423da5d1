import fc from "fast-check";
import { expect, test } from "vitest";
import { filterNamedTools, mayOverlap } from "../../src/policy/spelling.ts";
import { ToolNames } from "../../src/shared/naming.ts";
import { createTextArbitrary } from "../support/random-text.ts";

test.each([
  ["get_env", ["get-env"]],
  ["my-files/get-env", ["get-env"]],
  [" Get_Ｅnv ", ["get-env"]],
  ["get/*", []],
  ["my_files_get_env", ["get-env"]],
  ["mcp__my_files__get_*", ["get-env"]],
  ["mcp__*__read_file", ["read.file"]],
  ["mcp__my_files__get_env_20d3ba6c", []],
  [new ToolNames().assign("my-files", ["get-env", "get_env"])[0], ["get-env"]],
  ["*file*", ["read.file"]],
  ["m*", []],
  ["删除", ["删除"]],
])("the rule %s names %j", (rule, named) => {
  expect(filterNamedTools("my-files", rule, ["get-env", "read.file", "删除", "查询"])).toEqual(
    named,
  );
});

test("two rules that match one tool are known to overlap", () => {
  const rule = fc
    .tuple(
      fc.constantFrom("", "", "s_", "mcp__s__", "*__"),
      createTextArbitrary("as-_*", { maxLength: 4 }),
    )
    .map((parts) => parts.join(""));
  fc.assert(
    fc.property(
      rule,
      rule,
      createTextArbitrary("as-_", { minLength: 1, maxLength: 4 }),
      (first, second, tool) => {
        const bothMatch = [first, second].every(
          (candidate) => filterNamedTools("s", candidate, [tool]).length > 0,
        );
        return !bothMatch || mayOverlap("s", first, second);
      },
    ),
    { numRuns: 20_000 },
  );
});
