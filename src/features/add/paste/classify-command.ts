// Decides whether a command line starts a server. Many lines in a README install or build instead.
import {
  getProgramName,
  isContainerTool,
  isLauncher,
  listOperands,
} from "../../../shared/launchers.ts";
import type { Problem } from "../../../shared/problem.ts";
import { isWebAddress } from "../link.ts";

interface CommandLine {
  program: string;
  args: string[];
  /** The package, script or image, and then its own arguments, without any flags. */
  operands: string[];
  env: Record<string, string>;
}

const USE_CONFIG = "Paste the README's mcpServers block instead.";
const USE_ADDRESS =
  "Start it yourself and add its address. If it does use stdin, run `mcp-manager add NAME -- COMMAND`.";

const SETUP_PROGRAM =
  /^(?:git|brew|apt(?:-get)?|winget|choco|scoop|pip3?|curl|wget|mkdir|touch|chmod|cp|make|helm|which|open|code)$/;
const PACKAGE_VERB = /^(?:install|i|add|build|restore|init|cache|test|publish|tool)$/;
const SETUP_VERB = /^(?:install(?:-[\w-]+)?|uninstall|init|setup|configure|login|auth|add|remove)$/;
const HTTP_TRANSPORT = /^(?:sse|http|streamable[-_]?http|http[-_]?stream)$/i;

/** Unlike `docker run`, it keeps stdin open by default. */
const isComposeRun = (program: string, args: string[]): boolean =>
  isContainerTool(program) && args[0] === "compose" && args.includes("run");

function isSetupCommand({ program, args }: CommandLine): boolean {
  const [verb = "", module = ""] = args;

  if (SETUP_PROGRAM.test(program)) return true;
  if (isComposeRun(program, args)) return false;
  if (isContainerTool(program)) return !["run", "exec", "mcp", "container"].includes(verb);
  if (/^(?:npm|pnpm|yarn)$/.test(program)) return !["dlx", "exec", "x"].includes(verb);
  if (/^python3?$/.test(program)) return verb === "-m" && /^(?:pip|venv|pytest)$/.test(module);
  if (/^(?:uv|pipx|go|cargo)$/.test(program)) return !args.includes("run");

  return /^(?:bun|dotnet|deno)$/.test(program) && PACKAGE_VERB.test(verb);
}

/** Matches `--transport sse` and `--sse`. */
function hasHttpFlag(words: string[]): boolean {
  return words.some((word, index) => {
    const isTransportValue = /^(?:-t|--transport|--mode)$/.test(words[index - 1] ?? "");
    if (isTransportValue && HTTP_TRANSPORT.test(word)) return true;

    return word.startsWith("--") && HTTP_TRANSPORT.test(word.slice(2));
  });
}

/** Matches `MCP_TRANSPORT=sse` and `USE_SSE=true`. */
function isHttpAssignment(word: string): boolean {
  const transport = /^\w*TRANSPORT\w*=(.*)/.exec(word)?.[1] ?? "";

  return (
    HTTP_TRANSPORT.test(transport) || /^(?:\w+_)?(?:SSE|STREAMABLE)(?:_\w+)?=(?:true|1)$/.test(word)
  );
}

function listensOnPort({ args, operands, env }: CommandLine): boolean {
  const words = args.flatMap((arg) => (arg.startsWith("--") ? arg.split("=") : arg));

  // A bridge such as mcp-remote uses stdin. Its `--transport` is that of the server that it connects to.
  const namesStdio = words.some((word) => /^(?:--)?stdio$/.test(word));
  if (namesStdio || operands.some(isWebAddress)) return false;

  const assignments = Object.entries(env).map((pair) => pair.join("="));

  return (
    hasHttpFlag(words) ||
    HTTP_TRANSPORT.test(operands[1] ?? "") ||
    [...assignments, ...args].some(isHttpAssignment)
  );
}

/** Beside flags such as `--user`, `--port` is that of a database that the server connects to. */
const mayListenOnPort = ({ args }: CommandLine): boolean =>
  args.some((arg) => /^--port(?:=|$)/.test(arg)) &&
  !args.some((arg) => /^(?:--)?stdio$|^--(?:user|pass|database|db|transport=stdio)/.test(arg));

export const LISTENS_ON_PORT: Problem = {
  summary: "starts a server that listens on a port",
  next: USE_ADDRESS,
};

export const SETS_UP: Problem = {
  summary: "installs, builds or opens something, and starts no server",
  next: "Run it yourself if it is needed, then paste the README's mcpServers block.",
};

function readCommandLine([command = "", ...args]: string[], env: CommandLine["env"]): CommandLine {
  return { program: getProgramName(command), args, operands: listOperands(command, args), env };
}

export const isListeningCommand = (words: string[], env: CommandLine["env"]): boolean =>
  listensOnPort(readCommandLine(words, env));

export const isSetupLine = (words: string[]): boolean => isSetupCommand(readCommandLine(words, {}));

const NON_SERVER_COMMANDS: (Problem & { applies(line: CommandLine): boolean })[] = [
  {
    applies: ({ program, args }) =>
      /^(?:mcp|plugins?|extensions?)$/.test(args[0] ?? "") &&
      /^(?:claude|codex|gemini|qwen|pi)$/.test(program) &&
      args[1] !== "serve",
    summary: "is a command for another client, and adds no server",
    next: USE_CONFIG,
  },
  {
    applies: ({ program, args: [verb = ""] }) =>
      /^(?:npm|pnpm|yarn)$/.test(program) && /^(?:run|start|dev)$/.test(verb),
    summary: "runs a script from a project's package.json, which may do anything",
    next: USE_CONFIG,
  },
  { applies: isSetupCommand, ...SETS_UP },
  {
    applies: ({ operands: [target = "", verb = ""] }) =>
      SETUP_VERB.test(verb) || /^(?:add-mcp|install-mcp|mcp-add)(?:@|$)/.test(target),
    summary: "runs an installer or a one-time setup, not a server",
    next: USE_CONFIG,
  },
  {
    applies: ({ operands: [target = ""] }) => /\/inspector(?:@|$)/.test(target),
    summary: "runs an inspector, not a server",
    next: "Paste only the server's command, which follows the inspector's name.",
  },
  {
    applies: ({ args, operands }) =>
      operands.length === 0 ||
      args.includes("--help") ||
      /^(?:-h|--version)$/.test(args.at(-1) ?? ""),
    summary: "only prints help or a version",
    next: USE_CONFIG,
  },
  { applies: listensOnPort, ...LISTENS_ON_PORT },
  {
    applies: ({ program, args }) =>
      isContainerTool(program) &&
      args[0] !== "mcp" &&
      !isComposeRun(program, args) &&
      !args.some((arg) => /^(?:-t?it?|--interactive(?:=true)?)$/.test(arg)),
    summary: "runs a container without -i, which a client can't talk to on stdin",
    next: "Add -i. If it listens on a port, start it yourself and add its address.",
  },
  {
    applies: mayListenOnPort,
    summary: "may start a server that listens on its --port",
    next: USE_ADDRESS,
  },
];

/** The summary of a problem has no subject. The caller puts one before it, such as "Line 2". */
export function classifyCommand(
  [command = "", ...args]: string[],
  env: Record<string, string>,
): "server" | "unknown" | Problem {
  const hasProgramCharacters = /^[\w@~.${}<>%/\\: -]*[\w>]$/.test(command);
  const isFlagOrChatCommandOrUrl = /^-|^\/\w+$|:\/\//.test(command);
  if (!hasProgramCharacters || isFlagOrChatCommandOrUrl) return "unknown";

  const line = readCommandLine([command, ...args], env);
  const problem = NON_SERVER_COMMANDS.find(({ applies }) => applies(line));
  if (problem) return problem;

  const looksLikeServer =
    isLauncher(command) || /[/\\]|mcp/.test(command) || Object.keys(env).length > 0;

  return looksLikeServer ? "server" : "unknown";
}
