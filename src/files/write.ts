import { randomBytes } from "node:crypto";
import { access, constants, mkdir, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode, Failure, messageOf } from "../model/problem.ts";
import { readText, realPath } from "./read.ts";

const PRIVATE = 0o600;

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
        if (Date.now() > deadline)
          throw new Failure(`Another program holds ${path}.lock`, "Try again in a moment.");
      });
    if (release) return work().finally(() => release().catch(() => {}));
    await sleep(10 + Math.random() * 40);
  }
}

async function replace(path: string, text: string, mode: number, durable: boolean): Promise<void> {
  const atomically = await import("atomically");
  // Its default is to retry a refused write for several seconds.
  await atomically.writeFile(path, text, { mode, fsync: durable, timeout: 500 });
}

interface UpdateOptions {
  /** A new file is for the whole team, not private to the user. */
  shared?: boolean;
  /** The path to lock, when it isn't the file behind the links. */
  lock?: string;
}

/**
 * Re-reads a file under its lock and replaces it in one step, through links, keeping its mode.
 * Undefined stands for no file, both ways.
 */
export async function updateFile(
  path: string,
  change: (text: string | undefined) => string | undefined | Promise<string | undefined>,
  { shared = false, lock }: UpdateOptions = {},
): Promise<{ before: string | undefined; after: string | undefined }> {
  const target = realPath(path);
  try {
    if (shared) await mkdir(dirname(target), { recursive: true });
    return await withLock(lock ?? target, async () => {
      const before = readText(target);
      const after = await change(before);
      if (after === before) return { before, after };
      const mode = before === undefined ? (shared ? 0o644 : PRIVATE) : await writableMode(target);
      await (after === undefined ? rm(target) : replace(target, after, mode, true));
      return { before, after };
    });
  } catch (error) {
    if (error instanceof Failure) throw error;
    const next = "Nothing was changed. Check its permissions and the free disk space.";
    throw new Failure(`Can't save ${path}`, next, { cause: messageOf(error) });
  }
}

/** Replacing a file needs no permission on the file itself, so its read-only mark is checked here. */
async function writableMode(path: string): Promise<number> {
  const mode = (await stat(path)).mode & 0o7777;
  if ((mode & 0o222) === 0)
    throw new Failure(`${path} is read-only`, "Make it writable, or change it at its source.");
  await access(path, constants.W_OK);
  return mode;
}

/** Saves one of our own files, which `readOwnJson` reads. */
export async function writeOwnJson(path: string, value: unknown): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await replace(path, JSON.stringify(value), PRIVATE, false);
}

/** Saves output where the model can read it and other users can't. */
export async function saveOutput(data: string | Uint8Array, extension: string): Promise<string> {
  const path = join(tmpdir(), `pi-mcp-${randomBytes(8).toString("hex")}${extension}`);
  await writeFile(path, data, { mode: PRIVATE, flag: "wx" });
  return path;
}
