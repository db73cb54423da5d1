import type { ReactElement } from "react";
import { ALL } from "../../src/config/profile.ts";
import { STATE_LOOKS } from "../../src/config/state.ts";
import { goTo } from "../../src/hosts/tui/navigation.ts";
import type { UiState } from "../../src/hosts/tui/store/ui.ts";
import { VIEW_IDS, VIEWS } from "../../src/hosts/tui/store/views.ts";
import type { ManagerState } from "../../src/runtime/store/store.ts";
import { totalCost } from "../../src/runtime/store/tools.ts";
import { widthOf } from "../../src/shared/layout.ts";
import { formatTokens, plain, type Span, shorten, toned } from "../../src/shared/text.ts";
import { useScene, useSurroundings } from "../context.ts";
import { Lines } from "./Lines.tsx";
import { spread } from "./spans.ts";

function tabsOf({ view, size }: UiState): Span[] {
  return VIEW_IDS.map((each, at) => {
    if (each === view) return toned("accent", ` [${at + 1} ${VIEWS[each].title}]`);
    return toned("dim", size.columns < 80 ? ` ${at + 1}` : ` ${at + 1} ${VIEWS[each].title}`);
  });
}

/** The totals, from the fullest wording to the shortest. */
function totalsOf(state: ManagerState): Span[][] {
  const kinds = [...state.servers.values()].map((server) => server.state.kind);
  const needy = kinds.filter((kind) => STATE_LOOKS[kind].needsUser).length + state.errors.length;
  const up = `${kinds.filter((kind) => kind === "connected").length} up · `;
  const attention =
    needy > 0 ? [toned("warn", `${needy} need${needy === 1 ? "s" : ""} you`), " · "] : [];
  const count = formatTokens(totalCost(state));
  const { name } = state.profile;
  const profile = name === ALL ? [] : [toned("accent", shorten(name, 16)), " · "];
  const urgent = [...profile, ...attention];
  return [
    [...(profile.length > 0 ? ["profile "] : []), ...profile, up, ...attention, `${count} tokens`],
    [...profile, up, ...attention, count],
    [...urgent, count],
    urgent.length > 0 ? urgent.slice(0, -1) : [count],
    urgent.slice(0, 1),
  ];
}

const NAME = toned("bold", " MCP");

export function Header({ width }: { width: number }): ReactElement {
  const { controller } = useSurroundings();
  const tabs = useScene(({ ui }) => tabsOf(ui));
  const line = useScene(({ state }) => spread([NAME, ...tabs], totalsOf(state), width));
  const onClick = (_: number, column: number): void => {
    const endOf = (at: number): number => widthOf(plain([NAME, ...tabs.slice(0, at + 1)]));
    const view = VIEW_IDS.find((_, at) => column >= endOf(at - 1) && column < endOf(at));
    if (view) controller.click((context) => goTo(context, view));
  };
  return <Lines lines={[line]} width={width} onClick={onClick} />;
}
