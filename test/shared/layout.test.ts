import fc from "fast-check";
import { expect, test } from "vitest";
import { clip, measureWidth, wrap } from "../../src/shared/layout.ts";
import { toPlainText } from "../../src/shared/text.ts";

test("wrapping and clipping fit the width, and wrapping loses nothing", () => {
  const text = fc
    .array(fc.constantFrom("a", "word", " ", "\n", "日本", "👩‍👩‍👧", "é", "Runs  "))
    .map((parts) => parts.join(""));
  fc.assert(
    fc.property(text, fc.integer({ min: 4, max: 30 }), (line, width) => {
      const rows = wrap(line, width).map(toPlainText);
      expect(
        Math.max(...[...rows, toPlainText(clip(line, width))].map(measureWidth)),
      ).toBeLessThanOrEqual(width);
      expect(rows.join("").replace(/\s/g, "")).toBe(line.replace(/\s/g, ""));
    }),
  );
});
