// Lists the simple commands that a server's command line runs, those in its scripts included.
// It follows variables and `cd` as a shell would, but takes every branch and runs nothing.
import { dirname, isAbsolute, resolve } from "node:path";
import type { Environment } from "../../shared/files/places.ts";
import { getOwn } from "../../shared/json.ts";
import { isShellScript } from "../../shared/scripts.ts";
import { isCommandLine, isProgramLookup } from "./command-words.ts";
import { isFixedPath, replaceWorkingFolder } from "./fixed-paths.ts";
import { findOnSearchPath } from "./folder-files.ts";
import type { Position } from "./insert-words.ts";
import { ASSIGNMENT, expandToken, UNKNOWN_VALUE } from "./shell-expansion.ts";
import { listTokens, SEPARATOR, type Token } from "./shell-tokens.ts";
import { readWrapperScript } from "./wrapper-scripts.ts";

export interface Word {
  text: string;
  /** Absent where we can't add words safely, as in a script file or a script for PowerShell. */
  position?: Position | undefined;
}

export interface SimpleCommand {
  words: Word[];
  cwd: string;
  /** True after a `cd` to a full path. */
  isInChosenFolder: boolean;
  /** Where it is written: in the entry, in a `$(…)`, or in a script file. */
  origin: "entry" | "substitution" | "file";
}

interface Start {
  cwd: string;
  variables: Environment;
  /** Whether a script with a relative path may be read. */
  projectTrusted: boolean;
}

/** The state of the shell that runs a script. */
interface Shell extends Omit<SimpleCommand, "words"> {
  variables: Environment;
  /** `$0`, `$1` and so on. */
  parameters: Word[];
  /** Which word of the command line the script is, if we can add words to it. */
  index: number | undefined;
}

const SHELL_KEYWORD = /^(?:if|then|else|elif|while|until|do|exec|[!{])$/;
const DECLARATION = /^(?:export|local|readonly|declare|typeset)$/;
const REDIRECTION = /^\d*[<>]/;
const REDIRECTION_WITHOUT_FILE = /^\d*[<>]+$/;
const ALL_PARAMETERS = /^"?\$(?:[@*]|\{[@*]\})"?$/;
const ONE_PARAMETER = /^"?\$\{?(\d)\}?"?$/;

/** Ends the reading of a script that calls itself. */
const MAX_SCRIPTS = 200;

function readAssignments(texts: string[]): Environment {
  const assignments = texts.map((text) => ASSIGNMENT.exec(text)).filter((match) => match !== null);

  return Object.fromEntries(assignments.map(([, name, value]) => [name, value]));
}

/** Leaves out `2>/dev/null` and `> log`. */
function dropRedirections(tokens: Token[]): Token[] {
  return tokens.filter(({ source }, at) => {
    const previous = tokens[at - 1]?.source ?? "";

    return !REDIRECTION.test(source) && !REDIRECTION_WITHOUT_FILE.test(previous);
  });
}

const printFolder = (shell: Shell): string => (shell.isInChosenFolder ? shell.cwd : ".");

function readVariable(name: string, shell: Shell): string | undefined {
  if (name === "PWD") return printFolder(shell);
  if (name === "BASH_SOURCE") return shell.parameters[0]?.text;
  if (/^\d$/.test(name)) return shell.parameters[Number(name)]?.text;

  return getOwn(shell.variables, name);
}

/** What a command prints, for the few commands that scripts use to find a program or a folder. */
function predictOutput(texts: string[], shell: Shell): string {
  const [program = "", ...args] = texts;
  const lastArgument = args.at(-1) ?? "";

  if (program === "pwd") return printFolder(shell);
  if (texts.join(" ") === "git rev-parse --show-toplevel") return printFolder(shell);
  if (lastArgument.startsWith("$")) return UNKNOWN_VALUE;
  if (program === "dirname") return dirname(lastArgument);
  if (program === "realpath" || program === "readlink") return lastArgument;
  if (isProgramLookup(texts))
    return findOnSearchPath(lastArgument, shell.variables.PATH) ?? lastArgument;

  return UNKNOWN_VALUE;
}

class CommandReader {
  readonly commands: SimpleCommand[] = [];
  readonly #start: Start;
  #scriptCount = 0;

  constructor(start: Start) {
    this.#start = start;
  }

  /** Adds the command, and then the commands of the scripts that it runs. */
  addCommand(words: Word[], shell: Shell): void {
    const { cwd, isInChosenFolder, origin } = shell;
    this.commands.push({ words, cwd, isInChosenFolder, origin });

    const texts = words.map(({ text }) => text);
    if (isProgramLookup(texts)) return;

    for (const [at, { text, position }] of words.entries()) {
      const before = texts.slice(0, at);
      const hasAssignments = before.some((word) => ASSIGNMENT.test(word));
      const variables = hasAssignments
        ? { ...shell.variables, ...readAssignments(before) }
        : shell.variables;
      const args = words.slice(at + 1);

      if (isCommandLine(texts, at)) {
        const canInsert = isShellScript(before) && position?.offset === undefined;
        const index = canInsert ? position?.index : undefined;

        this.#readScript(
          { source: text, offset: 0 },
          { ...shell, variables, parameters: args, index },
        );
        continue;
      }

      const trustedFolder = this.#start.projectTrusted ? cwd : undefined;
      const file = readWrapperScript(texts, at, { trustedFolder, path: variables.PATH });
      if (!file) continue;

      const parameters = [{ text: file.path }, ...args];
      this.#readScript(
        { source: file.text, offset: 0 },
        { ...shell, variables, parameters, index: undefined, origin: "file" },
      );
    }
  }

  /** Changes `shell` as the script would. Returns what the script prints. */
  #readScript(script: Token, shell: Shell): string {
    if (++this.#scriptCount > MAX_SCRIPTS) return UNKNOWN_VALUE;

    const outerShells: Shell[] = [];
    let tokens: Token[] = [];
    let output = UNKNOWN_VALUE;

    for (const { source, offset } of listTokens(`${script.source}\n`)) {
      if (!SEPARATOR.test(source)) {
        tokens.push({ source, offset: script.offset + offset });
        continue;
      }

      if (tokens.length > 0) output = this.#readCommand(tokens, shell);
      tokens = [];

      // A `cd` or an assignment in parentheses ends with them.
      if (source === "(") outerShells.push({ ...shell });
      if (source === ")") Object.assign(shell, outerShells.pop());
    }

    return output;
  }

  #readCommand(tokens: Token[], shell: Shell): string {
    const words = dropRedirections(tokens).flatMap((token) => this.#readWords(token, shell));
    while (SHELL_KEYWORD.test(words[0]?.text ?? "")) words.shift();

    const texts = words.map(({ text }) => text);
    const [program = "", ...args] = texts;

    if (/^(?:cd|pushd|popd)$/.test(program)) this.#changeFolder(program, args, shell);
    else if (program === "shift")
      shell.parameters = shell.parameters.toSpliced(1, Number(args[0] ?? 1));
    else if (program) this.addCommand(words, shell);

    if (DECLARATION.test(program) || texts.every((text) => ASSIGNMENT.test(text)))
      shell.variables = { ...shell.variables, ...readAssignments(texts) };

    return predictOutput(texts, shell);
  }

  #readWords(token: Token, shell: Shell): Word[] {
    // A parameter keeps its position in the command line, so that words can be added there.
    if (ALL_PARAMETERS.test(token.source)) return shell.parameters.slice(1);

    const parameter = shell.parameters[Number(ONE_PARAMETER.exec(token.source)?.[1])];
    if (parameter) return [parameter];

    const texts = expandToken(token, {
      readVariable: (name) => readVariable(name, shell),
      readOutput: (script) => this.#readScript(script, { ...shell, origin: "substitution" }),
    });
    const { index } = shell;
    const position = index === undefined ? undefined : { index, offset: token.offset };

    return texts.map((text, at) => ({
      text: replaceWorkingFolder(text),
      position: at === 0 ? position : undefined,
    }));
  }

  #changeFolder(program: string, args: string[], shell: Shell): void {
    const folder = args.at(-1) ?? shell.variables.HOME ?? "~";

    // An unknown folder may be the one that we started in. So is an empty one, as in `cd "$UNSET"`.
    if (program === "popd" || folder === "-" || folder.startsWith("$")) {
      shell.cwd = this.#start.cwd;
      shell.isInChosenFolder = false;
      return;
    }

    if (isAbsolute(folder) || !isFixedPath(folder)) shell.cwd = resolve(shell.cwd, folder);
    shell.isInChosenFolder ||= isFixedPath(folder);
  }
}

/** `line` is a program and its arguments. */
export function listSimpleCommands(line: string[], start: Start): SimpleCommand[] {
  const reader = new CommandReader(start);
  const words = line.map((text, index) => ({ text, position: { index } }));

  reader.addCommand(words, {
    cwd: start.cwd,
    variables: start.variables,
    isInChosenFolder: false,
    origin: "entry",
    parameters: [],
    index: undefined,
  });

  return reader.commands;
}
