import type { ReactElement } from "react";
import type { Scene } from "../../src/hosts/tui/context.ts";
import { commandsIn } from "../../src/hosts/tui/table.ts";
import { useScene } from "../context.ts";
import type { Area } from "../parts/area.ts";
import { Footer, type Hint, messageLines } from "../parts/Footer.tsx";
import { Header } from "../parts/Header.tsx";
import { CurrentView } from "./CurrentView.tsx";

const FINDING_HINTS: Hint[] = [
  ["enter", "keep the filter"],
  ["escape", "clear it"],
];

function hintsFor({ state, ui }: Scene): Hint[] {
  if (ui.finding !== undefined) return FINDING_HINTS;
  const useful = commandsIn(ui.view).filter(
    ({ keys, isAction }) => state.servers.size > 0 || !(isAction || keys[0] === "enter"),
  );
  return useful.flatMap(({ keys, hint }): Hint[] => (hint && keys[0] ? [[keys[0], hint]] : []));
}

/** The manager while no screen is open over it. */
export function Home({ width, height }: Area): ReactElement {
  const hints = useScene(hintsFor);
  const message = useScene(({ ui }) =>
    messageLines(ui, ui.message, Math.max(1, Math.floor(height / 6))),
  );
  return (
    <>
      <Header width={width} />
      <CurrentView width={width} height={height - message.length - 2} />
      <Footer message={message} hints={hints} width={width} />
    </>
  );
}
