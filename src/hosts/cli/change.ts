import type { ChangeSet } from "../../changes/change-set.ts";
import { readActionsHere } from "../../changes/history/actions-here.ts";
import { findEditedEntry, type Source } from "../../config/server.ts";
import { listUncoveredByRemoval } from "../../features/edit/remove.ts";
import type { EditOptions } from "../../features/rules/targets.ts";
import { chooseTeamFileOrOverride, findFirstTeamEdit } from "../../features/rules/team-file.ts";
import { exposureSchema } from "../../policy/fields.ts";
import type { QuestionScope } from "../../policy/intents/intent.ts";
import { EXPOSURES, WRITES } from "../../policy/types.ts";
import type { Manager } from "../../runtime/manager.ts";
import { getOwn } from "../../shared/json.ts";
import { isPattern, matchesPattern } from "../../shared/patterns.ts";
import { Failure, UsageFailure } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import { Editor } from "../editor.ts";
import { askOnTerminal } from "./ask.ts";
import { canPrompt, confirm, print, warn } from "./output.ts";
import { type Plan, type SaveFlags, save } from "./save.ts";

export interface EditFlags extends SaveFlags {
  local?: boolean | undefined;
}

export const toEditOptions = ({ targets }: Manager, { local }: EditFlags): EditOptions => ({
  to: local ? targets.project : undefined,
});

/**
 * Decides where edits to these files go. Before the first edit to the team's file, the user is
 * offered a project override instead. Returns a function that gives the options for each file.
 */
async function chooseOptions(
  manager: Manager,
  sources: Source[],
  flags: EditFlags,
): Promise<(source: Source) => EditOptions> {
  const teamFile = flags.local ? undefined : findFirstTeamEdit(manager, sources);
  if (!teamFile) return () => toEditOptions(manager, flags);

  if (!canPrompt() || flags.dryRun) {
    warn(
      `${teamFile.path} is shared with your team. With -l, the change is saved in .pi/mcp.json instead, and the shared file stays as it is.`,
    );

    return () => ({});
  }

  const chosen = await chooseTeamFileOrOverride(manager, [teamFile], askOnTerminal);
  if (!chosen)
    throw new Failure(
      "Nothing was changed",
      "Run the command again, and type `override` or `shared`.",
    );

  return ({ isTeamFile }) => (isTeamFile ? chosen : {});
}

export async function chooseServerOptions(
  manager: Manager,
  name: string,
  flags: EditFlags,
): Promise<EditOptions> {
  const { source } = findEditedEntry(manager.server(name));
  const getOptions = await chooseOptions(manager, [source], flags);

  return getOptions(source);
}

/** A pattern skips the servers of a project that isn't trusted. */
function listMatchingServers(manager: Manager, word: string): string[] {
  if (!isPattern(word)) return [manager.server(word).name];

  const names = manager
    .servers()
    .flatMap(({ name, trusted }) => (trusted && matchesPattern(word, name) ? name : []));
  if (names.length > 0) return names;

  throw new Failure(`No server matches "${word}"`, "`mcp-manager list --cached` names them all.");
}

export async function runEnableOrDisable(
  manager: Manager,
  words: string[],
  enabled: boolean,
  flags: EditFlags,
): Promise<void> {
  const names = [...new Set(words.flatMap((word) => listMatchingServers(manager, word)))];
  const findEditedFile = (name: string): Source => findEditedEntry(manager.server(name)).source;
  const getOptions = await chooseOptions(manager, names.map(findEditedFile), flags);

  const editor = new Editor(manager);
  const plan = (): ChangeSet =>
    names.flatMap((name) => editor.setEnabled(name, enabled, getOptions(findEditedFile(name))));

  await save(manager, plan, flags);
}

export async function runAskCommand(
  manager: Manager,
  name: string,
  tools: string[],
  flags: EditFlags & { writes?: boolean; off?: boolean },
): Promise<void> {
  const { writes, off } = flags;
  const options = off
    ? toEditOptions(manager, flags)
    : await chooseServerOptions(manager, name, flags);

  // Asking for named tools and for writes is a single edit. Ending both takes one edit for each.
  const withWrites = writes && !off && tools.length > 0;
  const scopes: QuestionScope[] = [];

  if (tools.length > 0) scopes.push(tools);
  if (writes && !withWrites) scopes.push(WRITES);
  if (scopes.length === 0) scopes.push("all");

  const plan = async (): Promise<ChangeSet> => {
    const changeSet: ChangeSet = [];

    for (const scope of scopes) {
      const changes = await new Editor(manager).setAsking(name, scope, !off, {
        ...options,
        withWrites,
      });

      changeSet.push(...changes);
    }

    return changeSet;
  };

  await save(manager, plan, flags);
}

export async function runExposeCommand(
  manager: Manager,
  name: string,
  mode: string,
  tools: string[],
  flags: EditFlags,
): Promise<void> {
  const exposure = exposureSchema.safeParse(mode).data;
  const resetsTools = mode === "inherit" && tools.length > 0;

  if (!exposure && !resetsTools) {
    throw new UsageFailure(
      `"${mode}" is not an exposure`,
      didYouMean(mode, EXPOSURES) ?? `Use ${EXPOSURES.join(", ")}, or inherit for tools.`,
    );
  }

  const options = await chooseServerOptions(manager, name, flags);
  const editor = new Editor(manager);
  const plan: Plan = () =>
    exposure && tools.length === 0
      ? editor.setExposure(name, exposure, options)
      : editor.setToolExposure(name, tools, exposure, options);

  await save(manager, plan, flags);
}

export async function runMoveCommand(
  manager: Manager,
  name: string,
  destination: string,
  { dryRun }: EditFlags,
): Promise<void> {
  const { user, project, team } = manager.targets;
  const to = getOwn(
    { user, project, private: manager.targets.private, "mcp.json": team, ".mcp.json": team },
    destination.toLowerCase(),
  );
  if (!to)
    throw new UsageFailure(
      `A server can't be moved to "${destination}"`,
      "Use user, project, private or mcp.json.",
    );

  await save(manager, () => new Editor(manager).move(name, to), { dryRun });
}

export async function runRemoveCommand(
  manager: Manager,
  name: string,
  flags: EditFlags,
): Promise<void> {
  const options = toEditOptions(manager, flags);
  const uncovered =
    canPrompt() && !flags.dryRun ? listUncoveredByRemoval(manager, name, options) : [];

  for (const { warning } of uncovered) warn(warning);
  const mayUncover =
    uncovered.length > 0 && (await confirm("Let it run? Otherwise it is kept off."));

  await save(manager, () => new Editor(manager).remove(name, { ...options, mayUncover }), flags);
}

export async function runUndoOrRedo(
  manager: Manager,
  direction: "undo" | "redo",
  flags: SaveFlags,
): Promise<void> {
  // After a crash, the user means the command that was interrupted, and not the one before it.
  const notices = flags.dryRun ? [] : manager.store.getState().saveNotices;
  const interrupted = direction === "undo" ? notices.at(-1)?.undoable : undefined;
  const lastAction = interrupted && readActionsHere(manager).findLast(({ undone }) => !undone);

  if (notices.some(({ achieves }) => achieves === direction))
    return print(`Nothing else was ${direction === "undo" ? "undone" : "redone"}.`);

  if (interrupted && (!lastAction || lastAction.summary !== interrupted))
    throw new Failure(
      "Nothing was undone",
      `To undo "${interrupted}", run this in the folder where you made that change.`,
    );

  await save(manager, () => new Editor(manager).reverse(direction), flags);
}
