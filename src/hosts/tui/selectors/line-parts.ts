import { type Line, type Span, type Tone, withTone } from "../../../shared/text.ts";
import { getCommandKey } from "../commands.ts";
import type { CommandId } from "../context.ts";

const LABEL_WIDTH = 7;

/** A line of details, with its label in a column on the left. */
export const labelLine = (label: string, ...text: Span[]): Line => [
  withTone("dim", label.padEnd(LABEL_WIDTH)),
  ...text,
];

/** Puts the label on the first line, and indents the others to match. */
export const labelLines = (label: string, texts: string[]): Line[] =>
  texts.map((text, index) => labelLine(index === 0 ? label : "", text));

export const keyHints = (...hints: [command: CommandId, label: string][]): Span[] =>
  hints.flatMap(([command, label]) => [withTone("accent", getCommandKey(command)), ` ${label}   `]);

export const COST_BAR_WIDTH = 10;

/**
 * Draws a token cost as a share of the largest one. The heavy part is sent in each request.
 * The light part would be sent too if every tool were direct.
 */
export function formatCostBar(now: number, ifDirect: number, largest: number): Span[] {
  const countCells = (tokens: number): number =>
    tokens > 0 ? Math.max(1, Math.round((tokens / largest) * COST_BAR_WIDTH)) : 0;

  return [
    withTone("accent", "━".repeat(countCells(now))),
    withTone("dim", "╌".repeat(Math.max(0, countCells(ifDirect) - countCells(now)))),
  ];
}

const DIFF_TONES: Record<string, Tone> = { "+": "good", "-": "bad", "@": "dim" };

export const diffLines = (diff: string[]): Line[] =>
  diff.map((line) => [withTone(DIFF_TONES[line.charAt(0)], line)]);
