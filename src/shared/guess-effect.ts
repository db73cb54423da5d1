import { type Effect, getToolEffect, type Tool } from "./catalog.ts";
import { splitNameIntoWords } from "./text.ts";

const toWordSet = (text: string): Set<string> => new Set(text.split(" "));

const READ_WORDS = toWordSet("get list search read find fetch describe show view count lookup");
const DESTROY_WORDS = toWordSet(
  "delete remove drop purge destroy erase wipe truncate clear reset kill revoke",
);
const WRITE_WORDS = toWordSet(
  "create add set update edit write put post send run exec execute merge push replace move rename insert upsert save mark cancel close start stop",
);

/** Judges by the name alone. A word for a change outweighs one for reading, as in `get_or_create`. */
export function guessEffect(name: string): Effect {
  const words = splitNameIntoWords(name);

  if (words.some((word) => DESTROY_WORDS.has(word))) return "destructive";
  if (words.some((word) => WRITE_WORDS.has(word))) return "writes";

  // Many servers put their own name first, as in `slack_list_channels`.
  return words.slice(0, 2).some((word) => READ_WORDS.has(word)) ? "read-only" : "unlabelled";
}

/** Whether none of a server's tools is marked as read-only, writing or destructive. */
export const areAllToolsUnlabelled = (tools: readonly Tool[]): boolean =>
  tools.every((tool) => getToolEffect(tool) === "unlabelled");

/** What the server says, or else a guess. A guess helps the user to choose; it never decides what may run. */
export function getOrGuessEffect({
  tool,
  isUnlabelled,
}: {
  tool: Tool;
  isUnlabelled: boolean;
}): Effect {
  return isUnlabelled ? guessEffect(tool.name) : getToolEffect(tool);
}
