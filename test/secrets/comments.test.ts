// A secret that the user has commented out is still a secret.

import { expect, test } from "vitest";
import { createReversal } from "../../src/changes/history/reversal.ts";
import { createMaskedDiff } from "../../src/config/text/diff.ts";
import { sandbox } from "../support/sandbox.ts";

const createConfig = (...args) =>
  `{"mcpServers": {\n"a": {\n"command": "a",\n"args": [\n${args.join("\n")}\n"last"\n]\n}\n}}\n`;

test.each([
  ["one line", ['// "--token", "hunter2",']],
  ["a line each", ['// "--token",', '// "hunter2",']],
  ["a block each", ['/* "--token", */', '/* "hunter2", */']],
  [
    "old values below a flag in use",
    ['"--token",', '// "hunter2",', '// "hunter2b",', '"${TOKEN}",'],
  ],
  ["after the value in use", ['"--token",', '"${TOKEN}", // "hunter2"']],
  ["below the value in use", ['"--token",', '"${TOKEN}",', '// "hunter2",']],
  ["after a word", ['"--token",', '// old: "hunter2",', '"${TOKEN}",']],
  ["with no quotes", ['"--token",', '"${TOKEN}", // was hunter2']],
])("a diff masks a flag's value in comments: %s", (_, args) => {
  const diff = createMaskedDiff(createConfig(...args), "{}\n").join("\n");

  expect(diff).toContain("--token");
  expect(diff).not.toContain("hunter2");
});

const diffEnv = (...lines) =>
  createMaskedDiff(
    `{"mcpServers": {"a": {"command": "a", "env": {\n${lines.join("\n")}\n"DEBUG": "1"\n}}}}\n`,
    "{}\n",
  ).join("\n");

test.each(['// "hunter2"', "// old: hunter2", "/* 'hunter2' */"])(
  "a diff masks an old value beside a secret variable: %s",
  (comment) => expect(diffEnv(`"API_TOKEN": "\${T}", ${comment}`)).not.toContain("hunter2"),
);

test.each(["// from the team's vault, renewed in 2027", '// "LOG_LEVEL": "debug",'])(
  "a diff keeps another comment beside a secret variable: %s",
  (comment) => expect(diffEnv('"API_TOKEN": "${T}",', comment)).toContain(comment),
);

test("a change that holds such a secret is kept only for a day", async () => {
  using box = sandbox();
  box.write(box.userFile, createConfig('// "--token",', '// "hunter2",'));

  await box.cli("remove", "a");

  expect(box.read("~/.pi/agent/mcp-manager/history.json")).toContain('"expires"');
});

test("deleting only an old value below a flag in use makes a record that holds a secret", () => {
  const createRecord = (flag) =>
    createReversal(
      createConfig(`"${flag}",`, '// "hunter2",', '"${VALUE}",'),
      createConfig(`"${flag}",`, '"${VALUE}",'),
    );

  expect(createRecord("--token").holdsSecret).toBe(true);
  expect(createRecord("--name").holdsSecret).toBe(false);
});

test("a file whose lines end with CR gets the same diff as any other", () => {
  const [before, after] = [createConfig('"one",'), createConfig('"two",')];
  const withReturns = (text) => text.replaceAll("\n", "\r");

  expect(createMaskedDiff(withReturns(before), withReturns(after))).toEqual(
    createMaskedDiff(before, after),
  );
});
