import { ALL_SERVERS_PROFILE, type Profile } from "../../../config/profile.ts";
import { isActive } from "../../../config/server.ts";
import type { Option } from "../../../shared/dialog.ts";
import { plural } from "../../../shared/text.ts";
import type { AppState } from "../context.ts";

/** The value of the option that saves a profile. No profile can have this name. */
export const SAVE_PROFILE_OPTION = "";

export interface ProfileMenu {
  current: string;
  options: Option[];
  initial: string;
  /** The servers that a new profile would list: the marked ones, or else those in use. */
  serversToSave: string[];
}

function toProfileOption({ name, items, problem }: Profile): Option {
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
  ];

  return { current, options, initial: hasMarks ? SAVE_PROFILE_OPTION : current, serversToSave };
}

/**
 * The items of a new profile for these servers. If this session uses only some of a server's
 * tools, such as `github/get_*`, so does the new profile.
 */
export function selectNewProfileItems({ state }: AppState, servers: string[]): string[] {
  const inUse = state.profile.itemMatches.flatMap((use) => use.servers);

  return servers.flatMap((name) => {
    const patterns = inUse.filter(({ server }) => server === name).map(({ tools }) => tools);
    const usesEveryTool = patterns.length === 0 || patterns.includes("*");

    return usesEveryTool ? name : patterns.map((pattern) => `${name}/${pattern}`);
  });
}
