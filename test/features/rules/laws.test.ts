// What must hold of the commands, tried on random configs in real files.

import { mkdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { WouldLiftRestriction } from "../../../src/changes/checks.ts";
import { parseSnippet } from "../../../src/features/add/paste/snippet.ts";
import { updateServer } from "../../../src/runtime/store/store.ts";
import { Failure } from "../../../src/shared/problem.ts";
import { db } from "../../support/access.ts";
import { importAll } from "../../support/import.ts";
import { createTestManager } from "../../support/manager.ts";
import {
  ALL_CASES,
  approveTools,
  countRuns,
  describeServer,
  KNOWN_TOOLS,
  listCases,
  often,
  rarely,
  ruleFields,
  STRICTNESS,
  toolName,
} from "../../support/random-rules.ts";
import { sandbox } from "../../support/sandbox.ts";

const FILES = { user: "~/.pi/agent/mcp.json", project: ".pi/mcp.json", team: ".mcp.json" };

const createEntry = (fields) => db(fields, { tools: KNOWN_TOOLS });
const listNotes = ({ results }) => results.flatMap(({ notes }) => notes).join("\n");

const world = fc.record({
  definedIn: fc.constantFrom("user", "user", "project", "team"),
  own: ruleFields,
  override: often(ruleFields),
  usersSetting: rarely(approveTools),
  projectsSetting: rarely(approveTools),
});

function createBox({ definedIn, own, override, usersSetting, projectsSetting }) {
  const box = sandbox();
  const files = {
    user: { settings: { approveTools: usersSetting }, mcpServers: {} },
    project: { settings: { approveTools: projectsSetting }, mcpServers: { db: override } },
    team: { mcpServers: {} },
  };

  files[definedIn].mcpServers.db = createEntry(own);
  for (const [place, content] of Object.entries(files)) box.write(FILES[place], content);
  box.write("~/.pi/agent/trust.json", { [box.root]: true });

  return box;
}

/** A manager that knows the server's tools, also while the server is off. */
function openManager(box) {
  const manager = createTestManager(box);
  const restore = () => {
    if (!manager.store.getState().servers.get("db")?.catalog)
      updateServer(manager.store, "db", { catalog: { tools: KNOWN_TOOLS } });
  };

  manager.store.subscribe(restore);
  restore();

  return manager;
}

function expectSameOrReported(before, after, notes) {
  expect(after.isOn).toBe(before.isOn);

  for (const { name } of ALL_CASES)
    expect(STRICTNESS[after[name]], name).toBeGreaterThanOrEqual(STRICTNESS[before[name]]);
  for (const { name, tool } of listCases(KNOWN_TOOLS))
    if (after[name] !== before[name]) expect(notes, name).toContain(tool.name);
}

test("a move changes no decision, except for stricter ones that it reports", async () => {
  const property = fc.asyncProperty(
    world,
    fc.array(fc.constantFrom("user", "project", "team"), { minLength: 1, maxLength: 3 }),
    async (given, places) => {
      using box = createBox(given);
      await using manager = openManager(box);

      for (const place of places) {
        const server = manager.server("db");
        if (server.origin.source.path === manager.targets[place].path) continue;

        const saved = await manager.editor.move("db", manager.targets[place]);

        expectSameOrReported(
          describeServer(server),
          describeServer(manager.server("db")),
          listNotes(saved),
        );
      }
    },
  );

  await fc.assert(property, countRuns(60));
});

test("a rename changes no decision, or is refused", async () => {
  const property = fc.asyncProperty(world, async (given) => {
    using box = createBox({ ...given, override: undefined });
    await using manager = openManager(box);
    const before = manager.server("db");

    const saved = await manager.editor
      .update(before, "Renamed", [], { renameTo: "other" })
      .catch((error) => {
        if (!(error instanceof WouldLiftRestriction)) throw error;
      });
    const after = manager.server(saved ? "other" : "db");

    expectSameOrReported(
      describeServer(before),
      describeServer(after),
      saved ? listNotes(saved) : "",
    );
  });

  await fc.assert(property, countRuns(60));
});

test("hiding an allow-list and restoring it changes no decision", async () => {
  const listed = fc.uniqueArray(toolName, { minLength: 1 });
  const rules = fc.oneof(
    fc.tuple(ruleFields, listed).map(([fields, tools]) => ({
      ...fields,
      exposure: "hidden",
      toolExposure: {
        ...fields.toolExposure,
        ...Object.fromEntries(tools.map((tool) => [tool, "direct"])),
      },
    })),
    ruleFields.map(({ exposure, toolExposure, ...lists }) => lists),
  );
  const property = fc.asyncProperty(world, rules, fc.boolean(), async (given, own, isLocal) => {
    using box = createBox({ ...given, own, override: undefined });
    await using manager = openManager(box);
    const before = describeServer(manager.server("db"));
    const options = isLocal ? { to: manager.targets.project } : {};

    await manager.editor.setExposure("db", "hidden", options);
    expect(Object.values(describeServer(manager.server("db")))).not.toContain("allow");

    await manager.editor.setExposure("db", "direct", options);
    expect(describeServer(manager.server("db"))).toEqual(before);
  });

  await fc.assert(property, countRuns(60));
});

test("the same rules mean the same in place, pasted and imported", async () => {
  const property = fc.asyncProperty(ruleFields, async (fields) => {
    const file = { mcpServers: { db: createEntry(fields) } };

    // An allow rule comes with neither a paste nor an import.
    const argumentRules = fields.argumentRules?.filter(({ access }) => access !== "allow");
    using inPlace = sandbox({ db: createEntry({ ...fields, argumentRules }) });
    using pasted = sandbox({});
    using imported = sandbox({});

    await using pasting = createTestManager(pasted);
    await pasting.editor.add(parseSnippet(JSON.stringify(file), pasting.places)[0]);
    await importAll(imported, imported.write("~/servers.json", file));

    const expected = describeServer(createTestManager(inPlace).server("db"));

    expect(describeServer(createTestManager(pasted).server("db"))).toEqual(expected);
    expect(describeServer(createTestManager(imported).server("db"))).toEqual(expected);
  });

  await fc.assert(property, countRuns(60));
});

/** A command, the tools that it names, and whether it may free them. */
const command = fc.oneof(
  fc.tuple(toolName, fc.constantFrom("hidden", "direct", undefined)).map(([tool, exposure]) => ({
    label: `expose ${exposure} ${tool}`,
    names: [tool],
    leaves: exposure === "hidden" ? "refuse" : undefined,
    run: (editor, options) => editor.setToolExposure("db", [tool], exposure, options),
  })),
  fc.tuple(toolName, fc.boolean()).map(([tool, asks]) => ({
    label: `ask ${tool} ${asks}`,
    names: [tool],
    leaves: asks ? "ask" : undefined,
    run: (editor, options) => editor.setAsking("db", [tool], asks, options),
  })),
  fc.boolean().map((enabled) => ({
    label: `enable ${enabled}`,
    names: ["isOn"],
    leaves: enabled ? undefined : "off",
    run: (editor, options) => editor.setEnabled("db", enabled, options),
  })),
);

test("commands in two projects and a subfolder change only what each of them named", async () => {
  const step = fc.record({
    command,
    folder: fc.constantFrom("project", "project/src", "other"),
    isLocal: fc.boolean(),
  });
  const plainRules = fc.record({
    excludeTools: rarely(fc.constant(["sync"])),
    approveTools: rarely(fc.constantFrom(true, "writes")),
  });

  const property = fc.asyncProperty(
    plainRules,
    often(plainRules),
    rarely(fc.constantFrom(true, "writes")),
    fc.array(step, { minLength: 1, maxLength: 6 }),
    async (own, othersOwn, usersSetting, steps) => {
      using box = createBox({ definedIn: "user", own, usersSetting });
      const folders = ["project", "project/src", "other"];
      const inFolder = (folder) => ({ ...box, cwd: `${box.root}/${folder}` });
      const describeAll = () =>
        Object.fromEntries(
          folders.map((folder) => [
            folder,
            describeServer(createTestManager(inFolder(folder)).server("db")),
          ]),
        );

      for (const folder of [...folders, "project/.git", "other/.git"])
        mkdirSync(`${box.root}/${folder}`, { recursive: true });
      if (othersOwn)
        box.write("../other/.pi/mcp.json", { mcpServers: { db: createEntry(othersOwn) } });

      for (const { command, folder, isLocal } of steps) {
        const before = describeAll();
        await using manager = openManager(inFolder(folder));
        const isUsersServer = !(othersOwn && folder === "other");

        const isSaved = await command
          .run(manager.editor, isLocal ? { to: manager.targets.project } : {})
          .then(
            () => true,
            (error) => {
              if (!(error instanceof Failure) || error instanceof WouldLiftRestriction) throw error;
              return false;
            },
          );
        const after = describeAll();

        for (const other of folders) {
          const isBelow = other.startsWith(folder);
          const isReached = isSaved && (isBelow || (!isLocal && isUsersServer));

          for (const [name, was] of Object.entries(before[other]))
            if (!isReached || !command.names.includes(name.split(" ")[0]))
              expect(after[other][name], `${command.label}: ${name} in ${other}`).toBe(was);

          const hasSameServer = isBelow || !(othersOwn && other === "other");
          const isBound =
            isReached && hasSameServer && (other === folder || !hasOverride(box, other));
          const what = `${command.label} in ${other}`;

          if (isBound && command.leaves === "off") expect(after[other].isOn, what).toBe(false);
          else if (isBound && command.leaves)
            expect(STRICTNESS[after[other][command.names[0]]], what).toBeGreaterThanOrEqual(
              STRICTNESS[command.leaves],
            );
        }
      }
    },
  );

  await fc.assert(property, countRuns(40));
});

/** Another folder's override is a choice of its own, which a restriction from elsewhere leaves standing. */
const hasOverride = (box, folder) =>
  box.exists(`../${folder}/.pi/mcp.json`) &&
  "db" in box.json(`../${folder}/.pi/mcp.json`).mcpServers;
