import { once } from "node:events";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { filterInheritedEnv } from "../../config/inherited-env.ts";
import type { StdioTarget } from "../../config/server.ts";
import type { Environment } from "../../shared/files/places.ts";
import { LIMITS } from "../../shared/limits.ts";
import { STDOUT_LABEL } from "../store/store.ts";
import { LineReader } from "./framing.ts";
import { replaceOversized } from "./oversized.ts";
import { ProcessGroup } from "./process-group.ts";
import { parseMessages } from "./repair.ts";
import { withVariables } from "./spawn.ts";

const TAIL_LINES = 60;
const STDERR_LINE_BYTES = 8192;
/** A grandchild can hold the pipes open, so after an exit they get only this long to drain. */
const DRAIN_MS = 100;

export type EndedProcess = Pick<StdioTransport, "exit" | "tail">;

export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** The last lines of stderr, and any stdout lines that were not protocol messages. Not masked. */
  readonly tail: string[] = [];
  /** How the process ended, if it did so without being asked. */
  exit: { code: number | null; signal: string | null } | undefined;
  readonly #target: StdioTarget;
  readonly #env: Environment;
  readonly #onStderr: (line: string) => void;
  #group: ProcessGroup | undefined;
  #closing: Promise<void> | undefined;

  constructor(target: StdioTarget, env: Environment, onStderr: (line: string) => void) {
    this.#target = target;
    this.#env = env;
    this.#onStderr = onStderr;
  }

  async start(): Promise<void> {
    const { command, args, cwd, env } = this.#target;
    if (this.#closing) throw new Error("Connection closed");

    this.#group = new ProcessGroup(command, args, {
      cwd,
      env: withVariables(filterInheritedEnv(this.#target, this.#env), env),
    });

    const { child } = this.#group;

    const messages = new LineReader(LIMITS.messageBytes, {
      onLine: (line) => this.#receive(line),
      onTooLong: (line) =>
        replaceOversized(line, {
          toClient: (message) => this.onmessage?.(message as JSONRPCMessage),
          toServer: (message) => void this.send(message).catch(() => {}),
        }),
    });

    const stderr = new LineReader(STDERR_LINE_BYTES, {
      onLine: (line) => this.#addToTail(line),
      // Drop the last word: it may be half a secret, which masking would not recognise.
      onTooLong: ({ head }) => this.#addToTail(`${head.replace(/\S{0,200}$/, "")}…`),
    });

    child.stdout.on("data", (chunk: Buffer) => messages.push(chunk));
    child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
    child.on("error", () => void this.close());

    child.once("exit", (code, signal) => {
      if (this.#closing) return;

      this.exit = { code, signal };

      const finish = (): void => {
        clearTimeout(timer);
        stderr.flush();
        messages.flush();
        void this.close();
      };

      const timer = setTimeout(finish, DRAIN_MS);

      child.once("close", finish);
    });

    await once(child, "spawn");
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (this.#closing) throw new Error("Connection closed");
    this.#group?.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  close(): Promise<void> {
    if (this.#closing) return this.#closing;

    this.#closing = this.#group?.stop() ?? Promise.resolve();
    this.onclose?.();

    return this.#closing;
  }

  #receive(line: string): void {
    const messages = parseMessages(line);

    // Servers print banners on stdout. They are kept with stderr, where they may explain a failure.
    if (messages.length === 0)
      this.#addToTail(line.slice(0, STDERR_LINE_BYTES), line.trim() && STDOUT_LABEL);

    for (const message of messages) this.onmessage?.(message as JSONRPCMessage);
  }

  #addToTail(line: string, label: string = ""): void {
    if (this.tail.push(line) > TAIL_LINES) this.tail.shift();
    this.#onStderr(label + line);
  }
}
