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
      "Run MCP servers from a terminal. With no command, opens the manager (or lists, without a terminal).",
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
  program.usage("[options] [command]").helpCommand(true);

  command("list [server...]", "connect, and show each server's state and tools")
    .option(...JSON_FLAG)
    .option("--cached", "start nothing; show the tools that were last listed")
    .action(run(async (manager, names, options) => (await core()).list(manager, names, options)));
  defineClientCommands(program, loadMount);
  command("doctor", "say what is wrong, and what to do about it")
    .option("--locked", "for CI: also fail for any difference from the lock files")
    .option(...JSON_FLAG)
    .action(run(async (manager, options) => (await inspect()).doctor(manager, options)));
  command("review [server]", "show the changes from a server or a project that wait for you")
    .option("--accept", "accept all of that server's")
    .option(...JSON_FLAG)
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, name, options) =>
        (await import("./review.ts")).review(manager, name, options),
      ),
    );
  command("lock [server...]", "save servers' tools in mcp.lock.json, and hold any that change")
    .option("--remove", "end the lock of these servers")
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, names, options) =>
        (await import("./review.ts")).lock(manager, names, options),
      ),
    );
  command("usage [server]", "show what was called in the last 90 days, in any host")
    .option(...JSON_FLAG)
    .option("--clear", "empty the record")
    .action(
      run(async (manager, server, options) =>
        (await import("./usage.ts")).runUsageCommand(manager, server, options),
      ),
    );
  command(
    "logs [server]",
    "print the last messages in mcp.log, and each server's last failure",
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
    "make a server, tools or * patterns direct, codemode, deferred or hidden; inherit removes a rule",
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
    "ask before a server's tools run: all, or these tools and * patterns",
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
    .option(
      "--when <test>",
      "such as 'path under ./out'; the tests are is, glob, under and origin",
      collect,
    )
    .option("--unless <test>", "leave out the calls that pass this test", collect)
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
    "add NAME -- COMMAND…, add NAME --url URL, or add - for a README's snippet on stdin",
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
  command("install <name>", "add a registry's entry as a server, at an exact version")
    .option("-y, --yes", "install without asking")
    .option("--name <name>", "the server's name here")
    .option("--pick <number>", "which of the entry's packages and remotes to use")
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
    .option("-y, --yes", "start and save it without asking")
    .option(...SET)
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, names, options) =>
        (await versions()).update(manager, names, options),
      ),
    );
  command("remove <server>", "remove a server from the file that defines it")
    .option("-l, --local", "remove it, or its override, from this project's .pi/mcp.json")
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, name, options) =>
        (await change()).runRemoveCommand(manager, name, options),
      ),
    );
  command(
    "move <server> <to>",
    "move a server to user, project (.pi/mcp.json), private (yours, for this project) or mcp.json",
  )
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, name, to, options) =>
        (await change()).runMoveCommand(manager, name, to, options),
      ),
    );

  const secret = program
    .command("secret")
    .description("keep keys out of config files: set, move, list, remove, reuse");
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
  command("move [server]", "move the secrets in config files to the store", secret)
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
    "use the key of a project that was moved or copied to here",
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
    command(verb, `${verb} the last change`)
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

  command("serve", "offer all your servers to another client, as one MCP server")
    .option("--direct", "declare every tool, for a client with its own search and rules")
    .option("--no-mcp-json", "leave out the servers of .mcp.json, for a client that reads it")
    .option("--client <client>", "apply that client's own rules, and leave out its own servers")
    .option("--http", "listen on loopback for many clients, in place of stdio")
    .option("--port <number>", "the port for --http; by default, any free one")
    .action(async (_, invoked: Command) =>
      (await import("./serve.ts")).serve(invoked.optsWithGlobals()),
    );
  command("connect [client]", "give another client these servers; with no client, list them")
    .option("-y, --yes", "add the entry without asking")
    .option("--move", "also import the client's own servers, and remove them from its config")
    .option("--remove", "remove the entry, and give back the servers that were moved")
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
  command("trust", "show what this project would run, and trust it")
    .option("--revoke", "refuse it instead")
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, options) => (await import("./trust.ts")).trust(manager, options)),
    );
  command("login <server>", "sign in through the browser")
    .option("--timeout <seconds>", "how long to wait", "300")
    .action(
      run(async (manager, name, options) =>
        (await import("./login.ts")).login(manager, name, options),
      ),
    );
  command("logout <server>", "delete the stored sign-in").action(
    run(async (manager, name) => (await import("./login.ts")).logout(manager, name)),
  );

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
