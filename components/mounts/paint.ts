import type { Tone } from "../../src/shared/text.ts";
import type { Paint } from "../context.ts";

/** The codes that turn each style on and off. Only the terminal's own palette is used. */
const STYLES: Record<Tone, [on: number, off: number]> = {
  accent: [36, 39],
  good: [32, 39],
  warn: [33, 39],
  bad: [31, 39],
  dim: [2, 22],
  bold: [1, 22],
  selected: [7, 27],
  caret: [7, 27],
};

const DEFAULT_COLOUR = 39;

export function createTerminalPaint(withColour: boolean): Paint {
  return (tone, text) => {
    const [on, off] = STYLES[tone];
    const isColour = off === DEFAULT_COLOUR;

    if (text === "" || (isColour && !withColour)) return text;

    return `\x1b[${on}m${text}\x1b[${off}m`;
  };
}
