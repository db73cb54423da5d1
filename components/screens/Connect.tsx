import { type ReactElement, useMemo } from "react";
import { runConnect, runDisconnect } from "../../src/hosts/tui/connect.ts";
import type { CommandContext } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import { readClientMenu, selectClientMenuInputs } from "../../src/hosts/tui/selectors/clients.ts";
import { diffLines } from "../../src/hosts/tui/selectors/line-parts.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { abbreviateHome } from "../../src/shared/text.ts";
import { useAppEnvironment, useHome, useSelector } from "../context.ts";
import { ConsentPanel, MenuPanel } from "../parts/MenuPanel.tsx";

/** The list is empty when no client is installed, and then nothing is picked. */
function connectPicked(context: CommandContext, { value }: Picked): unknown {
  return value ? runConnect(context, value) : undefined;
}

function disconnectPicked(context: CommandContext, { value }: Picked): unknown {
  return value ? runDisconnect(context, value) : undefined;
}

export function ClientPicker(): ReactElement {
  const { manager } = useAppEnvironment().controller;
  const inputs = useSelector(selectClientMenuInputs);
  // `inputs` is only there to say when to read the files again.
  const menu = useMemo(() => readClientMenu(manager), [manager, inputs]);

  return (
    <MenuPanel
      title="Connect other clients"
      body={[menu.introduction]}
      options={menu.options}
      preview={(client) => menu.previews.get(client) ?? []}
      enter="connect"
      staysOpen
      keys={{ D: { label: "disconnect", run: disconnectPicked } }}
      onPick={connectPicked}
    />
  );
}

export function ConnectStep({
  question,
  yes,
  lines,
  changes,
}: ScreenRoute<"connect-step">): ReactElement {
  const home = useHome();
  const diffs = changes.flatMap(({ path, diff }) => [
    abbreviateHome(path, home),
    ...diffLines(diff),
  ]);

  return <ConsentPanel title={question} body={[...lines, ...diffs]} yes={yes} no="No" />;
}
