import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyReversal, createReversal } from "../../src/changes/history/reversal.ts";
import { parseDocument } from "../../src/config/text/document.ts";
import { applyPatches } from "../../src/config/text/json-edit.ts";
import { CANARY, findFilesContaining, STORE, setKey } from "../support/canary.ts";
import { createTestManager } from "../support/manager.ts";
import { sandbox } from "../support/sandbox.ts";
import { ROOT } from "../support/servers.ts";

const HISTORY = "~/.pi/agent/mcp-manager/history.json";

test("an edit on both sides of a secret doesn't copy it, even on one line", async () => {
  using box = sandbox();
  const original = JSON.stringify({
    mcpServers: { s: { disabled: false, command: "x", args: [CANARY] } },
  });
  box.write(box.userFile, original);

  await box.cli("disable", "s");
  expect(findFilesContaining(box)).toEqual(["mcp.json"]);

  await box.cli("undo");
  expect(box.read()).toBe(original);
});

test("undo and redo work after a hand edit elsewhere, and not after one in the same place", async () => {
  using box = sandbox({
    a: { command: "a" },
    b: { command: "b", enabled: false },
    c: { command: "c" },
  });
  const editByHand = (text) =>
    `// Mine\n${text.replace('"command": "a"', '"command": "a", "enabled": false')}`;
  const original = box.read();

  await box.cli("remove", "b");
  await box.cli("disable", "c");
  const edited = editByHand(box.read());
  box.write(box.userFile, edited);
  for (const verb of ["undo", "undo"]) await box.cli(verb);
  expect(box.read()).toBe(editByHand(original));

  for (const verb of ["redo", "redo"]) await box.cli(verb);
  expect(box.read()).toBe(edited);

  const clashing = edited.replace(/false(\s*\}\s*\}\s*\})/, "true$1");
  box.write(box.userFile, clashing);
  expect((await box.cli("undo")).stderr).toContain("has changed since");
  expect(box.read()).toBe(clashing);
});

test("undoing the add that made a file leaves what was added by hand", async () => {
  using box = sandbox();

  await box.cli("add", "a", "--", "a");
  box.servers({ ...box.json().mcpServers, mine: { command: "b" } });
  await box.cli("undo");
  expect(box.json()).toEqual({ mcpServers: { mine: { command: "b" } } });
});

test("an undo changes what its edit changed, and nothing else, whatever came between", () => {
  const names = ["a", "b", "c", "d"];
  const entry = fc.constantFrom(
    { command: "x" },
    { command: "x", enabled: false },
    { url: "u", toolExposure: { t: "hidden" } },
  );
  const createEditArbitrary = (name) =>
    fc.oneof(
      fc.option(entry, { nil: undefined }).map((value) => [{ path: ["mcpServers", name], value }]),
      fc
        .subarray(
          [
            ["enabled", false],
            ["command", "y"],
            ["toolExposure", undefined],
            ["args", ["1"]],
          ],
          { minLength: 1 },
        )
        .map((fields) =>
          fields.map(([field, value]) => ({ path: ["mcpServers", name, field], value })),
        ),
    );
  const edits = fc
    .shuffledSubarray(names, { minLength: 2, maxLength: 2 })
    .chain((pair) => fc.tuple(...pair.map(createEditArbitrary)));
  const texts = fc
    .tuple(
      fc.dictionary(fc.constantFrom(...names), entry, { minKeys: 2 }),
      fc.constantFrom(0, 2, "\t"),
    )
    .map(([mcpServers, indent]) => JSON.stringify({ mcpServers }, null, indent));
  const parseContent = (text) => parseDocument(text, "").value;
  let runs = 0;
  let refusals = 0;

  fc.assert(
    fc.property(texts, edits, (before, [ours, theirs]) => {
      const after = applyPatches(before, ours, "");
      const { reversal } = createReversal(before, after);
      expect(applyReversal(reversal, after, "before")).toBe(before);
      expect(applyReversal(reversal, before, "after")).toBe(after);

      const undone = applyReversal(reversal, applyPatches(after, theirs, ""), "before");
      runs++;
      if (undone === false) refusals++;
      else expect(parseContent(undone)).toEqual(parseContent(applyPatches(before, theirs, "")));
    }),
    { seed: 15, numRuns: 1000 },
  );
  expect(refusals / runs).toBeLessThan(0.005);
});

test("a history record that holds a secret, and an unused key, are deleted after a day", async () => {
  using box = sandbox({
    literal: { command: "x", env: { KEY: CANARY } },
    stored: { command: "x", env: { KEY: "${KEY}" } },
    plain: { command: "x" },
  });

  await setKey(box, "stored", "KEY", `${CANARY}-2`);
  for (const name of ["plain", "stored", "literal"]) await box.cli("remove", name);
  await box.cli("list");
  expect(findFilesContaining(box).sort()).toEqual(["history.json", "secrets.json"]);

  for (const file of [HISTORY, STORE])
    box.write(
      file,
      box.read(file).replace(/(?<="expires": ?)\d+/g, (date) => date - 24 * 3600_000),
    );
  await box.cli("list");
  expect(findFilesContaining(box)).toEqual([]);

  for (const verb of ["undo", "undo"]) await box.cli(verb);
  expect(Object.keys(box.json().mcpServers)).toEqual(["stored", "plain"]);
});

test("a history that 0.1.0 wrote can be undone and redone, and drops the unrelated values that it copied", async () => {
  const readReleasedFile = (name) =>
    readFileSync(`${ROOT}test/fixtures/history-1/${name}.json`, "utf8");
  using box = sandbox();
  box.write(box.userFile, readReleasedFile("last"));
  box.write(HISTORY, readReleasedFile("history").replaceAll("HOME", box.home));
  expect(box.read(HISTORY)).toContain("FAKE-between");

  await box.cli("redo");
  expect(box.read()).toContain('"exposure": "direct"');
  expect(box.json(HISTORY).version).toBe(3);
  expect(box.read(HISTORY)).not.toContain("FAKE-between");

  for (let count = 0; count < 4; count++) await box.cli("undo");
  expect(box.read()).toBe(readReleasedFile("first"));
});

test("a change to thousands of servers copies none of their values", async () => {
  const createEntry = (index) => [`s${index}`, { command: "x", args: [`${CANARY}-${index}`] }];
  using box = sandbox(
    Object.fromEntries(Array.from({ length: 3000 }, (_, index) => createEntry(index))),
  );
  const original = box.read();

  await box.cli("disable", "*");
  expect(findFilesContaining(box)).toEqual(["mcp.json"]);

  await box.cli("undo");
  expect(box.read()).toBe(original);
});

/** The user hides a tool, and then removes an entry of 3 MB. */
async function createSandboxWithLargeChange() {
  const text = "x".repeat(750_000);
  const box = sandbox({ a: { command: "a" }, large: { command: "x", args: Array(4).fill(text) } });
  const original = box.read();

  await box.cli("expose", "a", "hidden", "drop");
  await box.cli("remove", "large");

  return Object.assign(box, { original });
}

test("a large change leaves the earlier ones in the history, and outlasts the next", async () => {
  using box = await createSandboxWithLargeChange();

  await box.cli("disable", "a");
  for (let count = 0; count < 3; count++) await box.cli("undo");

  expect(box.read() === box.original).toBe(true);
});

test("after ten more changes a large one takes no room, and undo doesn't pass over it", async () => {
  using box = await createSandboxWithLargeChange();
  await using manager = createTestManager(box);

  for (let count = 0; count < 10; count++) await manager.editor.setEnabled("a", count % 2 === 1);
  expect(box.read(HISTORY).length).toBeLessThan(100_000);

  for (let count = 0; count < 10; count++) await manager.editor.reverse("undo");
  expect((await box.cli("undo")).stderr).toContain('"Removed large": it was too large to keep');
  expect((await box.cli("undo")).stdout).toContain("Undid: Made a/drop hidden");
});
