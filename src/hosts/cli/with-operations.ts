import type { Command } from "commander";
import { describeProgress } from "../../shared/catalog.ts";
import { createSessionOperations } from "../session/client.ts";
import { SESSION_VARIABLE } from "../session/records.ts";
import type { Operations, ShellCaller } from "./operations.ts";
import { canPrompt, warn } from "./output.ts";

const createShellCaller = (): ShellCaller => ({
  ask: canPrompt()
    ? async (...question) => (await import("./ask.ts")).askOnTerminal(...question)
    : undefined,
  onProgress: (progress) => warn(describeProgress(progress)),
  onNotice: warn,
  onRestart: warn,
});

/** Runs a command that uses servers: those of its session, or else its own. */
export async function withOperations(
  command: Command,
  work: (operations: Operations) => Promise<void>,
): Promise<void> {
  const options = command.optsWithGlobals();
  const session: string | undefined = options.session ?? process.env[SESSION_VARIABLE];

  if (session) return work(createSessionOperations(session, options, createShellCaller()));

  return (await import("./core.ts")).runWithOwnServers(command, createShellCaller(), work);
}
