// The flags and handlers that the commands share.
import type { Command } from "commander";
import type { Manager } from "../../runtime/manager.ts";
import type { Operations } from "./operations.ts";
import { withOperations } from "./with-operations.ts";

export const SESSION = [
  "--session <name>",
  "keep servers running between commands that give this name",
] as const;
export const JSON_FLAG = ["--json", "print JSON"] as const;
export const DRY_RUN = ["--dry-run", "show the change, and save nothing"] as const;
export const PROFILE = [
  "--profile <name>",
  "use only this saved set of servers and tools",
] as const;
export const LOCAL = ["-l, --local", "save to this project's .pi/mcp.json"] as const;

/** For a flag that may be given several times. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const SET = [
  "--set <name=value>",
  "give a value that the server needs (repeatable)",
  collect,
] as const;

// biome-ignore lint/suspicious/noExplicitAny: commander passes each command its own arguments
type Action<Context = Manager> = (context: Context, ...args: any[]) => Promise<void> | void;
type Handler = (...args: unknown[]) => Promise<void>;

/** Makes a handler for Commander that runs the action with a manager. */
export function run(action: Action, isChanging: boolean = false): Handler {
  return async (...args) => {
    const { runCommand } = await import("./core.ts");

    return runCommand(args.at(-1) as Command, isChanging, (manager) => action(manager, ...args));
  };
}

/** For a command that uses servers, which a session can keep running. */
export function runWithServers(action: Action<Operations>): Handler {
  return (...args) =>
    withOperations(args.at(-1) as Command, async (operations) => action(operations, ...args));
}

export const runChange = (action: Action): Handler => run(action, true);

/** `--cached` before a command is passed on to `list`, and is an error for any other. */
function forwardCachedFlag(command: Command): void {
  const program = command.parent?.parent ?? (command.parent as Command);
  if (!program.opts().cached) return;

  if (command.name() !== "list" || command.parent !== program)
    program.error("error: --cached works only with the list command, or with no command");

  command.setOptionValue("cached", true);
}

export const defineCommand = (parent: Command, usage: string, description: string): Command =>
  parent
    .command(usage)
    .description(description)
    .hook("preAction", forwardCachedFlag)
    .option("--approve", "trust this project for this run")
    .option("--no-approve", "don't trust this project for this run")
    .option(...PROFILE);

/** After a server's command, `--help` is that server's flag. */
function showHelpIfAsked(command: Command): void {
  if (command.args.length < 3 && command.args.some((word) => /^(?:-h|--help)$/.test(word)))
    command.help();
}

/** For a command that reads its words itself, since a server's own flags are among them. */
export const defineRawCommand = (parent: Command, name: string, description: string): Command =>
  parent
    .command(`${name} [words...]`)
    .description(description)
    .allowUnknownOption()
    .passThroughOptions()
    .helpOption(false)
    .hook("preAction", showHelpIfAsked);
