// The one way to save config, trust, keys and other clients' files.

import { addApprovedCommands, approvedCommandsPath } from "../config/approved-commands.ts";
import { findAcceptedPath, isProjectFile } from "../config/review/accepted-project.ts";
import { KeyStoreDraft } from "../secrets/keys/draft.ts";
import { getKeyStorePath } from "../secrets/keys/store.ts";
import type { Places } from "../shared/files/places.ts";
import { readText, realPath } from "../shared/files/read.ts";
import {
  explainFailedSave,
  inTransaction,
  type Transaction,
  type TransactionOptions,
} from "../shared/files/transaction/transaction.ts";
import type { FileWrite } from "../shared/files/transaction/writes.ts";
import { acceptOwnEdits } from "./accept-own-edits.ts";
import type { EditedFile } from "./change-set.ts";
import { type ChangeSet, joinSummaries } from "./change-set.ts";
import { checkChange, TrustNeeded } from "./checks.ts";
import type { ChangeContext } from "./context.ts";
import { Draft } from "./draft.ts";
import type { Action } from "./history/action.ts";
import { showActions } from "./history/actions-here.ts";
import {
  getHistoryPath,
  type History,
  printHistory,
  readHistory,
  setHistoryAside,
} from "./history/file.ts";
import { updateActions } from "./history/record.ts";
import { deleteUndoSecrets, storeUndoSecrets } from "./history/undo-secrets.ts";
import { describeDraft, findEffect, type Preview } from "./preview.ts";
import { addSaveNotice, createChangesQueue } from "./queue.ts";
import { applySecretEdits } from "./secret-edits.ts";

export interface CommitOptions {
  /** The program ends after this change, so it need not load the config again. */
  isLastStep?: boolean;
}

const isTidying = (changeSet: ChangeSet): boolean => changeSet[0]?.history?.kind === "tidy";

/** Whether it is in the project, where others may have to read it. */
const isSharedFile = ({ kind, path, source }: EditedFile, { agentDir }: Places): boolean =>
  kind === "lock" ? !path.startsWith(agentDir) : source?.project !== undefined;

/** Pi locks its own files by their path as written, so we don't follow links for those. */
function listLocks(changeSet: ChangeSet, places: Places): TransactionOptions["locks"] {
  const files = changeSet.flatMap(({ files = [] }) => files.map(({ file }) => file));
  const mayAccept =
    changeSet.some(({ acceptsProject }) => acceptsProject) ||
    files.some(({ source }) => isProjectFile(source));

  if (mayAccept) files.push({ kind: "record", path: findAcceptedPath(places) });

  return [...new Map(files.map((file) => [file.path, file])).values()]
    .filter(({ kind }) => kind !== "registered")
    .map((file) => ({
      path: file.kind === "pi" ? file.path : realPath(file.path),
      isShared: isSharedFile(file, places),
    }));
}

function listApproved(changeSet: ChangeSet, draft: Draft): Set<string> {
  const projectFile = draft.changedFiles.find(({ source }) => source?.project);
  if (!projectFile) return new Set();

  const configs = {
    before: () => draft.loadConfig(projectFile, 0),
    after: () => draft.loadConfig(projectFile),
  };

  return new Set(changeSet.flatMap(({ approves }) => [...(approves?.(configs) ?? [])]));
}

/** A history file that we can't read is renamed instead of overwritten, since the user may still want it. */
function openHistory(context: ChangeContext): History {
  const path = getHistoryPath(context.places);
  const history = readHistory(context.places);
  if (!history.fault) return history;

  try {
    const newPath = setHistoryAside(context.places);

    addSaveNotice(context, {
      text: `${path} ${history.fault}, so it is now ${newPath}, and earlier changes can't be undone. It may hold secrets, so delete it if you don't need it.`,
    });
  } catch (error) {
    throw explainFailedSave(error, path);
  }

  return { text: undefined, actions: [] };
}

/** Edits the key store and the history together, since a secret can move from one to the other. */
async function draftRecords(
  context: ChangeContext,
  changeSet: ChangeSet,
  draft: Draft,
  history: History,
): Promise<{ store: KeyStoreDraft; actions: Action[]; secrets: string[] }> {
  const store = new KeyStoreDraft(context.places, context.store.getState().settings.secretStore);
  const edits = changeSet.flatMap(({ secrets = [] }) => secrets);
  const { keys, storedValues, deletedValues } = await applySecretEdits(
    store,
    edits,
    history.actions,
  );

  const secrets = [
    ...storedValues,
    ...draft.changedFiles.flatMap((file) => file.listSecrets?.(file.before, file.after) ?? []),
  ];

  let actions = updateActions(history.actions, changeSet, draft, keys, context.places.cwd);

  if (secrets.length > 0)
    actions = actions.map((action) => storeUndoSecrets(action, secrets, store));
  if (deletedValues.length > 0) actions = await deleteUndoSecrets(actions, deletedValues, store);

  return { store, actions, secrets };
}

/** Keys and approvals come before the files that need them, and old keys go only once no file does. */
function orderWrites(
  { places }: ChangeContext,
  draft: Draft,
  store: KeyStoreDraft,
  approved: Set<string>,
): FileWrite[] {
  const files = draft.files
    .filter(({ kind, stored, after }) => kind !== "registered" && stored !== after)
    .map((file) => ({
      path: file.path,
      before: file.stored,
      after: file.after,
      isShared: isSharedFile(file, places),
    }));

  const writes: FileWrite[] = [...files];
  const keys = store.getTexts();
  const path = getKeyStorePath(places);

  if (keys && files.length === 0) writes.push({ path, before: keys.before, after: keys.after });

  if (keys && files.length > 0) {
    writes.unshift({ path, before: keys.before, after: keys.during });
    writes.push({ path, before: keys.during, after: keys.after, isBookkeeping: true });
  }

  if (approved.size > 0) {
    const before = readText(approvedCommandsPath(places));
    writes.unshift({
      path: approvedCommandsPath(places),
      before,
      after: addApprovedCommands(before, approved),
    });
  }

  return writes;
}

async function saveDraft(
  context: ChangeContext,
  changeSet: ChangeSet,
  draft: Draft,
  transaction: Transaction,
  { isLastStep = false }: CommitOptions,
): Promise<void> {
  const { places } = context;
  const history = isTidying(changeSet) ? readHistory(places) : openHistory(context);
  const { store, actions, secrets } = await draftRecords(context, changeSet, draft, history);
  const approved = listApproved(changeSet, draft);
  const writes = [
    ...acceptOwnEdits(changeSet, draft, context.store.getState().trust.trusted),
    ...orderWrites(context, draft, store, approved),
  ];

  if (!history.fault) {
    const after = printHistory(actions);
    writes.push({ path: getHistoryPath(places), before: history.text, after, isBookkeeping: true });
  }

  const keychainItems = store.listChangedItems();
  if (keychainItems.length > 0) transaction.remember({ keychainItems });

  try {
    await store.saveNewItems();
    await context.deleteCachesWithSecrets(secrets);
  } catch (error) {
    throw explainFailedSave(error, getKeyStorePath(places));
  }

  transaction.write(writes.filter(({ before, after }) => before !== after));

  for (const { kind, path, after } of draft.changedFiles)
    if (kind === "registered") context.registered.setText(path, after ?? "");

  if (isTidying(changeSet)) return;

  for (const { onSaved } of changeSet) onSaved?.();
  context.reloadAfterSave(
    draft.changedFiles.map(({ path }) => path),
    approved,
    isLastStep,
  );
  showActions(context, actions);
}

/**
 * Saves all of a change set, or throws and saves none of it. Returns what was saved.
 * If the program is killed meanwhile, its next start finishes the change or takes it back.
 */
export function commit(
  context: ChangeContext,
  changeSet: ChangeSet,
  commitOptions: CommitOptions = {},
): Promise<Preview> {
  const options: TransactionOptions = {
    queue: createChangesQueue(context),
    locks: listLocks(changeSet, context.places),
    details: isTidying(changeSet)
      ? {}
      : { summary: joinSummaries(changeSet), effect: findEffect(changeSet) },
    signal: isTidying(changeSet) ? undefined : context.closing,
  };

  const saving = inTransaction(context.places, options, async (transaction) => {
    const draft = new Draft(context, changeSet);
    checkChange(context, changeSet, draft);

    const saved = describeDraft(context, changeSet, draft, true);

    if (saved.needsTrust)
      throw new TrustNeeded(
        "Nothing was saved, since creating .pi/mcp.json would make Pi trust this project",
        "Run `mcp-manager trust` to review and trust it, and then try again.",
      );

    if (saved.changed) await saveDraft(context, changeSet, draft, transaction, commitOptions);

    return saved;
  });

  context.waitForSave(saving);

  return saving;
}
