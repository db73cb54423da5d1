import fc from "fast-check";
import { expect, test } from "vitest";
import { readSkills } from "../../../src/runtime/catalog/skill-entries.ts";
import { checkSkillIsOffered } from "../../../src/runtime/skills/access.ts";

const file = (uri, size = 1) => ({ uri, size, digest: `sha256:${"0".repeat(64)}` });

function createEntry(folder, files = []) {
  const uri = `skill://${folder}/SKILL.md`;
  const frontmatter = { name: folder.split("/").at(-1), description: "A skill" };

  return { uri, frontmatter, resources: [file(uri), ...files] };
}

const createFiles = (count) => Array.from({ length: count }, (_, at) => file(`skill://a/${at}`));

test.each([
  ["outside its folder", [file("skill://b/notes.md")]],
  ["outside its folder", [file("skill://a/%2e%2e/notes.md")]],
  ["more than 512 files", createFiles(512)],
  ["larger than 16 MB", [file("skill://a/big", 16 * 1024 * 1024)]],
])("an entry with the fault '%s' is left out, and the others stay", (fault, files) => {
  const warnings = [];
  const skills = readSkills([createEntry("a", files), createEntry("b")], warnings);

  expect(skills.map(({ name }) => name)).toEqual(["b"]);
  expect(warnings).toEqual([expect.stringContaining(fault)]);
});

test("512 files are accepted", () => {
  expect(readSkills([createEntry("a", createFiles(511))], [])).toHaveLength(1);
});

test("whatever a server lists, no two skills get the same name", () => {
  const folder = fc.array(fc.constantFrom("a", "b"), { minLength: 1, maxLength: 3 });
  const entry = fc.oneof(
    folder.map((parts) => createEntry(parts.join("/"))),
    fc.jsonValue(),
  );

  fc.assert(
    fc.property(fc.array(entry), (entries) => {
      const names = readSkills(entries, []).map(({ name }) => name);

      expect(new Set(names).size).toBe(names.length);
    }),
    { seed: 1 },
  );
});

test("a skill's name stays one word in a suggested command", () => {
  const [skill] = readSkills([createEntry("a;reboot")], []);
  const server = { name: "docs", skillChoices: { allowed: {}, hidden: [skill.uri] } };

  expect(() => checkSkillIsOffered(server, skill)).toThrow("skill hide docs 'a;reboot' --off");
});
