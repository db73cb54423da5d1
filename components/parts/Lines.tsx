import { Box, Text } from "ink";
import type { ReactElement } from "react";
import { clip } from "../../src/shared/layout.ts";
import type { Line, Span } from "../../src/shared/text.ts";
import { type Paint, useAppEnvironment } from "../context.ts";
import { type OnClick, useClicks } from "../mouse.ts";

function paintSpan(span: Span, paint: Paint): string {
  if (typeof span === "string") return span;
  const text = span.tone ? paint(span.tone, span.text) : span.text;

  // OSC 8 makes the text a link.
  return span.link ? `\x1b]8;;${span.link}\x07${text}\x1b]8;;\x07` : text;
}

interface Props {
  lines: readonly Line[];
  width: number;
  /** Missing rows stay blank, and extra rows are dropped. */
  height?: number;
  onClick?: OnClick;
}

/** The only component that writes text, so nothing from a server reaches the terminal uncleaned. */
export function Lines({ lines, width, height = lines.length, onClick }: Props): ReactElement {
  const box = useClicks(onClick);
  const { paint } = useAppEnvironment();

  const rows = lines.slice(0, Math.max(0, height)).map((line) =>
    clip(line, width)
      .map((span) => paintSpan(span, paint))
      .join(""),
  );

  return (
    <Box ref={box} flexDirection="column" flexShrink={0} width={width} height={Math.max(0, height)}>
      {rows.map((row, index) => (
        <Text key={index} wrap="truncate">
          {row || " "}
        </Text>
      ))}
    </Box>
  );
}
