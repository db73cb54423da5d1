import { wrap } from "../../../shared/layout.ts";
import { type Line, toSpans, withTone } from "../../../shared/text.ts";
import { listViewCommands } from "../commands.ts";
import type { AppState, Command } from "../context.ts";
import { isQuestionWaiting, type UiState } from "../store/ui.ts";

export type Hint = [key: string, label: string];

const FILTER_HINTS: Hint[] = [
  ["enter", "keep the filter"],
  ["escape", "clear it"],
];

/** The key line while no screen is open. */
export function selectViewHints({ state, ui }: AppState): Hint[] {
  if (ui.filterCaret !== undefined) return FILTER_HINTS;

  const needsServer = ({ keys, isAction }: Command): boolean => isAction || keys[0] === "enter";

  return listViewCommands(ui.view)
    .filter((command) => state.servers.size > 0 || !needsServer(command))
    .flatMap(({ keys: [key], hint }): Hint[] => (key && hint ? [[key, hint]] : []));
}

/** Joins the rows that don't fit onto the last one, which is then cut with an ellipsis. */
function limitRows(lines: Line[], maxRows: number): Line[] {
  if (lines.length <= maxRows) return lines;

  const overflow = lines.slice(maxRows - 1).flatMap((line) => [...toSpans(line), " "]);

  return [...lines.slice(0, maxRows - 1), overflow];
}

/** The message, followed by a reminder if a question is waiting. */
export function selectMessageLines(
  ui: UiState,
  message: UiState["message"],
  maxRows: number,
): Line[] {
  const lines = wrap([withTone(message?.tone, message?.text ?? "")], ui.size.columns - 2);
  const route = ui.question?.route;

  if (route?.kind !== "question" || !isQuestionWaiting(ui)) return limitRows(lines, maxRows);

  const reminder = [withTone("warn", `A question is waiting: ${route.dialog.title}`)];
  const messageRows = message ? lines.slice(0, Math.max(1, maxRows - 1)) : [];

  return [...messageRows, reminder].slice(0, maxRows);
}
