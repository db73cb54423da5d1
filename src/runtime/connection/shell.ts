import { once } from "node:events";
import { guardLaunch } from "../../config/launch-guard/guard.ts";
import type { Project } from "../../config/launch-guard/stranger-folders.ts";
import { WINDOWS_PATH_ONLY_ENV } from "../../config/resolve.ts";
import type { StdioTarget } from "../../config/server.ts";
import type { Places } from "../../shared/files/places.ts";
import { MB } from "../../shared/limits.ts";
import { Failure } from "../../shared/problem.ts";
import { joinCommandLine, SHELL_SPECIAL_CHARACTER } from "../../shared/shell-quote.ts";
import { findPosixShell, findWindowsBash } from "./find-program.ts";
import { ProcessGroup } from "./process-group.ts";
import { systemProgramPath, withVariables } from "./spawn.ts";

const COMMAND_MS = 10_000;

interface Invocation {
  shell: string;
  args: string[];
  input?: string;
  windowsVerbatimArguments?: boolean;
}

async function buildInvocation(command: string, { env }: Places): Promise<Invocation> {
  if (process.platform !== "win32") return { shell: findPosixShell(env), args: ["-c", command] };

  const bash = await findWindowsBash(env);

  // Git Bash truncates a long argument, and WSL's launcher expands it, so the command goes on
  // stdin. `eval` makes bash read all of it first, so the command can't consume its own later lines
  // as input.
  if (bash)
    return {
      shell: bash,
      args: ["-"],
      input: `eval -- ${joinCommandLine([command], SHELL_SPECIAL_CHARACTER)}\n`,
    };

  // cmd doesn't know the `\"` that Node would write. With /s, it drops the outer quotes and keeps
  // the rest.
  return {
    shell: systemProgramPath("cmd.exe"),
    args: ["/d", "/s", "/c", `"${command}"`],
    windowsVerbatimArguments: true,
  };
}

/** The command runs in the working folder, so it needs the same guard as a server. */
function guardCommand(command: string, field: string, project: Project): StdioTarget {
  const script: StdioTarget = {
    kind: "stdio",
    command: "sh",
    args: ["-c", command],
    expandArgs: false,
    env: {},
  };

  return guardLaunch(script, project, {
    wayOut: `begin the command in "${field}" with \`cd ~ &&\``,
  });
}

/**
 * Runs a `!command` value and returns its trimmed output. Its stderr could hold the secret, so it
 * is discarded.
 */
export async function runValueCommand(
  command: string,
  field: string,
  project: Project,
  stop: AbortSignal,
): Promise<string> {
  const guarded = guardCommand(command, field, project);
  const [, script = ""] = guarded.args;
  const places = { ...project.places, env: withVariables(project.places.env, guarded.env) };

  const { shell, args, input, windowsVerbatimArguments } = await buildInvocation(script, places);

  stop.throwIfAborted();

  const { cwd } = places;
  const env = { ...places.env, ...WINDOWS_PATH_ONLY_ENV };
  const group = new ProcessGroup(shell, args, { cwd, env, windowsVerbatimArguments });

  try {
    return await readOutput(group, input, field, stop);
  } finally {
    await group.stop();
  }
}

async function readOutput(
  group: ProcessGroup,
  input: string | undefined,
  field: string,
  stop: AbortSignal,
): Promise<string> {
  const createFailure = (reason: string): Failure =>
    new Failure(
      `The command in "${field}" ${reason}`,
      "Run it in a shell to see why, then reconnect.",
    );

  let output = "";

  group.child.stdin.end(input);
  group.child.stderr.resume();

  group.child.stdout.setEncoding("utf8").on("data", (text: string) => {
    if (output.length <= MB) output += text;
  });

  const signal = AbortSignal.any([stop, AbortSignal.timeout(COMMAND_MS)]);

  const [[code]] = await Promise.all([
    once(group.child, "exit", { signal }),
    once(group.child.stdout, "end", { signal }),
  ]).catch(() => {
    throw createFailure(`did not finish in ${COMMAND_MS / 1000} s`);
  });

  if (code !== 0) throw createFailure(`exited with code ${code}`);
  if (output.length > MB) throw createFailure("printed more than 1 MB");
  if (output.trim() === "") throw createFailure("printed nothing");

  return output.trim();
}
