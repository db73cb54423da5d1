import { once } from "node:events";
import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { ChangeSet } from "../../changes/change-set.ts";
import { commit } from "../../changes/commit.ts";
import { computeLaunchKeys } from "../../config/approved-commands.ts";
import { getStateProblem } from "../../config/state.ts";
import { planEditByHand, planUserFile, takeSnapshot } from "../../features/edit/edit-by-hand.ts";
import type { Places } from "../../shared/files/places.ts";
import { readFileStamp } from "../../shared/files/read.ts";
import { Failure, toProblem } from "../../shared/problem.ts";
import type { CommandContext } from "./context.ts";
import { parseTypedWords } from "./entry-text.ts";
import { save } from "./save.ts";

/** These editors open a file at a line when they are given `+LINE`. */
const EDITORS_WITH_LINE_ARGUMENT = /^(?:n?vim?|nano|emacs(?:client)?|micro|kak|hx)(?:\.exe)?$/;
const IS_WINDOWS = process.platform === "win32";

function readEditorCommand({ env }: Places): string[] {
  const defaultEditor = IS_WINDOWS ? "notepad" : "vi";
  const line = (env.VISUAL || env.EDITOR || defaultEditor).trim();

  // On Windows, people leave a path such as C:\Program Files\… unquoted.
  const path = /^[a-z]:[\\/].*?\.(?:exe|com|cmd|bat)(?=\s|$)/i.exec(line)?.[0];
  if (path && existsSync(path)) return [path, ...parseTypedWords(line.slice(path.length))];

  return parseTypedWords(line);
}

async function runEditor(program: string, args: string[], { home }: Places): Promise<void> {
  const { spawnProgram } = await import("../../runtime/connection/spawn.ts");
  // Windows looks for a program in the current folder first, and the project may not be trusted.
  const cwd = IS_WINDOWS ? home : undefined;

  try {
    await once(spawnProgram(program, args, { cwd, stdio: "inherit" }), "exit");
  } catch {
    throw new Failure(
      `The editor ${program} could not be started`,
      "Set EDITOR to one that is installed.",
    );
  }
}

/** A file with an error comes first, then the selected server's file, then the user's own. */
async function chooseFile({
  manager,
  state,
  server,
  getCommandKey,
}: CommandContext): Promise<{ path: string; line?: number }> {
  const fileWithError = (server && getStateProblem(server.state)?.file) ?? state.brokenFiles[0];
  if (fileWithError) return { path: fileWithError };

  if (server) {
    const { source, line } = server.origin;
    if (!source.isFile)
      throw new Failure(
        "An extension registered this server, so it has no file",
        `Press ${getCommandKey("edit")} instead.`,
      );

    return { path: source.path, line };
  }

  const { path } = manager.targets.user;
  if (!readFileStamp(path)) await commit(manager, planUserFile(manager));

  return { path };
}

/** Approves the commands that the edit added to a project's file, since the user wrote them. */
function approveAddedCommands(
  { manager, state: before }: CommandContext,
  path: string,
): Set<string> {
  const { projectEntries } = manager.store.getState();
  const entriesInFile = projectEntries.filter((entry) => entry.origin.source.path === path);
  const added = computeLaunchKeys(entriesInFile).difference(
    computeLaunchKeys(before.projectEntries),
  );

  manager.pendingCommands.accept(added);

  return added;
}

async function recordEdit(
  context: CommandContext,
  path: string,
  changeSet: ChangeSet,
): Promise<void> {
  try {
    await save(context, () => changeSet);
  } catch (error) {
    const { summary, cause } = toProblem(error);

    throw new Failure(
      `Your edit to ${basename(path)} is in use, but the history could not record it`,
      `So ${context.getCommandKey("undo")} would take back the change before it.`,
      { cause: [summary, cause].filter(Boolean).join(": ") },
    );
  }
}

/** Opens a config file in the user's editor, and records the edit so that it can be undone. */
export async function editFile(context: CommandContext): Promise<void> {
  const { manager, terminal } = context;
  const { path, line } = await chooseFile(context);

  const [program = "", ...flags] = readEditorCommand(manager.places);
  if (line !== undefined && EDITORS_WITH_LINE_ARGUMENT.test(basename(program)))
    flags.push(`+${line}`);

  const snapshot = takeSnapshot(manager, path);
  await terminal.lend(() => runEditor(program, [...flags, path], manager.places));
  manager.reload();

  const approved = approveAddedCommands(context, path);
  manager.reload();

  const changeSet = planEditByHand(manager, snapshot, basename(path), approved);
  if (changeSet.length > 0) await recordEdit(context, path, changeSet);
}
