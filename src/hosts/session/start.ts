// Starts a session, and ends one.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { withLock } from "../../shared/files/lock.ts";
import type { Places } from "../../shared/files/places.ts";
import { Failure, getErrorMessage } from "../../shared/problem.ts";
import type { ShellCaller } from "../cli/operations.ts";
import { type OpenSession, openCurrentRelease, openSession, sendRequest } from "./connection.ts";
import { getRecordPath, readAllRecords, readRecord, type SessionRecord } from "./records.ts";

/** Longer than a server takes to stop. */
const END_WAIT_MS = 10_000;

/** Resolves when its servers have stopped. False if it wasn't running. */
export async function endSession(record: SessionRecord): Promise<boolean> {
  const session = await openSession(record);
  if (!session) return false;

  // Its socket is open, so the process id is still its own. Its servers' watchdogs end them.
  const timer = setTimeout(() => process.kill(record.pid, "SIGKILL"), END_WAIT_MS);
  await sendRequest(session, { kind: "end" }).catch(() => {});
  clearTimeout(timer);

  return true;
}

/** The process closes its channel once it listens and has written its record. It sends a message only if it fails. */
async function spawnSession({ cwd }: Places, name: string): Promise<void> {
  const child = spawn(
    process.execPath,
    [...process.execArgv, process.argv[1] ?? "", "session", "run", name],
    {
      cwd,
      detached: true,
      windowsHide: true,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    },
  );
  let failure: string | undefined;

  child.on("message", (message) => {
    failure = String(message);
  });
  await once(child, "disconnect");
  child.unref();

  if (failure) throw new Error(failure);
}

async function describeOtherFolder(places: Places, name: string): Promise<string | undefined> {
  for (const record of readAllRecords(places).values()) {
    const session = record.name === name ? await openSession(record) : undefined;
    session?.socket.destroy();

    if (session)
      return `The session ${name} in ${record.folder} is for that folder only. This folder gets a new one.`;
  }

  return undefined;
}

async function retireOldSession(path: string, old: SessionRecord): Promise<string> {
  const cause = (await endSession(old)) ? `was started by mcp-manager ${old.release}` : "has ended";
  rmSync(path, { force: true });

  return `The session ${old.name} ${cause}, so a new one is started. What its servers held in memory is gone.`;
}

/** Commands that come at once take turns, and all but the first find the session running. */
export async function startSession(
  places: Places,
  name: string,
  caller: ShellCaller,
): Promise<OpenSession> {
  const path = getRecordPath(places, name);

  const start = async (): Promise<OpenSession> => {
    const old = readRecord(path);
    const running = await openCurrentRelease(old);
    if (running) return running;

    const notice = old
      ? await retireOldSession(path, old)
      : await describeOtherFolder(places, name);
    if (notice) caller.onNotice?.(notice);

    await spawnSession(places, name);

    const started = await openCurrentRelease(readRecord(path));
    if (!started) throw new Error("its process ended at once");

    return started;
  };

  return withLock(path, start).catch((error: unknown) => {
    throw new Failure(
      `The session ${name} could not be started`,
      "Nothing was sent. Correct that, or run the command with no session.",
      { cause: getErrorMessage(error) },
    );
  });
}
