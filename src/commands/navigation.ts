import { readSeen, seenNow, writeSeen } from "../catalog/seen.ts";
import { describeTarget } from "../model/describe.ts";
import type { Server } from "../model/server.ts";
import { changeList, currentList, logList, toolList } from "../store/lists.ts";
import { LOG_CHANNELS } from "../store/store.ts";
import { SERVER_SORTS, TOOL_SORTS, VIEWS, type View } from "../store/ui.ts";
import { type Command, type Context, nextOf, type Scene } from "./context.ts";

function move(title: string, keys: string[], step: (page: number) => number): Command {
  return {
    title,
    keys,
    run({ state, ui, set }) {
      const { index, items, keyAt } = currentList(state, ui);
      const to = Math.max(
        0,
        Math.min(index + step(Math.max(1, Math.floor(ui.size.rows / 2) - 2)), items.length - 1),
      );
      const follows = ui.view === "logs" && to >= items.length - 1;
      set({ cursors: { ...ui.cursors, [ui.view]: follows ? undefined : keyAt(to) } });
    },
  };
}

export const MOVES: Command[] = [
  move("Up", ["up", "k"], () => -1),
  move("Down", ["down", "j"], () => 1),
  move("Page up", ["pageup"], (page) => -page),
  move("Page down", ["pagedown"], (page) => page),
  move("First", ["home"], () => -Infinity),
  move("Last", ["end"], () => Infinity),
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
    allServers: false,
    cursors: { servers: server?.name },
  });
  if (view === "tools") loadSeen(context);
  if (view === "tools" && server?.state.kind === "idle" && !server.catalog)
    manager.connect(server.name).catch(() => {});
  if (view === "changes") (await import("../manager/saver.ts")).loadChanges(manager);
  await markSeen(context);
}

function back(context: Context): unknown {
  const { ui, set } = context;
  if (ui.marks.size > 0) return set({ marks: new Set() });
  if (ui.filters[ui.view] || ui.effect !== "all")
    return set({ filters: { ...ui.filters, [ui.view]: "" }, effect: "all" });
  return ui.view === "servers" ? context.terminal.close() : goTo(context, "servers");
}

function copyable({ state, ui, server }: Scene): string | undefined {
  if (ui.view === "tools") return toolList(state, ui).selected?.tool.name;
  if (ui.view === "changes") return changeList(state, ui).selected?.diff.join("\n");
  if (ui.view === "servers") return server && describeTarget(server);
  return logList(state, ui)
    .items.map(({ text }) => text)
    .join("\n");
}

export const VIEW_TITLES: Record<View, string> = {
  servers: "Servers",
  tools: "Tools",
  logs: "Logs",
  changes: "Changes",
};

export const NAVIGATION: Command[] = [
  ...VIEWS.map(
    (view, at): Command => ({
      title: `${VIEW_TITLES[view]} view`,
      keys: [String(at + 1)],
      run: (context) => goTo(context, view),
    }),
  ),
  {
    title: "Find",
    keys: ["/"],
    hint: "find",
    run: ({ ui, set }) => set({ finding: ui.filters[ui.view]?.length ?? 0 }),
  },
  {
    title: "Sort another way",
    keys: ["o"],
    unavailable: ({ ui }) =>
      ui.view === "logs" || ui.view === "changes" ? "This view is in order of time" : undefined,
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
    title: "Copy the command, tool name, log or diff",
    keys: ["y"],
    unavailable: (scene) => (copyable(scene) ? undefined : "There is nothing to copy"),
    run(context) {
      context.terminal.copy(copyable(context) ?? "");
      context.say("Copied, with secrets masked");
    },
  },
  {
    title: "Back: clear the marks or the filter, leave the view, or close",
    keys: ["escape"],
    run: back,
  },
];

export const LOG_COMMANDS: Command[] = [
  {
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
    title: "Read the whole line",
    keys: ["enter"],
    views: ["logs"],
    unavailable: ({ state, ui }) =>
      logList(state, ui).selected ? undefined : "There are no lines",
    run({ state, ui, ask }) {
      const text = logList(state, ui).selected?.text ?? "";
      return ask({ kind: "menu", title: ui.channel, body: [text], copy: text, options: [] });
    },
  },
];
