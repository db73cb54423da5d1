// Working on only the edited part of a file must give what the whole file would.
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyReversal, createReversal } from "../../src/changes/history/reversal.ts";
import { createMaskedDiff } from "../../src/config/text/diff.ts";
import { findEditedPart, takeWhole } from "../../src/config/text/edited-part.ts";
import { JSONC } from "../../src/config/text/formats.ts";

const WHOLE_FILE = { ...JSONC, findEditedPart: takeWhole };

const createEntry = (at) => ({
  command: "server",
  args: ["--verbose", "--token", `hunter-${at}`, "--port", `${at}`],
  env: { API_KEY: `hunter-${at}`, REGION: "north" },
});

function createConfig(count, indent, eol) {
  const entries = Array.from({ length: count }, (_, at) => [`s${at}`, createEntry(at)]);
  const config = { settings: { usage: true }, mcpServers: Object.fromEntries(entries), notes: [1] };

  return JSON.stringify(config, null, indent)
    .replace('"s2"', '/* "--token",\n\n "hunter" */ "s2"')
    .replaceAll("\n", eol);
}

const patch = fc.record({
  path: fc
    .tuple(fc.nat(9), fc.constantFrom([], ["enabled"], ["env", "REGION"], ["env", "API_KEY"]))
    .map(([at, rest]) => ["mcpServers", `s${at}`, ...rest]),
  value: fc.constantFrom(undefined, false),
});

const edit = fc
  .tuple(
    fc.integer({ min: 1, max: 9 }),
    fc.constantFrom(0, 2, "\t"),
    fc.constantFrom("\n", "\r\n"),
    fc.array(patch, { minLength: 1, maxLength: 2 }),
  )
  .map(([count, indent, eol, patches]) => {
    const before = createConfig(count, indent, eol);

    return { before, after: JSONC.patch(before, patches, "") };
  });

test("the undo record is the same as for the whole file", () => {
  fc.assert(
    fc.property(edit, ({ before, after }) => {
      const { reversal } = createReversal(before, after);

      expect(reversal).toEqual(createReversal(before, after, WHOLE_FILE).reversal);
      expect(applyReversal(reversal, after, "before")).toBe(before);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a diff shows no secret, and gives the lines' numbers in the file", () => {
  fc.assert(
    fc.property(edit, ({ before, after }) => {
      const diff = createMaskedDiff(before, after);
      const [, number] = /^@ line (\d+)/.exec(diff[0] ?? "") ?? [];

      expect(diff.join()).not.toContain("hunter");

      const isWholeLine = number && diff[1].startsWith(" ") && !diff[1].includes("•");
      if (isWholeLine) expect(after.split("\n")[number - 1]).toContain(diff[1].slice(1));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("the part doesn't grow with the file", () => {
  const before = createConfig(500, 2, "\n");
  const after = JSONC.patch(
    before,
    [{ path: ["mcpServers", "s250", "enabled"], value: false }],
    "",
  );

  expect(findEditedPart(before, after).after.length).toBeLessThan(1000);
});

test("nor does it take in a large value just above the edit", () => {
  const config = { notes: Array(20_000).fill("note"), mcpServers: { s: { command: "s" } } };
  const before = JSON.stringify(config, null, 2);
  const after = JSONC.patch(before, [{ path: ["mcpServers", "s", "enabled"], value: false }], "");

  expect(findEditedPart(before, after).after.length).toBeLessThan(1000);
  expect(createMaskedDiff(before, after).slice(0, 2)).toEqual(["@ line 20005", '     "s": {']);
  expect(createReversal(before, after)).toEqual(createReversal(before, after, WHOLE_FILE));
});
