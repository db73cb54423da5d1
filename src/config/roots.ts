// Which folders a server is told to work in. Some servers use their roots in place of the folders in their arguments.

import { statSync } from "node:fs";
import { extname, isAbsolute, resolve } from "node:path";
import { type Environment, expandHome } from "../shared/files/places.ts";
import { getOwn } from "../shared/json.ts";
import { getProgramName, isLauncher, listServerWords } from "../shared/launchers.ts";
import { listSimpleCommands, type SimpleCommand } from "./launch-guard/command-lines.ts";
import { isCommandLine, isProgramLookup } from "./launch-guard/command-words.ts";
import { copyShellEnv } from "./launch-guard/folder-memo.ts";
import { listOptionValues } from "./launch-guard/launchers/launcher.ts";
import { cleanSearchPaths } from "./launch-guard/search-paths.ts";
import { ASSIGNMENT, UNKNOWN_VALUE } from "./launch-guard/shell-expansion.ts";
import { type ResolveContext, resolveProgram } from "./resolve.ts";
import type { Roots, ServerConfig, StdioTarget } from "./server.ts";
import { expandValueText } from "./values.ts";

const RELATIVE_OR_DRIVE_PATH = /^(?:\.{1,2}(?:[/\\]|$)|[a-z]:[/\\])/i;
const FILE_EXTENSION = /^\.[a-z]\w{0,6}$/i;

/** Commands that a script runs before it starts the server. */
const SETUP_COMMAND = /^(?:mkdir|source|\.|export|set|nvm|test|\[\[?)$/;
/** A launcher's options that give the server another working folder. */
const FOLDER_OPTION = /^(?:-C|--chdir|--directory|--cwd)$/;
/** The value of one of these is a part of an address, as in `--endpoint /mcp`. */
const URL_PATH_OPTION = /^--(?:[\w-]*(?:endpoint|route|url)|(?:sse|http|message)-?path)$/i;

/** The target with the values that can be known without running a `!command`. */
function resolveKnownValues(target: StdioTarget, scope: ResolveContext): StdioTarget {
  try {
    return resolveProgram(target, scope, { readCommandOutput: () => UNKNOWN_VALUE });
  } catch {
    // The server can't start either, and its failure says why.
    return target;
  }
}

function listVariables(target: StdioTarget, scope: ResolveContext): Environment {
  const { places, keys } = scope;
  const storedKeys = Array.isArray(keys) ? keys : [];

  return {
    ...copyShellEnv(places),
    ...Object.fromEntries(storedKeys.map(({ name, value }) => [name, value])),
    ...target.env,
    // Scripts are looked up on PATH, and a stranger's script must not be read.
    ...cleanSearchPaths(target, scope, false).changed,
    PWD: places.cwd,
    workspaceFolder: places.cwd,
  };
}

/** The arguments that would reach the server, if this command is the one that starts it. */
function listServerArguments({ words, origin }: SimpleCommand): string[] {
  const texts = words.map(({ text }) => text);
  const withoutScripts = texts.filter((_, at) => !isCommandLine(texts, at));
  const programIndex = withoutScripts.findIndex(
    (text) => text !== "exec" && !ASSIGNMENT.test(text),
  );
  const [program = "", ...args] = withoutScripts.slice(programIndex);

  if (origin === "substitution" || SETUP_COMMAND.test(program) || isProgramLookup(texts)) return [];

  // A script file runs many other commands on folders, such as `ls` and `rm`.
  const looksLikeServer = isLauncher(program) || /mcp|server/i.test(getProgramName(program));
  if (origin === "file" && !looksLikeServer) return [];

  // ssh joins its arguments into a command line for the other machine.
  if (getProgramName(program) === "ssh")
    return args.flatMap((arg) => arg.replace(/["']/g, "").split(/\s+/));

  return listServerWords(program, args);
}

/** Undefined if nothing is there. */
function readIsFolder(path: string): boolean | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isDirectory();
  } catch {
    // Not every argument can be a path.
    return undefined;
  }
}

/** `option` is the option that `path` is the value of, if any. */
function isFolder(path: string, option: string | undefined, cwd: string): boolean {
  const isExisting = readIsFolder(resolve(cwd, path));
  if (isExisting !== undefined) return isExisting;

  // A value that we don't have may be any folder. After an option such as `--token`, it rarely is.
  if (path.startsWith("$")) return !option || /dir|folder|root|path|allow/i.test(option);
  if (URL_PATH_OPTION.test(option ?? "")) return false;

  // A folder that is missing or in a container counts too, or the server would get the working folder instead.
  const looksLikePath = isAbsolute(path) || RELATIVE_OR_DRIVE_PATH.test(path);
  return looksLikePath && !FILE_EXTENSION.test(extname(path));
}

function hasFolderArgument(command: SimpleCommand, expandPath: (text: string) => string): boolean {
  const texts = command.words.map(({ text }) => text);
  const otherFolders = listOptionValues(texts, FOLDER_OPTION).map(expandPath);
  const workingFolders = [".", ...otherFolders].map((folder) => resolve(command.cwd, folder));

  return listServerArguments(command).some((arg, at, args) => {
    const [, joinedOption, value = ""] = /^(?:(--?[\w-]+)(?:=|$))?(.*)$/s.exec(arg) ?? [];
    const option = joinedOption ?? /^--?[\w-]+$/.exec(args[at - 1] ?? "")?.[0];

    const paths = [...new Set([value, ...value.split(",")])]
      .map((path) => expandPath(path.replace(/^file:\/\//, "")))
      .filter(Boolean);

    return paths.some((path) => workingFolders.some((cwd) => isFolder(path, option, cwd)));
  });
}

function namesFolder(written: StdioTarget, scope: ResolveContext): boolean {
  const { places, projectTrusted } = scope;
  const target = resolveKnownValues(written, scope);
  const variables = listVariables(target, scope);

  // The server may expand its arguments itself.
  const expandPath = (text: string): string => {
    const lookup = (name: string): string | undefined => getOwn(variables, name);

    return expandHome(
      expandValueText(text, { bare: true, lookup, unset: () => UNKNOWN_VALUE }),
      places.home,
    );
  };

  const cwd = resolve(places.cwd, expandPath(target.cwd ?? "."));
  const line = [target.command, ...target.args];

  return listSimpleCommands(line, { cwd, variables, projectTrusted }).some((command) =>
    hasFolderArgument(command, expandPath),
  );
}

/** The folders are as the user wrote them, so they are safe to show. */
export function chooseRoots({ roots, target }: ServerConfig, scope: ResolveContext): Roots {
  if (roots && roots.length > 0) return { kind: "listed", folders: roots };
  if (roots !== undefined) return { kind: "none", because: "setting" };
  if (target.kind === "stdio" && namesFolder(target, scope))
    return { kind: "none", because: "arguments" };

  return { kind: "host", folder: scope.places.cwd };
}
