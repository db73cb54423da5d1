import type { PastChange } from "../../../changes/context.ts";
import type { Server } from "../../../config/server.ts";
import { STATE_STYLES } from "../../../config/state.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import { getServerCost, getToolRows, type ToolRow } from "../../../runtime/store/tools.ts";
import { getServerTally, getToolTally } from "../../../runtime/store/usage.ts";
import {
  type CallRow,
  createEmptyTally,
  MEASURES,
  type Tally,
} from "../../../runtime/usage/tallies.ts";
import { findMatchingItems } from "../../../shared/find.ts";
import { getOrGuessEffect } from "../../../shared/guess-effect.ts";
import { getOwn } from "../../../shared/json.ts";
import { matchesPattern } from "../../../shared/patterns.ts";
import type { UiState } from "../store/ui.ts";
import { type LogRow, selectLogRows } from "./log-rows.ts";
import { selectTellingArgument } from "./telling-argument.ts";

/** A view's rows as they are drawn. Keys act on the same value, so they act on what the user sees. */
export interface List<T> {
  items: readonly T[];
  /** Before filtering. */
  total: number;
  index: number;
  selected: T | undefined;
  keyAt(index: number): string | undefined;
}

/** `defaultIndex` is used when there is no cursor, or when its item has gone. */
function createList<T>(
  items: readonly T[],
  total: number,
  getKey: (item: T) => string,
  cursor: string | undefined,
  defaultIndex: number = 0,
): List<T> {
  const cursorIndex =
    cursor === undefined ? -1 : items.findIndex((item) => getKey(item) === cursor);
  const index = cursorIndex < 0 ? defaultIndex : cursorIndex;
  const keyAt = (row: number): string | undefined => items[row] && getKey(items[row]);

  return { items, total, index, selected: items[index], keyAt };
}

type Compare<T> = (a: T, b: T) => number;

const byName: Compare<{ name: string }> = ({ name: a }, { name: b }) =>
  a.toLowerCase() < b.toLowerCase() ? -1 : 1;

const byCost: Compare<Server> = (a, b) =>
  getServerCost(b).now - getServerCost(a).now ||
  getServerCost(b).ifDirect - getServerCost(a).ifDirect;

/** Servers that need the user come first, and those that are turned off last. */
function rankByUrgency({ state }: Server): number {
  const { needsUser, symbol } = STATE_STYLES[state.kind];
  if (needsUser) return 0;

  return symbol === STATE_STYLES.disabled.symbol ? 2 : 1;
}

/** Largest first, and the unused last. Undefined for a sort that doesn't go by use. */
function compareByUse<T>(
  sort: string,
  findTally: (item: T) => Tally | undefined,
): Compare<T> | undefined {
  const measure = getOwn(MEASURES, sort);
  if (!measure) return undefined;

  const measureItem = (item: T): number =>
    measure.measureTally(findTally(item) ?? createEmptyTally()) ?? -1;

  return (a, b) => measureItem(b) - measureItem(a);
}

const SERVER_ORDERS: Partial<Record<UiState["serverSort"], Compare<Server>>> = {
  attention: (a, b) => rankByUrgency(a) - rankByUrgency(b) || byCost(a, b) || byName(a, b),
  name: byName,
  tokens: (a, b) => byCost(a, b) || byName(a, b),
};

const TOOL_ORDERS: Partial<Record<UiState["toolSort"], Compare<ToolRow>>> = {
  name: (a, b) => byName(a.tool, b.tool),
  tokens: (a, b) => b.tool.tokens - a.tool.tokens,
};

export function selectSortedServers(
  state: ManagerState,
  { order, serverSort }: Pick<UiState, "order" | "serverSort">,
): Server[] {
  const { servers } = state;

  // Once the order is fixed, new servers go at the end.
  if (order)
    return [...new Set([...order, ...servers.keys()])].flatMap((name) => servers.get(name) ?? []);

  const compare =
    SERVER_ORDERS[serverSort] ??
    compareByUse(serverSort, (server: Server) => getServerTally(state, server));

  return [...servers.values()].sort(compare);
}

/** Several components of one frame ask for the list, so the last one is kept. */
const serverListCache = new WeakMap<
  UiState,
  Pick<ManagerState, "servers" | "usage"> & { list: List<Server> }
>();

export function selectServerList(state: ManagerState, ui: UiState): List<Server> {
  const { servers, usage } = state;
  const cached = serverListCache.get(ui);
  if (cached?.servers === servers && cached.usage === usage) return cached.list;

  const hidesUsed = ui.onlyUnused && ui.view === "servers";
  const candidates = selectSortedServers(state, ui).filter(
    (server) => !(hidesUsed && getServerTally(state, server)?.calls),
  );
  const items = findMatchingItems(
    candidates,
    ui.filters.servers ?? "",
    ({ name }) => name,
    ({ config }) => config?.description ?? "",
  );

  const list = createList(items, servers.size, ({ name }) => name, ui.cursors.servers);
  serverListCache.set(ui, { servers, usage, list });

  return list;
}

const EFFECT_TESTS: Record<UiState["effect"], (row: ToolRow) => boolean> = {
  all: () => true,
  destructive: (row) => getOrGuessEffect(row) === "destructive",
  "not read-only": (row) => getOrGuessEffect(row) !== "read-only",
  "read-only": (row) => getOrGuessEffect(row) === "read-only",
};

/** The last result for each set of servers, so that moving the cursor doesn't filter thousands of tools again. */
const toolListCache = new WeakMap<
  ManagerState["servers"],
  { key: string; usage: unknown; items: readonly ToolRow[]; total: number }
>();

function filterAndSortTools(rows: ToolRow[], state: ManagerState, ui: UiState): readonly ToolRow[] {
  const findTally = (row: ToolRow): Tally | undefined => getToolTally(state, row);
  const candidates = rows.filter(
    (row) => EFFECT_TESTS[ui.effect](row) && !(ui.onlyUnused && findTally(row)),
  );

  const compare = TOOL_ORDERS[ui.toolSort] ?? compareByUse(ui.toolSort, findTally);
  if (compare) candidates.sort(compare);

  return findMatchingItems(
    candidates,
    ui.filters.tools ?? "",
    (row) => toolLabel(row, ui.allServers),
    ({ tool }) => tool.description ?? "",
  );
}

export function selectToolList(state: ManagerState, ui: UiState): List<ToolRow> {
  const { allServers, effect, toolSort, filters, onlyUnused } = ui;
  const servers = allServers
    ? selectSortedServers(state, ui)
    : [selectServerList(state, ui).selected ?? []].flat();
  const names = servers.map(({ name }) => name);

  const key = JSON.stringify([names, allServers, effect, toolSort, filters.tools, onlyUnused]);
  let cached = toolListCache.get(state.servers);

  if (cached?.key !== key || cached.usage !== state.usage) {
    const rows = servers.flatMap(getToolRows);

    cached = {
      key,
      usage: state.usage,
      items: filterAndSortTools(rows, state, ui),
      total: rows.length,
    };
    toolListCache.set(state.servers, cached);
  }

  return createList(cached.items, cached.total, (row) => row.key, ui.cursors.tools);
}

export const toolLabel = ({ server, tool }: ToolRow, withServer: boolean): string =>
  withServer ? `${server}/${tool.name}` : tool.name;

/** Whether a tool is new, or has changed, since the user last looked at its server's tools. */
export function selectToolNovelty(
  { seen }: ManagerState,
  { server, tool }: ToolRow,
): "new" | "changed" | undefined {
  const seenTools = seen.get(server);
  if (!seenTools) return undefined;

  const seenFingerprint = getOwn(seenTools, tool.name);
  if (seenFingerprint === tool.fingerprint) return undefined;

  return seenFingerprint === undefined ? "new" : "changed";
}

/** With no cursor, the view follows the newest line. */
export function selectLogList(state: ManagerState, ui: UiState): List<LogRow> {
  const rows = selectLogRows(state, selectServerList(state, ui).selected?.name ?? "", ui.channel);
  const pattern = `*${ui.filters.logs?.toLowerCase() ?? ""}*`;
  const items = rows.filter(({ text, answer }) =>
    matchesPattern(pattern, `${text} ${answer?.text ?? ""}`.toLowerCase()),
  );

  // If the cursor's line has been dropped, the oldest line is the nearest to it.
  const defaultIndex = ui.cursors.logs ? 0 : items.length - 1;

  return createList(items, rows.length, ({ id }) => String(id), ui.cursors.logs, defaultIndex);
}

export function selectChangeList({ changes }: ManagerState, ui: UiState): List<PastChange> {
  const items = findMatchingItems(
    changes.toReversed(),
    ui.filters.changes ?? "",
    ({ summary }) => summary,
  );

  return createList(items, changes.length, ({ id }) => id, ui.cursors.changes);
}

/** Newest first. With no cursor, the view follows the newest. */
export function selectCallList({ calls }: ManagerState, ui: UiState): List<CallRow> {
  const items = findMatchingItems(
    calls.toReversed(),
    ui.filters.calls ?? "",
    ({ server, tool }) => `${server}/${tool}`,
    (call) => `${call.caller} ${call.outcome} ${selectTellingArgument(call).text}`,
  );

  return createList(items, calls.length, ({ id }) => String(id), ui.cursors.calls);
}
