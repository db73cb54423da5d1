// Lets one transaction of a queue run at a time, across processes.
// A lock would do, but after a crash everyone would wait for it to go stale.
// A turn names its process, so the next one can go on at once.
import { mkdirSync, renameSync, rmdirSync, utimes } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../problem.ts";
import { pauseBeforeRetry } from "../lock.ts";
import type { Places } from "../places.ts";
import { createGivenUpTag, createTag } from "../process-tag.ts";
import { PRIVATE_FOLDER } from "../write.ts";
import { ABANDONED_AFTER_MS, isAbandoned, listPending, pendingFolder } from "./pending.ts";

const HEARTBEAT_MS = ABANDONED_AFTER_MS / 10;
const LONGEST_WAIT_MS = ABANDONED_AFTER_MS + 15_000;

export interface Turn {
  /** Private, and empty at first. The turn lasts until this is removed or given up. */
  folder: string;
  /** The folders of earlier transactions that did not finish. */
  abandoned: string[];
  /** Leaves the folder for the next transaction to deal with. */
  giveUp(): void;
  stopHeartbeat(): void;
}

function holdTurn(places: Places, queue: string, folder: string, abandoned: string[]): Turn {
  const touch = (): void => utimes(folder, new Date(), new Date(), () => {});
  const heartbeat = setInterval(touch, HEARTBEAT_MS).unref();

  return {
    folder,
    abandoned,
    stopHeartbeat: () => clearInterval(heartbeat),
    giveUp() {
      try {
        renameSync(folder, join(pendingFolder(places), `${queue}.${createGivenUpTag()}`));
      } catch {
        // Without its heartbeat, the folder soon counts as abandoned anyway.
      }
    },
  };
}

/**
 * Each process makes its folder first and looks for others afterwards.
 * So of two that arrive together, at least one sees the other and steps back.
 */
export async function takeTurn(
  places: Places,
  queue: string,
  signal: AbortSignal | undefined,
): Promise<Turn> {
  const folder = join(pendingFolder(places), `${queue}.${createTag()}`);
  const deadline = Date.now() + LONGEST_WAIT_MS;

  while (Date.now() < deadline) {
    signal?.throwIfAborted();
    mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });

    const others = listPending(places, queue).filter((other) => other !== folder);
    if (others.every(isAbandoned)) return holdTurn(places, queue, folder, others);

    rmdirSync(folder);
    await pauseBeforeRetry();
  }

  throw new Failure("Another mcp-manager is still saving a change", "Try again in a moment.");
}
