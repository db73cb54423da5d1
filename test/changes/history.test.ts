import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyReversal, createReversal } from "../../src/changes/history/reversal.ts";
import { parseDocument } from "../../src/config/text/document.ts";
import { applyPatches } from "../../src/config/text/json-edit.ts";
import { CANARY, findFilesContaining, STORE, setKey } from "../support/canary.ts";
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
  const byHand = (text) =>
    `// Mine\n${text.replace('"command": "a"', '"command": "a", "enabled": false')}`;
  const original = box.read();
  await box.cli("remove", "b");
  await box.cli("disable", "c");
  const edited = byHand(box.read());
  box.write(box.userFile, edited);
  for (const verb of ["undo", "undo"]) await box.cli(verb);
  expect(box.read()).toBe(byHand(original));
  for (const verb of ["redo", "redo"]) await box.cli(verb);
  expect(box.read()).toBe(edited);

  const clashing = edited.replace(/false(\s*\}\s*\}\s*\})/, "true$1");
  box.write(box.userFile, clashing);
  expect([(await box.cli("undo")).stderr, box.read()]).toEqual([
    expect.stringContaining("has changed since"),
    clashing,
  ]);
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
  const editOf = (name) =>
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
    .chain((two) => fc.tuple(...two.map(editOf)));
  const texts = fc
    .tuple(
      fc.dictionary(fc.constantFrom(...names), entry, { minKeys: 2 }),
      fc.constantFrom(0, 2, "\t"),
    )
    .map(([mcpServers, indent]) => JSON.stringify({ mcpServers }, null, indent));
  const content = (text) => parseDocument(text, "").value;
  let [runs, refusals] = [0, 0];
  fc.assert(
    fc.property(texts, edits, (before, [ours, theirs]) => {
      const after = applyPatches(before, ours, "");
      const { reversal } = createReversal(before, after);
      expect([
        applyReversal(reversal, after, "before"),
        applyReversal(reversal, before, "after"),
      ]).toEqual([before, after]);
      const undone = applyReversal(reversal, applyPatches(after, theirs, ""), "before");
      runs++;
      if (undone === false) refusals++;
      else expect(content(undone)).toEqual(content(applyPatches(before, theirs, "")));
    }),
    { seed: 15, numRuns: 1000 },
  );
  expect(refusals / runs).toBeLessThan(0.005);
});

test("a record that holds a secret, and a key that is out of use, last a day", async () => {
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

test("a history that 0.1.0 wrote undoes and redoes whole, and loses the neighbours that it copied", async () => {
  const released = (name) => readFileSync(`${ROOT}test/fixtures/history-1/${name}.json`, "utf8");
  using box = sandbox();
  box.write(box.userFile, released("last"));
  box.write(HISTORY, released("history").replaceAll("HOME", box.home));
  expect(box.read(HISTORY)).toContain("FAKE-between");
  await box.cli("redo");
  expect(box.read()).toContain('"exposure": "direct"');
  expect([box.json(HISTORY).version, box.read(HISTORY).includes("FAKE-between")]).toEqual([
    3,
    false,
  ]);
  for (let count = 0; count < 4; count++) await box.cli("undo");
  expect(box.read()).toBe(released("first"));
});

test("a change to thousands of servers copies none of their values", async () => {
  const entry = (at) => [`s${at}`, { command: "x", args: [`${CANARY}-${at}`] }];
  using box = sandbox(Object.fromEntries(Array.from({ length: 3000 }, (_, at) => entry(at))));
  const original = box.read();

  await box.cli("disable", "*");
  expect(findFilesContaining(box)).toEqual(["mcp.json"]);

  await box.cli("undo");
  expect(box.read()).toBe(original);
});
