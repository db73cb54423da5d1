const NEWLINE = 10;
const EDGE_BYTES = 512;

export interface LineHandlers {
  onLine(line: string): void;
  /** A line past the limit, of which only the two ends were kept. */
  onTooLong(head: string, tail: string): void;
}

/** Splits a byte stream into lines in linear time, holding at most `limit` bytes. */
export class LineReader {
  readonly #limit: number;
  readonly #handlers: LineHandlers;
  #pieces: Buffer[] = [];
  #length = 0;
  #head: string | undefined;

  constructor(limit: number, handlers: LineHandlers) {
    this.#limit = limit;
    this.#handlers = handlers;
  }

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      if (this.#length === 0 && end - start <= this.#limit) {
        this.#emit(chunk.toString("utf8", start, end));
      } else {
        this.#hold(chunk.subarray(start, end));
        this.flush();
      }
      start = end + 1;
    }
    this.#hold(chunk.subarray(start));
  }

  /** Ends the current line. */
  flush(): void {
    const [text, head] = [Buffer.concat(this.#pieces).toString(), this.#head];
    this.#pieces = [];
    this.#length = 0;
    this.#head = undefined;
    if (head !== undefined) this.#handlers.onTooLong(head, text);
    else this.#emit(text);
  }

  #emit(text: string): void {
    if (/\S/.test(text)) this.#handlers.onLine(text.endsWith("\r") ? text.slice(0, -1) : text);
  }

  #hold(piece: Buffer): void {
    if (piece.length === 0) return;
    this.#pieces.push(piece);
    this.#length += piece.length;
    if (this.#length <= this.#limit) return;
    this.#head ??= Buffer.concat(this.#pieces, Math.min(this.#length, EDGE_BYTES)).toString();
    this.#pieces = [
      Buffer.concat(
        this.#pieces.slice(-EDGE_BYTES).map((part) => part.subarray(-EDGE_BYTES)),
      ).subarray(-EDGE_BYTES),
    ];
  }
}

/** The id of a response too long to parse. Serializers put it before or after the result. */
export function responseIdIn(head: string, tail: string): number | undefined {
  const version = String.raw`"jsonrpc"\s*:\s*"2\.0"`;
  const id = String.raw`"id"\s*:\s*(\d+)`;
  const first = new RegExp(
    String.raw`^\s*\{\s*(?:${version}\s*,\s*)?${id}\s*,\s*"(?:jsonrpc|result|error)"`,
  ).exec(head);
  const last = new RegExp(String.raw`${id}\s*(?:,\s*${version}\s*)?\}\s*$`).exec(tail);
  const found = first ?? last;
  return found ? Number(found[1]) : undefined;
}
