import { formatBytes, formatDuration, type Line, withTone } from "../../../shared/text.ts";
import type { Run } from "../store/routes.ts";

const MOST_CHARACTERS_SHOWN = 200_000;
const CUT_WARNING = "The rest is not shown. `mcp-manager call` prints all of it.";

const toShownLines = (text: string): Line[] => [
  ...text.slice(0, MOST_CHARACTERS_SHOWN).split("\n"),
  ...(text.length > MOST_CHARACTERS_SHOWN ? [[withTone("warn", CUT_WARNING)]] : []),
];

/** A request's progress, or its result with the time and size. */
export function selectRunLines(run: Run): Line[] {
  if (run.kind === "running")
    return [run.progress ?? "Running…", "", [withTone("dim", "Esc cancels it.")]];

  const { isError, ms, text, structured } = run;
  const outcome = isError ? withTone("bad", "✗ error") : withTone("good", "✓ done");

  return [
    [outcome, ` · ${formatDuration(ms)} · ${formatBytes(Buffer.byteLength(text))}`],
    "",
    ...toShownLines(text),
    ...(structured
      ? ["", [withTone("bold", "structuredContent")], ...toShownLines(structured)]
      : []),
  ];
}
