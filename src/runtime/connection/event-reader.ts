import { BoundedText, type Oversized } from "./framing.ts";

const LF = 10;
const CR = 13;
const SPACE = 32;
const COLON = 58;
const NEWLINE = Buffer.from("\n");

/** The limit for a line that is not data, such as an id or a comment. A longer line is ignored. */
const LONGEST_FIELD_BYTES = 64 * 1024;

export interface SseEvent {
  id?: string;
  event?: string;
  retry?: string;
  data: string | Oversized;
}

/**
 * Splits a stream of server-sent events, holding at most `limit` bytes of data.
 * The usual parsers give up at an oversized event. This one reads past it to the next.
 */
export class EventReader {
  readonly #data: BoundedText;
  /** The current line, until it turns out to be data. */
  readonly #line = new BoundedText(LONGEST_FIELD_BYTES);
  #fields: Omit<SseEvent, "data"> = {};
  /** The current line's field name with its colon, once that has been read. */
  #prefix: string | undefined;
  #isData = false;
  #isAtValueStart = false;
  #dataLines = 0;
  #endedWithCr = false;

  constructor(limit: number) {
    this.#data = new BoundedText(limit);
  }

  /** The data of the unfinished event, if it is already past the limit. */
  get oversized(): Oversized | undefined {
    return this.#data.oversized;
  }

  /** Returns the events that this chunk completes. */
  push(chunk: Buffer): SseEvent[] {
    if (chunk.length === 0) return [];

    const events: SseEvent[] = [];
    let start = this.#endedWithCr && chunk[0] === LF ? 1 : 0;

    this.#endedWithCr = chunk.at(-1) === CR;

    for (const end of findLineEnds(chunk, start)) {
      this.#readPiece(chunk.subarray(start, end));
      events.push(...this.#endLine());
      start = chunk[end] === CR && chunk[end + 1] === LF ? end + 2 : end + 1;
    }

    this.#readPiece(chunk.subarray(start));

    return events;
  }

  /** Some servers end the stream without the blank line after their last event. */
  end(): SseEvent[] {
    return [...this.#endLine(), ...this.#endEvent()];
  }

  #readPiece(piece: Buffer): void {
    let value = this.#prefix === undefined ? this.#readPrefix(piece) : piece;
    if (value.length === 0) return;

    if (this.#isAtValueStart && value[0] === SPACE) value = value.subarray(1);
    this.#isAtValueStart = false;

    if (this.#isData) this.#data.push(value);
    else this.#line.push(value);
  }

  /** Reads up to the line's first colon, and returns the rest of the piece. */
  #readPrefix(piece: Buffer): Buffer {
    const colon = piece.indexOf(COLON);
    const end = colon < 0 ? piece.length : colon + 1;

    this.#line.push(piece.subarray(0, end));

    if (colon >= 0) {
      const prefix = this.#line.take();

      // A stream may start with a byte order mark.
      this.#prefix = typeof prefix === "string" ? prefix.replace(/^\uFEFF/, "") : "";
      this.#isData = this.#prefix === "data:";
      this.#isAtValueStart = true;
      if (this.#isData && this.#dataLines++ > 0) this.#data.push(NEWLINE);
    }

    return piece.subarray(end);
  }

  #endLine(): SseEvent[] {
    const prefix = this.#prefix;
    const value = this.#line.take();

    this.#prefix = undefined;

    if (typeof value !== "string") return [];
    if (prefix === undefined && value === "") return this.#endEvent();

    if (prefix === "id:" && !value.includes("\0")) this.#fields.id = value;
    if (prefix === "event:") this.#fields.event = value;
    if (prefix === "retry:" && /^\d+$/.test(value)) this.#fields.retry = value;

    return [];
  }

  #endEvent(): SseEvent[] {
    const isEmpty = this.#dataLines === 0 && Object.keys(this.#fields).length === 0;
    const event = { ...this.#fields, data: this.#data.take() };

    this.#fields = {};
    this.#dataLines = 0;

    return isEmpty ? [] : [event];
  }
}

/** A line ends with CR, LF or both. For both, this gives the position of the CR. */
function* findLineEnds(chunk: Buffer, from: number): Generator<number> {
  let cr = chunk.indexOf(CR, from);
  let lf = chunk.indexOf(LF, from);

  while (cr >= 0 || lf >= 0) {
    const isCr = cr >= 0 && (lf < 0 || cr < lf);
    const end = isCr ? cr : lf;

    yield end;

    if (isCr) cr = chunk.indexOf(CR, end + 1);
    if (!isCr || lf === end + 1) lf = chunk.indexOf(LF, lf + 1);
  }
}
