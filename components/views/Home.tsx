import type { ReactElement } from "react";
import { selectMessageLines, selectViewHints } from "../../src/hosts/tui/selectors/footer.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { useSelector } from "../context.ts";
import { Footer } from "../parts/Footer.tsx";
import { Header } from "../parts/Header.tsx";
import { CurrentView } from "./CurrentView.tsx";

/** The manager while no screen is open over it. */
export function Home({ width, height }: Area): ReactElement {
  const maxMessageRows = Math.max(1, Math.floor(height / 6));
  const message = useSelector(({ ui }) => selectMessageLines(ui, ui.message, maxMessageRows));
  const hints = useSelector(selectViewHints);

  return (
    <>
      <Header width={width} />
      <CurrentView width={width} height={height - message.length - 2} />
      <Footer message={message} hints={hints} width={width} />
    </>
  );
}
