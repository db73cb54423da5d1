import fc from "fast-check";
import { expect, test } from "vitest";
import { ToolNames } from "../../src/shared/naming.ts";
import { createTextArbitrary } from "../support/random-text.ts";

test("tool names are valid, unique and stable", () => {
  const tools = fc.uniqueArray(
    fc.oneof(
      createTextArbitrary("ab._-é", { minLength: 1, maxLength: 3 }),
      createTextArbitrary("ab", { minLength: 60, maxLength: 80 }),
    ),
  );
  fc.assert(
    fc.property(tools, tools, (first, second) => {
      const names = new ToolNames();
      const given = [
        ...names.assign("a", first),
        ...names.assign("a_", second),
        ...names.assign("a__a", second),
      ];
      expect(new Set(given).size).toBe(given.length);

      for (const name of given) expect(name).toMatch(/^mcp__\w{1,59}$/);
      expect(names.assign("a", first.toReversed()).reverse()).toEqual(given.slice(0, first.length));
    }),
  );
});
