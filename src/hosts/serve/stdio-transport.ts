import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/server";
import { LineReader } from "../../runtime/connection/framing.ts";
import type { JsonObject } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { createTooLargeError, parseClientMessage } from "./incoming.ts";

/** The SDK's own transport ignores a bad line or disconnects. This one answers with an error, and keeps reading. */
export class ClientStdio implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** Gets each message before the SDK does. If it returns false, the SDK never gets the message. */
  intercept: (message: JsonObject) => boolean = () => true;
  /** The first request, which has the client's capabilities. Undefined if the client disconnected without one. */
  readonly firstRequest: Promise<JsonObject | undefined>;
  readonly ended: Promise<void>;
  /** Messages that arrived before `start`. Undefined after it. */
  #queued: JsonObject[] | undefined = [];

  constructor() {
    const firstRequest = Promise.withResolvers<JsonObject | undefined>();
    const ended = Promise.withResolvers<void>();
    this.firstRequest = firstRequest.promise;
    this.ended = ended.promise;

    const lines = new LineReader(LIMITS.messageBytes, {
      onLine: (line) => {
        const parsed = parseClientMessage(line);
        if ("error" in parsed) return this.write(parsed.error);

        const { message } = parsed;
        if (message.method && message.id !== undefined) firstRequest.resolve(message);

        if (this.#queued) this.#queued.push(message);
        else this.#deliver(message);
      },
      onTooLong: ({ outline }) => this.#refuseOversized(outline.messages()[0] ?? {}),
    });
    const end = (): void => {
      lines.flush();
      firstRequest.resolve(undefined);
      ended.resolve();
    };

    process.stdin
      .on("data", (chunk: Buffer) => lines.push(chunk))
      .once("end", end)
      .once("error", end);
    process.stdout.once("close", end);
  }

  /** If the message is an answer, the question that waits for it fails. Otherwise the client gets an error. */
  #refuseOversized(outline: JsonObject): void {
    const isAnswer = "result" in outline || "error" in outline;

    if (isAnswer) this.#deliver(createTooLargeError(outline.id, "answer"));
    else this.write(createTooLargeError(outline.id));
  }

  #deliver(message: JsonObject): void {
    if (this.intercept(message)) this.onmessage?.(message as JSONRPCMessage);
  }

  async start(): Promise<void> {
    const queued = this.#queued ?? [];
    this.#queued = undefined;
    for (const message of queued) this.#deliver(message);
  }

  write(message: object): void {
    process.stdout.write(`${JSON.stringify(message)}\n`);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.write(message);
  }

  async close(): Promise<void> {
    process.stdin.destroy();
    this.onclose?.();
  }
}
