import { changeList, serverList, toolList } from "../store/lists.ts";
import type { ManagerState } from "../store/store.ts";
import type { UiState, View } from "../store/ui.ts";
import { type Command, type Context, keyLabel, type Scene } from "./context.ts";
import { diffLines } from "./details.ts";
import { LOG_COMMANDS, MOVES, NAVIGATION } from "./navigation.ts";
import { save } from "./save.ts";
import { SERVER_COMMANDS } from "./servers.ts";
import { TOOL_COMMANDS } from "./tools.ts";

export function sceneOf(state: ManagerState, ui: UiState): Scene {
  const owner =
    ui.view === "tools" && ui.allServers ? toolList(state, ui).selected?.server : undefined;
  return { state, ui, server: owner ? state.servers.get(owner) : serverList(state, ui).selected };
}

async function pickCommand(
  context: Context,
  title: string,
  commands: Command[],
  searchable: boolean,
): Promise<void> {
  const options = commands.map((command, at) => ({
    value: String(at),
    label: command.title,
    key: searchable ? command.keys.map(keyLabel).join(" ") : command.keys[0],
    unavailable: command.unavailable?.(context),
  }));
  const answer = await context.ask({ kind: "menu", title, options, searchable, enter: "run" });
  if (answer) await commands[Number(answer.value)]?.run(context);
}

function listActions(context: Context): Promise<void> {
  const { state, ui, server } = context;
  const actions = commandsIn(ui.view).filter(
    (command) => command.isAction && !command.unavailable?.(context),
  );
  const subject = ui.view === "tools" ? toolList(state, ui).selected?.tool.name : server?.name;
  return pickCommand(context, subject ?? "Actions", actions, false);
}

async function openChange(context: Context): Promise<void> {
  const change = changeList(context.state, context.ui).selected;
  if (!change) return;
  const options = [
    { value: "back", label: "Back" },
    { value: "reverse", label: change.undone ? "Redo this change" : "Undo this change" },
  ];
  const answer = await context.ask({
    kind: "menu",
    title: change.summary,
    body: [change.path, ...diffLines(change.diff)],
    options,
  });
  if (answer?.value === "reverse") await save(context, (editor) => editor.reverse(change));
}

/** Every key of the manager. The order is that of the key line and the menus. */
export const COMMANDS: Command[] = [
  {
    title: "Actions for this server",
    keys: ["enter"],
    views: ["servers"],
    hint: "actions",
    run: listActions,
  },
  { title: "Actions for this tool", keys: ["enter"], views: ["tools"], run: listActions },
  ...SERVER_COMMANDS,
  ...TOOL_COMMANDS,
  ...LOG_COMMANDS,
  {
    title: "Read the change, to undo or redo just that one",
    keys: ["enter"],
    views: ["changes"],
    hint: "open",
    run: openChange,
  },
  {
    title: "Undo",
    keys: ["u"],
    run: (context) => save(context, (editor) => editor.reverse("undo")),
  },
  {
    title: "Redo",
    keys: ["U"],
    run: (context) => save(context, (editor) => editor.reverse("redo")),
  },
  ...NAVIGATION,
  {
    title: "Search the keys, and run one",
    keys: ["?"],
    hint: "keys",
    run: (context) => pickCommand(context, "Keys", commandsIn(context.ui.view), true),
  },
  { title: "Close", keys: ["q"], hint: "close", run: ({ terminal }) => terminal.close() },
  ...MOVES,
];

export const commandsIn = (view: View): Command[] =>
  COMMANDS.filter(({ views }) => !views || views.includes(view));
