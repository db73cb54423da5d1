import { Box } from "ink";
import { type ReactElement, type ReactNode, useLayoutEffect } from "react";
import type { Controls } from "../../src/hosts/tui/controls.ts";
import { clip, widthOf, wrapAll } from "../../src/shared/layout.ts";
import { type Line, plain, toned } from "../../src/shared/text.ts";
import { useOpenScreen, useScene, useSurroundings } from "../context.ts";
import { CurrentView } from "../views/CurrentView.tsx";
import type { Area } from "./area.ts";
import { Footer, type Hint, messageLines } from "./Footer.tsx";
import { Header } from "./Header.tsx";
import { Lines } from "./Lines.tsx";
import { indented, rule } from "./spans.ts";

/** What every kind of panel takes. */
export interface Framing {
  title: string;
  /** Scrolls when it doesn't fit. */
  body?: Line[] | undefined;
  /** It takes the whole window, even if it would fit in a box. */
  isFull?: boolean | undefined;
}

interface Props extends Framing {
  /** The rows that its options or fields would like, and the fewest that they can do with. */
  controlRows: { wanted: number; least: number };
  hints: Hint[];
  controls(body: Controls["body"]): Controls;
  children?(area: Area): ReactNode;
}

const NO_BODY: Line[] = [];
/** From this width on, a box stands beside the view, which keeps these columns. */
const BESIDE = { from: 160, viewWidth: 80 };
const WIDEST_BOX = 110;
/** The header, a box's borders, the message line and the key line. */
const CHROME_ROWS = 5;
/** What the view keeps above a box. */
const VIEW_ROWS = 4;

/** The rows of the body that fit. The last row says when there is more, so nothing is approved unseen. */
function scrolled(body: Line[], scroll: number, height: number): Line[] {
  if (body.length <= height) return body;
  const first = Math.max(0, Math.min(scroll, body.length - height + 1));
  const last = first + height - 1;
  return [
    ...body.slice(first, last),
    [toned("warn", `── lines ${first + 1}–${last} of ${body.length}: PgUp, PgDn`)],
  ];
}

function Bordered({
  title,
  width,
  height,
  children,
}: Area & { title: string; children: ReactNode }): ReactElement {
  const side = <Lines lines={Array(height).fill([toned("accent", "│")])} width={1} />;
  const label = clip([toned("bold", ` ${title} `)], width - 4);
  const top = [
    toned("accent", "╭─"),
    ...label,
    toned("accent", `${"─".repeat(width - 3 - widthOf(plain(label)))}╮`),
  ];
  return (
    <Box flexDirection="column" flexShrink={0}>
      <Lines lines={[top]} width={width} />
      <Box flexShrink={0}>
        {side}
        <Box flexDirection="column" flexShrink={0} width={width - 2} height={height}>
          {children}
        </Box>
        {side}
      </Box>
      <Lines lines={[[toned("accent", `╰${"─".repeat(width - 2)}╯`)]]} width={width} />
    </Box>
  );
}

/**
 * Frames a screen: in a box under or beside the view if it is small, and else over the whole window. It also hands the
 * controller what it has drawn, so that keys act on that.
 */
export function Panel({
  title,
  body = NO_BODY,
  isFull,
  controlRows,
  hints,
  controls,
  children,
}: Props): ReactElement {
  const { screens } = useSurroundings().controller;
  const { id, scroll, error } = useOpenScreen();
  const { columns, rows, showsManager, said } = useScene(({ ui }) => ({
    ...ui.size,
    showsManager: ui.showsManager,
    said: messageLines(
      ui,
      error ? { text: error, tone: "bad" } : ui.message,
      ui.size.rows > 12 ? 3 : 2,
    ),
  }));
  const isBeside = columns >= BESIDE.from;
  const boxWidth = Math.min(isBeside ? columns - BESIDE.viewWidth - 1 : columns, WIDEST_BOX);
  const boxRoom = rows - CHROME_ROWS - (isBeside ? 2 : VIEW_ROWS);
  const isBoxed =
    showsManager &&
    !isFull &&
    body.length <= boxRoom &&
    wrapAll(body, boxWidth - 4).length + controlRows.least <= boxRoom;

  const width = isBoxed ? boxWidth - 2 : columns;
  const text = wrapAll(body, width - 2);
  const room = isBoxed
    ? Math.min(boxRoom, text.length + controlRows.wanted)
    : Math.max(2, rows - 2 - said.length);
  const shown = isBoxed
    ? text.length
    : Math.min(text.length, room - Math.min(controlRows.wanted, Math.ceil(room * 0.6)));
  useLayoutEffect(() => screens.drawn(id, controls({ rows: text.length, shown })));

  const content = (
    <>
      <Lines
        lines={indented(scrolled(text, scroll, shown))}
        width={width}
        height={children ? shown : room}
      />
      {children?.({ width, height: room - shown })}
    </>
  );
  const footer = <Footer message={said} hints={hints} width={columns} />;
  if (!isBoxed) {
    return (
      <>
        <Lines lines={[rule(title, width)]} width={width} />
        {content}
        {footer}
      </>
    );
  }
  const between = rows - 2 - said.length;
  return (
    <>
      <Header width={columns} />
      <Box
        flexDirection={isBeside ? "row" : "column"}
        columnGap={1}
        flexShrink={0}
        height={between}
      >
        <CurrentView
          width={isBeside ? BESIDE.viewWidth : columns}
          height={isBeside ? between : between - room - 2}
        />
        <Bordered title={title} width={boxWidth} height={room}>
          {content}
        </Bordered>
      </Box>
      {footer}
    </>
  );
}
