import type { ChangeResult, Preview } from "./preview.ts";

function describePlace({ paths, isTemporary }: ChangeResult): string {
  if (isTemporary) return " until Pi exits";

  return paths.length > 0 ? ` (${paths.join(", ")})` : "";
}

export const describeResult = (result: ChangeResult): string =>
  `${result.changed ? result.summary : "Nothing to change"}${describePlace(result)}.`;

export const describeSaved = ({ results }: Preview): string =>
  results.flatMap((result) => [describeResult(result), ...result.notes]).join("\n");

/** How a summary may begin, and the words that replace that beginning after "Would". */
const DRY_RUN_VERBS = Object.entries({
  Added: "add",
  Changed: "change",
  Connected: "connect",
  Created: "create",
  Deleted: "delete",
  Disabled: "disable",
  Disconnected: "disconnect",
  Edited: "edit",
  Enabled: "enable",
  Fixed: "fix",
  Gave: "give",
  Hid: "hide",
  Imported: "import",
  Kept: "keep",
  Made: "make",
  Moved: "move",
  "No longer asks": "stop asking",
  "Now asks": "ask",
  Opened: "open",
  Pinned: "pin",
  Refused: "refuse",
  Removed: "remove",
  Renamed: "rename",
  Replaced: "replace",
  Restricted: "restrict",
  Saved: "save",
  Stored: "store",
  Took: "take",
  Trusted: "trust",
  Turned: "turn",
  Updated: "update",
});

/** Turns "Disabled db" into "Would disable db". Summaries are in the past tense, as the history shows them. */
function describeUnsaved(summary: string): string {
  const [, reversal, action] = /^(Undid|Redid): (.*)/s.exec(summary) ?? [];
  if (reversal) return `Would ${reversal === "Undid" ? "undo" : "redo"} "${action}"`;

  for (const [past, verb] of DRY_RUN_VERBS)
    if (summary.startsWith(`${past} `)) return `Would ${verb}${summary.slice(past.length)}`;

  return `Would save the change "${summary}"`;
}

/** Says what would be saved, and shows the diffs. The caller prints the notes. */
export function describeDryRun({ results, listDiffs }: Preview): string {
  const summaries = results.map((result) =>
    result.changed ? `${describeUnsaved(result.summary)}.` : describeResult(result),
  );
  const diffs = listDiffs().flatMap(({ path, diff }) => [`--- ${path}`, ...diff]);

  return [...summaries, ...diffs].join("\n");
}
