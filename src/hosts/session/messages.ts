// What a command and its session say to each other: a line of JSON for each message, and a connection for each request.
import type { Socket } from "node:net";
import { LineReader } from "../../runtime/connection/framing.ts";
import type { Progress } from "../../shared/catalog.ts";
import type { Answer, Dialog } from "../../shared/dialog.ts";
import type { Environment } from "../../shared/files/places.ts";
import { parseJson } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { parseExactJson } from "../../shared/long-integers.ts";
import type { Problem } from "../../shared/problem.ts";
import type { Operations } from "../cli/operations.ts";

/** What a session must know of a command, to judge its request as the command itself would. */
export interface CallerContext {
  env: Environment;
  approve: boolean | undefined;
}

export interface OperationRequest extends CallerContext {
  kind: "operation";
  operation: keyof Operations;
  args: [server: string, ...others: unknown[]];
  canAsk: boolean;
}

/** "status" and "end" must stay as they are, since a command sends them to sessions of other releases too. */
export type Request = OperationRequest | { kind: "status" } | { kind: "end" };

export type CallerMessage =
  (Request & { token: string }) | { kind: "answer"; answer: Answer | undefined };

export interface SessionStatus {
  servers: string[];
  lastUsed: number;
}

export type SessionMessage =
  | { kind: "progress"; progress: Progress }
  | { kind: "notice"; text: string }
  | { kind: "question"; dialog: Dialog }
  | { kind: "result"; value: unknown }
  | { kind: "error"; problem: Problem; isUsage: boolean };

export function sendMessage(socket: Socket, message: CallerMessage | SessionMessage): void {
  if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
}

/** Keeping long integers exact is slow, and most messages have none. */
const parseMessage = (line: string): unknown =>
  /\d{16}/.test(line) ? parseExactJson(line) : parseJson(line);

export function receiveMessages<Message>(
  socket: Socket,
  onMessage: (message: Message) => void,
): void {
  // A message holds one of a server's, or a few files of that size.
  const reader = new LineReader(4 * LIMITS.messageBytes, {
    onLine: (line) => onMessage((parseMessage(line) ?? {}) as Message),
    onTooLong: () => socket.destroy(),
  });

  socket.on("data", (chunk: Buffer) => reader.push(chunk));
  socket.on("error", () => {});
}
