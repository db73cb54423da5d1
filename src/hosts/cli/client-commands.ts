// The commands that use servers, as any MCP client does.
import type { Command } from "commander";
import { readSubject } from "./argument-words.ts";
import { call, getPrompt, listPrompts, listResources, readResource } from "./call.ts";
import {
  DRY_RUN,
  defineCommand,
  defineRawCommand,
  JSON_FLAG,
  run,
  runChange,
  runWithServers,
  SESSION,
} from "./define-command.ts";
import type { Mount } from "./interactive.ts";
import { print } from "./output.ts";

const SAVE = [
  "--save <folder>",
  "save images and other binary results in this folder, and print their paths",
] as const;

const ARGUMENTS_HELP = `
Arguments:
  key=value    gets the type that the tool declares; repeat a key for a list
  a.b=value    sets a nested field
  key:=JSON    is raw JSON
  key@FILE     is the file's text
  '{"key": 1}' gives them all as JSON, and - reads that from stdin`;

/** An optional operand that is absent is undefined. */
const joinOperands = (first: string | undefined, others: string[]): string[] =>
  first === undefined ? others : [first, ...others];

const defineSessionCommand = (parent: Command, usage: string, description: string): Command =>
  defineCommand(parent, usage, description)
    .option(...SESSION)
    .option(...JSON_FLAG);

function defineToolCommands(program: Command): void {
  defineSessionCommand(
    program,
    "tools [server] [tool]",
    "list tools with their access (allow, ask or refuse) and their cost in tokens, or show one tool's parameters",
  )
    .option("--search <text>", "list only the tools that best match this text")
    .action(
      run(async (manager, server, tool, options) => {
        const { tools, showTool } = await import("./inspect.ts");
        if (!tool && !server?.includes("/")) return tools(manager, server, options);

        return showTool(manager, readSubject(server, joinOperands(tool, [])), options);
      }),
    );

  defineSessionCommand(
    program,
    "call <server> [tool] [argument...]",
    "call a tool, with key=value arguments or JSON",
  )
    .option(...SAVE)
    .addHelpText("after", ARGUMENTS_HELP)
    .action(
      runWithServers((operations, server, tool, words, options) =>
        call(operations, readSubject(server, joinOperands(tool, words)), options),
      ),
    );

  defineSessionCommand(
    program,
    "explain <server> [tool] [argument...]",
    "say whether a call would run, and by which rule; calls nothing",
  )
    .addHelpText("after", ARGUMENTS_HELP)
    .action(
      run(async (manager, server, tool, words, options) =>
        (await import("./rules.ts")).explainCall(
          manager,
          readSubject(server, joinOperands(tool, words)),
          options,
        ),
      ),
    );
}

function defineSkillCommands(program: Command): void {
  const skill = program
    .command("skill")
    .description(
      "read, allow or hide skills, which are instructions for a task that a server offers to the model",
    );
  const skills = () => import("./skills.ts");

  defineCommand(skill, "list [server]", "list skills with their access and cost")
    .option(...JSON_FLAG)
    .action(
      run(async (manager, server, options) =>
        (await skills()).listSkills(manager, server, options),
      ),
    );
  defineCommand(
    skill,
    "show <server> <name> [file]",
    "verify and print a skill's text, or one of its files",
  ).action(
    run(async (manager, server, name, file) =>
      (await skills()).showSkill(manager, server, name, file),
    ),
  );
  defineCommand(
    skill,
    "allow <server> <name>",
    "let the model load a skill without asking you, until its files change",
  )
    .option("-y, --yes", "don't ask for confirmation")
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, server, name, options) =>
        (await skills()).allowSkill(manager, server, name, options),
      ),
    );
  defineCommand(skill, "revoke <server> <name>", "ask again before a skill loads")
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, server, name, options) =>
        (await skills()).restrictSkill(manager, server, name, "revoke", options),
      ),
    );
  defineCommand(skill, "hide <server> <name>", "hide a skill from the model")
    .option("--off", "stop hiding the skill")
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, server, name, options) =>
        (await skills()).restrictSkill(
          manager,
          server,
          name,
          options.off ? "unhide" : "hide",
          options,
        ),
      ),
    );
}

function defineResourceAndPromptCommands(program: Command): void {
  const resource = program
    .command("resource")
    .description("list or read a server's resources (files and other data)");

  defineSessionCommand(resource, "list <server>", "list resources and templates").action(
    runWithServers(listResources),
  );
  defineSessionCommand(resource, "read <server> <uri>", "print a resource")
    .option(...SAVE)
    .action(runWithServers(readResource));

  const prompt = program.command("prompt").description("list or print a server's prompt templates");

  defineSessionCommand(prompt, "list <server>", "list prompts with their arguments").action(
    runWithServers(listPrompts),
  );
  defineSessionCommand(
    prompt,
    "get <server> [prompt] [argument...]",
    "print a prompt, with key=value arguments",
  )
    .option(...SAVE)
    .action(
      runWithServers((operations, server, name, words, options) =>
        getPrompt(operations, readSubject(server, joinOperands(name, words), "prompt"), options),
      ),
    );
}

function defineSessionCommands(program: Command): void {
  const session = program
    .command("session")
    .description(
      "list or end sessions; a session keeps servers running between commands that give the same --session NAME",
    );
  const sessions = () => import("./sessions.ts");

  session
    .command("list")
    .description("list your sessions, in every folder")
    .option(...JSON_FLAG)
    .action(async (options) => (await sessions()).listSessions(options));
  session
    .command("end [name]")
    .description("end a session of this folder, and its servers")
    .option("--all", "end all your sessions, in every folder")
    .action(async (name, _, invoked: Command) =>
      (await sessions()).endSessions(name, invoked.optsWithGlobals()),
    );
  session
    .command("run <name>", { hidden: true })
    .action(async (name) => (await import("../session/session.ts")).runSession(name));
}

function defineProfileCommands(program: Command): void {
  const profile = program
    .command("profile")
    .description(
      "list, save or remove profiles; a profile is a named set of servers and tools, and --profile NAME limits a run to that set",
    );
  const profiles = () => import("./profiles.ts");

  defineCommand(profile, "list", "list the profiles")
    .option(...JSON_FLAG)
    .action(run(async (manager, options) => (await profiles()).listProfiles(manager, options)));
  defineCommand(
    profile,
    "save <profile> [item...]",
    "save servers and SERVER/TOOL patterns as a profile; with no items, save the servers in use",
  )
    .option("--used", "save the tools that models called in the last 30 days")
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, name, items, options) =>
        (await profiles()).saveProfile(manager, name, items, options),
      ),
    );
  defineCommand(profile, "remove <profile>", "remove one of your profiles")
    .option(...DRY_RUN)
    .action(
      runChange(async (manager, name, options) =>
        (await profiles()).removeProfile(manager, name, options),
      ),
    );
}

function defineCompletionCommands(program: Command): void {
  const completion = program
    .command("completion")
    .description("print a tab-completion script for bash, zsh or fish");

  for (const shell of ["bash", "zsh", "fish"] as const)
    completion
      .command(shell)
      .description(`print the script for ${shell}`)
      .action(async () =>
        print((await import("./completion-scripts.ts")).COMPLETION_SCRIPTS[shell]),
      );

  completion.command("words [words...]", { hidden: true }).action(async (words: string[]) => {
    const { completeWords } = await import("./completion.ts");
    const { withManager } = await import("./core.ts");

    await withManager({}, (manager) => completeWords(manager, program, words));
  });
}

export function defineClientCommands(program: Command, loadMount: () => Promise<Mount>): void {
  defineToolCommands(program);
  defineResourceAndPromptCommands(program);
  defineSkillCommands(program);
  defineSessionCommands(program);
  defineProfileCommands(program);
  defineCompletionCommands(program);

  defineRawCommand(
    program,
    "try",
    "try a server in the manager without saving it; `mcp-manager add --help` lists the flags",
  )
    .usage("[the flags of add] (-- COMMAND [ARGS...] | --url URL)")
    .action(async (words) =>
      (await import("./try.ts")).tryServer(words, program.opts(), await loadMount()),
    );
}
