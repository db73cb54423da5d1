import { readSeen, toSeenTools, writeSeen } from "../../runtime/catalog/seen.ts";
import { type Action, type Command, type CommandContext, cycleValue } from "./context.ts";
import { clampIndex } from "./controls.ts";
import { selectCurrentList, VIEW_IDS, VIEWS } from "./selectors/views.ts";
import { SERVER_SORTS, TOOL_SORTS, type View } from "./store/ui.ts";

/** Puts the cursor on a row. On the newest log line or call, the cursor follows new ones. */
export function moveCursorToRow(
  { state, ui, setUi }: CommandContext,
  key: string | undefined,
): void {
  const { items, keyAt } = selectCurrentList(state, ui);
  const isNewest =
    (ui.view === "logs" && key === keyAt(items.length - 1)) ||
    (ui.view === "calls" && key === keyAt(0));

  setUi({ cursors: { ...ui.cursors, [ui.view]: isNewest ? undefined : key } });
}

/** `step` gets the number of rows in a page, and returns how many rows to move. */
export function moveCursorBy(step: (pageRows: number) => number): Action {
  return (context) => {
    const { index, items, keyAt } = selectCurrentList(context.state, context.ui);
    const pageRows = Math.max(1, Math.floor(context.ui.size.rows / 2) - 2);

    moveCursorToRow(context, keyAt(clampIndex(index + step(pageRows), items.length - 1)));
  };
}

/** Marks the row under the cursor, or unmarks it. */
export function toggleMark({ state, ui, setUi }: CommandContext): void {
  const { index, keyAt } = selectCurrentList(state, ui);

  setUi({ marks: ui.marks.symmetricDifference(new Set([keyAt(index) ?? ""])) });
}

export function toggleAllMarks({ state, ui, setUi }: CommandContext): void {
  const { items, keyAt } = selectCurrentList(state, ui);
  const shown = new Set(items.map((_, index) => keyAt(index) ?? ""));

  setUi({ marks: shown.isSubsetOf(ui.marks) ? new Set() : shown.union(ui.marks) });
}

export const CURSOR_COMMANDS: Command[] = [
  { title: "Up", keys: ["up", "k"], run: moveCursorBy(() => -1) },
  { title: "Down", keys: ["down", "j"], run: moveCursorBy(() => 1) },
  { title: "Page up", keys: ["pageup"], run: moveCursorBy((pageRows) => -pageRows) },
  { title: "Page down", keys: ["pagedown"], run: moveCursorBy((pageRows) => pageRows) },
  { title: "First", keys: ["home"], run: moveCursorBy(() => -Infinity) },
  { title: "Last", keys: ["end", "G"], run: moveCursorBy(() => Infinity) },
];

/** Records the tools that the Tools view was showing, so that they are no longer marked as new. */
export async function markToolsSeen({ manager, state, ui }: CommandContext): Promise<void> {
  if (ui.view !== "tools") return;

  const names = ui.allServers ? [...state.servers.keys()] : [ui.cursors.servers ?? ""];

  for (const name of names) {
    const server = state.servers.get(name);
    if (server?.catalog) await writeSeen(manager.places, server, toSeenTools(server.catalog.tools));
  }
}

function loadSeenTools({ manager, state }: CommandContext): void {
  const seen = new Map<string, Record<string, string>>();

  for (const server of state.servers.values()) {
    const fingerprints = readSeen(manager.places, server);
    if (fingerprints) seen.set(server.name, fingerprints);
  }

  manager.store.setState({ seen });
}

export async function switchView(context: CommandContext, view: View): Promise<void> {
  const { ui, setUi, manager, server } = context;
  if (view === ui.view) return;

  // A tool that was chosen among all servers may belong to one that the filter hides.
  const serverFilter = ui.allServers ? "" : (ui.filters.servers ?? "");

  setUi({
    view,
    filters: { servers: serverFilter },
    marks: new Set(),
    effect: "all",
    onlyUnused: false,
    allServers: false,
    cursors: { servers: server?.name },
  });

  if (view === "tools") {
    loadSeenTools(context);
    if (server?.state.kind === "idle" && !server.catalog)
      manager.connect(server.name).catch(() => {});
  }
  if (view === "changes")
    (await import("../../changes/history/actions-here.ts")).loadChanges(manager);

  // `context` still describes the view that the user has left.
  await markToolsSeen(context);
}

function goBack(context: CommandContext): unknown {
  const { ui, setUi, terminal, showMessage, getCommandKey } = context;
  const isFiltered = ui.filters[ui.view] || ui.effect !== "all" || ui.onlyUnused;

  if (ui.marks.size > 0) return setUi({ marks: new Set() });
  if (isFiltered)
    return setUi({ filters: { ...ui.filters, [ui.view]: "" }, effect: "all", onlyUnused: false });
  if (ui.view !== "servers") return switchView(context, "servers");
  if (terminal.closesOnEscape) return terminal.close();

  return showMessage(`${getCommandKey("close")} closes the manager`);
}

function cycleSort({ ui, setUi, showMessage }: CommandContext): void {
  if (ui.view === "tools") {
    const toolSort = cycleValue(TOOL_SORTS, ui.toolSort);

    setUi({ toolSort, cursors: { ...ui.cursors, tools: undefined } });
    showMessage(`Sorted by ${toolSort}`);
  } else {
    const serverSort = cycleValue(SERVER_SORTS, ui.serverSort);

    setUi({ serverSort, order: undefined });
    showMessage(`Sorted by ${serverSort}`);
  }
}

export const VIEW_COMMANDS: Command[] = [
  ...VIEW_IDS.map(
    (view, index): Command => ({
      id: view === "servers" ? view : undefined,
      title: `${VIEWS[view].title} view`,
      keys: [String(index + 1)],
      run: (context) => switchView(context, view),
    }),
  ),
  {
    title: "Find, by words or a * pattern",
    keys: ["/"],
    hint: "find",
    run: ({ ui, setUi }) => setUi({ filterCaret: ui.filters[ui.view]?.length ?? 0 }),
  },
  {
    title: "Sort another way",
    keys: ["o"],
    unavailable: ({ ui }) =>
      ui.view === "servers" || ui.view === "tools" ? undefined : "This view is in order of time",
    run: cycleSort,
  },
  {
    title: "Show only what is unused, or all",
    keys: ["n"],
    views: ["servers", "tools"],
    run: ({ ui, setUi }) => setUi({ onlyUnused: !ui.onlyUnused }),
  },
  {
    title: "Copy the command, tool name, log or diff",
    keys: ["y"],
    unavailable: ({ state, ui }) =>
      VIEWS[ui.view].copy(state, ui) ? undefined : "There is nothing to copy",
    run({ state, ui, terminal, showMessage }) {
      terminal.copy(VIEWS[ui.view].copy(state, ui) ?? "");
      showMessage("Copied, with secrets masked");
    },
  },
  {
    title: "Switch the mouse between selecting text and clicking rows",
    keys: ["M"],
    run({ ui, setUi, showMessage }) {
      setUi({ takesMouse: !ui.takesMouse });
      showMessage(ui.takesMouse ? "The mouse selects text now" : "The mouse scrolls and picks now");
    },
  },
  {
    title: "Back: clear the marks or the filter, or leave the view",
    keys: ["escape"],
    run: goBack,
  },
];
