import { EXPOSURE_HELP } from "../../policy/exposure-help.ts";
import type { Exposure } from "../../policy/types.ts";
import { getToolRows, type ToolRow } from "../../runtime/store/tools.ts";
import { whyNotEditable, whyNotRunnable } from "./availability.ts";
import {
  type AppState,
  type Command,
  type CommandContext,
  cycleValue,
  defineServerCommand,
} from "./context.ts";
import { toggleAllMarks, toggleMark } from "./navigation.ts";
import { saveToolEdits, skipHiddenItems } from "./save.ts";
import { selectToolList } from "./selectors/lists.ts";
import { EFFECT_FILTERS } from "./store/ui.ts";

export const EXPOSURE_KEYS: Record<Exposure, string> = {
  direct: "d",
  codemode: "c",
  deferred: "f",
  hidden: "h",
};

const getSelectedRow = ({ state, ui }: AppState): ToolRow | undefined =>
  selectToolList(state, ui).selected;

/** A command that acts on the selected tool, and is unavailable without one. */
function defineToolCommand(
  command: Omit<Command, "run"> & { run(context: CommandContext, row: ToolRow): unknown },
): Command {
  return {
    views: ["tools"],
    isAction: true,
    ...command,
    unavailable: (app) =>
      getSelectedRow(app) ? command.unavailable?.(app) : "No tool is selected",
    run: (context) => command.run(context, getSelectedRow(context) as ToolRow),
  };
}

/** The marked tools, or else the selected one. */
const listChosenRows = ({ state, ui }: AppState, selected: ToolRow): ToolRow[] =>
  ui.marks.size > 0
    ? [...state.servers.values()].flatMap(getToolRows).filter(({ key }) => ui.marks.has(key))
    : [selected];

const createExposeAction =
  (exposure: Exposure | undefined) =>
  (context: CommandContext, row: ToolRow): Promise<boolean> => {
    const { rest, noted } = skipHiddenItems(
      listChosenRows(context, row),
      ({ access }) => exposure !== "hidden" && access === "refuse",
    );

    return saveToolEdits(context, rest, (editor, server, names, options) =>
      editor.setToolExposure(server, names, exposure, options).then(noted),
    );
  };

const whyNotTriable = (app: AppState): string | undefined =>
  app.server && whyNotRunnable(app.server, app);

function whyNotRepeatable(app: AppState): string | undefined {
  const wasTried = app.ui.lastArguments.has(getSelectedRow(app)?.key ?? "");

  return wasTried ? undefined : "This tool has not been tried yet. Press t to try it";
}

export const TOOL_COMMANDS: Command[] = [
  ...(Object.entries(EXPOSURE_KEYS) as [Exposure, string][]).map(([exposure, key]) =>
    defineToolCommand({
      title: `Make ${exposure}: ${EXPOSURE_HELP[exposure]}`,
      keys: [key],
      hint: exposure,
      marksView: "tools",
      run: createExposeAction(exposure),
    }),
  ),
  defineToolCommand({
    title: "Inherit: remove the tool's own rule",
    keys: ["backspace"],
    marksView: "tools",
    run: createExposeAction(undefined),
  }),
  defineToolCommand({
    id: "ask-tool",
    title: "Ask before it runs, or stop asking",
    keys: ["A"],
    hint: "ask",
    marksView: "tools",
    run: async (context, row) =>
      (await import("./asking.ts")).toggleAsking(context, listChosenRows(context, row)),
  }),
  defineToolCommand({
    title: "Argument rules: allow, ask or refuse when a path or a value matches",
    keys: ["W"],
    unavailable: (app) => app.server && whyNotEditable(app.server, app),
    run: ({ open }, { server, tool }) => open({ kind: "argument-rules", server, tool: tool.name }),
  }),
  defineToolCommand({
    title: "Mark or unmark",
    keys: ["space", "m"],
    hint: "mark",
    run: toggleMark,
  }),
  defineToolCommand({
    title: "Mark all shown, or none",
    keys: ["*"],
    hint: "all",
    isAction: false,
    run: toggleAllMarks,
  }),
  defineToolCommand({
    title: "Try it",
    keys: ["t"],
    hint: "try",
    unavailable: whyNotTriable,
    run: ({ open }, { server, tool }) => open({ kind: "try", server, tool: tool.name }),
  }),
  defineToolCommand({
    title: "Run it again, with its last arguments",
    keys: ["."],
    unavailable: (app) => whyNotTriable(app) ?? whyNotRepeatable(app),
    async run(context, { key, server, tool }) {
      const { tryTool } = await import("./try.ts");

      return tryTool(context, server, tool.name, context.ui.lastArguments.get(key) ?? {});
    },
  }),
  defineToolCommand({
    title: "Details and schema",
    keys: ["v"],
    run: ({ open }, { server, tool }) => open({ kind: "tool", server, tool: tool.name }),
  }),
  {
    title: "Show destructive, not read-only, read-only or all",
    keys: ["!"],
    views: ["tools"],
    hint: "by effect",
    run: ({ ui, setUi }) =>
      setUi({
        effect: cycleValue(EFFECT_FILTERS, ui.effect),
        cursors: { ...ui.cursors, tools: undefined },
      }),
  },
  {
    title: "Show this server's tools, or every server's",
    keys: ["tab"],
    views: ["tools"],
    hint: "all servers",
    run: ({ ui, setUi }) => setUi({ allServers: !ui.allServers }),
  },
  defineServerCommand({
    title: "Pattern rules, such as: hide delete_*",
    keys: ["g"],
    views: ["tools"],
    hint: "rules",
    unavailable: whyNotEditable,
    run: ({ open }, { name }) => open({ kind: "rules", server: name }),
  }),
  defineServerCommand({
    id: "keep-read-only",
    title: "Keep only read-only tools, and hide any new ones; again to open all",
    keys: ["K"],
    views: ["tools"],
    unavailable: (server, app) =>
      whyNotEditable(server, app) ??
      (server.catalog?.tools.length ? undefined : `${server.name} has listed no tools`),
    run: async (context, server) =>
      (await import("./read-only.ts")).toggleReadOnly(context, server),
  }),
];
