import { describeTarget } from "../../../config/describe.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import type { UiState, View } from "../store/ui.ts";
import {
  type List,
  selectCallList,
  selectChangeList,
  selectLogList,
  selectServerList,
  selectToolList,
} from "./lists.ts";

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
    list: selectServerList,
    copy(state, ui) {
      const { selected } = selectServerList(state, ui);

      return selected && describeTarget(selected);
    },
  },
  tools: {
    title: "Tools",
    list: selectToolList,
    copy: (state, ui) => selectToolList(state, ui).selected?.tool.name,
  },
  logs: {
    title: "Logs",
    list: selectLogList,
    copy: (state, ui) =>
      selectLogList(state, ui)
        .items.flatMap(({ text, answer }) => (answer ? [text, answer.text] : text))
        .join("\n"),
  },
  changes: {
    title: "Changes",
    list: selectChangeList,
    copy: (state, ui) => selectChangeList(state, ui).selected?.diff.join("\n"),
  },
  calls: {
    title: "Calls",
    list: selectCallList,
    copy: (state, ui) => selectCallList(state, ui).selected?.tool,
  },
};

export const VIEW_IDS = Object.keys(VIEWS) as View[];

export const selectCurrentList = (state: ManagerState, ui: UiState): List<unknown> =>
  VIEWS[ui.view].list(state, ui);
