import type { Saved } from "../manager/saver.ts";

export function savedText({ summary, path, changed, notes }: Saved): string {
  const where = path ? ` (${path})` : " until Pi exits";
  return [changed ? `${summary}${where}.` : `Nothing to change${where}.`, ...notes].join("\n");
}

export function dryRunText(saved: Saved): string {
  if (!saved.changed) return savedText(saved);
  return [
    `Dry run, nothing saved: ${saved.summary}`,
    `--- ${saved.path}`,
    ...saved.diff,
    ...saved.notes,
  ].join("\n");
}
