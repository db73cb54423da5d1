import type { ChangeSet } from "../../changes/change-set.ts";
import { readActionsHere } from "../../changes/history/actions-here.ts";
import { findEditedEntry, type Source } from "../../config/server.ts";
import { listUncoveredByRemoval } from "../../features/edit/remove.ts";
import type { EditOptions } from "../../features/rules/targets.ts";
import { chooseTarget, findFirstTeamEdit } from "../../features/rules/team-file.ts";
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

const editOptions = ({ targets }: Manager, { local }: EditFlags): EditOptions => ({
  to: local ? targets.project : undefined,
});

/**
 * For edits that would go to these files, and that a project override could take instead.
 * Returns the options for the edit that would go to a given one.
 */
async function chooseOptions(
  manager: Manager,
  sources: Source[],
  flags: EditFlags,
): Promise<(source: Source) => EditOptions> {
  const shared = flags.local ? undefined : findFirstTeamEdit(manager, sources);
  if (!shared) return () => editOptions(manager, flags);

  if (!canPrompt() || flags.dryRun) {
    warn(
      `${shared.path} is shared with your team. With -l, the change goes to a project override instead.`,
    );
    return () => ({});
  }

  const chosen = await chooseTarget(manager, [shared], askOnTerminal);
  if (!chosen) throw new Failure("Nothing was changed", "Type one of the words on the left.");

  return ({ isTeamFile }) => (isTeamFile ? chosen : {});
}

async function overridable(
  manager: Manager,
  source: Source,
  flags: EditFlags,
): Promise<EditOptions> {
  return (await chooseOptions(manager, [source], flags))(source);
}

/** A pattern passes over the servers of a project that isn't trusted. */
function serversMatching(manager: Manager, word: string): string[] {
  if (!isPattern(word)) return [manager.server(word).name];
  const names = manager
    .servers()
    .flatMap(({ name, trusted }) => (trusted && matchesPattern(word, name) ? name : []));
  if (names.length > 0) return names;
  throw new Failure(`No server matches "${word}"`, "`mcp-manager list --cached` names them all.");
}

export async function setEnabled(
  manager: Manager,
  words: string[],
  enabled: boolean,
  flags: EditFlags,
): Promise<void> {
  const names = [...new Set(words.flatMap((word) => serversMatching(manager, word)))];
  const sourceOf = (name: string): Source => findEditedEntry(manager.server(name)).source;
  const optionsFor = await chooseOptions(manager, names.map(sourceOf), flags);

  const editor = new Editor(manager);
  const plan = (): ChangeSet =>
    names.flatMap((name) => editor.setEnabled(name, enabled, optionsFor(sourceOf(name))));

  await save(manager, plan, flags);
}

export async function ask(
  manager: Manager,
  name: string,
  tools: string[],
  flags: EditFlags & { writes?: boolean; off?: boolean },
): Promise<void> {
  const { writes, off } = flags;
  const options = off
    ? editOptions(manager, flags)
    : await overridable(manager, findEditedEntry(manager.server(name)).source, flags);
  const withWrites = writes && !off && tools.length > 0;
  const scopes: QuestionScope[] = [
    ...(tools.length > 0 ? [tools] : []),
    ...(writes && !withWrites ? ([WRITES] as const) : []),
  ];

  const plan = async (): Promise<ChangeSet> => {
    const changeSet: ChangeSet = [];

    for (const scope of scopes.length > 0 ? scopes : (["all"] as const))
      changeSet.push(
        ...(await new Editor(manager).setAsking(name, scope, !off, { ...options, withWrites })),
      );

    return changeSet;
  };

  await save(manager, plan, flags);
}

export async function expose(
  manager: Manager,
  name: string,
  mode: string,
  keys: string[],
  flags: EditFlags,
): Promise<void> {
  const exposure = exposureSchema.safeParse(mode).data;
  if (!exposure && (mode !== "inherit" || keys.length === 0)) {
    throw new UsageFailure(
      `"${mode}" is not an exposure`,
      didYouMean(mode, EXPOSURES) ?? `Use ${EXPOSURES.join(", ")}, or inherit for tools.`,
    );
  }
  const options = await overridable(manager, findEditedEntry(manager.server(name)).source, flags);
  const editor = new Editor(manager);
  const plan: Plan = () =>
    exposure && keys.length === 0
      ? editor.setExposure(name, exposure, options)
      : editor.setToolExposure(name, keys, exposure, options);

  await save(manager, plan, flags);
}

export async function move(
  manager: Manager,
  name: string,
  word: string,
  { dryRun }: EditFlags,
): Promise<void> {
  const { user, project, team } = manager.targets;
  const to = getOwn(
    { user, project, private: manager.targets.private, "mcp.json": team, ".mcp.json": team },
    word.toLowerCase(),
  );
  if (!to)
    throw new UsageFailure(
      `"${word}" is no place to move to`,
      "Use user, project, private or mcp.json.",
    );
  await save(manager, () => new Editor(manager).move(name, to), { dryRun });
}

export async function remove(manager: Manager, name: string, flags: EditFlags): Promise<void> {
  const options = editOptions(manager, flags);
  const uncovered =
    canPrompt() && !flags.dryRun ? listUncoveredByRemoval(manager, name, options) : [];

  for (const { warning } of uncovered) warn(warning);
  const mayUncover =
    uncovered.length > 0 && (await confirm("Let it run? Otherwise it is kept off."));

  await save(manager, () => new Editor(manager).remove(name, { ...options, mayUncover }), flags);
}

export async function reverse(
  manager: Manager,
  which: "undo" | "redo",
  flags: SaveFlags,
): Promise<void> {
  // After a crash, the user means the command that was interrupted, and not the one before it.
  const notices = flags.dryRun ? [] : manager.store.getState().saveNotices;
  const meant = which === "undo" ? notices.at(-1)?.undoable : undefined;
  const next = meant && readActionsHere(manager).findLast(({ undone }) => !undone);

  if (notices.some(({ achieves }) => achieves === which))
    return print(`Nothing else was ${which === "undo" ? "undone" : "redone"}.`);

  if (meant && (!next || next.summary !== meant))
    throw new Failure(
      "Nothing was undone",
      `To undo "${meant}", run this in the folder where you made that change.`,
    );

  await save(manager, () => new Editor(manager).reverse(which), flags);
}
