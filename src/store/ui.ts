import { createStore, type StoreApi } from "zustand/vanilla";
import type { Dialog } from "../model/dialog.ts";
import type { Values } from "../model/form.ts";
import type { Tone } from "../model/text.ts";
import type { LogChannel } from "./store.ts";

export const VIEWS = ["servers", "tools", "logs", "changes"] as const;
export const SERVER_SORTS = ["attention", "name", "tokens"] as const;
export const TOOL_SORTS = ["server's order", "name", "tokens"] as const;
export const EFFECT_FILTERS = ["all", "destructive", "not read-only", "read-only"] as const;

export type View = (typeof VIEWS)[number];

/** A line being typed. `caret` is an offset into `text`. */
export interface Typing {
  text: string;
  caret: number;
}

export interface OpenDialog {
  id: number;
  dialog: Dialog;
  /** The option or field under the cursor. */
  index: number;
  /** The body's first row on screen. */
  scroll: number;
  query: string;
  ticked: string[];
  values: Values;
  /** In a text field, the caret; in a multi, the option under the cursor. */
  caret: number;
  error?: string | undefined;
  /** Set while a question that came unasked takes no text or approval: "typed" once stray text has hit it. */
  guard?: "fresh" | "typed" | undefined;
}

/** Where the user is and what they are typing. Nothing here is saved. */
export interface UiState {
  size: { columns: number; rows: number };
  /** False while only a server's question is on screen. */
  showsManager: boolean;
  view: View;
  /** The key of the item under each view's cursor, so that the cursor follows the item. */
  cursors: Partial<Record<View, string | undefined>>;
  filters: Partial<Record<View, string>>;
  /** The caret in the filter, while it is being typed. */
  finding: number | undefined;
  /** The servers as they stood at the first key. Rows don't move after that. */
  order: string[] | undefined;
  serverSort: (typeof SERVER_SORTS)[number];
  toolSort: (typeof TOOL_SORTS)[number];
  effect: (typeof EFFECT_FILTERS)[number];
  allServers: boolean;
  marks: ReadonlySet<string>;
  channel: LogChannel;
  /** The last one is on top. */
  dialogs: OpenDialog[];
  /** What a server or a call wants to know. It waits while the keys are in use for something else. */
  question: OpenDialog | undefined;
  message: { text: string; tone?: Tone | undefined } | undefined;
  /** Other clients' servers, offered while there are none of ours. */
  importable: string[];
}

export type UiStore = StoreApi<UiState>;

export function createUiStore(): UiStore {
  return createStore<UiState>(() => ({
    size: { columns: 80, rows: 24 },
    showsManager: true,
    view: "servers",
    cursors: {},
    filters: {},
    finding: undefined,
    order: undefined,
    serverSort: "attention",
    toolSort: "server's order",
    effect: "all",
    allServers: false,
    marks: new Set(),
    channel: "stderr",
    dialogs: [],
    question: undefined,
    message: undefined,
    importable: [],
  }));
}

/** The user is typing or choosing. A page that is only read can be covered. */
export function isQuestionWaiting({ question, dialogs, finding }: UiState): boolean {
  const own = dialogs.at(-1)?.dialog;
  const isBusy = own ? own.kind === "form" || own.options.length > 0 : finding !== undefined;
  return question !== undefined && isBusy;
}

/** The dialog that is on screen, and gets the keys. */
export const topDialog = (ui: UiState): OpenDialog | undefined =>
  ui.question && !isQuestionWaiting(ui) ? ui.question : ui.dialogs.at(-1);
