// Pinning and updating change only which version runs. The real npm chooses and installs.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { isLater } from "../../../src/features/update/compare-versions.ts";
import { findNpxFolder } from "../../../src/runtime/launch/npx-folder.ts";
import { findLaunchedPackage } from "../../../src/shared/launched-package.ts";
import { readServerVariable } from "../../support/canary.ts";
import { startTestManager } from "../../support/manager.ts";
import { npmRegistry } from "../../support/registry.ts";
import { sandbox } from "../../support/sandbox.ts";

const keepingData = (...args) => ({
  notes: { command: "npx", args: ["-y", ...args, "--keeps-data"] },
});
const readSpec = (box) => box.json().mcpServers.notes.args.at(-2);
const readStarts = (box) => readServerVariable(box, "notes", "STARTS");

test.each([
  ["we start it directly", []],
  ["npx starts it", ["--prefer-online"]],
])("pin and update carry the files that the server wrote, when %s", async (_, options) => {
  using box = sandbox(keepingData(...options, "notes"));
  const packages = { notes: { "1.0.0": {} } };
  using _registry = await npmRegistry(box, packages);
  expect(await readStarts(box)).toBe("x");

  const pinned = await box.cli("pin", "notes");
  expect(pinned.stderr).toContain(
    "notes keeps files in its install folder (starts.txt). They were copied",
  );
  expect(await readStarts(box)).toBe("xx");

  packages.notes["2.0.0"] = {};
  await box.cli("update", "notes", "--yes");
  expect(readSpec(box)).toBe("notes@2.0.0");
  expect(await readStarts(box)).toMatch(/^xxxx?$/);

  const oldFolder = findNpxFolder(["notes"], box.path("~/.npm"));
  expect(box.read(`${oldFolder}/node_modules/notes/starts.txt`)).toBe("x");
});

test("a dry run copies nothing, and an undo brings the newer files back", async () => {
  using box = sandbox(keepingData("notes"));
  using _ = await npmRegistry(box, { notes: { "1.0.0": {} } });
  await readStarts(box);

  expect((await box.cli("pin", "notes", "--dry-run")).stderr).toContain("would be copied");
  expect(readdirSync(box.path("~/.npm/_npx"))).toHaveLength(1);

  await box.cli("pin", "notes");
  await readStarts(box);
  await box.cli("undo");

  expect(await readStarts(box)).toBe("xxx");
});

test("an unpinned server keeps its files when npx upgrades it in place", async () => {
  using box = sandbox(keepingData("notes"));
  const packages = { notes: { "1.0.0": {} } };
  using _ = await npmRegistry(box, packages);
  await readStarts(box);

  packages.notes["2.0.0"] = { tools: ["newer"] };
  await using manager = await startTestManager(box);
  await manager.restart(manager.server("notes"));
  await manager.connect("notes");

  expect(manager.server("notes").catalog.tools.map(({ name }) => name)).toContain("newer");
  expect(await readStarts(box)).toBe("xxxx");
});

test("pin keeps the installed version, although a newer one has come out since", async () => {
  using box = sandbox(keepingData("notes"));
  const packages = { notes: { "1.0.0": {} } };
  using _ = await npmRegistry(box, packages);
  await readStarts(box);

  packages.notes["2.0.0"] = {};
  await box.cli("pin", "notes");

  expect(readSpec(box)).toBe("notes@1.0.0");
});

test.each(["notes", "notes@latest", "notes@>=1"])(
  "%s is pinned at what npm allows with before=",
  async (spec) => {
    using box = sandbox(keepingData(spec));
    const packages = { notes: { "1.0.0": {}, "1.1.0": {}, "2.0.0": {} } };
    const dates = { "2.0.0": "2024-01-01T00:00:00.000Z" };
    const deprecated = {};
    using _ = await npmRegistry(box, packages, { dates, deprecated });
    box.write("~/.npmrc", "before=2022-01-01\n", { flag: "a" });

    await box.cli("pin", "notes");

    expect(readSpec(box)).toBe("notes@1.1.0");

    deprecated["1.1.0"] = "It loses notes";
    expect((await box.cli("outdated")).stdout).toContain(
      "the newest. The version that runs, 1.1.0, is deprecated: It loses notes",
    );
    expect((await box.cli("list")).code).toBe(0);
  },
);

test.each([
  ["bunx --bun notes@^1 --flag", "bunx", "notes@2"],
  ["bun x @a/notes", "bunx", "@a/notes@2"],
  ["pnpm dlx --package=notes its-bin", "pnpm", "--package=notes@2"],
  ["uvx --python 3.12 notes --from x", "uvx", "notes@2"],
  ["uvx notes[cli]==1.0", "uvx", "notes[cli]==2"],
  ["uv tool run --from notes>=1 its-bin", "uvx", "notes==2"],
  ["uvx --from git+https://example.com/notes notes"],
  ["uvx --unknown notes other"],
  ["uv run notes"],
  ["pnpm exec notes"],
])("%s", (line, launcher = undefined, atVersionTwo = undefined) => {
  const [command, ...args] = line.split(" ");
  const found = findLaunchedPackage(command, args);

  expect(found?.launcher).toBe(launcher);
  expect(found && `${found.prefix}${found.name}${found.beforeVersion}2`).toBe(atVersionTwo);
  expect(found ? args[found.at] : "notes").toContain("notes");
});

test.each([
  ["1.10", "1.9", true],
  ["1.9", "1.10", false],
  ["2.0", "2.0.0", false],
  ["2025.1.1.2", "2025.1.1", true],
])("%s is later than %s: %s", (version, than, expected) => {
  expect(isLater(version, than)).toBe(expected);
});

async function updateToSecondVersion(box, packages) {
  packages.notes["2.0.0"] = {};

  return box.cli("update", "notes", "--yes");
}

test("an update after an undo keeps what the new version wrote", async () => {
  using box = sandbox(keepingData("notes@1.0.0"));
  const packages = { notes: { "1.0.0": {} } };
  using _ = await npmRegistry(box, packages);
  await readStarts(box);

  await updateToSecondVersion(box, packages);
  await readStarts(box);
  const written = await readStarts(box);

  await box.cli("undo");
  await box.cli("update", "notes", "--yes");

  expect((await readStarts(box)).length).toBeGreaterThan(written.length);
});

test.each([
  ["we start it directly", []],
  ["npx starts it", ["--prefer-online"]],
])("files follow an undo also after a move, when %s", async (_, options) => {
  using box = sandbox(keepingData(...options, "notes@1.0.0"));
  const packages = { notes: { "1.0.0": {} } };
  using _registry = await npmRegistry(box, packages);
  await readStarts(box);

  await updateToSecondVersion(box, packages);
  expect((await box.cli("move", "notes", "private")).code).toBe(0);
  const written = await readStarts(box);
  await box.cli("undo");
  await box.cli("undo");

  expect(readSpec(box)).toBe("notes@1.0.0");
  expect(await readStarts(box)).toBe(`${written}x`);
});

test("an update doesn't overwrite the files of another server that runs the new version", async () => {
  using box = sandbox({ ...keepingData("notes@1.0.0"), other: keepingData("notes@2.0.0").notes });
  using _ = await npmRegistry(box, { notes: { "1.0.0": {}, "2.0.0": {} } });
  await readStarts(box);
  await readStarts(box);
  await readServerVariable(box, "other", "STARTS");

  const updated = await box.cli("update", "notes", "--yes");

  expect(updated.stderr).toContain("the folder of notes@2.0.0 has another server's");
  expect(readSpec(box)).toBe("notes@1.0.0");
  expect(await readServerVariable(box, "other", "STARTS")).toBe("xx");
});
