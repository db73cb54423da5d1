// Decides what one simple command needs in a stranger's folder: nothing, more words, or a refusal.
import { dirname } from "node:path";
import { realPath } from "../../shared/files/read.ts";
import { isContainerTool, programOf } from "../../shared/launchers.ts";
import { type Insertion, isFixedPath, type SimpleCommand, type Word } from "./command-lines.ts";
import { type Call, type Launcher, listOptionValues, readOwnArgs } from "./launchers/launcher.ts";
import { findLauncher } from "./launchers/table.ts";
import {
  findRelativeFile,
  listCodePaths,
  listLauncherPaths,
  looksLikePath,
} from "./relative-paths.ts";
import { findRemovedProgram, type SearchPaths } from "./search-paths.ts";
import { findVersionFile } from "./version-managers.ts";

/** A file that would stand in for the server, or the words that prevent that. */
export type Finding = { standIn: string } | Insertion;

const WRAPPER = /^(?:env|cmd|sudo|doas|nice|nohup|time|timeout|stdbuf|setsid|command|cross-env)$/i;
/** A wrapper's option, a variable, or a number such as a timeout. */
const WRAPPER_ARGUMENT = /^(?:-|\/\w$|\w+=|\d+\w?$)/;
/** The words after one of these are text, or run on another machine. */
const RUNS_NOTHING_HERE = /^(?:ssh|kubectl|echo|printf|which|type|test|\[)$/;

/** Whether the word is surely a program: the first one, or the one that a wrapper runs. */
function isProgramAt(words: string[], at: number): boolean {
  if (WRAPPER_ARGUMENT.test(words[at] ?? "")) return false;

  const before = words.slice(0, at);
  const wrappers = before.slice(before.lastIndexOf("--") + 1);

  return wrappers.every((word) => WRAPPER.test(programOf(word)) || WRAPPER_ARGUMENT.test(word));
}

/** A program that is the folder's own file, or that the folder would choose. */
function findProgramStandIn(
  program: string,
  cwd: string,
  strangers: string[],
  searchPaths: SearchPaths,
): string | undefined {
  if (looksLikePath(program))
    return (
      findRelativeFile([program], cwd) ?? findVersionFile(program, searchPaths.kept, strangers)
    );

  return (
    findRemovedProgram(program, cwd, searchPaths) ??
    findVersionFile(program, searchPaths.kept, strangers)
  );
}

/** `words` begin with the launcher. `isProgram` is false where it might be only another program's argument. */
function inspectCall(
  launcher: Launcher,
  call: Call,
  words: Word[],
  strangers: string[],
  isProgram: boolean,
): Finding[] {
  const standIns = strangers.map((folder) => launcher.findStandIn?.(folder, call));
  const highest = strangers.findLast(
    (folder, at) => standIns[at] || launcher.isDoubtful?.(folder, call),
  );
  if (!highest) return [];

  const cleanFolder = dirname(highest) === highest ? undefined : dirname(highest);
  const bypass = launcher.bypass?.(call, cleanFolder, strangers);
  const position = bypass && words[bypass.before]?.position;
  if (position && (isProgram || bypass.before > 0)) return [{ position, words: bypass.words }];

  const standIn = standIns.find(Boolean);
  return standIn ? [{ standIn }] : [];
}

export function inspectCommand(
  { words, cwd: folder }: SimpleCommand,
  strangers: string[],
  searchPaths: SearchPaths,
): Finding[] {
  const cwd = realPath(folder);
  // A shell's `.` is short for `source`.
  const texts = words.map(({ text }, at) => (at === 0 && text === "." ? "source" : text));
  const findings: Finding[] = [];
  // Where the words that concern this working folder end.
  let end = texts.length;

  const refuse = (standIn: string | undefined): void => {
    if (standIn) findings.push({ standIn });
  };
  // The home folder's files are the user's own, though a folder above it may be a stranger's.
  const refuseRelative = (paths: string[]): void =>
    refuse(strangers[0] === cwd ? findRelativeFile(paths, cwd) : undefined);

  for (let at = 0; at < end; at++) {
    const [word = "", ...args] = texts.slice(at);
    const program = programOf(word).toLowerCase();
    const isProgram = isProgramAt(texts, at);

    if (isProgram && strangers[0] === cwd)
      refuse(findProgramStandIn(word, cwd, strangers, searchPaths));
    if (isProgram && RUNS_NOTHING_HERE.test(program)) end = at;

    // Any word may be a launcher, since we can't know every wrapper. A last word has nothing to launch.
    const launcher = isProgram || args.length > 0 ? findLauncher(word) : undefined;
    if (!launcher) continue;

    const call = { program, args, ...readOwnArgs(args), cwd, path: searchPaths.kept };
    const { folderOption } = launcher;

    if (folderOption && listOptionValues(call.ownArgs, folderOption).some(isFixedPath)) {
      end = at;
      continue;
    }

    if (isContainerTool(word)) {
      // The paths of a container's command are inside the container. Its variables come from here.
      refuseRelative(listOptionValues(args, /^--env-file$/));
      refuseRelative(listOptionValues(call.ownArgs, /^(?:-f|--file)$/));
      end = at;
    } else {
      refuseRelative(listLauncherPaths(launcher, call));
    }

    const isOptionValue = /^--\w/.test(texts[at - 1] ?? "");
    findings.push(
      ...inspectCall(launcher, call, words.slice(at), strangers, isProgram || !isOptionValue),
    );
  }

  refuseRelative(listCodePaths(texts.slice(0, end)));
  return findings;
}
