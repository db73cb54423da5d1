import { describeTarget } from "../../../config/describe.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import { callList, changeList, type List, logList, serverList, toolList } from "./lists.ts";
import type { UiState, View } from "./ui.ts";

/** A view is declared once. Its tab, its key, its page of the key reference and its list all come from this. */
export interface ViewDefinition {
  title: string;
  list(state: ManagerState, ui: UiState): List<unknown>;
  /** What the copy key copies, with secrets masked. */
  copy(state: ManagerState, ui: UiState): string | undefined;
}

/** In the order of their tabs and number keys. */
export const VIEWS: Record<View, ViewDefinition> = {
  servers: {
    title: "Servers",
    list: serverList,
    copy(state, ui) {
      const { selected } = serverList(state, ui);

      return selected && describeTarget(selected);
    },
  },
  tools: {
    title: "Tools",
    list: toolList,
    copy: (state, ui) => toolList(state, ui).selected?.tool.name,
  },
  logs: {
    title: "Logs",
    list: logList,
    copy: (state, ui) =>
      logList(state, ui)
        .items.flatMap(({ text, answer }) => (answer ? [text, answer.text] : text))
        .join("\n"),
  },
  changes: {
    title: "Changes",
    list: changeList,
    copy: (state, ui) => changeList(state, ui).selected?.diff.join("\n"),
  },
  calls: {
    title: "Calls",
    list: callList,
    copy: (state, ui) => callList(state, ui).selected?.tool,
  },
};

export const VIEW_IDS = Object.keys(VIEWS) as View[];

export const currentList = (state: ManagerState, ui: UiState): List<unknown> =>
  VIEWS[ui.view].list(state, ui);
