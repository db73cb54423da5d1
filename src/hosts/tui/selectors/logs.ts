import type { LogLine } from "../../../runtime/store/store.ts";
import { formatClockTime, formatDuration, type Line, withTone } from "../../../shared/text.ts";
import { getCommandKey } from "../commands.ts";
import type { AppState } from "../context.ts";
import { selectLogList } from "./lists.ts";
import type { LogRow } from "./log-rows.ts";
import type { Column } from "./shapes.ts";

/** How long a request took, and whether it succeeded. */
function durationCell({ at, exchange, answer }: LogRow): Line {
  if (!answer) return exchange?.part === "request" ? [withTone("dim", "no answer")] : "";

  const mark = answer.exchange?.part === "error" ? withTone("bad", " ✗") : withTone("good", " ✓");

  return [formatDuration(answer.at - at), mark];
}

export function selectLogColumns({ ui }: AppState): Column<LogRow>[] {
  const duration = { title: "TOOK", width: 9, alignRight: true, cell: durationCell };

  return [
    {
      title: "TIME",
      width: 8,
      dropOrder: 1,
      cell: ({ at }) => [withTone("dim", formatClockTime(at))],
    },
    ...(ui.channel === "protocol" ? [duration] : []),
    {
      title: "LINE",
      width: 40,
      growsTo: Infinity,
      cell: ({ text, answer }) => [text, withTone("dim", answer ? `  ${answer.text}` : "")],
    },
  ];
}

/** What to show instead of the table. Undefined when the table has rows. */
export function selectNoLogText({ state, ui }: AppState): string | undefined {
  const { selected, total } = selectLogList(state, ui);

  if (selected) return undefined;
  if (total > 0) return "No line matches. Esc clears the filter.";

  return `Nothing in ${ui.channel} yet. Press ${getCommandKey("next-log")} for the next log.`;
}

const SHORTENED = "Shortened: only a server's latest 2 MB of messages are kept whole.";

/** A line of the protocol log is an arrow, a space and JSON. */
function formatProtocolMessage(heading: string, { at, text, whole }: LogLine): Line[] {
  return [
    [withTone("bold", text.slice(0, 2) + heading), withTone("dim", `  ${formatClockTime(at)}`)],
    ...(whole ? whole.format().split("\n") : [[withTone("warn", SHORTENED)], text.slice(2)]),
  ];
}

/** A protocol message in full, followed by its answer if it is a request. */
export function selectExchangeLines(row: LogRow): Line[] {
  const { at, exchange, answer } = row;
  const message = formatProtocolMessage(exchange?.part ?? "notification", row);

  if (answer) {
    const heading = `${answer.exchange?.part}, after ${formatDuration(answer.at - at)}`;

    return [...message, "", ...formatProtocolMessage(heading, answer)];
  }

  if (exchange?.part === "request") return [...message, "", [withTone("dim", "No answer yet.")]];

  return message;
}
