import fc from "fast-check";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { applyReversal, createReversal } from "../../../src/changes/history/reversal.ts";
import { getFileFormat } from "../../../src/config/text/formats.ts";
import { applyTomlPatches } from "../../../src/config/text/toml-edit.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";

const ENTRY_PATH = ["mcp_servers", "mm"];
const patch = (text, path, value = undefined) =>
  applyTomlPatches(text, [{ path, value }], "c.toml");
const parseToJson = (text) => JSON.parse(JSON.stringify(parse(text.replace(/^\uFEFF/, ""))));

/** Several of these look like a header, a comment or an end to a reader that goes by lines. */
const VALUES = [
  '"plain"',
  "'C:\\dir # no comment'",
  '"a = \\"b\\" # c" # a comment',
  '"""\n[mcp_servers.mm]\ncommand = "no"\n\n# text\n"""',
  "'''\n[mcp_servers.db]'''",
  '[\n  "a", # first\n  ["b"],\n]',
  '{ a = 1, "b.c" = "]" }',
  "1979-05-27T07:32:00Z",
];
const HEADERS = [
  "[mcp_servers.db]",
  "[mcp_servers.db.env] # its keys",
  '  [ mcp_servers . "mm.old" ]',
  "[mcp_servers.mmm]",
  "[projects.'/a b']",
  "[[hooks]]",
];

const body = fc
  .array(fc.tuple(fc.constantFrom("", "\n", "# note\n", "\t"), fc.constantFrom(...VALUES)), {
    maxLength: 3,
  })
  .map((pairs) => pairs.map(([lead, value], at) => `${lead}"k=${at}" = ${value}\n`).join(""));
const table = (header) => body.map((text) => `${header}\n${text}`);
const documents = fc
  .record({
    top: body,
    tables: fc.shuffledSubarray(HEADERS).chain((headers) => fc.tuple(...headers.map(table))),
    bom: fc.constantFrom("", "\uFEFF"),
    eol: fc.constantFrom("\n", "\r\n"),
    isEnded: fc.boolean(),
  })
  .map(({ top, tables, bom, eol, isEnded }) => {
    const text = top + tables.join("\n");
    return bom + (isEnded ? text : text.trimEnd()).replaceAll("\n", eol);
  });
const word = fc.string({ unit: "grapheme", maxLength: 6 }).map((text) => `${text}\\"\x7f`);
const entries = fc.record(
  { command: word, args: fc.array(word, { maxLength: 3 }) },
  { noNullPrototype: true },
);

test("an entry that is added, changed and removed leaves every other byte", () => {
  fc.assert(
    fc.property(documents, entries, word, (text, entry, command) => {
      const added = patch(text, ENTRY_PATH, entry);
      expect(added.startsWith(text)).toBe(true);
      const changed = patch(
        patch(added, [...ENTRY_PATH, "command"], command),
        [...ENTRY_PATH, "env_vars"],
        ["A"],
      );
      const before = parseToJson(text);
      const mm = { ...entry, command, env_vars: ["A"] };
      expect(parseToJson(changed)).toEqual({
        ...before,
        mcp_servers: { ...before.mcp_servers, mm },
      });
      expect(patch(changed, ENTRY_PATH)).toBe(text);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("removing a server keeps everything else, and can be undone after an edit elsewhere", () => {
  const format = getFileFormat("c.toml");
  const edited = (text) => text.replace(/^\uFEFF?/, "$&model = 'other'\n");
  fc.assert(
    fc.property(documents, (text) => {
      const { db, ...others } = parseToJson(text).mcp_servers ?? {};
      fc.pre(db !== undefined);
      const after = patch(text, ["mcp_servers", "db"]);
      expect({ mcp_servers: {}, ...parseToJson(after) }).toEqual({
        ...parseToJson(text),
        mcp_servers: others,
      });
      expect(after.split("# note").length).toBe(text.split("# note").length);
      const { reversal } = createReversal(text, after, format);
      expect(applyReversal(reversal, after, "before", format)).toBe(text);
      expect(parseToJson(applyReversal(reversal, edited(after), "before", format))).toEqual(
        parseToJson(edited(text)),
      );
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("dotted keys are edited in place", () => {
  const text = '[mcp_servers]\nmm.command = "a" # mine\ndb = { command = "b" }\n';
  expect(patch(patch(text, [...ENTRY_PATH, "command"], "c"), [...ENTRY_PATH, "args"], ["d"])).toBe(
    '[mcp_servers]\nmm.command = "c" # mine\nmm.args = ["d"]\ndb = { command = "b" }\n',
  );
  expect(patch(text, ["mcp_servers", "db"])).toBe('[mcp_servers]\nmm.command = "a" # mine\n');
});

test.each([
  ['mcp_servers = { db = { command = "b" } }\n', ENTRY_PATH, { command: "a" }],
  ['mcp_servers = { mm = { command = "b" } }\n', ENTRY_PATH, undefined],
  ['[mcp_servers.mm]\nargs = [\n  "a", # why\n]\n', [...ENTRY_PATH, "args"], ["b"]],
])("an edit that would lose text is refused: %j", (text, path, value) => {
  expect(() => patch(text, path, value)).toThrow("Can't change mcp_servers.mm");
});

test("a file that uses TOML 1.1 is edited too", () => {
  const text = 'colors = {\n  red = "\\e[31m", # an escape\n}\n[mcp_servers.mm]\ncommand = "a"\n';

  expect(patch(text, [...ENTRY_PATH, "command"], "b")).toBe(text.replace('"a"', '"b"'));
});

test("the parser that finds positions is loaded only to edit a TOML file", async () => {
  using box = sandbox({ db: { command: "true" } });
  box.write("~/.codex/config.toml", 'model = "other"\n');
  const reporter = box.write(
    "report.cjs",
    'process.on("exit", () => console.error(Object.keys(require.cache).join()));',
  );
  const listLoadedFiles = async (...words) =>
    (await box.run(process.execPath, ["--require", reporter, CLI, ...words])).stderr;

  expect(await listLoadedFiles("list", "--cached")).not.toContain("toml-parser");
  expect(await listLoadedFiles("disable", "db")).not.toContain("toml-parser");
  expect(await listLoadedFiles("connect", "codex", "--yes")).toContain("toml-parser");
});

test.each([
  ["[a]\nb = 1\n", '[a]\nb = 1\nenv.K = "v"\n'],
  ["[a]\nenv = {X='1'} # mine\n", "[a]\nenv = {X='1', K = \"v\"} # mine\n"],
  ["[a]\nenv = { K = 'old', X = '1' }\n", "[a]\nenv = { K = \"v\", X = '1' }\n"],
])("a key is set inside a table that is inline or missing: %j", (before, after) => {
  expect(applyTomlPatches(before, [{ path: ["a", "env", "K"], value: "v" }], "a.toml")).toBe(after);
});
