import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { getValueAtPath, parseDocument } from "../../src/config/text/document.ts";
import { applyPatches, patchProperties, renameKey } from "../../src/config/text/json-edit.ts";
import { isObject, objectOr } from "../../src/shared/json.ts";

const key = fc.oneof(
  fc.constantFrom("a", "b", "enabled", "é", "constructor", "x.y", 'q"'),
  fc.string({ maxLength: 4 }).filter((text) => text !== "__proto__"),
);
const leaf = fc.constantFrom(
  "true",
  "null",
  "1.50",
  "-0e3",
  '"text"',
  '"// no /* comment */"',
  '"\\u00e9 , }"',
  "[]",
  "[ 1,2 , ]",
);

/** JSON as people write it, with a numbered comment wherever one may stand. */
const file = fc.constantFrom("\n", "\r\n").chain((eol) => {
  const gap = fc.constantFrom(
    "",
    "",
    " ",
    "\t",
    eol,
    `${eol}  `,
    `${eol}${eol}\t`,
    " /*§*/ ",
    ` //§, }${eol}`,
    `${eol}  //§${eol}  `,
    `/*§${eol}*/`,
  );
  const { object } = fc.letrec((tie) => ({
    property: fc.tuple(key, fc.oneof({ maxDepth: 3 }, leaf, tie("object")), gap, gap, gap, gap),
    object: fc
      .tuple(
        fc.uniqueArray(tie("property"), { maxLength: 4, selector: ([name]) => name }),
        fc.boolean(),
        gap,
      )
      .map(([properties, trailing, end]) => {
        const parts = properties.map(
          ([name, value, a, b, c, d]) => `${a}${JSON.stringify(name)}${b}:${c}${value}${d}`,
        );
        return `{${parts.join(",")}${trailing && parts.length > 0 ? "," : ""}${end}}`;
      }),
  }));
  return fc.tuple(fc.constantFrom("", "\uFEFF"), gap, object, gap).map((parts) => {
    let count = 0;
    return parts.join("").replaceAll("§", () => `#${count++}#`);
  });
});

function listPaths(value, path = []) {
  if (!isObject(value)) return [];

  return Object.keys(value).flatMap((name) => [
    [...path, name],
    ...listPaths(value[name], [...path, name]),
  ]);
}

const read = (text) => parseDocument(text, "file").value;

/** A file, and a path in it that exists or is new. */
const fileAndPath = fc
  .tuple(file, fc.nat(), fc.array(key, { maxLength: 2 }))
  .map(([text, pick, more]) => {
    const paths = [["fresh"], ...listPaths(read(text))];
    return { text, path: [...paths[pick % paths.length], ...more] };
  });

function withValue(object, [name, ...innerPath], value) {
  const inner = getValueAtPath(object, [name]);
  const next = innerPath.length > 0 ? withValue(objectOr(inner), innerPath, value) : value;

  return Object.fromEntries(
    Object.entries({ ...object, [name]: next }).filter(([, item]) => item !== undefined),
  );
}

function isSubsequence(part, whole) {
  let position = 0;

  for (const char of part.split("")) {
    position = whole.indexOf(char, position) + 1;
    if (position === 0) return false;
  }

  return true;
}

const expectSameJson = (actual, expected) =>
  expect(JSON.stringify(actual)).toBe(JSON.stringify(expected));

/** The span of the deepest value on `path`, and whether the path ends there. */
function findNearestNode(text, path) {
  let node = parseDocument(text, "file").root;
  for (const name of path) {
    const child =
      node.type === "object" &&
      node.children.find((property) => property.children[0].value === name);
    if (!child) return { node, found: false };
    node = child.children[1];
  }
  return { node, found: true };
}

describe("editing a JSON file", () => {
  test("setting a value changes that value and no other byte", () => {
    const value = fc.constantFrom(false, 'a\n"b"', ["x", 1], { deep: { er: true } }, {});
    fc.assert(
      fc.property(fileAndPath, value, ({ text, path }, wanted) => {
        const edited = applyPatches(text, [{ path, value: wanted }], "file");
        expectSameJson(read(edited), withValue(read(text), path, wanted));
        const { node, found } = findNearestNode(text, path);
        const before = text.slice(0, node.offset);
        const after = text.slice(node.offset + node.length);

        expect(edited.startsWith(before)).toBe(true);
        expect(edited.endsWith(after)).toBe(true);
        if (!found && node.type === "object") expect(isSubsequence(text, edited)).toBe(true);
        if (text.includes("\r\n")) expect(edited).not.toMatch(/(?<!\r)\n/);
      }),
      { numRuns: 1500 },
    );
  });

  test("patching several keys at once gives the same values and comments as one by one", () => {
    const changes = fc.array(fc.tuple(fc.nat(), fc.constantFrom(undefined, "x", true)), {
      maxLength: 6,
    });
    fc.assert(
      fc.property(fileAndPath, changes, ({ text, path }, picks) => {
        const keys = [...Object.keys(read(text)), "one", "two", ...path];
        const patches = picks.map(([at, value]) => ({ path: [keys[at % keys.length]], value }));
        const together = applyPatches(text, patches, "file");
        const apart = patches.reduce(
          (current, patch) => applyPatches(current, [patch], "file"),
          text,
        );
        expectSameJson(read(together), read(apart));
        expect(together.split(/\/[/*]/)).toHaveLength(apart.split(/\/[/*]/).length);
      }),
      { numRuns: 1000 },
    );
  });

  test("changing a list leaves each comment beside its item", () => {
    const list = (...lines) => `{"args": [\n${lines.map((line) => `  ${line}\n`).join("")}]}`;
    const patch = { path: ["args"], value: ["-y", "a", "8080", "/srv"] };
    const edited = applyPatches(
      list('"a", // pinned', "8080, // port", '"/data" // folder'),
      [patch],
      "file",
    );
    expect(edited).toBe(list('"-y",', '"a", // pinned', "8080, // port", '"/srv" // folder'));
  });

  test("changing a list keeps its comments", () => {
    const items = fc.array(fc.constantFrom("a", "b", "c", "//"), { maxLength: 5 });
    const gaps = fc.infiniteStream(
      fc.constantFrom("", " ", "\n  ", " // note\n  ", " /* note */ "),
    );
    fc.assert(
      fc.property(items, items, gaps, fc.boolean(), (old, wanted, stream, trailing) => {
        const gap = () => stream.next().value;
        const listed = old.map((item) => `${gap()}"${item}"${gap()}`).join(",");
        const text = `{"args": [${listed}${trailing && listed ? "," : ""}${gap()}], "z": 1}`;
        const edited = applyPatches(text, [{ path: ["args"], value: wanted }], "file");
        expectSameJson(read(edited), { args: wanted, z: 1 });
        expect(edited.split("note")).toHaveLength(text.split("note").length);
      }),
      { numRuns: 1500 },
    );
  });

  test("removing a key deletes only it, one comma and blank space", () => {
    fc.assert(
      fc.property(fileAndPath, ({ text, path }) => {
        const edited = applyPatches(text, [{ path, value: undefined }], "file");
        const { node, found } = findNearestNode(text, path);
        if (!found) return void expect(edited).toBe(text);
        expectSameJson(read(edited), withValue(read(text), path, undefined));
        const without = text.slice(0, node.parent.offset) + text.slice(node.offset + node.length);
        expect(isSubsequence(edited, without)).toBe(true);
        expect(edited.replace(/[\s,]/g, "")).toBe(without.replace(/[\s,]/g, ""));
        expect(without.split(",").length - edited.split(",").length).toBeLessThanOrEqual(1);
      }),
      { numRuns: 1500 },
    );
  });

  test("renaming a key and renaming it back restores every byte", () => {
    fc.assert(
      fc.property(fileAndPath, ({ text, path }) => {
        const renamed = renameKey(text, path, "renamed", "file");
        const moved = [...path.slice(0, -1), "renamed"];
        expectSameJson(getValueAtPath(read(renamed), moved), getValueAtPath(read(text), path));
        expect(renameKey(renamed, moved, path.at(-1), "file")).toBe(text);
      }),
    );
  });
});

test.each([
  ['{\n\t"a": 1 // one\n}', '{\n\t"a": 1, // one\n\t"b": {\n\t\t"c": true\n\t}\n}'],
  ['{\r\n    "a": 1,\r\n}', '{\r\n    "a": 1,\r\n    "b": {\r\n        "c": true\r\n    },\r\n}'],
  ['{ "a": 1 }', '{ "a": 1, "b": { "c": true } }'],
  ["// empty", '// empty\n{\n  "b": {\n    "c": true\n  }\n}\n'],
  ['{"b": {"c": 1}, "b": {"c": 2}}', '{"b": {"c": 1}, "b": {"c": true}}'],
])("an edit follows the style of %j", (text, expected) => {
  expect(applyPatches(text, [{ path: ["b", "c"], value: true }], "file")).toBe(expected);
});

test("patching many properties in one pass gives the bytes that patching each in turn does", () => {
  const value = fc.constantFrom(undefined, false, "text", ["a", "b"], { inner: { deep: 1 } });
  const patch = fc.record({ path: fc.array(key, { minLength: 1, maxLength: 2 }), value });
  const patchLists = fc.array(fc.array(patch, { maxLength: 3 }), { minLength: 4, maxLength: 4 });

  fc.assert(
    fc.property(file, patchLists, (text, lists) => {
      const properties = parseDocument(text, "file").root.children;
      const edits = properties.map((property, at) => ({ property, patches: lists[at] }));
      const inTurn = edits.flatMap(({ property, patches }) =>
        patches.map(({ path, value }) => ({ path: [property.children[0].value, ...path], value })),
      );

      expect(patchProperties(text, edits, "file")).toBe(applyPatches(text, inTurn, "file"));
    }),
  );
});
