import type { Server } from "../../config/server.ts";
import { readSeen, seenNow, writeSeen } from "../../runtime/catalog/seen.ts";
import { LOG_CHANNELS } from "../../runtime/store/store.ts";
import { type Action, type Command, type Context, nextOf } from "./context.ts";
import { logList } from "./store/lists.ts";
import { SERVER_SORTS, TOOL_SORTS, type View } from "./store/ui.ts";
import { currentList, VIEW_IDS, VIEWS } from "./store/views.ts";

/** Puts the cursor on a row. On the last line of a log, it follows the new ones. */
export function moveTo({ state, ui, set }: Context, key: string | undefined): void {
  const { items, keyAt } = currentList(state, ui);
  const follows =
    (ui.view === "logs" && key === keyAt(items.length - 1)) ||
    (ui.view === "calls" && key === keyAt(0));
  set({ cursors: { ...ui.cursors, [ui.view]: follows ? undefined : key } });
}

export const moveBy =
  (step: (page: number) => number): Action =>
  (context) => {
    const { index, items, keyAt } = currentList(context.state, context.ui);
    const page = Math.max(1, Math.floor(context.ui.size.rows / 2) - 2);
    moveTo(context, keyAt(Math.max(0, Math.min(index + step(page), items.length - 1))));
  };

const move = (title: string, keys: string[], step: (page: number) => number): Command => ({
  title,
  keys,
  run: moveBy(step),
});

/** Marks the row under the cursor, or unmarks it. */
export function mark({ state, ui, set }: Context): void {
  const { index, keyAt } = currentList(state, ui);
  set({ marks: ui.marks.symmetricDifference(new Set([keyAt(index) ?? ""])) });
}

export function markAll({ state, ui, set }: Context): void {
  const { items, keyAt } = currentList(state, ui);
  const shown = new Set(items.map((_, at) => keyAt(at) ?? ""));
  set({ marks: shown.isSubsetOf(ui.marks) ? new Set() : shown.union(ui.marks) });
}

export const MOVES: Command[] = [
  move("Up", ["up", "k"], () => -1),
  move("Down", ["down", "j"], () => 1),
  move("Page up", ["pageup"], (page) => -page),
  move("Page down", ["pagedown"], (page) => page),
  move("First", ["home"], () => -Infinity),
  move("Last", ["end", "G"], () => Infinity),
];

/** Whatever the Tools view was showing has now been seen. */
export async function markSeen({ manager, state, ui }: Context): Promise<void> {
  if (ui.view !== "tools") return;
  const shown = ui.allServers ? [...state.servers.keys()] : [ui.cursors.servers ?? ""];
  for (const server of shown.flatMap((name) => state.servers.get(name) ?? [])) {
    if (server.catalog) await writeSeen(manager.places, server, seenNow(server.catalog.tools));
  }
}

function loadSeen({ manager, state }: Context): void {
  const read = (server: Server) => [server.name, readSeen(manager.places, server)] as const;
  const known = [...state.servers.values()]
    .map(read)
    .flatMap(([name, seen]) => (seen ? [[name, seen] as const] : []));
  manager.store.setState({ seen: new Map(known) });
}

export async function goTo(context: Context, view: View): Promise<void> {
  const { ui, set, manager, server } = context;
  if (view === ui.view) return;
  const filters = { servers: ui.allServers ? "" : (ui.filters.servers ?? "") };
  set({
    view,
    filters,
    marks: new Set(),
    effect: "all",
    onlyUnused: false,
    allServers: false,
    cursors: { servers: server?.name },
  });
  if (view === "tools") loadSeen(context);
  if (view === "tools" && server?.state.kind === "idle" && !server.catalog)
    manager.connect(server.name).catch(() => {});
  if (view === "changes") (await import("../../changes/history/in-use.ts")).loadChanges(manager);
  await markSeen(context);
}

function back(context: Context): unknown {
  const { ui, set, terminal, say, keyFor } = context;
  if (ui.marks.size > 0) return set({ marks: new Set() });
  if (ui.filters[ui.view] || ui.effect !== "all" || ui.onlyUnused)
    return set({ filters: { ...ui.filters, [ui.view]: "" }, effect: "all", onlyUnused: false });
  if (ui.view !== "servers") return goTo(context, "servers");
  return terminal.closesOnEscape ? terminal.close() : say(`${keyFor("close")} closes the manager`);
}

export const NAVIGATION: Command[] = [
  ...VIEW_IDS.map(
    (view, at): Command => ({
      id: view === "servers" ? view : undefined,
      title: `${VIEWS[view].title} view`,
      keys: [String(at + 1)],
      run: (context) => goTo(context, view),
    }),
  ),
  {
    title: "Find, by words or a * pattern",
    keys: ["/"],
    hint: "find",
    run: ({ ui, set }) => set({ finding: ui.filters[ui.view]?.length ?? 0 }),
  },
  {
    title: "Sort another way",
    keys: ["o"],
    unavailable: ({ ui }) =>
      ui.view === "servers" || ui.view === "tools" ? undefined : "This view is in order of time",
    run({ ui, set, say }) {
      const [serverSort, toolSort] = [
        nextOf(SERVER_SORTS, ui.serverSort),
        nextOf(TOOL_SORTS, ui.toolSort),
      ];
      set(
        ui.view === "tools"
          ? { toolSort, cursors: { ...ui.cursors, tools: undefined } }
          : { serverSort, order: undefined },
      );
      say(`Sorted by ${ui.view === "tools" ? toolSort : serverSort}`);
    },
  },
  {
    title: "Show only what is unused, or all",
    keys: ["n"],
    views: ["servers", "tools"],
    run: ({ ui, set }) => set({ onlyUnused: !ui.onlyUnused }),
  },
  {
    title: "Copy the command, tool name, log or diff",
    keys: ["y"],
    unavailable: ({ state, ui }) =>
      VIEWS[ui.view].copy(state, ui) ? undefined : "There is nothing to copy",
    run({ state, ui, terminal, say }) {
      terminal.copy(VIEWS[ui.view].copy(state, ui) ?? "");
      say("Copied, with secrets masked");
    },
  },
  {
    title: "Leave the mouse to the terminal, for selecting text, or take it back",
    keys: ["M"],
    run({ ui, set, say }) {
      set({ takesMouse: !ui.takesMouse });
      say(ui.takesMouse ? "The mouse selects text now" : "The mouse scrolls and picks now");
    },
  },
  {
    title: "Back: clear the marks or the filter, or leave the view",
    keys: ["escape"],
    run: back,
  },
];

export const LOG_COMMANDS: Command[] = [
  {
    id: "next-log",
    title: "Switch between stderr, server log and protocol",
    keys: ["v"],
    views: ["logs"],
    hint: "stderr/log/protocol",
    run: ({ ui, set }) =>
      set({
        channel: nextOf(LOG_CHANNELS, ui.channel),
        cursors: { ...ui.cursors, logs: undefined },
      }),
  },
  {
    title: "Follow new lines, or stop",
    keys: ["f"],
    views: ["logs"],
    hint: "follow",
    run({ state, ui, set }) {
      const { keyAt, index } = logList(state, ui);
      set({
        cursors: { ...ui.cursors, logs: ui.cursors.logs ? undefined : (keyAt(index) ?? "0") },
      });
    },
  },
  {
    title: "Read the whole line, or a request with its answer",
    keys: ["enter"],
    views: ["logs"],
    unavailable: ({ state, ui }) =>
      logList(state, ui).selected ? undefined : "There are no lines",
    run: ({ state, ui, server, open }) =>
      open({
        kind: "log-line",
        server: server?.name ?? "",
        channel: ui.channel,
        id: logList(state, ui).selected?.id ?? 0,
      }),
  },
];
