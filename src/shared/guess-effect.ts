import { type Effect, effectOf, type Tool } from "./catalog.ts";
import { wordsOfName } from "./text.ts";

const words = (text: string): Set<string> => new Set(text.split(" "));

const READS = words("get list search read find fetch describe show view count lookup");
const DESTROYS = words(
  "delete remove drop purge destroy erase wipe truncate clear reset kill revoke",
);
const CHANGES = words(
  "create add set update edit write put post send run exec execute merge push replace move rename insert upsert save mark cancel close start stop",
);

/** Judges by the name alone. A word for a change outweighs one for reading, as in `get_or_create`. */
export function guessEffect(name: string): Effect {
  const parts = wordsOfName(name);
  if (parts.some((part) => DESTROYS.has(part))) return "destructive";
  if (parts.some((part) => CHANGES.has(part))) return "writes";
  // Many servers put their own name first, as in `slack_list_channels`.
  return parts.slice(0, 2).some((part) => READS.has(part)) ? "read-only" : "unlabelled";
}

/** The server says of none of its tools what it does. */
export const labelsNoTools = (tools: readonly Tool[]): boolean =>
  tools.every((tool) => effectOf(tool) === "unlabelled");

/** What the server says, or else a guess. A guess helps the user to choose; it never decides what may run. */
export function likelyEffect({
  tool,
  isUnlabelled,
}: {
  tool: Tool;
  isUnlabelled: boolean;
}): Effect {
  return isUnlabelled ? guessEffect(tool.name) : effectOf(tool);
}
