import type { CallRow } from "../../../runtime/usage/tallies.ts";
import { maskPasswords } from "../../../secrets/passwords.ts";
import { formatArgumentLines } from "../../../shared/argument-lines.ts";
import {
  formatBytes,
  formatClockTime,
  formatDuration,
  type Line,
  type Tone,
  withTone,
} from "../../../shared/text.ts";
import type { AppState } from "../context.ts";
import { selectCallList } from "./lists.ts";
import type { Column, ItemPreview } from "./shapes.ts";

const OUTCOME_LOOKS: Record<CallRow["outcome"], [symbol: string, tone: Tone]> = {
  running: ["…", "accent"],
  ok: ["✓", "good"],
  error: ["✗", "bad"],
  failed: ["✗", "bad"],
  refused: ["!", "warn"],
  cancelled: ["○", "dim"],
};

function formatOutcome({ outcome }: CallRow): Line {
  const [symbol, tone] = OUTCOME_LOOKS[outcome];

  return [withTone(tone, `${symbol} ${outcome}`)];
}

export const CALL_COLUMNS: Column<CallRow>[] = [
  {
    title: "TIME",
    width: 8,
    dropOrder: 4,
    cell: ({ at }) => [withTone("dim", formatClockTime(at))],
  },
  { title: "CALLER", width: 6, dropOrder: 3, cell: ({ caller }) => caller },
  { title: "TOOL", width: 24, growsTo: 60, cell: ({ server, tool }) => `${server}/${tool}` },
  { title: "OUTCOME", width: 11, cell: formatOutcome },
  {
    title: "TOOK",
    width: 7,
    alignRight: true,
    dropOrder: 1,
    cell: ({ ms }) => (ms === undefined ? "" : formatDuration(ms)),
  },
  {
    title: "SIZE",
    width: 9,
    alignRight: true,
    dropOrder: 2,
    cell: ({ bytes }) => (bytes === undefined ? "" : formatBytes(bytes)),
  },
];

/** A call's arguments, outcome and result. */
export function selectCallLines(call: CallRow): Line[] {
  const { args, schema, text, bytes = 0 } = call;
  const isCut = text !== undefined && Buffer.byteLength(text) < bytes;
  const argumentText = args
    ? formatArgumentLines(maskPasswords(args, schema))
    : [[withTone("dim", "Its arguments were too large to keep.")]];

  return [
    ...argumentText,
    "",
    formatOutcome(call),
    ...(text?.split("\n") ?? []),
    ...(isCut ? [[withTone("dim", `It was ${formatBytes(bytes)} in all.`)]] : []),
  ];
}

export const selectCallPreview = (call: CallRow): ItemPreview => ({
  title: `${call.server}/${call.tool}`,
  lines: selectCallLines(call),
  overflowHint: "⏎ shows all",
});

/** What to show instead of the table. Undefined when the table has rows. */
export function selectNoCallsText({ state, ui }: AppState): string | undefined {
  if (selectCallList(state, ui).selected) return undefined;
  if (state.calls.length > 0) return "No call matches. Esc clears the filter.";

  return "No tool has been called in this session. Calls show here as they run, and are never saved.";
}
