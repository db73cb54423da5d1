// Changes several files so that all of the change is made, or none of it, whatever stops the program.
import { existsSync, mkdirSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import type { JsonObject } from "../../json.ts";
import { errorCode, Failure, getErrorMessage } from "../../problem.ts";
import { lockPath, takeLock, type Unlock } from "../lock.ts";
import type { Places } from "../places.ts";
import { isGivenUp } from "../process-tag.ts";
import { PRIVATE_FOLDER } from "../write.ts";
import { flushIfPossible, hashBytes, readBytes } from "./disk.ts";
import { Journal, type PlannedWrite } from "./journal.ts";
import { pendingFolder } from "./pending.ts";
import { isFinished, isSettled, type Recovery, recover, takeBack } from "./recovery.ts";
import { takeTurn } from "./turn.ts";
import { applyWrite, type FileWrite, planWrite, restoringPath, stageWrite } from "./writes.ts";

const MOST_TRIES = 3;

/** The transactions of one queue run one at a time. */
export interface Queue {
  name: string;
  /** Clears up outside the files, once they are final. It may run again after a crash. */
  cleanUp?(details: JsonObject): Promise<void>;
  /** Gets the outcome of a transaction whose process ended before it could tell the user. */
  onRecovered?(details: JsonObject, recovery: Recovery): void;
}

export interface TransactionOptions {
  queue: Queue;
  /** The files that other programs lock too. `isShared` says that a new folder need not be private. */
  locks?: { path: string; isShared?: boolean }[];
  details?: JsonObject;
  /** Ends the wait for other programs. A transaction that has begun is always finished. */
  signal?: AbortSignal | undefined;
}

export interface Transaction {
  /** Adds to the details that the queue gets back, also after a crash. */
  remember(details: JsonObject): void;
  /** Applies the writes in their order, or throws and leaves every file as it was. Call it once. */
  write(writes: FileWrite[]): void;
}

/** Another program saved a file after we had read it. */
class ConcurrentChange extends Failure {
  constructor(path: string) {
    super(`Another program keeps changing ${path}`, "Nothing was changed. Try again.");
  }
}

function describeFault(error: unknown): { cause: string; next: string } {
  if (errorCode(error) === "ENOSPC" || errorCode(error) === "EDQUOT")
    return { cause: "the disk is full", next: "Free some disk space, and try again." };

  if (errorCode(error) === "EFBIG")
    return {
      cause: "the file would be too large",
      next: "Raise the limit on file sizes (`ulimit -f`), and try again.",
    };

  return { cause: getErrorMessage(error), next: "Check the permissions, and try again." };
}

/** Turns an error from a save into a message that also says that no file has changed. */
export function explainFailedSave(error: unknown, path: string): Failure {
  if (error instanceof ConcurrentChange) return error;

  if (error instanceof Failure) {
    const { summary, next, ...more } = error.problem;
    return new Failure(summary, `Nothing was changed. ${next}`, more);
  }

  const { cause, next } = describeFault(error);

  return new Failure(`Can't save ${path}`, `Nothing was changed. ${next}`, { cause });
}

function runSaveStep<T>(path: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw explainFailedSave(error, path);
  }
}

function listMissingFolders(path: string): string[] {
  const folder = dirname(path);

  return existsSync(folder) || folder === path ? [] : [folder, ...listMissingFolders(folder)];
}

async function lockFiles(
  journal: Journal,
  { locks = [], details = {}, signal }: TransactionOptions,
  unlocks: Unlock[],
): Promise<void> {
  const sharing = new Map(locks.map(({ path, isShared }) => [path, isShared]));
  const locked = [...sharing.keys()].sort();
  const folders = locked.flatMap(listMissingFolders);

  runSaveStep(journal.path, () => journal.add({ details, locked, folders }));

  for (const path of locked) {
    try {
      const mode = sharing.get(path) ? undefined : PRIVATE_FOLDER;

      if (!existsSync(dirname(path))) mkdirSync(dirname(path), { recursive: true, mode });
      unlocks.push(await takeLock(path, { signal }));
    } catch (error) {
      throw error === signal?.reason ? error : explainFailedSave(error, path);
    }
  }
}

function checkUnchanged({ path, before }: PlannedWrite): void {
  if (hashBytes(runSaveStep(path, () => readBytes(path))) !== before)
    throw new ConcurrentChange(path);
}

/** Editors take no lock, so each file is checked before the first write, and again just before its own write. */
function applyAllWrites(journal: Journal): void {
  const { writes } = journal.state;
  const byFile = Map.groupBy(writes, ({ path }) => path);

  for (const [first] of byFile.values()) if (first && first !== writes[0]) checkUnchanged(first);

  for (const write of writes) {
    checkUnchanged(write);
    runSaveStep(write.path, () => applyWrite(journal, write));
  }
}

function writeAll(journal: Journal, writes: FileWrite[]): void {
  if (writes.length === 0) return;

  const plans = writes.map((write) => ({
    write,
    plan: runSaveStep(write.path, () => planWrite(write)),
  }));
  runSaveStep(journal.path, () => journal.add({ writes: plans.map(({ plan }) => plan) }));

  for (const { write, plan } of plans)
    runSaveStep(write.path, () => stageWrite(journal, plan, write));

  runSaveStep(journal.path, () => journal.add({ isReady: true }));
  flushIfPossible(journal.folder);
  flushIfPossible(dirname(journal.folder));

  try {
    applyAllWrites(journal);
  } catch (error) {
    if (isFinished(journal)) return;

    takeBackAfter(error, journal);
    throw error;
  }
}

/** The change could be neither finished nor taken back, so its journal must stay. */
class UnfinishedTransaction extends Failure {}

function takeBackAfter(fault: unknown, journal: Journal): void {
  let recovery: Recovery;

  try {
    recovery = takeBack(journal);
  } catch (error) {
    throw new UnfinishedTransaction(
      "Only part of the change was saved, and it could not be taken back yet",
      "Check the disk. The next start of mcp-manager takes it back, or finishes it.",
      { cause: getErrorMessage(error) },
    );
  }

  if (recovery.outcome === "partly saved")
    throw new Failure(
      "Only part of the change was saved",
      `Another program changed ${recovery.edited.join(" and ")} meanwhile. Check the files with \`mcp-manager doctor\`.`,
      { cause: fault instanceof Failure ? fault.problem.summary : getErrorMessage(fault) },
    );
}

/** The journal is deleted before the copies that it names, so that a recovery never looks for a missing copy. */
async function removeTraces(journal: Journal, queue: Queue, unlock: Unlock): Promise<void> {
  const { details, writes, folders } = journal.state;

  await queue.cleanUp?.(details);

  for (const path of writes.flatMap((write) => [write.staged, restoringPath(write)]))
    if (existsSync(path)) rmSync(path);

  await unlock();

  for (const folder of folders)
    if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);

  rmSync(journal.path, { force: true });
  rmSync(journal.folder, { recursive: true, force: true });
}

async function recoverAbandoned(folder: string, queue: Queue): Promise<void> {
  let name = "An earlier change";

  try {
    const journal = Journal.read(folder);
    const { summary } = journal.state.details;
    if (summary) name = `"${summary}"`;

    // A process that only failed to clear up has already told its user what happened.
    const shouldReport = !(isGivenUp(folder) && isSettled(journal));
    const recovery = recover(journal);
    const removeLocks = async (): Promise<void> => {
      for (const path of journal.state.locked)
        rmSync(lockPath(path), { recursive: true, force: true });
    };

    await removeTraces(journal, queue, removeLocks);

    if (shouldReport) queue.onRecovered?.(journal.state.details, recovery);
  } catch (error) {
    if (error instanceof Failure) throw error;

    throw new Failure(
      `${name} was interrupted, and can't be finished or taken back yet`,
      `No other change can be saved until it is. ${describeFault(error).next}`,
      { cause: describeFault(error).cause },
    );
  }
}

async function tryTransaction<T>(
  places: Places,
  options: TransactionOptions,
  work: (transaction: Transaction) => Promise<T>,
): Promise<T> {
  const { queue, signal } = options;
  const turn = await takeTurn(places, queue.name, signal).catch((error: unknown) => {
    if (error === signal?.reason) throw error;
    throw explainFailedSave(error, pendingFolder(places));
  });

  const journal = new Journal(turn.folder);
  const unlocks: Unlock[] = [];
  const unlockAll = async (): Promise<void> => {
    await Promise.all(unlocks.splice(0).map((unlock) => unlock()));
  };

  let isUnfinished = false;

  try {
    for (const folder of turn.abandoned) await recoverAbandoned(folder, queue);

    await lockFiles(journal, options, unlocks);

    return await work({
      write: (writes) => writeAll(journal, writes),
      remember(more) {
        const details = { ...journal.state.details, ...more };
        runSaveStep(journal.path, () => journal.add({ details }));
      },
    });
  } catch (error) {
    isUnfinished = error instanceof UnfinishedTransaction;
    throw error;
  } finally {
    if (isUnfinished) turn.giveUp();
    else await removeTraces(journal, queue, unlockAll).catch(turn.giveUp);

    await unlockAll().catch(() => {});
    turn.stopHeartbeat();
  }
}

/**
 * Runs `work` with the files locked, after any transaction that a crash interrupted has been finished or taken back.
 * `work` reads the files itself, and runs again if another program saves one of them meanwhile.
 */
export async function inTransaction<T>(
  places: Places,
  options: TransactionOptions,
  work: (transaction: Transaction) => Promise<T>,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await tryTransaction(places, options, work);
    } catch (error) {
      if (!(error instanceof ConcurrentChange) || tries === MOST_TRIES) throw error;
    }
  }
}

/** Finishes or takes back the transactions of this queue that a crash interrupted. */
export const recoverQueue = (places: Places, queue: Queue): Promise<void> =>
  inTransaction(places, { queue }, async () => {});
