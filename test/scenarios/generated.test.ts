import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { GENERATED } from "../../scripts/generated.ts";
import { createProgram } from "../../src/hosts/cli/program.ts";
import { listViewCommands } from "../../src/hosts/tui/commands.ts";
import { VIEW_IDS } from "../../src/hosts/tui/selectors/views.ts";
import { ROOT } from "../support/servers.ts";

const read = (path) => readFileSync(ROOT + path, "utf8");

test.each(Object.keys(GENERATED))("%s is up to date (npm run generate)", (path) => {
  expect(read(path)).toBe(GENERATED[path]());
});

test.each(VIEW_IDS)("no key has two commands in %s", (view) => {
  const keys = listViewCommands(view).flatMap((command) => command.keys);
  expect(keys).toEqual([...new Set(keys)]);
});

test("--help lists every command under a heading for its job", () => {
  const ungrouped = createProgram().commands.filter((command) => !command.helpGroup());

  expect(ungrouped.map((command) => command.name())).toEqual([]);
});

test("the docs name every command and every setting", () => {
  for (const command of createProgram().commands)
    expect(read("docs/cli.md")).toContain(`\`${command.name()}`);

  const docs = ["configuration", "sign-in", "argument-rules", "review"]
    .map((page) => read(`docs/${page}.md`))
    .join();
  const settings = [...read("mcp.schema.json").matchAll(/"(\w+)": \{/g)].map(([, name]) => name);
  const keywords = ["properties", "additionalProperties", "propertyNames", "items"];
  const isDocumented = (name) => new RegExp(`[\`."]${name}[\`"]`).test(docs);

  expect(settings.filter((name) => !keywords.includes(name) && !isDocumented(name))).toEqual([]);
});
