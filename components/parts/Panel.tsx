import { Box } from "ink";
import { type ReactElement, type ReactNode, useLayoutEffect } from "react";
import type { Controls } from "../../src/hosts/tui/controls.ts";
import { type Hint, selectMessageLines } from "../../src/hosts/tui/selectors/footer.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { isQuestionAlone } from "../../src/hosts/tui/store/ui.ts";
import { clip, measureWidth } from "../../src/shared/layout.ts";
import { type Line, toPlainText, withTone } from "../../src/shared/text.ts";
import { useAppEnvironment, useOpenScreen, useSelector } from "../context.ts";
import { CurrentView } from "../views/CurrentView.tsx";
import { Footer } from "./Footer.tsx";
import { Header } from "./Header.tsx";
import { Lines } from "./Lines.tsx";
import {
  type ControlRows,
  layOutBox,
  layOutFullScreen,
  layOutUnderConversation,
  SIDE_VIEW_WIDTH,
} from "./panel-layout.ts";
import { drawDivider, indentLines } from "./spans.ts";

/** What every kind of panel takes. */
export interface PanelContent {
  title: string;
  /** Scrolls when it doesn't fit. */
  body?: Line[] | undefined;
  /** Takes the whole window, even if the panel would fit in a box. */
  isFull?: boolean | undefined;
}

interface Props extends PanelContent {
  controlRows: ControlRows;
  hints: Hint[];
  controls(bodyRows: Controls["body"]): Controls;
  children?(area: Area): ReactNode;
}

const NO_BODY: Line[] = [];

/** The rows that fit. The last one says when there are more, so that nothing is approved unseen. */
function sliceVisibleRows(body: Line[], scroll: number, height: number): Line[] {
  if (body.length <= height) return body;

  const start = Math.max(0, Math.min(scroll, body.length - height + 1));
  const end = start + height - 1;
  const position = `── lines ${start + 1}–${end} of ${body.length}: PgUp, PgDn`;

  return [...body.slice(start, end), [withTone("warn", position)]];
}

/** The area is that of the content. The border goes around it. */
function Border({
  title,
  width,
  height,
  children,
}: Area & { title: string; children: ReactNode }): ReactElement {
  const label = clip([withTone("bold", ` ${title} `)], width - 2);
  const topRight = `${"─".repeat(width - 1 - measureWidth(toPlainText(label)))}╮`;

  const top = [withTone("accent", "╭─"), ...label, withTone("accent", topRight)];
  const bottom = [withTone("accent", `╰${"─".repeat(width)}╯`)];
  const side = <Lines lines={Array(height).fill([withTone("accent", "│")])} width={1} />;

  return (
    <Box flexDirection="column" flexShrink={0}>
      <Lines lines={[top]} width={width + 2} />
      <Box flexShrink={0}>
        {side}
        <Box flexDirection="column" flexShrink={0} width={width} height={height}>
          {children}
        </Box>
        {side}
      </Box>
      <Lines lines={[bottom]} width={width + 2} />
    </Box>
  );
}

/**
 * Frames a screen. A small one goes in a box under or beside the view, and any other takes the window.
 * It also tells the controller what it has drawn, so that keys act on what the user sees.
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
  const { screens } = useAppEnvironment().controller;
  const { id, scroll, error } = useOpenScreen();
  const { columns, rows, showsManager, isAlone, message } = useSelector(({ ui }) => ({
    ...ui.size,
    showsManager: ui.showsManager,
    isAlone: isQuestionAlone(ui),
    message: selectMessageLines(
      ui,
      error ? { text: error, tone: "bad" } : ui.message,
      ui.size.rows > 12 ? 3 : 2,
    ),
  }));

  // The rows between the top line and the footer.
  const freeRows = rows - 2 - message.length;
  const layOutWide = isAlone ? layOutUnderConversation : layOutFullScreen;
  const mayUseBox = showsManager && !isFull;
  const box = mayUseBox
    ? layOutBox(body, controlRows, { width: columns, height: rows })
    : undefined;
  const { placement, width, height, text, textRows } =
    box ?? layOutWide(body, controlRows, { width: columns, height: Math.max(2, freeRows) });

  useLayoutEffect(() => screens.reportDrawn(id, controls({ rows: text.length, shown: textRows })));

  const content = (
    <>
      <Lines
        lines={indentLines(sliceVisibleRows(text, scroll, textRows))}
        width={width}
        height={children ? textRows : height}
      />
      {children?.({ width, height: height - textRows })}
    </>
  );
  const footer = <Footer message={message} hints={hints} width={columns} />;

  if (placement === "full") {
    return (
      <>
        <Lines lines={[drawDivider(title, width)]} width={width} />
        {content}
        {footer}
      </>
    );
  }

  const isBeside = placement === "beside";
  const viewArea = isBeside
    ? { width: SIDE_VIEW_WIDTH, height: freeRows }
    : { width: columns, height: freeRows - height - 2 };

  return (
    <>
      <Header width={columns} />
      <Box
        flexDirection={isBeside ? "row" : "column"}
        columnGap={1}
        flexShrink={0}
        height={freeRows}
      >
        <CurrentView {...viewArea} />
        <Border title={title} width={width} height={height}>
          {content}
        </Border>
      </Box>
      {footer}
    </>
  );
}
