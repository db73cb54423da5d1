import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/server";
import { LineReader } from "../../runtime/connection/framing.ts";
import type { JsonObject } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { readIncoming, tooLarge } from "./incoming.ts";

/** Where the SDK's own transport drops a bad line or hangs up, this answers it with an error and reads on. */
export class ClientStdio implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** Sees each message first. False keeps it from the SDK. */
  intercept: (message: JsonObject) => boolean = () => true;
  /** The first request, which says what the client can do. Undefined if it left without one. */
  readonly opening: Promise<JsonObject | undefined>;
  readonly ended: Promise<void>;
  #held: JsonObject[] | undefined = [];

  constructor() {
    const [opening, ended] = [
      Promise.withResolvers<JsonObject | undefined>(),
      Promise.withResolvers<void>(),
    ];
    [this.opening, this.ended] = [opening.promise, ended.promise];
    const lines = new LineReader(LIMITS.messageBytes, {
      onLine: (line) => {
        const read = readIncoming(line);
        if ("refusal" in read) return this.write(read.refusal);
        if (read.message.method && read.message.id !== undefined) opening.resolve(read.message);
        return this.#held ? void this.#held.push(read.message) : this.#deliver(read.message);
      },
      onTooLong: ({ outline }) => this.#refuseOversized(outline.messages()[0] ?? {}),
    });
    const end = (): void => {
      lines.flush();
      opening.resolve(undefined);
      ended.resolve();
    };
    process.stdin
      .on("data", (chunk: Buffer) => lines.push(chunk))
      .once("end", end)
      .once("error", end);
    process.stdout.once("close", end);
  }

  /** An oversized answer fails the question that waits for it. Anything else is refused to the client. */
  #refuseOversized(outline: JsonObject): void {
    const isAnswer = "result" in outline || "error" in outline;

    if (isAnswer) this.#deliver(tooLarge(outline.id, "answer"));
    else this.write(tooLarge(outline.id));
  }

  #deliver(message: JsonObject): void {
    if (this.intercept(message)) this.onmessage?.(message as JSONRPCMessage);
  }

  async start(): Promise<void> {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const message of held) this.#deliver(message);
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
