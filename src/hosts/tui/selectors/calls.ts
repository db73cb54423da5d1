import type { CallRow } from "../../../runtime/usage/tallies.ts";
import { maskPasswords } from "../../../secrets/passwords.ts";
import { formatArgumentLines } from "../../../shared/argument-lines.ts";
import { clip, clipMiddle, clipStart } from "../../../shared/layout.ts";
import {
  abbreviateHome,
  formatBytes,
  formatClockTime,
  formatDuration,
  type Line,
  type Span,
  type Tone,
  toPrintable,
  withTone,
} from "../../../shared/text.ts";
import type { AppState } from "../context.ts";
import { keyHints } from "./line-parts.ts";
import { selectCallList } from "./lists.ts";
import type { Column, ItemPreview } from "./shapes.ts";
import { selectTellingArgument } from "./telling-argument.ts";

const OUTCOME_LOOKS: Record<CallRow["outcome"], [symbol: string, tone: Tone]> = {
  running: ["…", "accent"],
  ok: ["✓", "good"],
  error: ["✗", "bad"],
  failed: ["✗", "bad"],
  refused: ["!", "warn"],
  cancelled: ["○", "dim"],
};

function formatOutcome({ outcome, task }: CallRow): Line {
  const [symbol, tone] = OUTCOME_LOOKS[outcome];

  return [withTone(tone, `${symbol} ${task ? "task" : outcome}`)];
}

/** The most of the screen's width that the names of tools take. */
const TOOL_SHARE = 0.35;

export function drawTellingArgument(call: CallRow, home: string, width: number): Span[] {
  const { text, isLocation } = selectTellingArgument(call);

  return isLocation ? clipStart(abbreviateHome(text, home), width) : clip(text, width);
}

const formatTool = ({ server, tool }: CallRow): string => `${server}/${tool}`;

export function selectCallColumns({ state, ui }: AppState, home: string): Column<CallRow>[] {
  const longestTool = Math.max(
    "TOOL".length,
    ...state.calls.map((call) => formatTool(call).length),
  );
  const toolWidth = Math.min(longestTool, Math.floor(ui.size.columns * TOOL_SHARE));

  return [
    {
      title: "TIME",
      width: 8,
      dropOrder: 4,
      cell: ({ at }) => [withTone("dim", formatClockTime(at))],
    },
    { title: "CALLER", width: 6, dropOrder: 3, cell: ({ caller }) => caller },
    {
      title: "TOOL",
      width: toolWidth,
      cell: (call, width) => clipMiddle(formatTool(call), width),
    },
    {
      title: "ARGUMENT",
      width: 18,
      growsTo: 80,
      cell: (call, width) => drawTellingArgument(call, home, width),
    },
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
}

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
    ...(call.task ? [toPrintable(call.task.status), keyHints(["cancel-task", "cancel it"])] : []),
    ...(text?.split("\n") ?? []),
    ...(isCut ? [[withTone("dim", `It was ${formatBytes(bytes)} in all.`)]] : []),
  ];
}

export const selectCallPreview = (call: CallRow): ItemPreview => ({
  title: formatTool(call),
  lines: selectCallLines(call),
  overflowHint: "⏎ shows all",
});

/** What to show instead of the table. Undefined when the table has rows. */
export function selectNoCallsText({ state, ui }: AppState): string | undefined {
  if (selectCallList(state, ui).selected) return undefined;
  if (state.calls.length > 0) return "No call matches. Esc clears the filter.";

  return "No tool has been called in this session. Calls show here as they run, and are never saved.";
}
