import type { ReactElement } from "react";
import { VIEW_TITLES } from "../../src/commands/navigation.ts";
import { STATE_LOOKS } from "../../src/model/state.ts";
import { formatTokens, type Span, toned } from "../../src/model/text.ts";
import { totalCost } from "../../src/store/tools.ts";
import { VIEWS } from "../../src/store/ui.ts";
import { useManagerState, useUi } from "../context.ts";
import { Lines } from "./Lines.tsx";
import { spread } from "./spans.ts";

export function Header(): ReactElement {
  const state = useManagerState();
  const { view, size } = useUi();
  const tabs = VIEWS.map((each, at): Span => {
    if (each === view) return toned("accent", `[${at + 1} ${VIEW_TITLES[each]}]`);
    return toned("dim", size.columns < 70 ? ` ${at + 1} ` : ` ${at + 1} ${VIEW_TITLES[each]} `);
  });
  const kinds = [...state.servers.values()].map((server) => server.state.kind);
  const needy = kinds.filter((kind) => STATE_LOOKS[kind].needsUser).length + state.errors.length;
  const up = `${kinds.filter((kind) => kind === "connected").length} up · `;
  const attention =
    needy > 0 ? [toned("warn", `${needy} need${needy === 1 ? "s" : ""} you`), " · "] : [];
  const tokens = `${formatTokens(totalCost(state))} tokens`;
  const line = spread(
    [toned("bold", " MCP "), ...tabs],
    [[up, ...attention, tokens], [...attention, tokens], [tokens]],
    size.columns,
  );
  return <Lines lines={[line]} width={size.columns} />;
}
