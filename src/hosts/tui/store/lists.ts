import type { PastChange } from "../../../changes/context.ts";
import type { Server } from "../../../config/server.ts";
import { STATE_LOOKS } from "../../../config/state.ts";
import type { LogChannel, LogLine, ManagerState } from "../../../runtime/store/store.ts";
import { costOf, type ToolRow, toolRows } from "../../../runtime/store/tools.ts";
import { earlierFailure, serverTally, toolTally } from "../../../runtime/store/usage.ts";
import { type CallRow, MEASURES, noCalls, type Tally } from "../../../runtime/usage/tallies.ts";
import { find } from "../../../shared/find.ts";
import { likelyEffect } from "../../../shared/guess-effect.ts";
import { own } from "../../../shared/json.ts";
import { matchesPattern } from "../../../shared/patterns.ts";
import type { UiState } from "./ui.ts";

/** A view's rows as they are drawn. Keys act on the same value, so they act on what the user sees. */
export interface List<T> {
  items: readonly T[];
  /** Before filtering. */
  total: number;
  index: number;
  selected: T | undefined;
  keyAt(index: number): string | undefined;
}

function listOf<T>(
  items: readonly T[],
  total: number,
  keyOf: (item: T) => string,
  cursor: string | undefined,
  fallback: number = 0,
): List<T> {
  const found = cursor === undefined ? -1 : items.findIndex((item) => keyOf(item) === cursor);
  const index = found < 0 ? fallback : found;
  return {
    items,
    total,
    index,
    selected: items[index],
    keyAt: (at) => items[at] && keyOf(items[at]),
  };
}

type Compare<T> = (a: T, b: T) => number;
const byName: Compare<{ name: string }> = ({ name: a }, { name: b }) =>
  a.toLowerCase() < b.toLowerCase() ? -1 : 1;
const byCost: Compare<Server> = (a, b) =>
  costOf(b).now - costOf(a).now || costOf(b).ifDirect - costOf(a).ifDirect;
const urgency = ({ state }: Server): number =>
  STATE_LOOKS[state.kind].needsUser
    ? 0
    : STATE_LOOKS[state.kind].symbol === STATE_LOOKS.disabled.symbol
      ? 2
      : 1;

/** Largest first, and the unused last. Undefined for a sort that doesn't go by use. */
function byUse<T>(sort: string, tallyOf: (item: T) => Tally | undefined): Compare<T> | undefined {
  const measure = own(MEASURES, sort);
  const size = (item: T): number => measure?.of(tallyOf(item) ?? noCalls()) ?? -1;
  return measure && ((a, b) => size(b) - size(a));
}

const SERVER_ORDERS: Partial<Record<UiState["serverSort"], Compare<Server>>> = {
  attention: (a, b) => urgency(a) - urgency(b) || byCost(a, b) || byName(a, b),
  name: byName,
  tokens: (a, b) => byCost(a, b) || byName(a, b),
};

export function sortedServers(
  state: ManagerState,
  { order, serverSort }: Pick<UiState, "order" | "serverSort">,
): Server[] {
  const { servers } = state;
  const compare =
    SERVER_ORDERS[serverSort] ?? byUse(serverSort, (server: Server) => serverTally(state, server));
  if (!order) return [...servers.values()].sort(compare);
  return [...new Set([...order, ...servers.keys()])].flatMap((name) => servers.get(name) ?? []);
}

/** Every part of a frame asks for it, so the last one is kept. */
const listedServers = new WeakMap<
  UiState,
  Pick<ManagerState, "servers" | "usage"> & { list: List<Server> }
>();

export function serverList(state: ManagerState, ui: UiState): List<Server> {
  const known = listedServers.get(ui);
  if (known?.servers === state.servers && known.usage === state.usage) return known.list;
  const items = find(
    sortedServers(state, ui).filter(
      (server) => !(ui.onlyUnused && ui.view === "servers" && serverTally(state, server)?.calls),
    ),
    ui.filters.servers ?? "",
    ({ name }) => name,
    ({ config }) => config?.description ?? "",
  );
  const list = listOf(items, state.servers.size, ({ name }) => name, ui.cursors.servers);
  listedServers.set(ui, { servers: state.servers, usage: state.usage, list });
  return list;
}

const EFFECT_TESTS: Record<UiState["effect"], (row: ToolRow) => boolean> = {
  all: () => true,
  destructive: (row) => likelyEffect(row) === "destructive",
  "not read-only": (row) => likelyEffect(row) !== "read-only",
  "read-only": (row) => likelyEffect(row) === "read-only",
};

/** The last result for each set of servers, so that moving the cursor doesn't filter thousands of tools again. */
const shownTools = new WeakMap<
  ManagerState["servers"],
  { key: string; usage: unknown; items: readonly ToolRow[]; total: number }
>();

export function toolList(state: ManagerState, ui: UiState): List<ToolRow> {
  const { allServers, effect, toolSort, filters, onlyUnused } = ui;
  const servers = allServers
    ? sortedServers(state, ui)
    : [serverList(state, ui).selected ?? []].flat();
  const key = JSON.stringify([
    servers.map(({ name }) => name),
    allServers,
    effect,
    toolSort,
    filters.tools,
    onlyUnused,
  ]);
  let shown = shownTools.get(state.servers);
  if (shown?.key !== key || shown.usage !== state.usage) {
    const all = servers.flatMap(toolRows);
    const tallyOf = (row: ToolRow): Tally | undefined => toolTally(state, row);
    const rows = all.filter((row) => EFFECT_TESTS[effect](row) && !(onlyUnused && tallyOf(row)));
    const compare = byUse(toolSort, tallyOf);
    if (compare) rows.sort(compare);
    else if (toolSort !== "server's order")
      rows.sort((a, b) =>
        toolSort === "name" ? byName(a.tool, b.tool) : b.tool.tokens - a.tool.tokens,
      );
    const items = find(
      rows,
      filters.tools ?? "",
      (row) => toolLabel(row, allServers),
      ({ tool }) => tool.description ?? "",
    );
    shown = { key, usage: state.usage, items, total: all.length };
    shownTools.set(state.servers, shown);
  }
  return listOf(shown.items, shown.total, (row) => row.key, ui.cursors.tools);
}

export const toolLabel = ({ server, tool }: ToolRow, withServer: boolean): string =>
  withServer ? `${server}/${tool.name}` : tool.name;

/** Whether a tool is new, or has changed, since the user last looked at its server's tools. */
export function noveltyOf(
  { seen }: ManagerState,
  { server, tool }: ToolRow,
): "new" | "changed" | undefined {
  const known = seen.get(server);
  const before = known && own(known, tool.name);
  if (!known || before === tool.fingerprint) return undefined;
  return before === undefined ? "new" : "changed";
}

/** A log line. In the protocol log, a request has its answer with it. */
export interface LogRow extends LogLine {
  answer?: LogLine;
}

const paired = new WeakMap<LogLine[], LogRow[]>();

/** The stderr of a failure that happened before this copy of the server said anything. */
function earlierLines(state: ManagerState, name: string, own: LogLine[]): LogLine[] {
  const server = state.servers.get(name);
  const failure = server && earlierFailure(state, server);
  if (!failure?.stderr.length || failure.pid === process.pid) return [];
  const texts = [
    `── Failed ${failure.when}: ${failure.summary}`,
    ...failure.stderr,
    ...(own.length > 0 ? ["── Here and now"] : []),
  ];
  return texts.map((text, at) => ({ id: at - texts.length, at: failure.at, text }));
}

export function logRows(state: ManagerState, server: string, channel: LogChannel): LogRow[] {
  const lines = state.logs.get(server)?.[channel] ?? [];
  if (channel === "stderr") return [...earlierLines(state, server, lines), ...lines];
  const known = paired.get(lines);
  if (known) return known;
  const unanswered = new Map<string | undefined, LogRow>();
  const rows: LogRow[] = [];
  for (const line of lines) {
    const { key, part } = line.exchange ?? {};
    const request = part && part !== "request" && unanswered.get(key);
    if (request) {
      request.answer = line;
      unanswered.delete(key);
    } else {
      rows.push({ ...line });
      if (part === "request") unanswered.set(key, rows.at(-1) as LogRow);
    }
  }
  paired.set(lines, rows);
  return rows;
}

/** With no cursor, the view follows the newest line. */
export function logList(state: ManagerState, ui: UiState): List<LogRow> {
  const all = logRows(state, serverList(state, ui).selected?.name ?? "", ui.channel);
  const wanted = `*${ui.filters.logs?.toLowerCase() ?? ""}*`;
  const items = all.filter(({ text, answer }) =>
    matchesPattern(wanted, `${text} ${answer?.text ?? ""}`.toLowerCase()),
  );
  return listOf(
    items,
    all.length,
    ({ id }) => String(id),
    ui.cursors.logs,
    ui.cursors.logs ? 0 : items.length - 1,
  );
}

export function changeList({ changes }: ManagerState, ui: UiState): List<PastChange> {
  const items = find(changes.toReversed(), ui.filters.changes ?? "", ({ summary }) => summary);
  return listOf(items, changes.length, ({ id }) => id, ui.cursors.changes);
}

/** Newest first. With no cursor, the view follows the newest. */
export function callList({ calls }: ManagerState, ui: UiState): List<CallRow> {
  const items = find(
    calls.toReversed(),
    ui.filters.calls ?? "",
    ({ server, tool }) => `${server}/${tool}`,
    ({ caller, outcome }) => `${caller} ${outcome}`,
  );
  return listOf(items, calls.length, ({ id }) => String(id), ui.cursors.calls);
}
