// A user's own server runs in the working folder, and most launchers look there and above for code and settings.
// A file that a launcher would use in place of the user's own is a "stand-in".
// This keeps launchers from using the stand-ins of a folder that is not trusted.

import { devNull } from "node:os";
import type { Environment } from "../../shared/files/places.ts";
import { Failure } from "../../shared/problem.ts";
import { filterInheritedEnv } from "../inherited-env.ts";
import type { StdioTarget } from "../server.ts";
import { listSimpleCommands, type SimpleCommand } from "./command-lines.ts";
import { followsWorkingFolder, isChosenFolder, replaceWorkingFolder } from "./fixed-paths.ts";
import { copyShellEnv, resolveLinks } from "./folder-memo.ts";
import { type Insertion, insertWords } from "./insert-words.ts";
import { inspectCommand } from "./inspect-command.ts";
import { cleanSearchPaths, findRemovedProgram } from "./search-paths.ts";
import {
  listFoldersUpward,
  listStrangerFolders,
  listTrustedFolders,
  type Project,
} from "./stranger-folders.ts";

interface GuardOptions {
  /** The target before it was resolved, which tells `${PWD}/server.js` from a path that the user chose. */
  written?: StdioTarget;
  /** How to run it without trusting the project. */
  wayOut?: string;
}

const STARTS_WITH_PWD = /^(?:-[\w-]+=)?\$\{PWD\}\S*$/;

function createRefusal(standIn: string, project: Project, wayOut: string): Failure {
  const danger = `${standIn} could choose the code that runs`;

  if (!project.projectTrusted) {
    return new Failure(
      `${danger}, and this project is not trusted`,
      `Review it and run \`mcp-manager trust\`, or ${wayOut}.`,
    );
  }

  const strangers = listStrangerFolders(project.places.cwd, project);
  const folder = listFoldersUpward(standIn).find((path) => strangers.includes(path));

  return new Failure(
    `${danger}, and ${folder ?? "its folder"} is not trusted`,
    `Review it and run \`mcp-manager trust\` in that folder, or ${wayOut}.`,
  );
}

/** The variables that the target's scripts will see, with `.` for the working folder. */
function readVariables(target: StdioTarget, { places }: Project): Environment {
  const variables = { ...filterInheritedEnv(target, copyShellEnv(places)), ...target.env };

  for (const [name, value] of Object.entries(variables))
    if (followsWorkingFolder(name, value, places)) variables[name] = ".";

  return variables;
}

/** The target's commands that run in a folder which the user didn't choose. */
function listCommands(
  target: StdioTarget,
  written: StdioTarget,
  project: Project,
): SimpleCommand[] {
  const writtenLine = [written.command, ...written.args];
  const line = [target.command, ...target.args].map((word, at) => {
    const source = writtenLine[at] ?? "";

    return STARTS_WITH_PWD.test(source) ? replaceWorkingFolder(source) : word;
  });

  const start = {
    cwd: target.cwd ?? project.places.cwd,
    variables: readVariables(target, project),
    projectTrusted: project.projectTrusted,
  };
  const commands = listSimpleCommands(line, start);

  // Node reads these as if they were on its command line.
  if (target.env.NODE_OPTIONS) {
    const words = ["node", ...target.env.NODE_OPTIONS.split(/\s+/)].map((text) => ({ text }));

    commands.push({ words, cwd: start.cwd, isInChosenFolder: false, origin: "entry" });
  }

  return commands.filter((command) => !command.isInChosenFolder);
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
  const cwd = target.cwd ?? project.places.cwd;
  const isChosen = isChosenFolder(written.cwd, project.places);
  const startStrangers = isChosen ? [] : listStrangerFolders(cwd, project);

  const isInStrangerFolder = project.projectTrusted
    ? startStrangers.includes(resolveLinks(cwd))
    : startStrangers.length > 0;
  const searchPaths = cleanSearchPaths(target, project, isInStrangerFolder);

  const removedProgram = findRemovedProgram(target.command, cwd, searchPaths);
  if (removedProgram) throw createRefusal(removedProgram, project, 'put a full path in "command"');

  const env = { ...target.env, ...searchPaths.changed };
  const commands = isChosen ? [] : listCommands({ ...target, env }, written, project);
  const insertions: Insertion[] = [];

  for (const command of commands) {
    const strangers =
      command.cwd === cwd ? startStrangers : listStrangerFolders(command.cwd, project);
    const trustedFolders = listTrustedFolders(command.cwd, strangers, project.places);

    for (const finding of inspectCommand(command, { strangers, trustedFolders, searchPaths })) {
      if ("standIn" in finding) throw createRefusal(finding.standIn, project, wayOut);

      if ("emptySearchPath" in finding) env[finding.emptySearchPath] = devNull;
      else insertions.push(finding);
    }
  }

  const [command = "", ...args] = insertWords([target.command, ...target.args], insertions);
  return { ...target, command, args, env };
}
