// A user's own server runs in the working folder, and most launchers look there for code and settings.
// Until the project is trusted, this keeps them from finding any.
import { Failure } from "../../shared/problem.ts";
import type { StdioTarget } from "../server.ts";
import {
  type Insertion,
  insertWords,
  listSimpleCommands,
  replaceWorkingFolder,
  type SimpleCommand,
} from "./command-lines.ts";
import { inspectCommand } from "./inspect-command.ts";
import { cleanSearchPaths, findRemovedProgram } from "./search-paths.ts";
import { isChosenFolder, listStrangerFolders, type Project } from "./stranger-folders.ts";

interface GuardOptions {
  /** The target before it was resolved, which tells `${PWD}/server.js` from a path that the user chose. */
  written?: StdioTarget;
  /** How to run it without trusting the project. */
  wayOut?: string;
}

function createRefusal(standIn: string, wayOut: string): Failure {
  return new Failure(
    `${standIn} could choose the code that runs, and this project is not trusted`,
    `Review it and run \`mcp-manager trust\`, or ${wayOut}.`,
  );
}

/** The target's commands that run in a folder which the user didn't choose. */
function listCommands(target: StdioTarget, written: StdioTarget, cwd: string): SimpleCommand[] {
  const writtenLine = [written.command, ...written.args];
  const line = [target.command, ...target.args].map((word, at) => {
    const source = writtenLine[at] ?? "";

    return /^(?:-[\w-]+=)?\$\{PWD\}\S*$/.test(source) ? replaceWorkingFolder(source) : word;
  });

  // Node reads these as if they were on its command line.
  const nodeOptions = target.env.NODE_OPTIONS?.split(/\s+/) ?? [];
  const node = { words: ["node", ...nodeOptions].map((text) => ({ text })), cwd };

  return [...listSimpleCommands(line, cwd), ...(nodeOptions.length > 0 ? [node] : [])];
}

/**
 * Gives the target to start in place of this resolved one. It is the same unless a stranger's file could stand in.
 * Throws if the real server can't be started here.
 */
export function guardLaunch(
  target: StdioTarget,
  project: Project,
  { written = target, wayOut = 'give the server a "cwd" such as "~"' }: GuardOptions = {},
): StdioTarget {
  if (project.projectTrusted) return target;

  const cwd = target.cwd ?? project.places.cwd;
  const isChosen = isChosenFolder(written.cwd);
  const strangers = isChosen ? [] : listStrangerFolders(cwd, project);
  const searchPaths = cleanSearchPaths(target, project, strangers.length > 0);

  const removedProgram = findRemovedProgram(target.command, cwd, searchPaths);
  if (removedProgram) throw createRefusal(removedProgram, 'put a full path in "command"');

  const insertions: Insertion[] = [];

  for (const command of isChosen ? [] : listCommands(target, written, cwd)) {
    const folders = command.cwd === cwd ? strangers : listStrangerFolders(command.cwd, project);

    for (const finding of inspectCommand(command, folders, searchPaths)) {
      if ("standIn" in finding) throw createRefusal(finding.standIn, wayOut);

      insertions.push(finding);
    }
  }

  const [command = "", ...args] = insertWords([target.command, ...target.args], insertions);
  return { ...target, command, args, env: { ...target.env, ...searchPaths.changed } };
}
