import { type JsonObject, objectOr, parseJson } from "../../shared/json.ts";
import { MB } from "../../shared/limits.ts";

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const SPACE = 0x20;

const LONGEST_STRING_BYTES = 1024;
const LONGEST_OUTLINE_BYTES = MB;

/**
 * Reads a message that is too large to hold, and keeps only its top level.
 * For example, `{"result":{"content":[…]},"id":7}` becomes `{"result":{},"id":7}`.
 * That is enough to tell which request it belongs to, wherever its id is.
 */
export class MessageOutline {
  readonly #kept: number[] = [];
  #depth = 0;
  /** The depth of a message's own fields: 1, or 2 in a batch. */
  #fieldDepth = 1;
  /** Where the open string's content starts in `#kept`. Undefined outside a string. */
  #stringStart: number | undefined;
  #isEscaped = false;

  push(piece: Buffer): void {
    for (let at = 0; at < piece.length; at++) {
      const byte = piece[at] as number;

      if (this.#stringStart === undefined) this.#readOutsideString(byte);
      else this.#readInsideString(byte, this.#stringStart);
    }
  }

  /** Whether the part that was read so far shows a request or a notification. */
  get isRequestOrNotification(): boolean {
    return /"(?:method|params)":/.test(this.#text());
  }

  /** The outline of each message. It is empty if the text was not JSON-RPC. */
  messages(): JsonObject[] {
    const values = [parseJson(this.#text())].flat();

    return values.map(objectOr).filter(({ jsonrpc }) => jsonrpc === "2.0");
  }

  #text(): string {
    return Buffer.from(this.#kept).toString().trimStart();
  }

  #readOutsideString(byte: number): void {
    if (byte <= SPACE) return;

    if (byte === OPEN_BRACKET && this.#depth === 0) this.#fieldDepth = 2;
    if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) this.#depth--;

    this.#keep(byte);

    if (byte === OPEN_BRACE || byte === OPEN_BRACKET) this.#depth++;
    if (byte === QUOTE) this.#stringStart = this.#kept.length;
  }

  #readInsideString(byte: number, start: number): void {
    const isEnd = byte === QUOTE && !this.#isEscaped;
    const isTooLong = this.#kept.length - start > LONGEST_STRING_BYTES;

    this.#isEscaped = byte === BACKSLASH && !this.#isEscaped;

    if (isEnd) this.#stringStart = undefined;

    // A long string is emptied, because a cut could fall inside an escape.
    if (isEnd && isTooLong) this.#kept.length = start;
    if (isEnd || !isTooLong) this.#keep(byte);
  }

  #keep(byte: number): void {
    if (this.#depth <= this.#fieldDepth && this.#kept.length < LONGEST_OUTLINE_BYTES)
      this.#kept.push(byte);
  }
}
