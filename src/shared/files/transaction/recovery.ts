// Finishes an interrupted transaction, or takes it back, so that the files hold all of it or none of it.
import { existsSync, readFileSync } from "node:fs";
import { hashBytes, isHalfWritten, readBytes } from "./disk.ts";
import type { Journal, PlannedWrite } from "./journal.ts";
import { applyWrite, takeBackWrite } from "./writes.ts";

export interface Recovery {
  /** "partly" only when taking more back could destroy what somebody has written since. */
  outcome: "saved" | "not saved" | "partly saved";
  /** The files that somebody else has changed since. They are left as they are. */
  edited: string[];
}

interface Progress {
  state: "waiting" | "half written" | "applied";
  /** The file holds nothing that this transaction found or wrote. */
  isEdited: boolean;
}

function checkProgress(journal: Journal, write: PlannedWrite): Progress {
  const bytes = readBytes(write.path);
  const hash = hashBytes(bytes);

  // A file can be written twice, and then its text says how far both writes got.
  const writesToFile = journal.state.writes.filter(({ path }) => path === write.path);
  const position = writesToFile.indexOf(write);
  const isBefore = writesToFile.slice(0, position + 1).some(({ before }) => before === hash);
  const isAfter = writesToFile.slice(position).some(({ after }) => after === hash);
  const isStaged = existsSync(write.staged);

  if (isBefore && (isStaged || !isAfter)) return { state: "waiting", isEdited: false };
  if (isAfter) return { state: "applied", isEdited: false };

  if (write.isInPlace && bytes) {
    const before = readFileSync(journal.copyPath(write, "before"));
    const after = readFileSync(journal.copyPath(write, "after"));

    if (isHalfWritten(bytes, before, after)) return { state: "half written", isEdited: false };
  }

  return { state: isStaged ? "waiting" : "applied", isEdited: true };
}

/**
 * Whether the text that a waiting write was to replace is still in its file.
 * If not, somebody has done that part by hand, as by deleting a server that was half moved.
 * Taking the other writes back would then leave that server in no file.
 */
function isReplacedTextIntact(journal: Journal, write: PlannedWrite): boolean {
  const before = readBytes(journal.copyPath(write, "before"));
  const after = readBytes(write.isInPlace ? journal.copyPath(write, "after") : write.staged);
  if (!before || !after) return true;

  const shortest = Math.min(before.length, after.length);
  let start = 0;
  let end = 0;

  while (start < shortest && before[start] === after[start]) start++;
  while (end < shortest - start && before.at(-1 - end) === after.at(-1 - end)) end++;

  return readBytes(write.path)?.includes(before.subarray(start, before.length - end)) ?? false;
}

/**
 * Takes writes back from the last to the first, and stops at one that must stay.
 * Callers order their writes so that it is safe to have only the first few.
 */
export function takeBack(journal: Journal): Recovery {
  const { writes, isReady } = journal.state;
  if (!isReady) return { outcome: "not saved", edited: [] };

  const edited: string[] = [];
  let mustKeepEarlier = false;

  for (const write of writes.toReversed()) {
    const { state, isEdited } = checkProgress(journal, write);

    if (isEdited && !edited.includes(write.path)) edited.push(write.path);

    if (state === "waiting") {
      mustKeepEarlier ||= isEdited && !write.isBookkeeping && !isReplacedTextIntact(journal, write);
      continue;
    }

    if (state === "applied" && (isEdited || mustKeepEarlier))
      return { outcome: "partly saved", edited };

    takeBackWrite(journal, write);
  }

  return { outcome: "not saved", edited };
}

/** Whether the last write is applied, after which nothing is taken back. */
export function isFinished(journal: Journal): boolean {
  const { writes, isReady } = journal.state;
  const last = writes.at(-1);

  return isReady && last !== undefined && checkProgress(journal, last).state === "applied";
}

/** Whether the files hold all of the transaction, or none of it. */
export function isSettled(journal: Journal): boolean {
  const { writes, isReady } = journal.state;
  if (!isReady || isFinished(journal)) return true;

  return writes.every((write) => checkProgress(journal, write).state === "waiting");
}

/** Finishes a transaction that lacks only its bookkeeping, and takes any other back. */
export function recover(journal: Journal): Recovery {
  if (isFinished(journal)) return { outcome: "saved", edited: [] };
  if (!journal.state.isReady) return takeBack(journal);

  const progress = journal.state.writes.map((write) => ({
    write,
    ...checkProgress(journal, write),
  }));
  const remaining = progress.filter(({ state }) => state !== "applied");

  // An edited file may never have been written: `git stash -u` changes it, and takes its temporary file too.
  const canFinish =
    progress.every(({ isEdited }) => !isEdited) &&
    remaining.every(({ write }) => write.isBookkeeping && existsSync(write.staged));
  if (!canFinish) return takeBack(journal);

  for (const { write } of remaining) applyWrite(journal, write);

  return { outcome: "saved", edited: [] };
}
