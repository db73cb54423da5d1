import { Command, CommanderError } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { ADD_FLAGS } from "../../features/add/paste/add-flags.ts";
import { errorCode, getErrorMessage, UsageFailure } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import { defineClientCommands } from "./client-commands.ts";
import {
  collect,
  DRY_RUN,
  defineCommand,
  defineRawCommand,
  JSON_FLAG,
  LOCAL,
  PROFILE,
  run,
  runChange,
  SESSION,
  SET,
} from "./define-command.ts";
import { addHelp } from "./help.ts";
import type { Mount } from "./interactive.ts";
import { warn } from "./output.ts";

function describeAddFlags(): string {
  const lines = Object.entries(ADD_FLAGS).map(([name, { short, value, help }]) => {
    const flag = `${short ? `-${short}, ` : ""}--${name}${value ? ` <${value}>` : ""}`;
    return `  ${flag.padEnd(36)}${help}`;
  });

  return `\nFlags:\n${lines.join("\n")}`;
}

/** Commander's own error would print the extra argument, which is probably the key. */
function refuseKeyAsArgument(command: Command): void {
  if (command.args.length > 2)
    command.error("error: the key is not an argument; it is asked for, or read from stdin");
}

/** Each command's code is loaded only when it runs. */
export function createProgram(loadMount: () => Promise<Mount>): Command {
  const program = new Command("mcp-manager")
    .description(
      "Manage your MCP servers, and decide which of their tools a model may run. With no command, this opens the full-screen manager, or runs `list` if there is no terminal.",
    )
    .version(manifest.version)
    .option("--approve", "trust this project for this run")
    .option("--no-approve", "don't trust this project for this run")
    .option(...PROFILE)
    .option(...SESSION)
    .option("--cached", "open the manager without starting any server")
    .enablePositionalOptions()
    .passThroughOptions()
    .showHelpAfterError("Run mcp-manager --help for the commands.")
    .exitOverride();

  const command = (usage: string, description: string, parent: Command = program): Command =>
    defineCommand(parent, usage, description);

  const core = () => import("./core.ts");
  const inspect = () => import("./inspect.ts");
  const change = () => import("./change.ts");

  program.argument("[command...]").action(async ([unknown]: string[]) => {
    if (unknown) {
      const nearest = didYouMean(
        unknown,
        program.commands.map((known) => known.name()),
      );

      program.error([`error: unknown command '${unknown}'`, nearest].filter(Boolean).join(". "));
    }

    if (!process.stdin.isTTY || !process.stdout.isTTY) {
      const { list, withManager } = await core();

      return withManager(program.opts(), (manager) => list(manager, [], program.opts()));
    }

    const [{ openManager }, mount] = await Promise.all([import("./interactive.ts"), loadMount()]);
    await openManager(program.opts(), mount);
  });
  program.usage("[options] [command]");

  command("list [server...]", "start the servers, and show their state and tools")
    .option(...JSON_FLAG)
    .option("--cached", "start nothing; show the tools that were last listed")
    .action(run(async (manager, names, options) => (await core()).list(manager, names, options)));
  defineClientCommands(program, loadMount);
  command("doctor", "say what is wrong, and what to do about it")
    .option("--locked", "for CI: also fail if tools differ from what `lock` recorded")
    .option(...JSON_FLAG)
    .action(run(async (manager, options) => (await inspect()).doctor(manager, options)));
  command(
    "review [server]",
    "show the changes that a server made to its tools, or a project to its config files, and that wait for you to accept them",
  )
    .option("--accept", "accept all the changes of the named server")
    .option(...JSON_FLAG)
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, name, options) =>
        (await import("./review.ts")).review(manager, name, options),
      ),
    );
  command(
    "lock [server...]",
    "record servers' tools in mcp.lock.json; a tool that is added or changed later can't run until you accept it with `review`",
  )
    .option("--remove", "unlock these servers")
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, names, options) =>
        (await import("./review.ts")).lock(manager, names, options),
      ),
    );
  command("usage [server]", "show which tools were called through mcp-manager in the last 90 days")
    .option(...JSON_FLAG)
    .option("--clear", "delete the record of calls")
    .action(
      run(async (manager, server, options) =>
        (await import("./usage.ts")).runUsageCommand(manager, server, options),
      ),
    );
  command(
    "logs [server]",
    "print servers' latest log messages, and each server's last failure",
  ).action(run(async (manager, server) => (await inspect()).logs(manager, server)));

  for (const verb of ["enable", "disable"]) {
    command(
      `${verb} <server...>`,
      `turn servers ${verb === "enable" ? "on" : "off"}, by name or * pattern`,
    )
      .option(...LOCAL)
      .option(...DRY_RUN)
      .action(
        runChange(async (manager, names, options) =>
          (await change()).runEnableOrDisable(manager, names, verb === "enable", options),
        ),
      );
  }
  command(
    "expose <server> <mode> [tool...]",
    "hide tools, or choose how the model finds them (their exposure); name tools or * patterns, or name none to set the server's default",
  )
    .option(...LOCAL)
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, name, mode, tools, options) =>
        (await change()).runExposeCommand(manager, name, mode, tools, options),
      ),
    );
  command(
    "ask <server> [tool...]",
    "require your approval before a server's tools run; name tools or * patterns, or name none for all its tools",
  )
    .option("--writes", "ask before each tool that isn't marked read-only")
    .option("--off", "stop asking")
    .option(...LOCAL)
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, name, tools, options) =>
        (await change()).runAskCommand(manager, name, tools, options),
      ),
    );
  command(
    "rule <server> [access] [tool]",
    "allow, ask about or refuse a tool's calls by their arguments; with only a server, list its rules",
  )
    .option("--when <test>", "apply the rule only to calls that pass this test", collect)
    .option("--unless <test>", "don't apply the rule to calls that pass this test", collect)
    .option("--remove <number>", "remove the rule with this number in the list")
    .option(...JSON_FLAG)
    .option(...LOCAL)
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, name, access, tool, options) =>
        (await import("./rules.ts")).runRuleCommand(manager, name, access, tool, options),
      ),
    );
  defineRawCommand(
    program,
    "add",
    "add a server by its command or its URL; `add -` reads a snippet from the server's README on stdin",
  )
    .usage("NAME [flags] (-- COMMAND [ARGS...] | --url URL)")
    .addHelpText("after", describeAddFlags)
    .action(runChange(async (manager, words) => (await import("./add.ts")).add(manager, words)));

  const registry = () => import("./registry.ts");
  const versions = () => import("./versions.ts");

  command("search <text...>", "find servers by name in the MCP Registry")
    .option(...JSON_FLAG)
    .action(
      run(async (manager, words, options) => (await registry()).search(manager, words, options)),
    );
  command(
    "install <name>",
    "add a server from the MCP Registry, at an exact version; `search` finds its full name",
  )
    .option("-y, --yes", "install without asking")
    .option("--name <name>", "the name to save the server under")
    .option("--pick <number>", "which way to run the server, if the registry lists several")
    .option(...SET)
    .option("--replace", "replace a server that has that name")
    .option(...LOCAL)
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, name, options) =>
        (await registry()).install(manager, name, options),
      ),
    );
  command("outdated", "show each server's version, and the newest")
    .option(...JSON_FLAG)
    .action(
      run(async (manager, options) => (await import("./outdated.ts")).outdated(manager, options)),
    );
  command("pin <server...>", "keep a server at the version that it runs now")
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, names, options) => (await versions()).pin(manager, names, options)),
    );
  command("update [server...]", "try the newest version, show what changes, and save it")
    .option("-y, --yes", "start and save the new version without asking")
    .option(...SET)
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, names, options) =>
        (await versions()).update(manager, names, options),
      ),
    );
  command("remove <server>", "remove a server from the file that defines it")
    .option("-l, --local", "remove the server, or this project's rules for it, from .pi/mcp.json")
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, name, options) =>
        (await change()).runRemoveCommand(manager, name, options),
      ),
    );
  command(
    "move <server> <to>",
    "move a server to another config file, with its rules and stored keys",
  )
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, name, to, options) =>
        (await change()).runMoveCommand(manager, name, to, options),
      ),
    );

  const secret = program
    .command("secret")
    .description(
      "keep API keys and other secrets out of config files: the file says ${NAME}, and mcp-manager stores the value",
    );
  const secrets = () => import("./secrets.ts");
  command(
    "set <server> <name>",
    "store the value of a server's ${NAME}, from stdin or a hidden prompt",
    secret,
  )
    .allowExcessArguments()
    .allowUnknownOption()
    .hook("preAction", refuseKeyAsArgument)
    .action(
      runChange(async (manager, server, name) =>
        (await secrets()).runSecretSet(manager, server, name),
      ),
    );
  command(
    "move [server]",
    "store the secrets that are written in config files, and put ${NAME} in their place",
    secret,
  )
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, server, options) =>
        (await secrets()).runSecretMove(manager, server, options),
      ),
    );
  command("list [server]", "list the stored keys, without their values", secret)
    .option(...JSON_FLAG)
    .action(
      run(async (manager, server, options) =>
        (await secrets()).runSecretList(manager, server, options),
      ),
    );
  command(
    "reuse <server> <name>",
    "use a key that was stored before this project was moved or copied",
    secret,
  ).action(
    runChange(async (manager, server, name) =>
      (await secrets()).runSecretReuse(manager, server, name),
    ),
  );
  command("remove <server> <name>", "delete a stored key", secret).action(
    runChange(async (manager, server, name) =>
      (await secrets()).runSecretRemove(manager, server, name),
    ),
  );

  for (const verb of ["undo", "redo"] as const) {
    command(verb, verb === "undo" ? "undo your last change" : "redo the change that you last undid")
      .option(...DRY_RUN)
      .action(
        runChange(async (manager, options) =>
          (await change()).runUndoOrRedo(manager, verb, options),
        ),
      );
  }
  command(
    "import [words...]",
    "copy servers from other clients: all that are found, or one CLIENT or FILE",
  )
    .alias("init")
    .usage("[CLIENT|FILE] [SERVER...] [options]")
    .option("-y, --yes", "import without asking")
    .option(...LOCAL)
    .option(...JSON_FLAG)
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, words, options) =>
        (await import("./import.ts")).runImport(manager, words, options),
      ),
    );

  command(
    "serve",
    "run all your servers as one MCP server; a client starts this command, and `connect` sets that up",
  )
    .option(
      "--direct",
      "list every tool up front, for a client that has its own tool search and rules",
    )
    .option("--no-mcp-json", "leave out the servers of .mcp.json, for a client that reads it")
    .option("--client <client>", "apply that client's own rules, and leave out its own servers")
    .option("--http", "listen on localhost for many clients, in place of stdio")
    .option("--port <number>", "the port for --http; by default, any free one")
    .action(async (_, invoked: Command) =>
      (await import("./serve.ts")).serve(invoked.optsWithGlobals()),
    );
  command(
    "connect [client]",
    "set up a client, such as Claude Code or Codex, to use your servers and rules; with no client, list the clients that are found",
  )
    .option("-y, --yes", "add mcp-manager to the client's config without asking")
    .option("--move", "also import the client's own servers, and remove them from its config")
    .option(
      "--remove",
      "remove mcp-manager from the client's config, and give back the servers that --move took",
    )
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, client, _, invoked: Command) =>
        (await import("./connect.ts")).connect(manager, client, invoked.optsWithGlobals()),
      ),
    );
  command("export <client> [server...]", "print servers in another client's own format").action(
    run(async (manager, client, names) =>
      (await import("./export.ts")).runExport(manager, client, names),
    ),
  );
  command(
    "trust",
    "show what this project's config files would run, and trust the project so that its servers can start",
  )
    .option("--revoke", "mark the project as not trusted")
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, options) => (await import("./trust.ts")).trust(manager, options)),
    );
  command("login <server>", "sign in to a server through the browser")
    .option("--timeout <seconds>", "how long to wait for the sign-in", "300")
    .action(
      run(async (manager, name, options) =>
        (await import("./login.ts")).login(manager, name, options),
      ),
    );
  command("logout <server>", "delete a server's stored sign-in").action(
    run(async (manager, name) => (await import("./login.ts")).logout(manager, name)),
  );

  addHelp(program);

  return program;
}

function toExitCode(error: unknown): number {
  // Commander also throws after printing the help or the version, with the code 0.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;

  return error instanceof UsageFailure ? 2 : 1;
}

/** Exits 0 on success, 1 on failure and 2 on wrong usage. */
export async function main(loadMount: () => Promise<Mount>): Promise<void> {
  // It is no error when a reader such as `head` stops early, or when the terminal is closed.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => {
      if (errorCode(error) !== "EPIPE" && errorCode(error) !== "EIO") throw error;
    });
  }

  try {
    await createProgram(loadMount).parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) warn(getErrorMessage(error));
    process.exitCode = toExitCode(error);
  }
}
