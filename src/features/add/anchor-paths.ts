// The user's own file is used in every folder. So a relative path in a new entry must become absolute.
import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { escapeValue } from "../../config/values.ts";
import { arrayOr, isObject, type JsonObject, mapValues } from "../../shared/json.ts";
import { getProgramName, isContainerTool, listServerWords } from "../../shared/launchers.ts";

/** These look for the script's dependencies in the folder that they start in. */
const READS_WORKING_FOLDER = /^(?:uv|poetry|pipenv|pdm|go|cargo|npm|npx|pnpm|yarn|deno|bun)$/;

const isRelative = (path: string): boolean => !isAbsolute(path) && !/^[~-]|\$\{|:\/\//.test(path);
const startsWithDots = (path: string): boolean => /^\.\.?[/\\]/.test(path);

/** A package may have the name of a folder here, so a bare word isn't taken for a path. */
const looksLikeFile = (word: string): boolean => /^[^@].*(?:[/\\]|\.[a-z]{1,4}$)/.test(word);

export interface AnchoredEntry {
  entry: JsonObject;
  /** The paths as they were written. */
  anchored: string[];
}

/** `isTrusted` says whether a launcher may take its settings from `folder`. */
export function anchorPaths(entry: JsonObject, folder: string, isTrusted: boolean): AnchoredEntry {
  const { command, cwd, env, envFile } = entry;
  const anchored: string[] = [];
  if (typeof command !== "string") return { entry, anchored };

  const anchor = (path: string, base: string = folder): string => {
    anchored.push(path);

    return resolve(base, path);
  };

  const result = { ...entry };

  if (typeof envFile === "string" && isRelative(envFile) && cwd !== ".")
    result.envFile = anchor(envFile);

  // The other paths start from `cwd`. "." asks for whichever project is open.
  if (typeof cwd === "string") {
    if (cwd !== "." && isRelative(cwd)) result.cwd = anchor(cwd);

    return { entry: result, anchored };
  }

  const isFileHere = (word: string): boolean =>
    isRelative(word) && looksLikeFile(word) && existsSync(resolve(folder, word));

  const written = arrayOr(entry.args).map(String);
  const launcherWordCount = written.length - listServerWords(command, written).length;

  if (/[/\\]/.test(command) && isRelative(command)) result.command = anchor(command);

  const convertWord = (word: string, isLauncherWord: boolean): string => {
    // A container has paths of its own. Only the start of a volume is ours.
    if (isContainerTool(command))
      return isLauncherWord ? word.replace(/^\.\.?\/[^:]*/, (path) => anchor(path)) : word;

    const isCode = isLauncherWord && (word === "." || startsWithDots(word));

    return isCode || isFileHere(word) ? anchor(word) : word;
  };

  const args = written.map((word, index) => {
    const [, flag = "", value = word] = /^(--[\w-]+=)(.+)$/.exec(word) ?? [];

    const isEnvFile = flag === "--env-file=" || written[index - 1] === "--env-file";
    if (isEnvFile && index < launcherWordCount && isRelative(value)) return flag + anchor(value);

    return flag + convertWord(value, index < launcherWordCount);
  });
  if (args.some((word, index) => word !== written[index])) result.args = args;

  const runsCodeFromHere = args.some(
    (word, index) => index < launcherWordCount && word !== written[index],
  );
  if (runsCodeFromHere && isTrusted && READS_WORKING_FOLDER.test(getProgramName(command)))
    result.cwd = folder;

  if (isObject(env) && !isContainerTool(command))
    result.env = mapValues(env, (value) =>
      typeof value === "string" && startsWithDots(value)
        ? anchor(value, escapeValue(folder))
        : value,
    );

  return { entry: result, anchored };
}

/** A file that is kept anywhere may mean the paths beside it, or those of whichever project is open. */
export function anchorPathsIfFound(entry: JsonObject, folder: string): JsonObject {
  const result = anchorPaths(entry, folder, false);
  const isBesideFile = (path: string): boolean => path !== "." && existsSync(resolve(folder, path));

  return result.anchored.some(isBesideFile) ? result.entry : entry;
}
