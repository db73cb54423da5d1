import type { Command } from "commander";
import { describeProgress } from "../../shared/catalog.ts";
import { createOperations, type Operations, type ShellCaller } from "./operations.ts";
import { canPrompt, warn } from "./output.ts";
import { withManager } from "./run.ts";
import { warnAboutSkippedEntries } from "./skipped-entries.ts";

const createShellCaller = (): ShellCaller => ({
  ask: canPrompt()
    ? async (...question) => (await import("./ask.ts")).askOnTerminal(...question)
    : undefined,
  onProgress: (progress) => warn(describeProgress(progress)),
  onNotice: warn,
});

/** Runs a command that uses servers. */
export function withOperations(
  command: Command,
  work: (operations: Operations) => Promise<void>,
): Promise<void> {
  return withManager(command.optsWithGlobals(), (manager) => {
    warnAboutSkippedEntries(manager, command);

    return work(createOperations(manager, createShellCaller()));
  });
}
