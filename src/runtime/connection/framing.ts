import { MessageOutline } from "./message-outline.ts";

const NEWLINE = 10;
const HEAD_BYTES = 512;

/** What is left of a text that was past the limit. */
export interface Oversized {
  head: string;
  outline: MessageOutline;
}

/**
 * Collects one text from its pieces. Past `limit` bytes, it keeps only the start and an outline.
 */
export class BoundedText {
  readonly #limit: number;
  #pieces: Buffer[] = [];
  #length = 0;
  #oversized: Oversized | undefined;

  constructor(limit: number) {
    this.#limit = limit;
  }

  get isEmpty(): boolean {
    return this.#length === 0;
  }

  get oversized(): Oversized | undefined {
    return this.#oversized;
  }

  push(piece: Buffer): void {
    if (piece.length === 0) return;

    this.#pieces.push(piece);
    this.#length += piece.length;
    if (this.#length <= this.#limit) return;

    this.#oversized ??= {
      head: Buffer.concat(this.#pieces, Math.min(this.#length, HEAD_BYTES)).toString(),
      outline: new MessageOutline(),
    };

    for (const held of this.#pieces) this.#oversized.outline.push(held);

    this.#pieces = [];
  }

  /** Returns what was collected, and starts the next text. */
  take(): string | Oversized {
    const collected = this.#oversized ?? Buffer.concat(this.#pieces).toString();

    this.#pieces = [];
    this.#length = 0;
    this.#oversized = undefined;

    return collected;
  }
}

export interface LineHandlers {
  onLine(line: string): void;
  onTooLong(line: Oversized): void;
}

/** Splits a byte stream into lines in linear time, holding at most `limit` bytes. */
export class LineReader {
  readonly #limit: number;
  readonly #handlers: LineHandlers;
  readonly #line: BoundedText;

  constructor(limit: number, handlers: LineHandlers) {
    this.#limit = limit;
    this.#handlers = handlers;
    this.#line = new BoundedText(limit);
  }

  push(chunk: Buffer): void {
    let start = 0;

    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      if (this.#line.isEmpty && end - start <= this.#limit) {
        this.#emit(chunk.toString("utf8", start, end));
      } else {
        this.#line.push(chunk.subarray(start, end));
        this.flush();
      }

      start = end + 1;
    }

    this.#line.push(chunk.subarray(start));
  }

  /** Ends the current line. */
  flush(): void {
    const line = this.#line.take();

    if (typeof line === "string") this.#emit(line);
    else this.#handlers.onTooLong(line);
  }

  #emit(text: string): void {
    if (/\S/.test(text)) this.#handlers.onLine(text.endsWith("\r") ? text.slice(0, -1) : text);
  }
}
