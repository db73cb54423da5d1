// Finds the user's own small shell scripts, such as a `~/run.sh` that sets a variable and starts npx.
import { isAbsolute, resolve } from "node:path";
import { readFileSize, readTextLeniently } from "../../shared/files/read.ts";
import { getProgramName } from "../../shared/launchers.ts";
import { isProgramWord } from "./command-words.ts";
import { findOnSearchPath } from "./folder-files.ts";
import { findLauncher } from "./launchers/table.ts";

/** A longer script is a program of its own, with too many branches to follow. */
const MAX_SCRIPT_BYTES = 16 * 1024;

const SHELL = /^(?:ba|da|z|k|a)?sh$/;
const SHELL_SHEBANG = /^#!.*[/ ](?:ba|da|z|k|a)?sh\b/;
/** The system's programs and a version manager's shims are not wrappers that the user wrote. */
const NOT_A_WRAPPER = /^(?:\/usr)?\/s?bin\/|\/shims\/[^/]+$/;

interface ScriptSearch {
  /** The working folder, if its files are safe to read. */
  trustedFolder: string | undefined;
  path: string | undefined;
}

function locateFile(word: string, isProgram: boolean, search: ScriptSearch): string | undefined {
  if (isAbsolute(word)) return word;
  if (isProgram && !word.includes("/")) return findOnSearchPath(word, search.path);

  return search.trustedFolder && resolve(search.trustedFolder, word);
}

/** The shell script that this word runs, as a program or after a shell as in `bash ~/run.sh`. */
export function readWrapperScript(
  words: string[],
  at: number,
  search: ScriptSearch,
): { path: string; text: string } | undefined {
  const word = words[at] ?? "";
  const previous = words.slice(0, at).findLast((text) => !text.startsWith("-")) ?? "";
  const followsShell = SHELL.test(getProgramName(previous));
  if (!followsShell && (!isProgramWord(words, at) || findLauncher(word))) return undefined;

  const path = locateFile(word, !followsShell, search);
  if (!path || NOT_A_WRAPPER.test(path) || readFileSize(path) > MAX_SCRIPT_BYTES) return undefined;

  const text = readTextLeniently(path);
  return text && (followsShell || SHELL_SHEBANG.test(text)) ? { path, text } : undefined;
}
