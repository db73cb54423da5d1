import { once } from "node:events";
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { commit } from "../../changes/commit.ts";
import { launchKeys } from "../../config/approved-commands.ts";
import { problemIn } from "../../config/state.ts";
import { planEditByHand, planUserFile, takeSnapshot } from "../../features/edit/edit-by-hand.ts";
import type { Places } from "../../shared/files/places.ts";
import { fileStamp } from "../../shared/files/read.ts";
import { Failure, problemOf } from "../../shared/problem.ts";
import type { Context } from "./context.ts";
import { wordsFrom } from "./entry-text.ts";
import { save } from "./save.ts";

const TAKES_LINE = /^(?:n?vim?|nano|emacs(?:client)?|micro|kak|hx)(?:\.exe)?$/;
const WINDOWS = process.platform === "win32";

/** On Windows, people leave a path such as C:\Program Files\… unquoted. */
function editorWords({ env }: Places): string[] {
  const line = (env.VISUAL || env.EDITOR || (WINDOWS ? "notepad" : "vi")).trim();
  const path = /^[a-z]:[\\/].*?\.(?:exe|com|cmd|bat)(?=\s|$)/i.exec(line)?.[0];
  return path && existsSync(path) ? [path, ...wordsFrom(line.slice(path.length))] : wordsFrom(line);
}

async function runEditor(program: string, args: string[], { home }: Places): Promise<void> {
  const { spawnProgram } = await import("../../runtime/connection/spawn.ts");
  // Windows looks for a program in the current folder first, and the project may not be trusted.
  const cwd = WINDOWS ? home : undefined;
  try {
    await once(spawnProgram(program, args, { cwd, stdio: "inherit" }), "exit");
  } catch {
    throw new Failure(
      `The editor ${program} could not be started`,
      "Set EDITOR to one that is installed.",
    );
  }
}

/** Opens the file that needs it most: one that doesn't parse, else the selected server's, else the user's. */
export async function editFile(context: Context): Promise<void> {
  const { manager, state, server, terminal, keyFor } = context;
  const faulty = (server && problemIn(server.state)?.file) ?? state.broken[0];
  const origin = faulty ? undefined : server?.origin;
  if (origin && !origin.source.isFile)
    throw new Failure(
      "An extension registered this server, so it has no file",
      `Press ${keyFor("edit")} instead.`,
    );
  const path = faulty ?? origin?.source.path ?? manager.targets.user.path;
  if (!origin && !faulty && !fileStamp(path)) await commit(manager, planUserFile(manager));

  const [program = "", ...flags] = editorWords(manager.places);
  const line = origin && TAKES_LINE.test(basename(program)) ? [`+${origin.line}`] : [];
  const snapshot = takeSnapshot(manager, path);

  await terminal.lend(() => runEditor(program, [...flags, ...line, path], manager.places));
  manager.reload();

  // What the user has just written needs no second look.
  const inFile = manager.store
    .getState()
    .projectEntries.filter((entry) => entry.origin.source.path === path);
  const approved = launchKeys(inFile).difference(launchKeys(state.projectEntries));

  manager.arrivals.accept(approved);
  manager.reload();

  const changeSet = planEditByHand(manager, snapshot, basename(path), approved);
  if (changeSet.length === 0) return;

  try {
    await save(context, () => changeSet);
  } catch (error) {
    const { summary, cause } = problemOf(error);

    throw new Failure(
      `Your edit to ${basename(path)} is in use, but the history could not record it`,
      `So ${keyFor("undo")} would take back the change before it.`,
      { cause: [summary, cause].filter(Boolean).join(": ") },
    );
  }
}
