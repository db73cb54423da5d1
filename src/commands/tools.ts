import type { Exposure } from "../model/schema.ts";
import { toolList } from "../store/lists.ts";
import { type ToolRow, toolRows } from "../store/tools.ts";
import { EFFECT_FILTERS } from "../store/ui.ts";
import { type Command, type Context, nextOf, onServer, type Scene } from "./context.ts";
import { toolDetails } from "./details.ts";
import { saveForTools } from "./save.ts";
import { EXPOSURE_KEYS, whyNotEditable, whyNotRunnable } from "./servers.ts";

function onTool(
  command: Omit<Command, "run"> & { run(context: Context, row: ToolRow): unknown },
): Command {
  return {
    views: ["tools"],
    isAction: true,
    ...command,
    unavailable: (scene) =>
      toolList(scene.state, scene.ui).selected
        ? command.unavailable?.(scene)
        : "No tool is selected",
    run: (context) => command.run(context, toolList(context.state, context.ui).selected as ToolRow),
  };
}

const markedRows = ({ state, ui }: Scene): ToolRow[] =>
  [...state.servers.values()].flatMap(toolRows).filter(({ key }) => ui.marks.has(key));

/** Acts on the marked tools, or else on the selected one. */
async function onChosen(
  context: Context,
  selected: ToolRow,
  act: (rows: ToolRow[]) => Promise<unknown>,
): Promise<void> {
  await act(context.ui.marks.size > 0 ? markedRows(context) : [selected]);
  context.set({ marks: new Set() });
}

function expose(
  context: Context,
  selected: ToolRow,
  exposure: Exposure | undefined,
): Promise<void> {
  return onChosen(context, selected, (rows) =>
    saveForTools(context, rows, (editor, server, names, options) =>
      editor.setToolExposure(server, names, exposure, options),
    ),
  );
}

export const TOOL_COMMANDS: Command[] = [
  ...(Object.entries(EXPOSURE_KEYS) as [Exposure, string][]).map(([exposure, key]) =>
    onTool({
      title: `Make ${exposure}`,
      keys: [key],
      hint: exposure,
      run: (context, row) => expose(context, row, exposure),
    }),
  ),
  onTool({
    title: "Inherit: remove the tool's own rule",
    keys: ["backspace"],
    run: (context, row) => expose(context, row, undefined),
  }),
  onTool({
    title: "Ask before it runs, or stop asking",
    keys: ["A"],
    hint: "ask",
    run: (context, row) =>
      onChosen(context, row, async (rows) =>
        (await import("./asking.ts")).toggleAsking(context, rows),
      ),
  }),
  onTool({
    title: "Mark or unmark",
    keys: ["space"],
    hint: "mark",
    run: ({ ui, set }, { key }) => set({ marks: ui.marks.symmetricDifference(new Set([key])) }),
  }),
  onTool({
    title: "Mark all shown, or none",
    keys: ["*"],
    hint: "all",
    isAction: false,
    run({ state, ui, set }) {
      const shown = new Set(toolList(state, ui).items.map(({ key }) => key));
      set({ marks: shown.isSubsetOf(ui.marks) ? new Set() : shown.union(ui.marks) });
    },
  }),
  onTool({
    title: "Try it",
    keys: ["t"],
    hint: "try",
    unavailable: ({ server }) => server && whyNotRunnable(server),
    run: async (context, row) => (await import("./try.ts")).tryTool(context, row),
  }),
  onTool({
    title: "Details and schema",
    keys: ["v"],
    run({ ask, state, manager }, row) {
      const schema = JSON.stringify(row.tool.inputSchema, null, 2);
      return ask({
        kind: "menu",
        title: `${row.server}/${row.tool.name}`,
        body: [...toolDetails(row, state, manager.places.home), "", ...schema.split("\n", 5000)],
        copy: schema,
        options: [],
      });
    },
  }),
  {
    title: "Show destructive, not read-only, read-only or all",
    keys: ["!"],
    views: ["tools"],
    hint: "by effect",
    run: ({ ui, set }) =>
      set({
        effect: nextOf(EFFECT_FILTERS, ui.effect),
        cursors: { ...ui.cursors, tools: undefined },
      }),
  },
  {
    title: "Show this server's tools, or every server's",
    keys: ["tab"],
    views: ["tools"],
    hint: "all servers",
    run: ({ ui, set }) => set({ allServers: !ui.allServers }),
  },
  onServer({
    title: "Pattern rules",
    keys: ["g"],
    views: ["tools"],
    hint: "rules",
    unavailable: whyNotEditable,
    run: async (context, { name }) => (await import("./rules.ts")).editRules(context, name),
  }),
  onServer({
    title: "Keep only read-only tools, and hide any new ones; again to open all",
    keys: ["K"],
    views: ["tools"],
    unavailable: (server) =>
      whyNotEditable(server) ??
      (server.catalog?.tools.length ? undefined : `${server.name} has listed no tools`),
    run: async (context, server) =>
      (await import("./read-only.ts")).toggleReadOnly(context, server),
  }),
];
