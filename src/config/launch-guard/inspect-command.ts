// Decides what one simple command needs in a stranger's folder: nothing, more words, or a refusal.

import { delimiter, dirname } from "node:path";
import { getProgramName, isContainerTool } from "../../shared/launchers.ts";
import type { SimpleCommand, Word } from "./command-lines.ts";
import { isProgramLookup, isProgramWord } from "./command-words.ts";
import { isFixedPath } from "./fixed-paths.ts";
import { resolveLinks } from "./folder-memo.ts";
import type { Insertion } from "./insert-words.ts";
import { type Call, type Launcher, listOptionValues, readOwnArgs } from "./launchers/launcher.ts";
import { findModule } from "./launchers/python.ts";
import { findLauncher, isLauncherScript, readLauncherName } from "./launchers/table.ts";
import {
  findRelativeFile,
  listCodePaths,
  listLauncherPaths,
  looksLikePath,
} from "./relative-paths.ts";
import { findRemovedProgram, SEARCH_PATH, type SearchPaths } from "./search-paths.ts";
import { ASSIGNMENT } from "./shell-expansion.ts";
import { findVersionFile } from "./version-managers.ts";

/** A file that would stand in for the server, the words that prevent that, or a variable that needs a value. */
export type Finding = { standIn: string } | Insertion | { emptySearchPath: string };

interface Surroundings {
  strangers: string[];
  trustedFolders: string[];
  searchPaths: SearchPaths;
}

/** `cwd` is a real path. */
type Site = Surroundings & { cwd: string };

/** The words after one of these are text, or run on another machine. */
const RUNS_NOTHING_HERE = /^(?:ssh|kubectl|echo|printf|test|\[\[?|case|for)$/;

/** A program that we can't name, such as `$(find-runner)`, is checked as each of these. */
const LIKELY_LAUNCHERS = ["npx", "node", "python", "uv"];

const toFindings = (standIn: string | undefined): Finding[] => (standIn ? [{ standIn }] : []);

/** The home folder's files are the user's own, though a folder above it may be a stranger's. */
const isInStrangerFolder = ({ strangers, cwd }: Site): boolean => strangers[0] === cwd;

function inspectRelativePaths(paths: string[], site: Site): Finding[] {
  return isInStrangerFolder(site) ? toFindings(findRelativeFile(paths, site.cwd)) : [];
}

/** Finds a program that is the folder's own file, or that the folder would choose. */
function inspectProgram(program: string, site: Site): Finding[] {
  const { cwd, strangers, searchPaths } = site;

  const localCopies = looksLikePath(program)
    ? inspectRelativePaths([program], site)
    : toFindings(findRemovedProgram(program, cwd, searchPaths));

  return [...localCopies, ...toFindings(findVersionFile(program, searchPaths.kept, strangers))];
}

/** Checks a word such as `PYTHONPATH=$PYTHONPATH:/lib`. An empty entry in a search path means the working folder. */
function inspectSearchPath(word: string, site: Site): Finding[] {
  const [, name = "", value = ""] = ASSIGNMENT.exec(word) ?? [];
  if (!SEARCH_PATH.test(name) || !value || !isInStrangerFolder(site)) return [];

  return value.split(delimiter).flatMap((entry): Finding[] => {
    if (entry === `$${name}`) return [{ emptySearchPath: name }];

    const mayBeEmpty = /^(?:\$\w+)?$/.test(entry);
    if (mayBeEmpty && name === "PYTHONPATH") return toFindings(findModule(site.cwd));

    return inspectRelativePaths([entry || "."], site);
  });
}

function createCall(program: string, args: string[], site: Site): Call {
  const { cwd, trustedFolders, searchPaths } = site;

  return { program, args, ...readOwnArgs(args), cwd, trustedFolders, path: searchPaths.kept };
}

/** `words` begin with the launcher. A bypass is used only if the word that it goes before has a position. */
function inspectCall(
  launcher: Launcher,
  call: Call,
  words: Word[],
  { strangers }: Site,
): Finding[] {
  const standIns = strangers.map((folder) => launcher.findStandIn?.(folder, call));
  const highest = strangers.findLast(
    (folder, at) => standIns[at] || launcher.isDoubtful?.(folder, call),
  );
  if (!highest) return [];

  const cleanFolder = dirname(highest) === highest ? undefined : dirname(highest);
  const bypass = launcher.bypass?.(call, cleanFolder, strangers);
  const position = bypass && words[bypass.before]?.position;
  if (position) return [{ position, words: bypass.words }];

  return toFindings(standIns.find(Boolean));
}

function inspectUnknownProgram(args: string[], site: Site): Finding[] {
  // In `[[ -n $A && $B = 1 ]]`, what follows the `&&` is no command.
  if (args.length === 0 || args.includes("]]")) return [];

  return LIKELY_LAUNCHERS.flatMap((program) => {
    const launcher = findLauncher(program);

    return launcher ? inspectCall(launcher, createCall(program, args, site), [], site) : [];
  });
}

/** The words from a launcher on. The first has the position where a program can be put in front of the launcher. */
function listLauncherWords(words: Word[], at: number): Word[] {
  const texts = words.map(({ text }) => text);
  const text = texts[at] ?? "";
  let position = words[at]?.position;

  if (!isProgramWord(texts, at)) {
    // `node npx-cli.js` begins at `node`, and the `npx` of `--runner npx` may be only a name.
    if (isLauncherScript(text))
      position = words
        .slice(0, at)
        .findLast((word) => getProgramName(word.text) === "node")?.position;
    else if (/^--\w/.test(texts[at - 1] ?? "")) position = undefined;
  }

  return [{ text, position }, ...words.slice(at + 1)];
}

/** The paths of a container's command are inside the container. Only its variables and its Compose file come from here. */
function listContainerPaths({ args, ownArgs }: Call): string[] {
  return [
    ...listOptionValues(args, /^--env-file$/),
    ...listOptionValues(ownArgs, /^(?:-f|--file)$/),
  ];
}

function hasChosenFolder({ folderOption }: Launcher, { ownArgs }: Call): boolean {
  return folderOption !== undefined && listOptionValues(ownArgs, folderOption).some(isFixedPath);
}

export function inspectCommand(command: SimpleCommand, surroundings: Surroundings): Finding[] {
  const site = { ...surroundings, cwd: resolveLinks(command.cwd) };
  // A shell's `.` is short for `source`.
  const texts = command.words.map(({ text }, at) => (at === 0 && text === "." ? "source" : text));
  const findings: Finding[] = [];
  // The words up to the point where the command leaves this working folder.
  const localWords: string[] = [];

  for (const [at, word] of texts.entries()) {
    const args = texts.slice(at + 1);
    const program = readLauncherName(word);
    const isProgram = isProgramWord(texts, at);

    if (isProgram) {
      findings.push(...inspectProgram(word, site));

      if (RUNS_NOTHING_HERE.test(program) || isProgramLookup([program, ...args])) break;
      if (program.startsWith("$")) findings.push(...inspectUnknownProgram(args, site));
    }

    // Any word may be a launcher, since we can't know every wrapper. A last word has nothing to launch.
    const launcher = isProgram || args.length > 0 ? findLauncher(word) : undefined;

    if (launcher) {
      const call = createCall(program, args, site);
      if (hasChosenFolder(launcher, call)) break;

      const isContainer = isContainerTool(word);
      const paths = isContainer ? listContainerPaths(call) : listLauncherPaths(launcher, call);

      findings.push(...inspectRelativePaths(paths, site));
      findings.push(...inspectCall(launcher, call, listLauncherWords(command.words, at), site));

      if (isContainer) break;
    }

    localWords.push(word);
  }

  return [
    ...findings,
    ...inspectRelativePaths(listCodePaths(localWords), site),
    ...localWords.flatMap((word) => inspectSearchPath(word, site)),
  ];
}
