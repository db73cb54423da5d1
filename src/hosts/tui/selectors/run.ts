import { formatBytes, formatDuration, type Line, toned } from "../../../shared/text.ts";
import type { Run } from "../store/routes.ts";

const MOST_CHARACTERS_SHOWN = 200_000;
const CUT_WARNING = "The rest is not shown. `mcp-manager call` prints all of it.";

/** A request's progress, or its result with the time and size. */
export function selectRunLines(run: Run): Line[] {
  if (run.kind === "running")
    return [run.progress ?? "Running…", "", [toned("dim", "Esc cancels it.")]];

  const { isError, ms, text } = run;
  const outcome = isError ? toned("bad", "✗ error") : toned("good", "✓ done");

  return [
    [outcome, ` · ${formatDuration(ms)} · ${formatBytes(Buffer.byteLength(text))}`],
    "",
    ...text.slice(0, MOST_CHARACTERS_SHOWN).split("\n"),
    ...(text.length > MOST_CHARACTERS_SHOWN ? [[toned("warn", CUT_WARNING)]] : []),
  ];
}
