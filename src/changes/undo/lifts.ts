// Finds whether an undo or a redo could lift any restriction, also the one that its action made.
import { isDeepStrictEqual } from "node:util";
import { readConfigFile } from "../../config/file.ts";
import { findAcceptedPath } from "../../config/review/accepted-project.ts";
import { getReviewedToolsPath } from "../../config/review/reviewed-tools.ts";
import { isForOneProject, type Source } from "../../config/server.ts";
import { JSONC } from "../../config/text/formats.ts";
import { comparePolicies } from "../../policy/compare.ts";
import { readDraftPolicy } from "../../policy/read.ts";
import { objectOr } from "../../shared/json.ts";
import type { Change } from "../change-set.ts";
import { checkChange, WouldLiftRestriction } from "../checks.ts";
import type { ChangeContext } from "../context.ts";
import { Draft, type DraftFile } from "../draft.ts";
import type { Action } from "../history/action.ts";
import { tryParse } from "../history/reversal.ts";

/** Settings and profiles restrict too, although they are no part of a server's rules. */
function changesSettingsOrProfile({ before, after }: DraftFile): boolean {
  const oldDocument = objectOr(tryParse(before, JSONC));
  const newDocument = objectOr(tryParse(after, JSONC));
  const newProfiles = objectOr(newDocument.profiles);

  const changesProfile = Object.entries(objectOr(oldDocument.profiles)).some(
    ([name, profile]) =>
      Object.hasOwn(newProfiles, name) && !isDeepStrictEqual(profile, newProfiles[name]),
  );

  return changesProfile || !isDeepStrictEqual(oldDocument.settings, newDocument.settings);
}

/** The user's own files apply in every folder, so it doesn't help that this project has the same restriction. */
function loosensOwnEntry(source: Source, { before, after }: DraftFile): boolean {
  if (isForOneProject(source)) return false;

  const readEntries = (text: string | undefined): Map<string, unknown> =>
    new Map(text ? readConfigFile(text, source).servers.map(({ name, raw }) => [name, raw]) : []);
  const newEntries = readEntries(after);

  return [...readEntries(before)].some(([name, oldEntry]) => {
    const newEntry = newEntries.get(name);
    if (isDeepStrictEqual(oldEntry, newEntry)) return false;

    const oldPolicy = readDraftPolicy(objectOr(oldEntry));
    const newPolicy = readDraftPolicy(objectOr(newEntry));

    return comparePolicies(oldPolicy, newPolicy, { name, tools: [] }).looser.length > 0;
  });
}

/**
 * Comparing this folder's rules says nothing about a lock, a hidden skill, or a file of another client or project.
 * So an edit to any such file counts as a lift, unless we know that it can only restrict.
 */
function mayLiftOutsideRules({ places }: ChangeContext, action: Action, file: DraftFile): boolean {
  if (file.source) return changesSettingsOrProfile(file) || loosensOwnEntry(file.source, file);

  // Neither an undo nor a redo ever trusts a project.
  if (file.kind === "pi") return false;

  const approvals = [findAcceptedPath(places), getReviewedToolsPath(places)];
  const takesApprovalBack = !action.undone && approvals.includes(file.path);

  return !takesApprovalBack;
}

/** `reversal` is the change that undoes or redoes the action. */
export function mayLiftRestriction(
  context: ChangeContext,
  action: Action,
  reversal: Change,
): boolean {
  const changeSet = [{ ...reversal, mayLoosen: [] }];
  const draft = new Draft(context, changeSet);

  try {
    checkChange(context, changeSet, draft);
  } catch (error) {
    if (error instanceof WouldLiftRestriction) return true;
    throw error;
  }

  return draft.changedFiles.some((file) => mayLiftOutsideRules(context, action, file));
}
