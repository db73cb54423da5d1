// Says what a change set would do, and changes nothing.

import type { Config } from "../config/loader.ts";
import { createMaskedDiff } from "../config/text/diff.ts";
import { JSONC } from "../config/text/formats.ts";
import type { Change, ChangeSet } from "./change-set.ts";
import { checkChange, wouldMakePiTrust } from "./checks.ts";
import type { ChangeContext } from "./context.ts";
import { Draft, type DraftFile } from "./draft.ts";
import { tryParse } from "./history/reversal.ts";

/** What became of one change. */
export interface ChangeResult {
  summary: string;
  changed: boolean;
  /** The files that it is saved in. */
  paths: string[];
  /** It is held in memory, and lasts until Pi exits. */
  isTemporary: boolean;
  notes: string[];
}

export interface FileDiff {
  path: string;
  diff: string[];
}

export interface Preview {
  results: ChangeResult[];
  changed: boolean;
  /** What it does to the history. "refused" is an undo or a redo that can never be made. */
  effect: "recorded" | "undone" | "redone" | "refused";
  /** Whether an undo, or after an undo a redo, could take it back. */
  isReversible: boolean;
  /** The project must be trusted or refused before it can be saved. */
  needsTrust: boolean;
  /** The masked diff of each file that changes. */
  listDiffs(): FileDiff[];
  /** The config with the change. */
  loadConfig(): Config;
}

export function describeFile({ describe, before, after }: DraftFile): string[] {
  if (describe) return describe(before, after);

  // Secrets are found by their key and position in the JSON, so text that doesn't parse can't be masked.
  const isReadable = [before, after].every((text) => tryParse(text, JSONC));

  return isReadable
    ? createMaskedDiff(before ?? "", after ?? "")
    : ["@ not shown, since the file had a fault"];
}

export function findEffect(changeSet: ChangeSet): Preview["effect"] {
  const history = changeSet[0]?.history;

  if (history?.kind === "drop") return "refused";
  if (history?.kind === "reverse") return history.action.undone ? "redone" : "undone";

  return "recorded";
}

function isReversible({ history = { kind: "record" } }: Change): boolean {
  if (history.kind === "record") return history.whyNoUndo === undefined;
  if (history.kind === "reverse")
    return history.action.undone || history.action.whyNoRedo === undefined;

  return false;
}

export function isEffective(change: Change, draft: Draft): boolean {
  const { secrets = [], history = { kind: "record" } } = change;
  if (draft.effective.has(change) || secrets.length > 0) return true;

  return history.kind !== "record" || history.isForced === true;
}

function describeChange(
  { store }: ChangeContext,
  change: Change,
  draft: Draft,
  isSaved: boolean,
): ChangeResult {
  const files = (change.files ?? []).map(({ file }) => file);
  const changed = isEffective(change, draft);
  const notes = change.notes?.({ changed, isSaved, loadConfig: () => draft.loadConfig(files[0]) });

  const isUntrusted =
    files.some(({ source }) => source?.project) && !store.getState().trust.trusted;
  const untrustedNote = isUntrusted
    ? ["This project is not trusted, so its files can only restrict your own servers."]
    : [];

  return {
    summary: change.summary,
    changed,
    paths: [
      ...new Set(
        files.flatMap(({ kind, path }) => (kind === "registered" || kind === "record" ? [] : path)),
      ),
    ],
    isTemporary: files.some(({ kind }) => kind === "registered"),
    notes: [...(notes ?? []), ...untrustedNote],
  };
}

export function describeDraft(
  context: ChangeContext,
  changeSet: ChangeSet,
  draft: Draft,
  isSaved: boolean,
): Preview {
  const results = changeSet.map((change) => describeChange(context, change, draft, isSaved));

  return {
    results,
    changed: results.some(({ changed }) => changed),
    effect: findEffect(changeSet),
    isReversible: changeSet.some(isReversible),
    needsTrust: wouldMakePiTrust(context, draft),
    listDiffs: () =>
      draft.changedFiles
        .filter(({ kind }) => kind !== "record")
        .map((file) => ({
          path: file.source?.path ?? file.path,
          diff: describeFile(file),
        })),
    loadConfig: () => draft.loadConfig(undefined),
  };
}

/** Throws what would stop the change, except for a fault in writing it. */
export function preview(context: ChangeContext, changeSet: ChangeSet): Preview {
  const draft = new Draft(context, changeSet);
  checkChange(context, changeSet, draft);

  return describeDraft(context, changeSet, draft, false);
}
