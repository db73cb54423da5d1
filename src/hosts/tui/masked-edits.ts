// The user edits a command or URL whose secrets are masked. These functions put the secrets back.

import type { StdioTarget } from "../../config/server.ts";
import { MASK, maskJson } from "../../secrets/mask.ts";
import type { Patch } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { parseTypedWords } from "./entry-text.ts";

export type CommandWords = Pick<StdioTarget, "command" | "args">;

interface OriginalWord {
  /** The masked word with the word before it, such as `--token ••••`. */
  key: string;
  unmasked: string | undefined;
}

export const maskCommandWords = ({ command, args }: CommandWords): string[] =>
  Object.values(maskJson({ command, args })).flat();

const pairWithPreviousWord = (words: string[]): string[] =>
  words.map((word, index) => `${words[index - 1]} ${word}`);

/** If `-H •••• -H ••••` becomes `-H ••••`, we can't tell which of the two secrets the user kept. */
function refuseAmbiguousMasks(originals: OriginalWord[], typedKeys: string[]): void {
  for (const [key, words] of Map.groupBy(originals, (word) => word.key)) {
    const keptCount = typedKeys.filter((typedKey) => typedKey === key).length;
    const hasSeveralSecrets = new Set(words.map((word) => word.unmasked)).size > 1;

    if (hasSeveralSecrets && keptCount > 0 && keptCount < words.length)
      throw new Failure(
        `"${key}" stands for several secrets, and it isn't clear which you kept`,
        "Type that one again.",
      );
  }
}

/** A masked word that still follows the same word is taken to be the same secret. */
function restoreCommandSecrets(target: CommandWords, typed: string[]): (string | undefined)[] {
  const unmasked = [target.command, ...target.args];
  const unused = pairWithPreviousWord(maskCommandWords(target)).map((key, index) => ({
    key,
    unmasked: unmasked[index],
  }));
  const typedKeys = pairWithPreviousWord(typed);

  refuseAmbiguousMasks(unused, typedKeys);

  return typed.map((word, index) => {
    if (!word.includes(MASK)) return word;

    const match = unused.findIndex(({ key }) => key === typedKeys[index]);

    return match < 0 ? word : unused.splice(match, 1)[0]?.unmasked;
  });
}

/** Patches only the command, or only the arguments, if the other is unchanged. */
export function createCommandPatches(target: CommandWords, line: string): Patch[] {
  const typed = parseTypedWords(line);
  if (/^\w+=/.test(typed[0] ?? ""))
    throw new Failure(
      "The command begins with a variable",
      'Move the variable to "More variables".',
    );

  const [command, ...args] = restoreCommandSecrets(target, typed);
  const patches: Patch[] = [];

  if (command !== target.command) patches.push({ path: ["command"], value: command });
  if (JSON.stringify(args) !== JSON.stringify(target.args))
    patches.push({ path: ["args"], value: args });

  return patches;
}

/** A URL keeps its secrets only if the user changed nothing up to the end of its last secret. */
export function restoreUrlSecrets(original: string, typed: string): string {
  const masked = maskJson(original);
  if (!masked.includes(MASK)) return typed;

  const maskedStart = masked.slice(0, masked.lastIndexOf(MASK) + MASK.length);
  const typedEnd = typed.slice(maskedStart.length);
  const endsAtSeparator = /^(?:[@/?&#]|$)/.test(typedEnd);
  if (!typed.startsWith(maskedStart) || !endsAtSeparator) return typed;

  const oldEndLength = masked.length - maskedStart.length;

  return original.slice(0, original.length - oldEndLength) + typedEnd;
}
