import type { ManagerState } from "../../runtime/store/store.ts";
import {
  type AppState,
  type Command,
  type CommandContext,
  type CommandId,
  keyLabel,
} from "./context.ts";
import { LOG_COMMANDS } from "./logs.ts";
import { CURSOR_COMMANDS, switchView, VIEW_COMMANDS } from "./navigation.ts";
import { save } from "./save.ts";
import { selectChangeList, selectServerList, selectToolList } from "./selectors/lists.ts";
import { SERVER_COMMANDS } from "./servers.ts";
import { SESSION_COMMANDS } from "./session.ts";
import type { UiState, View } from "./store/ui.ts";
import { TOOL_COMMANDS } from "./tools.ts";

/** Every key of the manager. The key line and the menus list them in this order. */
export const COMMANDS: Command[] = [
  {
    title: "Actions for this server",
    keys: ["enter"],
    views: ["servers"],
    hint: "actions",
    run: ({ open }) => open({ kind: "actions" }),
  },
  {
    title: "Actions for this tool",
    keys: ["enter"],
    views: ["tools"],
    run: ({ open }) => open({ kind: "actions" }),
  },
  ...SERVER_COMMANDS,
  ...TOOL_COMMANDS,
  ...LOG_COMMANDS,
  ...SESSION_COMMANDS,
  {
    title: "Read the change, to undo or redo just that one",
    keys: ["enter"],
    views: ["changes"],
    hint: "open",
    unavailable: ({ state, ui }) =>
      selectChangeList(state, ui).selected ? undefined : "There are no changes",
    run: ({ state, ui, open }) =>
      open({ kind: "change", id: selectChangeList(state, ui).selected?.id ?? "" }),
  },
  {
    id: "undo",
    title: "Undo",
    keys: ["u"],
    run: (context) => save(context, (editor) => editor.reverse("undo")),
  },
  {
    id: "redo",
    title: "Redo",
    keys: ["U"],
    run: (context) => save(context, (editor) => editor.reverse("redo")),
  },
  ...VIEW_COMMANDS,
  {
    id: "keys",
    title: "Search every command, and run one",
    keys: ["?"],
    hint: "keys",
    run: ({ open }) => open({ kind: "keys" }),
  },
  {
    id: "close",
    title: "Close",
    keys: ["q"],
    hint: "close",
    run: ({ terminal }) => terminal.close(),
  },
  ...CURSOR_COMMANDS,
];

export const listViewCommands = (view: View): Command[] =>
  COMMANDS.filter(({ views }) => !views || views.includes(view));

export const getCommandKey = (id: CommandId): string =>
  keyLabel(COMMANDS.find((command) => command.id === id)?.keys[0] ?? "");

export function createAppState(state: ManagerState, ui: UiState): AppState {
  const listsAllServers = ui.view === "tools" && ui.allServers;
  const toolOwner = listsAllServers ? selectToolList(state, ui).selected?.server : undefined;
  const server = toolOwner ? state.servers.get(toolOwner) : selectServerList(state, ui).selected;

  return { state, ui, getCommandKey, server };
}

/** The view that a command would run in, if it isn't this one. */
export const findOtherView = ({ views }: Command, view: View): View | undefined =>
  views?.includes(view) ? undefined : views?.[0];

/**
 * Runs a command that was picked from a menu, switching to its view if need be. Only the Servers
 * view already has its row chosen. In any other, the user is told which key to press there.
 */
export async function runCommand(context: CommandContext, command: Command): Promise<unknown> {
  const view = findOtherView(command, context.ui.view);
  if (!view) return command.run(context);

  await switchView(context, view);
  if (view === "servers")
    return command.run({ ...context, ui: { ...context.ui, view, marks: new Set() } });

  return context.showMessage(`${keyLabel(command.keys[0] ?? "")} here: ${command.title}`);
}
