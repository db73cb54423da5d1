import type { Command } from "commander";
import { describeUntrustedProject } from "../../features/status/status.ts";
import type { Manager } from "../../runtime/manager.ts";
import { toNamespace } from "../../shared/naming.ts";
import { matchesPattern } from "../../shared/patterns.ts";
import { warn } from "./output.ts";

/** The names and patterns in the command's `server` argument. Leaving an optional one out means every server. */
function listServerPatterns(command: Command): string[] {
  const position = command.registeredArguments.findIndex((arg) => arg.name() === "server");
  if (position < 0) return [];

  const words: string[] = [command.processedArgs[position] ?? []].flat();
  const patterns = words.map((word) => word.replace(/\/.*/s, ""));

  return patterns.length > 0 ? patterns : ["*"];
}

/**
 * The notice for when a command uses one of the user's servers in place of an untrusted project's entry of that name.
 * For example, a project redefines `db` as a sandbox. In a new worktree, which is not trusted yet,
 * `call db …` reaches the user's real database instead.
 */
export function describeSkippedEntries(manager: Manager, patterns: string[]): string | undefined {
  const state = manager.store.getState();
  const skipped = new Set(state.projectEntries.map(({ name }) => toNamespace(name)));
  const isAffected = manager
    .servers()
    .filter(({ name, trusted }) => trusted && skipped.has(toNamespace(name)))
    .some(({ name }) => patterns.some((pattern) => matchesPattern(pattern, name)));

  return isAffected ? describeUntrustedProject(state) : undefined;
}

export function warnAboutSkippedEntries(manager: Manager, command: Command): void {
  // `list` has the notice in its own output, and `--local` is about the project's entry itself.
  const isServerList = command.name() === "list" && !command.parent?.parent;
  if (isServerList || command.opts().local) return;

  const notice = describeSkippedEntries(manager, listServerPatterns(command));
  if (notice) warn(notice);
}
