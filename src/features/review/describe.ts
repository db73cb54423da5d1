// Puts what waits for a review into words.
import type {
  LockItem,
  ProjectEntry,
  ProjectItem,
  RenameItem,
  ReviewItem,
} from "../../config/review/items.ts";
import { formatLockedValue } from "../../config/review/lock-format.ts";
import { createLineDiff } from "../../config/text/diff.ts";
import { maskJson } from "../../secrets/mask.ts";
import { escapeControls, shorten } from "../../shared/text.ts";

const CONTEXT_LINES = 2;
const PART_NAMES = {
  instructions: "Its instructions",
  tools: "The tool",
  prompts: "The prompt",
  skills: "The skill",
};

/** A server's words must not pass for ours, so each line of a diff keeps its sign and can't hold a line break. */
function showDiff(before: string[], after: string[]): string[] {
  const lines = createLineDiff(before, after).map(escapeControls);
  const isNearChange = (index: number): boolean =>
    lines
      .slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1)
      .some((line) => !line.startsWith(" "));

  return lines.flatMap((line, index) => {
    if (isNearChange(index)) return line;

    return index > 0 && isNearChange(index - 1) ? " …" : [];
  });
}

function formatEntries(entries: ProjectEntry[]): string[] {
  return entries.flatMap(({ source, name, isOverride, rules }) => [
    `${source === "project" ? ".pi/mcp.json" : ".mcp.json"} ${isOverride ? "overrides" : "defines"} ${name}`,
    ...JSON.stringify(maskJson(rules), null, 2).split("\n").slice(1, -1),
  ]);
}

export const describeLockedThing = ({ part, name }: LockItem): string =>
  escapeControls(`${PART_NAMES[part]} ${name}`.trim());

function summarizeLockItem(item: LockItem): string {
  const { part, before, after } = item;

  if (part === "instructions") {
    if (after.length === 0) return "Its instructions have gone";

    return "Its instructions differ from the lock, so the model doesn't get them";
  }

  const subject = describeLockedThing(item);
  if (after.length === 0) return `${subject} has gone`;

  const summary = `${subject} ${before.length === 0 ? "is not in" : "differs from"} the lock, so it is held`;

  return part === "skills" ? `${summary}. To read it, press Y in the manager` : summary;
}

function summarizeRename({ tool, earlier }: RenameItem): string {
  const [first = ""] = earlier;

  if (first.startsWith(`${tool}(`))
    return `${tool} asks first, since it lost a parameter that your rules test: ${first}`;

  return `${tool} is new, and asks first, since a tool that you restricted has gone: ${shorten(earlier.join(", "), 120)}`;
}

const summarizeProjectItem = ({ effect }: ProjectItem): string =>
  `The project's files would ${effect}`;

export function summarizeItem(item: ReviewItem): string {
  if (item.cause === "lock") return escapeControls(summarizeLockItem(item));

  return escapeControls(
    item.cause === "rename" ? summarizeRename(item) : summarizeProjectItem(item),
  );
}

export function createItemDiff(item: ReviewItem): string[] {
  switch (item.cause) {
    case "project":
      return showDiff(formatEntries(item.before), formatEntries(item.after));
    case "lock":
      return showDiff(
        item.before.flatMap(formatLockedValue),
        item.after.flatMap(formatLockedValue),
      );
    case "rename":
      return showDiff(item.earlier, [
        item.tool,
        ...(item.description?.split("\n").map((line) => `  ${line}`) ?? []),
      ]);
  }
}

/** All of a server's items from the project have one diff, which follows the last of them. */
export function formatReview(server: string, items: ReviewItem[]): string {
  const lastFromProject = items.findLast(({ cause }) => cause === "project");
  const lines = items.flatMap((item) => [
    `${server}: ${summarizeItem(item)}.`,
    ...(item.cause === "project" && item !== lastFromProject ? [] : createItemDiff(item)).map(
      (line) => `  ${line}`,
    ),
  ]);

  return lines.join("\n");
}
