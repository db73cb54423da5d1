import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { wrapAll } from "../../src/shared/layout.ts";
import type { Line } from "../../src/shared/text.ts";

/** From this width on, a box stands beside the view instead of under it. */
const WIDTH_FOR_SIDE_BOX = 160;
/** The columns that the view keeps beside a box. */
export const SIDE_VIEW_WIDTH = 80;
const WIDEST_BOX = 110;
/** The header, a box's borders, the message line and the key line. */
const FRAME_ROWS = 5;
/** The rows that the view keeps above a box. */
const VIEW_ROWS = 4;
/** The most that a full-screen panel's options or fields take from its text. */
const CONTROLS_SHARE = 0.6;

/** A question in Pi leaves the conversation a third of the window, or fewer rows if it would get under `USUAL_QUESTION_ROWS`. */
const QUESTION_SHARE = 2 / 3;
const USUAL_QUESTION_ROWS = 21;
const FEWEST_CONVERSATION_ROWS = 4;
/** In a smaller window, the question takes all that it needs. */
const FEWEST_QUESTION_ROWS = 12;

/** The rows that a panel's options or fields would like, and the fewest that they need. */
export interface ControlRows {
  preferred: number;
  minimum: number;
}

/** The area is that of the content, inside any border. */
export interface PanelLayout extends Area {
  placement: "under" | "beside" | "full";
  /** The body, wrapped to the width. */
  text: Line[];
  /** How many rows the text gets. The controls get the rest. */
  textRows: number;
}

/** Undefined when the content doesn't fit in a box. */
export function layOutBox(
  body: Line[],
  controls: ControlRows,
  screen: Area,
): PanelLayout | undefined {
  const isBeside = screen.width >= WIDTH_FOR_SIDE_BOX;
  const freeWidth = isBeside ? screen.width - SIDE_VIEW_WIDTH - 1 : screen.width;
  const width = Math.min(freeWidth, WIDEST_BOX) - 2;
  const maxHeight = screen.height - FRAME_ROWS - (isBeside ? 2 : VIEW_ROWS);

  // Checked first, so that a long body is not wrapped for nothing.
  if (body.length > maxHeight) return undefined;

  const text = wrapAll(body, width - 2);
  if (text.length + controls.minimum > maxHeight) return undefined;

  const height = Math.min(maxHeight, text.length + controls.preferred);

  return { placement: isBeside ? "beside" : "under", width, height, text, textRows: text.length };
}

export function layOutFullScreen(
  body: Line[],
  controls: ControlRows,
  { width, height }: Area,
): PanelLayout {
  const text = wrapAll(body, width - 2);
  const controlRows = Math.min(controls.preferred, Math.ceil(height * CONTROLS_SHARE));

  return {
    placement: "full",
    width,
    height,
    text,
    textRows: Math.min(text.length, height - controlRows),
  };
}

/** As wide as the window, and only as tall as the content. A long text scrolls. */
export function layOutUnderConversation(
  body: Line[],
  controls: ControlRows,
  { width, height }: Area,
): PanelLayout {
  const usual = Math.min(USUAL_QUESTION_ROWS, height - FEWEST_CONVERSATION_ROWS);
  const limit = Math.max(Math.floor(height * QUESTION_SHARE), usual, FEWEST_QUESTION_ROWS);
  const tallest = layOutFullScreen(body, controls, { width, height: Math.min(height, limit) });

  const { length } = tallest.text;
  const needed = length + controls.preferred;

  return needed <= tallest.height ? { ...tallest, height: needed, textRows: length } : tallest;
}
