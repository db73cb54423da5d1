import { limitMcpContent } from "@earendil-works/pi-mcp";
import fc from "fast-check";
import { expect, test } from "vitest";
import { truncateMiddle } from "../../../src/runtime/tools/results.ts";
import { createTextArbitrary } from "../../support/random-text.ts";

test("long results are truncated exactly as Pi does it", async () => {
  await fc.assert(
    fc.asyncProperty(
      createTextArbitrary(["a", "é", "日", "😀", "\n"], { minLength: 1 }),
      async (unit) => {
        const text = unit.repeat(Math.ceil(21_000 / unit.length));
        expect(truncateMiddle(Buffer.from(text), 20_480)).toBe(
          (await limitMcpContent([{ type: "text", text }])).content[0].text,
        );
      },
    ),
    { numRuns: 60 },
  );
});
