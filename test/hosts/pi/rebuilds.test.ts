import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { scriptedModel } from "../../support/model.ts";
import { MODEL_FLAGS, runPi } from "../../support/pi.ts";
import { sandbox } from "../../support/sandbox.ts";
import { fixture, ROOT } from "../../support/servers.ts";

const TOOL_COUNT = 100;
const BUNDLE = pathToFileURL(join(ROOT, "dist/extension.js")).href;

const UNCHANGED = "pi.registerTool(tool);";
const COPIES = "pi.registerTool({ ...tool });";
const READS_FIRST =
  "for (const known of tools) known.name; pi.registerTool(tool); tools.push(tool);";

/**
 * Loads our extension in the real Pi. `registerTool` is the body of the function that our extension gets as Pi's.
 * Pi reads each tool's `promptSnippet` once in a full rebuild, so a tool of the test's own can count them.
 */
const extensionSource = (registerTool) => `
import { writeFileSync } from "node:fs";
import * as agent from "@earendil-works/pi-coding-agent";
import * as tui from "@earendil-works/pi-tui";

export default async function (pi) {
  let rebuilds = 0;
  pi.registerTool({
    name: "counter",
    description: "Counts rebuilds",
    parameters: { type: "object", properties: {} },
    execute: async () => ({ content: [] }),
    get promptSnippet() {
      rebuilds++;
    },
  });
  pi.on("session_shutdown", () => writeFileSync("rebuilds.txt", String(rebuilds)));

  const tools = [];
  const { activate } = await import(${JSON.stringify(BUNDLE)});
  activate({ ...pi, registerTool(tool) { ${registerTool} } }, { agent, tui });
}
`;

/** Without a cache, the server's tools are registered after Pi has started. With one, they are while it loads. */
async function runWithManyTools(registerTool, { isCached = false, flags = [] } = {}) {
  using box = sandbox({ s: fixture({ count: TOOL_COUNT }, { exposure: "direct" }) });
  using model = await scriptedModel(box);
  const extension = box.write("~/extension.ts", extensionSource(registerTool));
  if (isCached) await box.cli("list");

  await runPi(box, ["-e", extension, ...MODEL_FLAGS, ...flags, "-p", "Go"]);

  return {
    rebuilds: Number(box.read("rebuilds.txt")),
    tools: model.declared(0).filter((name) => name.startsWith("mcp__s__tool_")),
  };
}

test("Pi rebuilds its registry only a few times for 100 new tools", async () => {
  const { rebuilds, tools } = await runWithManyTools(UNCHANGED);

  expect(tools).toHaveLength(TOOL_COUNT);
  expect(rebuilds).toBeGreaterThan(0);
  expect(rebuilds).toBeLessThan(TOOL_COUNT / 4);
});

test("tools that a flag excludes don't cost a rebuild each", async () => {
  const flags = ["--exclude-tools", "mcp__*"];
  const { rebuilds, tools } = await runWithManyTools(UNCHANGED, { flags });

  expect(tools).toEqual([]);
  expect(rebuilds).toBeLessThan(TOOL_COUNT / 4);
});

test("a Pi that copies each tool rebuilds for each one, and gets them all", async () => {
  const { rebuilds, tools } = await runWithManyTools(COPIES);

  expect(tools).toHaveLength(TOOL_COUNT);
  expect(rebuilds).toBeGreaterThanOrEqual(TOOL_COUNT);
});

test.each([
  ["ignores an error in a rebuild", "try { pi.registerTool(tool); } catch {}"],
  [
    "wraps an error in a rebuild",
    'try { pi.registerTool(tool); } catch (cause) { throw new Error("Failed", { cause }); }',
  ],
  ["reads its tools before it stores a new one", READS_FIRST],
])("a Pi that %s gets every tool", async (_change, registerTool) => {
  const { tools } = await runWithManyTools(registerTool);

  expect(tools).toHaveLength(TOOL_COUNT);
});

test("a Pi that reads its tools while extensions load gets every cached tool", async () => {
  const { tools } = await runWithManyTools(READS_FIRST, { isCached: true });

  expect(tools).toHaveLength(TOOL_COUNT);
});
