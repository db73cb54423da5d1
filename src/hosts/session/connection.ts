// Connects to a running session, and sends it one request.
import { once } from "node:events";
import { lstatSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { dirname } from "node:path";
import manifest from "../../../package.json" with { type: "json" };
import { Failure, UsageFailure } from "../../shared/problem.ts";
import type { ShellCaller } from "../cli/operations.ts";
import { type Request, receiveMessages, type SessionMessage, sendMessage } from "./messages.ts";
import type { SessionRecord } from "./records.ts";

export interface OpenSession {
  record: SessionRecord;
  socket: Socket;
}

/** A request holds the caller's keys. Once a session has gone, another user could listen at its address. */
function isStillOurs({ socket, pid }: SessionRecord): boolean {
  process.kill(pid, 0);

  return process.platform === "win32" || lstatSync(dirname(socket)).uid === process.getuid?.();
}

/** Undefined when the session isn't running. */
export async function openSession(
  record: SessionRecord | undefined,
): Promise<OpenSession | undefined> {
  try {
    if (!record || !isStillOurs(record)) return undefined;

    const socket = connect(record.socket);
    await once(socket, "connect");

    return { record, socket };
  } catch {
    return undefined;
  }
}

export const openCurrentRelease = (
  record: SessionRecord | undefined,
): Promise<OpenSession | undefined> =>
  openSession(record?.release === manifest.version ? record : undefined);

/** The request is sent once. If the connection closes, the session cancels it. */
export function sendRequest(
  { record, socket }: OpenSession,
  request: Request,
  caller: ShellCaller = {},
): Promise<unknown> {
  const { promise, resolve, reject } = Promise.withResolvers<unknown>();
  const ended = new AbortController();

  receiveMessages<SessionMessage>(socket, async (message) => {
    switch (message.kind) {
      case "progress":
        return caller.onProgress?.(message.progress);
      case "notice":
        return caller.onNotice?.(message.text);
      case "question":
        return sendMessage(socket, {
          kind: "answer",
          answer: await caller.ask?.(message.dialog, ended.signal),
        });
      case "result":
        return resolve(message.value);
      case "error": {
        const { summary, next, cause } = message.problem;

        return reject(new (message.isUsage ? UsageFailure : Failure)(summary, next, { cause }));
      }
    }
  });

  socket.once("close", () =>
    reject(
      new Failure(
        `The session ${record.name} ended before it answered`,
        "The request may have run, so it was not sent again. Check before you repeat it.",
      ),
    ),
  );
  sendMessage(socket, { ...request, token: record.token });

  return promise.finally(() => {
    ended.abort();
    socket.destroy();
  });
}
