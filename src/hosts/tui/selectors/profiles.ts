import { ALL_SERVERS_PROFILE, type Profile } from "../../../config/profile.ts";
import { isActive } from "../../../config/server.ts";
import { listItemsInUse } from "../../../features/rules/save-profile.ts";
import { listToolsUsedByModels } from "../../../runtime/store/usage.ts";
import type { Option } from "../../../shared/dialog.ts";
import { plural } from "../../../shared/text.ts";
import type { AppState } from "../context.ts";

/** The values of the options that aren't profiles. No profile can have such a name. */
export const SAVE_PROFILE_OPTION = "";
export const SAVE_USED_OPTION = " used";
export const REMOVE_PROFILE_OPTION = " remove";

export interface ProfileMenu {
  current: string;
  options: Option[];
  initial: string;
  /** Those of the marked servers, or else of those in use. */
  itemsToSave: string[];
  usedItems: string[];
}

export function toProfileOption({ name, items, problem }: Profile): Option {
  if (problem) return { value: name, label: name, unavailable: problem.summary };

  return { value: name, label: name, detail: items.join(", ") || "no servers" };
}

export function selectProfileMenu({ state, ui }: AppState): ProfileMenu {
  const current = state.profile.name;
  const hasMarks = ui.view === "servers" && ui.marks.size > 0;
  const serversToSave = [...state.servers.values()]
    .filter((server) => (hasMarks ? ui.marks.has(server.name) : isActive(server)))
    .map(({ name }) => name);
  const count = serversToSave.length;
  const usedItems = listToolsUsedByModels(state);

  const options: Option[] = [
    { value: ALL_SERVERS_PROFILE, label: ALL_SERVERS_PROFILE, detail: "every server that is on" },
    ...state.profiles.map(toProfileOption),
    {
      value: SAVE_PROFILE_OPTION,
      label: "Save as a profile…",
      detail: hasMarks
        ? `the ${plural(count, "marked server")}`
        : `the ${plural(count, "server")} in use`,
      unavailable: count > 0 ? undefined : "Mark some servers first",
    },
    {
      value: SAVE_USED_OPTION,
      label: "Save what models used…",
      detail: `the ${plural(usedItems.length, "tool")} of the last 30 days`,
      unavailable: usedItems.length > 0 ? undefined : "No model's call is on record",
    },
    {
      value: REMOVE_PROFILE_OPTION,
      label: "Remove a profile…",
      unavailable: state.profiles.length > 0 ? undefined : "There are no profiles",
    },
  ];

  return {
    current,
    options,
    initial: hasMarks ? SAVE_PROFILE_OPTION : current,
    itemsToSave: listItemsInUse(state, serversToSave),
    usedItems,
  };
}
