import { ALL_SERVERS_PROFILE } from "../../../config/profile.ts";
import { STATE_STYLES } from "../../../config/state.ts";
import { getTotalCost } from "../../../runtime/store/tools.ts";
import { formatTokens, type Span, shorten, withTone } from "../../../shared/text.ts";
import type { AppState } from "../context.ts";
import { VIEW_IDS, VIEWS } from "./views.ts";

/** Below this width, only the current tab has its title. */
const WIDTH_FOR_TITLES = 80;
const LONGEST_PROFILE_NAME = 16;

export function selectTabs({ ui }: AppState): Span[] {
  return VIEW_IDS.map((view, index) => {
    const key = index + 1;
    const { title } = VIEWS[view];

    if (view === ui.view) return withTone("accent", ` [${key} ${title}]`);

    return withTone("dim", ui.size.columns < WIDTH_FOR_TITLES ? ` ${key}` : ` ${key} ${title}`);
  });
}

/** The header's totals in several wordings, from the longest to the shortest. */
export function selectTotals({ state }: AppState): Span[][] {
  const kinds = [...state.servers.values()].map((server) => server.state.kind);
  const connected = `${kinds.filter((kind) => kind === "connected").length} up · `;
  const tokens = formatTokens(getTotalCost(state));

  const problemCount =
    kinds.filter((kind) => STATE_STYLES[kind].needsUser).length + state.errors.length;
  const verb = problemCount === 1 ? "needs" : "need";
  const problems = problemCount > 0 ? [withTone("warn", `${problemCount} ${verb} you`), " · "] : [];

  const { name } = state.profile;
  const profile =
    name === ALL_SERVERS_PROFILE
      ? []
      : [withTone("accent", shorten(name, LONGEST_PROFILE_NAME)), " · "];
  const profileLabel = name === ALL_SERVERS_PROFILE ? [] : ["profile "];

  const urgent = [...profile, ...problems];

  return [
    [...profileLabel, ...profile, connected, ...problems, `${tokens} tokens`],
    [...profile, connected, ...problems, tokens],
    [...urgent, tokens],
    urgent.length > 0 ? urgent.slice(0, -1) : [tokens],
    urgent.slice(0, 1),
  ];
}
