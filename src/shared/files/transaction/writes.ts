// One write of a transaction: planning it, staging it, applying it, and taking it back.
import { accessSync, constants, readFileSync, rmSync, type Stats, statSync } from "node:fs";
import { dirname } from "node:path";
import { Failure } from "../../problem.ts";
import { realPath } from "../read.ts";
import { PRIVATE_FILE, renameOver, temporaryPath } from "../write.ts";
import { createFile, flushIfPossible, hashBytes, overwriteInPlace, setOwnership } from "./disk.ts";
import type { Journal, PlannedWrite } from "./journal.ts";

/** The user's umask narrows this mode. */
const SHARED_FILE = 0o666;

export interface FileWrite {
  path: string;
  /** What the file must hold for the write to go ahead. Undefined stands for no file, on both sides. */
  before: string | undefined;
  after: string | undefined;
  /** A new file is for the whole team, and not private to the user. */
  isShared?: boolean;
  /**
   * It only records the writes that come before it.
   * Once those are applied, a recovery finishes this one instead of taking them back.
   */
  isBookkeeping?: boolean;
}

/** Replacing a file needs no permission on the file itself, so its read-only mark is checked here. */
function checkWritable(path: string, { mode }: Stats): void {
  if ((mode & 0o222) === 0)
    throw new Failure(`${path} is read-only`, "Make it writable, or change it at its source.");

  accessSync(path, constants.W_OK);
}

export function planWrite({ before, after, ...write }: FileWrite): PlannedWrite {
  const path = realPath(write.path);
  const stats = statSync(path, { throwIfNoEntry: false });

  if (stats) checkWritable(path, stats);

  return {
    path,
    staged: temporaryPath(path),
    before: hashBytes(before),
    after: hashBytes(after),
    ownership: stats && { mode: stats.mode & 0o7777, uid: stats.uid, gid: stats.gid },
    isInPlace: stats !== undefined && stats.nlink > 1 && after !== undefined,
    isBookkeeping: write.isBookkeeping ?? false,
  };
}

/** Does all that needs free space, and changes no file. */
export function stageWrite(journal: Journal, planned: PlannedWrite, write: FileWrite): void {
  const { staged, ownership, isInPlace } = planned;
  const { before, after = "", isShared } = write;

  // Once the last write is applied, the transaction is over and nothing is taken back.
  const mayBeTakenBack = isInPlace || planned !== journal.state.writes.at(-1);
  if (mayBeTakenBack && before !== undefined)
    createFile(journal.copyPath(planned, "before"), before);

  if (isInPlace) {
    createFile(journal.copyPath(planned, "after"), after);
    createFile(staged, "");
    return;
  }

  createFile(staged, after, isShared && !ownership ? SHARED_FILE : PRIVATE_FILE);
  if (ownership) setOwnership(staged, ownership);
}

export function applyWrite(journal: Journal, write: PlannedWrite): void {
  const { path, staged, after, isInPlace } = write;

  if (isInPlace) overwriteInPlace(path, readFileSync(journal.copyPath(write, "after")));
  else if (after === null) rmSync(path, { force: true });
  else renameOver(staged, path);

  if (isInPlace || after === null) rmSync(staged);
  flushIfPossible(dirname(path));
}

export const restoringPath = ({ staged }: PlannedWrite): string => `${staged}-back`;

export function takeBackWrite(journal: Journal, write: PlannedWrite): void {
  const { path, before, ownership, isInPlace } = write;
  const readCopy = (): Buffer => readFileSync(journal.copyPath(write, "before"));

  if (before === null) {
    rmSync(path, { force: true });
  } else if (isInPlace) {
    overwriteInPlace(path, readCopy());
  } else {
    const temporary = restoringPath(write);

    rmSync(temporary, { force: true });
    createFile(temporary, readCopy());
    if (ownership) setOwnership(temporary, ownership);
    renameOver(temporary, path);
  }

  flushIfPossible(dirname(path));
}
