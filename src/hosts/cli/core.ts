// What a command needs to run servers itself. A call through a session needs none of it, and so starts sooner.
import type { Command } from "commander";
import type { Manager } from "../../runtime/manager.ts";
import { createOperations, type Operations, type ShellCaller } from "./operations.ts";
import { withManager } from "./run.ts";
import { warnAboutSkippedEntries } from "./skipped-entries.ts";

export { list } from "./list.ts";
export { withManager };

export function runCommand(
  command: Command,
  isChanging: boolean,
  work: (manager: Manager) => Promise<void> | void,
): Promise<void> {
  return withManager({ ...command.optsWithGlobals(), isChanging }, (manager) => {
    warnAboutSkippedEntries(manager, command);

    return work(manager);
  });
}

export function runWithOwnServers(
  command: Command,
  caller: ShellCaller,
  work: (operations: Operations) => Promise<void>,
): Promise<void> {
  return runCommand(command, false, async (manager) => {
    if (process.stderr.isTTY) (await import("./session-hint.ts")).hintAtSessions(manager);

    await work(createOperations(manager, caller));
  });
}
