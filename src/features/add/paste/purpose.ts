// Whether a bare command line starts a server. Many in a README do something else.

import { isContainerTool, isLauncher, operandsOf, programOf } from "../../../shared/launchers.ts";
import type { Problem } from "../../../shared/problem.ts";
import { isWebAddress } from "../link.ts";

interface Line {
  program: string;
  args: string[];
  /** The package, script or image, and then its own arguments that are no flags. */
  operands: string[];
  env: Record<string, string>;
}

const USE_CONFIG = "Paste the README's mcpServers block instead.";
const USE_ADDRESS =
  "Start it yourself and add its address. If it does speak on stdin, use `mcp-manager add NAME -- COMMAND`.";

const SETS_UP =
  /^(?:git|brew|apt(?:-get)?|winget|choco|scoop|pip3?|curl|wget|mkdir|touch|chmod|cp|make|helm|which|open|code)$/;
const PACKAGE_VERB = /^(?:install|i|add|build|restore|init|cache|test|publish|tool)$/;
const INSTALLS = /^(?:install(?:-[\w-]+)?|uninstall|init|setup|configure|login|auth|remove)$/;
const OVER_HTTP = /^(?:sse|http|streamable[-_]?http|http[-_]?stream)$/i;

function setsUp({ program, args }: Line): boolean {
  const [verb = "", next = ""] = args;
  if (SETS_UP.test(program)) return true;
  if (isContainerTool(program)) return !["run", "exec", "mcp", "container"].includes(verb);
  if (/^(?:npm|pnpm|yarn)$/.test(program)) return !["dlx", "exec", "x"].includes(verb);
  if (/^python3?$/.test(program)) return verb === "-m" && /^(?:pip|venv|pytest)$/.test(next);
  if (/^(?:uv|pipx|go|cargo)$/.test(program)) return !args.includes("run");
  return /^(?:bun|dotnet|deno)$/.test(program) && PACKAGE_VERB.test(verb);
}

function listens({ args, operands, env }: Line): boolean {
  const words = args.flatMap((arg) => (arg.startsWith("--") ? arg.split("=") : arg));
  // A bridge names the transport of the server that it connects to.
  if (words.some((word) => /^(?:--)?stdio$/.test(word)) || operands.some(isWebAddress))
    return false;
  const settings = [...Object.entries(env).map((pair) => pair.join("=")), ...args];
  return (
    words.some(
      (word, at) => OVER_HTTP.test(word) && /^(?:-t|--transport|--mode)$/.test(words[at - 1] ?? ""),
    ) ||
    words.some((word) => OVER_HTTP.test(/^--(.*)/.exec(word)?.[1] ?? "")) ||
    OVER_HTTP.test(operands[1] ?? "") ||
    settings.some((word) => OVER_HTTP.test(/^\w*TRANSPORT\w*=(.*)/.exec(word)?.[1] ?? "")) ||
    settings.some((word) => /^(?:\w+_)?(?:SSE|STREAMABLE)(?:_\w+)?=(?:true|1)$/.test(word))
  );
}

/** Beside a login, a port is a database's. */
const mayListen = ({ args }: Line): boolean =>
  args.some((arg) => /^--port(?:=|$)/.test(arg)) &&
  !args.some((arg) => /^(?:--)?stdio$|^--(?:user|pass|database|db|transport=stdio)/.test(arg));

const OTHER_PURPOSES: (Problem & { applies(line: Line): boolean })[] = [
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
    summary: "runs a script of a checkout, which may be anything",
    next: USE_CONFIG,
  },
  {
    applies: setsUp,
    summary: "installs, builds or opens something, and starts no server",
    next: "Run it yourself if it is needed, then paste the README's mcpServers block.",
  },
  {
    applies: ({ operands: [target = "", verb = ""] }) =>
      INSTALLS.test(verb) || /^(?:add-mcp|install-mcp|mcp-add)(?:@|$)/.test(target),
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
  { applies: listens, summary: "starts a server that listens on a port", next: USE_ADDRESS },
  {
    applies: ({ program, args }) =>
      isContainerTool(program) &&
      args[0] !== "mcp" &&
      !args.some((arg) => /^(?:-t?it?|--interactive(?:=true)?)$/.test(arg)),
    summary: "runs a container without -i, which a client can't talk to on stdin",
    next: "Add -i. If it listens on a port, start it yourself and add its address.",
  },
  {
    applies: mayListen,
    summary: "may start a server that listens on its --port",
    next: USE_ADDRESS,
  },
];

/** A problem's summary follows the words "Line 2". */
export function purposeOf(
  [command = "", ...args]: string[],
  env: Record<string, string>,
): "server" | "unknown" | Problem {
  const line = { program: programOf(command), args, operands: operandsOf(command, args), env };
  const isProgram =
    /^[\w@~.${}<>%/\\: -]*[\w>]$/.test(command) && !/^-|^\/\w+$|:\/\//.test(command);
  if (!isProgram) return "unknown";
  const isKnown = isLauncher(command) || /[/\\]|mcp/.test(command) || Object.keys(env).length > 0;
  const other = OTHER_PURPOSES.find(({ applies }) => applies(line));
  return other ?? (isKnown ? "server" : "unknown");
}
