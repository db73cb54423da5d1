// Completes a command line from the config and the cache. It starts no server.
import type { Command, Option } from "commander";
import { CLIENTS } from "../../clients/table.ts";
import type { Server } from "../../config/server.ts";
import type { Manager } from "../../runtime/manager.ts";
import { print } from "./output.ts";
import { listParameters } from "./tool-help.ts";

/** Names come from servers, and a shell inserts a candidate unquoted. */
const SAFE_WORD = /^[\w./:@=+,-]+$/;

const FIXED_CHOICES: Record<string, string[]> = {
  mode: ["direct", "codemode", "deferred", "hidden", "inherit"],
  access: ["allow", "ask", "refuse"],
  to: ["user", "project", "private", "mcp.json"],
};

interface Position {
  command: Command;
  operands: string[];
  /** The flag whose value is being typed. */
  flag: Option | undefined;
}

const listSubcommands = (command: Command): Command[] =>
  command.createHelp().visibleCommands(command);

function findPosition(program: Command, words: string[]): Position {
  const position: Position = { command: program, operands: [], flag: undefined };

  for (const word of words) {
    const { command, operands, flag } = position;
    const subcommand =
      operands.length === 0 && command.commands.find((other) => other.name() === word);

    position.flag = undefined;
    if (flag) continue;

    if (word.startsWith("-"))
      position.flag = command.options.find(({ long, required }) => required && long === word);
    else if (subcommand) position.command = subcommand;
    else operands.push(...(operands.length === 0 ? word.split(/\/(.*)/s, 2) : [word]));
  }

  return position;
}

const listNames = (items: { name: string }[] = []): string[] => items.map(({ name }) => name);

function listPairs(
  server: Server | undefined,
  name: string | undefined,
  isPrompt: boolean,
  current: string,
): string[] {
  const { tools = [], prompts = [] } = server?.catalog ?? {};
  if (isPrompt)
    return listNames(prompts.find((prompt) => prompt.name === name)?.arguments).map(
      (key) => `${key}=`,
    );

  const tool = tools.find((listed) => listed.name === name);

  return (tool ? listParameters(tool) : []).flatMap(({ key, schema }) => {
    if (!current.startsWith(`${key}=`)) return `${key}=`;

    const values = schema.types.includes("boolean")
      ? [true, false]
      : [...schema.choices, ...schema.items.choices];

    return values.map((value) => `${key}=${value}`);
  });
}

function listOperandCandidates(
  manager: Manager,
  { command, operands }: Position,
  current: string,
): string[] {
  const { servers, profiles } = manager.store.getState();
  const parameters = command.registeredArguments;
  const last = parameters.at(-1);
  const role = (parameters[operands.length] ?? (last?.variadic ? last : undefined))?.name() ?? "";
  const server = servers.get(operands[0] ?? "");

  const [owner = "", afterSlash] = current.split("/");
  const isPrompt = command.parent?.name() === "prompt";

  if ((role === "server" || role === "item") && afterSlash !== undefined) {
    const catalog = servers.get(owner)?.catalog;

    return listNames(isPrompt ? catalog?.prompts : catalog?.tools).map(
      (name) => `${owner}/${name}`,
    );
  }

  switch (role) {
    case "server":
    case "item":
      return [...servers.keys()];
    case "tool":
      return listNames(server?.catalog?.tools);
    case "prompt":
      return listNames(server?.catalog?.prompts);
    case "argument":
      return listPairs(server, operands[1], isPrompt, current);
    case "profile":
      return listNames(profiles);
    case "client":
      return CLIENTS.map(({ id }) => id);
    default:
      return FIXED_CHOICES[role] ?? [];
  }
}

function listCandidates(manager: Manager, position: Position, current: string): string[] {
  const { command, flag } = position;

  if (flag) return flag.long === "--profile" ? listNames(manager.store.getState().profiles) : [];
  if (current.startsWith("-")) return command.options.flatMap(({ long }) => long ?? []);
  if (command.commands.length > 0)
    return listSubcommands(command).map((subcommand) => subcommand.name());

  return listOperandCandidates(manager, position, current);
}

/** The last word is the one that is being typed. */
export function completeWords(manager: Manager, program: Command, words: string[]): void {
  const current = words.at(-1) ?? "";
  const candidates = listCandidates(manager, findPosition(program, words.slice(0, -1)), current);
  const matches = candidates.filter((word) => word.startsWith(current) && SAFE_WORD.test(word));

  if (matches.length > 0) print(matches.join("\n"));
}
