import type { Run } from "../../src/hosts/tui/store/routes.ts";
import { formatBytes, formatDuration, type Line, toned } from "../../src/shared/text.ts";

const MOST_SHOWN = 200_000;

/** A request's progress, or its result with the time and size. */
export function runLines(run: Run): Line[] {
  if (run.kind === "running")
    return [run.progress ?? "Running…", "", [toned("dim", "Esc cancels it.")]];
  const { isError, ms, text } = run;
  return [
    [
      isError ? toned("bad", "✗ error") : toned("good", "✓ done"),
      ` · ${formatDuration(ms)} · ${formatBytes(Buffer.byteLength(text))}`,
    ],
    "",
    ...text.slice(0, MOST_SHOWN).split("\n"),
    ...(text.length > MOST_SHOWN
      ? [[toned("warn", "The rest is not shown. `mcp-manager call` prints all of it.")]]
      : []),
  ];
}
