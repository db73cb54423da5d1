import type { ChangeResult, Preview } from "./preview.ts";

function describePlace({ paths, isTemporary }: ChangeResult): string {
  if (isTemporary) return " until Pi exits";

  return paths.length > 0 ? ` (${paths.join(", ")})` : "";
}

export const describeResult = (result: ChangeResult): string =>
  `${result.changed ? result.summary : "Nothing to change"}${describePlace(result)}.`;

export const describeSaved = ({ results }: Preview): string =>
  results.flatMap((result) => [describeResult(result), ...result.notes]).join("\n");

/** Without the notes. */
export function describeDryRun({ results, listDiffs }: Preview): string {
  const summaries = results.map((result) =>
    result.changed ? `Dry run, nothing saved: ${result.summary}` : describeResult(result),
  );
  const diffs = listDiffs().flatMap(({ path, diff }) => [`--- ${path}`, ...diff]);

  return [...summaries, ...diffs].join("\n");
}
