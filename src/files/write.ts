import { randomBytes } from "node:crypto";
import { rmSync, type Stats, statSync, truncateSync, writeFileSync } from "node:fs";
import { access, chmod, chown, constants, mkdir, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import stubborn from "stubborn-fs";
import { LIMITS, MB } from "../model/limits.ts";
import { errorCode, Failure, messageOf } from "../model/problem.ts";
import { prune } from "./prune.ts";
import { readText, realPath } from "./read.ts";

const PRIVATE = 0o600;
const ABANDONED_MS = 60 * 60 * 1000;
const MOST_TRIES = 3;
/** On Windows, a scanner that has a file open makes a rename fail for a moment. */
const RETRY_MS = 500;

const temporaryPath = (path: string): string => `${path}.tmp-${randomBytes(6).toString("hex")}`;
const renameOver = stubborn.retry.renameSync({ timeout: RETRY_MS });

/** Holds `<path>.lock`, the lock that Pi takes too. A lock whose holder died is taken over after `staleMs`. */
export async function withLock<T>(
  path: string,
  work: () => Promise<T>,
  staleMs: number = 10_000,
): Promise<T> {
  const { default: lockfile } = await import("proper-lockfile");
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const deadline = Date.now() + staleMs + 15_000;
  for (;;) {
    const release = await lockfile
      .lock(path, { realpath: false, stale: staleMs, onCompromised: () => {} })
      .catch((error: unknown) => {
        if (errorCode(error) !== "ELOCKED") throw error;
        // After the clock was set back, it would never grow stale.
        const lock = statSync(`${path}.lock`, { throwIfNoEntry: false });
        if (lock && lock.mtimeMs > Date.now() + staleMs)
          rmSync(`${path}.lock`, { recursive: true, force: true });
        if (Date.now() > deadline)
          throw new Failure(`Another program holds ${path}.lock`, "Try again in a moment.");
      });
    if (release) return work().finally(() => release().catch(() => {}));
    await sleep(10 + Math.random() * 40);
  }
}

/**
 * Puts `after` in the file's place, unless that no longer holds `before`. A lock can't promise this, since a stalled
 * holder loses it and editors take none. So all slow work comes first, and the look comes just before the swap.
 */
async function swap(
  path: string,
  before: string | undefined,
  after: string | undefined,
  { shared, maxBytes }: Required<Omit<UpdateOptions, "lock">>,
): Promise<boolean> {
  const old = before === undefined ? undefined : await writable(path);
  // What a save that was killed left behind may hold keys.
  const isStaged = (name: string): boolean =>
    name.startsWith(basename(path)) &&
    /^\.tmp-[0-9a-f]{12}(?:\.tmp-\w+)?$/.test(name.slice(basename(path).length));
  await prune(dirname(path), ABANDONED_MS, isStaged);
  const staged = temporaryPath(path);
  try {
    // A new file that is shared gets its mode from the umask.
    const mode = shared && !old ? 0o666 : PRIVATE;
    await writeFile(staged, after ?? "", { mode, flag: "wx", flush: true });
    if (old) {
      // Only root may give a file away, and the save is right without that.
      await chown(staged, old.uid, old.gid).catch(() => {});
      await chmod(staged, old.mode & 0o7777);
    }
    if (readText(path, maxBytes) !== before) return false;
    if (after === undefined) rmSync(path);
    else if (old && old.nlink > 1) overwrite(path, after, before ?? "");
    else renameOver(staged, path);
    return true;
  } finally {
    await rm(staged, { force: true });
  }
}

/** A rename would part a file from its other hard links. This never truncates first, so a full disk loses nothing. */
function overwrite(path: string, text: string, fallback: string): void {
  const put = (content: string): void => {
    writeFileSync(path, content, { flag: "r+", flush: true });
    truncateSync(path, Buffer.byteLength(content));
  };
  try {
    put(text);
  } catch (error) {
    put(fallback);
    throw error;
  }
}

interface UpdateOptions {
  /** A new file is for the whole team, not private to the user. */
  shared?: boolean;
  /** The path to lock, when it isn't the file behind the links. */
  lock?: string;
  maxBytes?: number;
}

/**
 * Re-reads a file under its lock and replaces it in one step, through links, keeping its mode.
 * Undefined stands for no file, both ways. `change` runs again if another program saves meanwhile.
 */
export async function updateFile(
  path: string,
  change: (text: string | undefined) => string | undefined | Promise<string | undefined>,
  { shared = false, lock, maxBytes = LIMITS.configBytes }: UpdateOptions = {},
): Promise<{ before: string | undefined; after: string | undefined }> {
  const target = realPath(path);
  try {
    if (shared) await mkdir(dirname(target), { recursive: true });
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const texts = await withLock(lock ?? target, async () => {
        const before = readText(target, maxBytes);
        const after = await change(before);
        if (Buffer.byteLength(after ?? "") > maxBytes)
          throw new Failure(
            `${path} would be larger than ${maxBytes / MB} MB`,
            "Nothing was changed. Make it smaller first.",
          );
        return (
          (after === before || (await swap(target, before, after, { shared, maxBytes }))) && {
            before,
            after,
          }
        );
      });
      if (texts) return texts;
    }
    throw new Failure(`Another program keeps changing ${path}`, "Nothing was changed. Try again.");
  } catch (error) {
    if (error instanceof Failure) throw error;
    const next = "Nothing was changed. Check its permissions and the free disk space.";
    throw new Failure(`Can't save ${path}`, next, { cause: messageOf(error) });
  }
}

/** Replacing a file needs no permission on the file itself, so its read-only mark is checked here. */
async function writable(path: string): Promise<Stats> {
  const stats = await stat(path);
  if ((stats.mode & 0o222) === 0)
    throw new Failure(`${path} is read-only`, "Make it writable, or change it at its source.");
  await access(path, constants.W_OK);
  return stats;
}

/** Saves one of our own files, which `readOwnJson` reads. */
export const writeOwnJson = (path: string, value: unknown): Promise<void> =>
  writeOwnText(path, JSON.stringify(value));

export async function writeOwnText(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const target = realPath(path);
  const staged = temporaryPath(target);
  try {
    await writeFile(staged, text, { mode: PRIVATE, flag: "wx" });
    renameOver(staged, target);
  } catch (error) {
    await rm(staged, { force: true });
    throw error;
  }
}
