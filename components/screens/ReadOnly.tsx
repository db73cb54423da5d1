import { type ReactElement, useMemo } from "react";
import { keepOnly } from "../../src/hosts/tui/read-only.ts";
import {
  countUnlistedTools,
  selectReadOnlyGuess,
} from "../../src/hosts/tui/selectors/rule-screens.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { firstLine, plural, withTone } from "../../src/shared/text.ts";
import { useServer } from "../context.ts";
import { ConsentPanel, MenuPanel } from "../parts/MenuPanel.tsx";
import { MissingPanel } from "../parts/PagePanel.tsx";

/** For a server that marks no tool as read-only, a guess for the user to check. */
export function ReadOnlyGuess({ server: name }: ScreenRoute<"guess">): ReactElement {
  const server = useServer(name);
  const menu = useMemo(() => server?.config && selectReadOnlyGuess(server), [server]);
  if (!server || !menu) return <MissingPanel name={name} />;

  return (
    <MenuPanel
      {...menu}
      title={`Keep only the read-only tools of ${name}`}
      body={[
        [
          withTone(
            "warn",
            `${name} doesn't say which tools are read-only. The ticks are a guess from their names: check them.`,
          ),
        ],
        "Tools without a tick are hidden, and so are tools that appear later.",
      ]}
      preview={(value) => [
        firstLine(server.catalog?.tools.find((tool) => tool.name === value)?.description),
      ]}
      enter="keep the ticked ones"
      onPick={(context, { ticked }) => keepOnly(context, name, ticked)}
    />
  );
}

export function OpenAll({ server: name }: ScreenRoute<"open-all">): ReactElement {
  const server = useServer(name);
  if (!server?.config) return <MissingPanel name={name} />;

  const unlistedTools = plural(countUnlistedTools(server), "more tool");

  return (
    <ConsentPanel
      title={`Open all tools of ${name}?`}
      body={[
        `Only the tools on its allow-list can run now. Opening it exposes ${unlistedTools}, and any that appear later.`,
      ]}
      yes="Open them"
    />
  );
}
