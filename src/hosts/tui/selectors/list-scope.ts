import type { AppState } from "../context.ts";
import { selectServerList, selectToolList } from "./lists.ts";
import { selectCurrentList } from "./views.ts";

export interface ListScope {
  /** Whose rows the list shows, and through which filters, such as "github · unused only". */
  label: string;
  /** Such as "3 of 14 · 2 marked". */
  count: string;
}

function describeToolScope({ state, ui }: AppState, server: string): string[] {
  const owner = ui.allServers ? "all servers" : server;
  if (ui.effect === "all") return [owner];

  const isGuessed = selectToolList(state, ui).items.some((row) => row.isUnlabelled);

  return [owner, `${ui.effect} only${isGuessed ? ", by a guess from the names" : ""}`];
}

function describeViewScope(scene: AppState): string[] {
  const { state, ui } = scene;
  const server = selectServerList(state, ui).selected?.name ?? "";

  if (ui.view === "tools") return describeToolScope(scene, server);
  if (ui.view === "logs") return [server, ui.channel, ui.cursors.logs ? "paused" : "following"];

  return [];
}

/** Undefined when the list shows everything and nothing is marked. */
export function selectListScope(scene: AppState): ListScope | undefined {
  const { state, ui } = scene;
  const label = [...describeViewScope(scene), ...(ui.onlyUnused ? ["unused only"] : [])].join(
    " · ",
  );
  const hasFilter = ui.filterCaret !== undefined || Boolean(ui.filters[ui.view]);

  if (!label && !hasFilter && ui.marks.size === 0) return undefined;

  const { items, total } = selectCurrentList(state, ui);
  const shown = items.length === total ? String(total) : `${items.length} of ${total}`;
  const marked = ui.marks.size > 0 ? ` · ${ui.marks.size} marked` : "";

  return { label, count: shown + marked };
}
