import { createStore, type StoreApi } from "zustand/vanilla";
import type { LogChannel } from "../../../runtime/store/store.ts";
import { MEASURES, type MeasureName } from "../../../runtime/usage/tallies.ts";
import type { JsonObject } from "../../../shared/json.ts";
import type { Tone } from "../../../shared/text.ts";
import { type OpenScreen, READ_ONLY_SCREENS } from "./routes.ts";

const USAGE_SORTS = Object.keys(MEASURES) as MeasureName[];
export const SERVER_SORTS = ["attention", "name", "tokens", ...USAGE_SORTS] as const;
export const TOOL_SORTS = ["server's order", "name", "tokens", ...USAGE_SORTS] as const;
export const EFFECT_FILTERS = ["all", "destructive", "not read-only", "read-only"] as const;

export type View = "servers" | "tools" | "logs" | "changes" | "calls";

/** A line being typed. `caret` is an offset into `text`. */
export interface TextInput {
  text: string;
  caret: number;
}

/** Where the user is and what they are typing. It is plain data, and none of it is saved. */
export interface UiState {
  size: { columns: number; rows: number };
  /** False while only a server's question is on screen. */
  showsManager: boolean;
  view: View;
  /** The key of the item under each view's cursor, so that the cursor follows the item. */
  cursors: Partial<Record<View, string | undefined>>;
  filters: Partial<Record<View, string>>;
  /** The caret in the filter, while it is being typed. */
  filterCaret: number | undefined;
  /** The servers' order at the user's first key. Rows don't move after that. */
  order: string[] | undefined;
  serverSort: (typeof SERVER_SORTS)[number];
  toolSort: (typeof TOOL_SORTS)[number];
  effect: (typeof EFFECT_FILTERS)[number];
  allServers: boolean;
  onlyUnused: boolean;
  /** The keys of the marked rows of this view. */
  marks: ReadonlySet<string>;
  channel: LogChannel;
  /** The last one is on top. */
  screens: OpenScreen[];
  /** A question from a server or a call. It waits while the user is typing or choosing elsewhere. */
  question: OpenScreen | undefined;
  message: { text: string; tone?: Tone | undefined } | undefined;
  /** Other clients' servers, offered while there are none of ours. */
  importable: string[];
  /** The arguments that each tool was last tried with, by its key. */
  lastArguments: ReadonlyMap<string, JsonObject>;
  /** The time. It is updated each second while a server is connecting. */
  now: number;
  /** False while the terminal has the mouse, for selecting text. */
  takesMouse: boolean;
}

export type UiStore = StoreApi<UiState>;

export function createUiStore(): UiStore {
  return createStore<UiState>(() => ({
    size: { columns: 80, rows: 24 },
    showsManager: true,
    view: "servers",
    cursors: {},
    filters: {},
    filterCaret: undefined,
    order: undefined,
    serverSort: "attention",
    toolSort: "server's order",
    effect: "all",
    allServers: false,
    onlyUnused: false,
    marks: new Set(),
    channel: "stderr",
    screens: [],
    question: undefined,
    message: undefined,
    importable: [],
    lastArguments: new Map(),
    now: 0,
    takesMouse: true,
  }));
}

/** True while a question can't be shown, because the user is typing or choosing something else. */
export function isQuestionWaiting({ question, screens, filterCaret: finding }: UiState): boolean {
  if (!question) return false;

  const lastScreen = screens.at(-1);

  return lastScreen ? !READ_ONLY_SCREENS.includes(lastScreen.route.kind) : finding !== undefined;
}

/** The screen that is drawn over the view, and gets the keys. */
export const topScreen = (ui: UiState): OpenScreen | undefined =>
  ui.question && !isQuestionWaiting(ui) ? ui.question : ui.screens.at(-1);

/** True while Pi shows a question without the manager. It then takes only the rows that it needs, under the conversation. */
export const isQuestionAlone = (ui: UiState): boolean =>
  !ui.showsManager && topScreen(ui)?.route.kind === "question";

/** A question alone leaves the mouse to the terminal, so that the wheel scrolls the conversation. */
export const wantsMouse = (ui: UiState): boolean => ui.takesMouse && !isQuestionAlone(ui);
