import { MASK } from "../../secrets/mask.ts";
import { someNestedValue } from "../../shared/json.ts";
import { MB } from "../../shared/limits.ts";

/** Shorter values turn up in ordinary text by chance. */
const MIN_PIECE_LENGTH = 4;
/** A longer value is remembered in pieces, so that it is found even when a log has only a part of it. */
const MAX_PIECE_LENGTH = 16;
/** Only the start of a longer line can be in a line of stderr, which is cut much sooner. */
const MAX_LINE_LENGTH = 64 * 1024;
const MAX_URL_LENGTH = 2048;

const BIT_COUNT = 2 * MB * 8;
const BITS_PER_PIECE = 6;

/** A value that was cut short ends in less than a whole piece. */
const CUT_VALUE = new RegExp(`${MASK}[^•]{1,${MAX_PIECE_LENGTH}}…$`);

const toHex = (character: string): string => character.charCodeAt(0).toString(16).padStart(4, "0");

/** The ways in which a log may write one line of a value. */
function listWrittenForms(line: string): Set<string> {
  const json = JSON.stringify(line).slice(1, -1);

  // Python's json.dumps escapes all but ASCII. .NET does so in capitals, and Go escapes only `<`, `>` and `&`.
  const forms = new Set([
    line,
    json,
    json.replace(/[^ -~]/g, (character) => `\\u${toHex(character)}`),
    json.replace(/[^ -~]|[<>&'+`]/g, (character) => `\\u${toHex(character).toUpperCase()}`),
    json.replace(/[<>&]/g, (character) => `\\u${toHex(character)}`),
  ]);

  // Python prints a request's bytes as b'\xd0\x9f'.
  forms.add(
    json.replace(/[^ -~]+/g, (run) => Buffer.from(run).toString("hex").replace(/../g, "\\x$&")),
  );

  if (line.length <= MAX_URL_LENGTH) forms.add(encodeURIComponent(line.toWellFormed()));

  return forms;
}

/**
 * Recognises the arguments and results of a server's calls in its stderr, however many calls ago they were.
 *
 * It is a Bloom filter: it has a fixed size, holds no text, and never forgets a value.
 * As it fills up, it masks more of the other text by mistake, but never less of the calls' data.
 */
export class CallDataFilter {
  readonly #bits = new Uint8Array(BIT_COUNT / 8);

  /** Remembers every string and number in the value. */
  remember(data: unknown): void {
    someNestedValue(data, (value) => {
      if (typeof value === "string" || typeof value === "number") this.#rememberText(String(value));

      return false;
    });
  }

  /** Puts a mask in place of each stretch of remembered data. */
  mask(text: string): string {
    let masked = "";
    let maskedUpTo = -1;

    for (let at = 0; at < text.length; at++) {
      const end = this.#findPieceEnd(text, at);

      if (end !== undefined) {
        if (at > maskedUpTo) masked += MASK;
        maskedUpTo = Math.max(maskedUpTo, end);
      }

      if (at >= maskedUpTo) masked += text[at];
    }

    return masked.replace(CUT_VALUE, `${MASK}…`);
  }

  #rememberText(text: string): void {
    for (const line of text.split(/\r?\n/)) {
      if (line.length < MIN_PIECE_LENGTH) continue;

      for (const form of listWrittenForms(line.slice(0, MAX_LINE_LENGTH))) {
        for (let at = 0; at < form.length; at += MAX_PIECE_LENGTH) {
          const end = Math.min(at + MAX_PIECE_LENGTH, form.length);

          // The last piece overlaps the one before it, so that it is not a short one.
          this.#visitPiece(form, Math.max(0, end - MAX_PIECE_LENGTH), end, "add");
        }
      }
    }
  }

  /** The end of the longest remembered piece that begins at `start`. */
  #findPieceEnd(text: string, start: number): number | undefined {
    const last = Math.min(start + MAX_PIECE_LENGTH, text.length);

    for (let end = last; end >= start + MIN_PIECE_LENGTH; end--)
      if (this.#visitPiece(text, start, end, "test")) return end;

    return undefined;
  }

  /** Sets or tests the bits of the piece from `start` to `end`. Returns whether all of them are set. */
  #visitPiece(text: string, start: number, end: number, action: "add" | "test"): boolean {
    // Two hashes in the manner of FNV-1a give the first bit, and the step to each next one.
    let first = 0x811c9dc5;
    let step = 0x9e3779b9;

    for (let at = start; at < end; at++) {
      const code = text.charCodeAt(at);

      first = Math.imul(first ^ code, 0x01000193);
      step = Math.imul(step ^ code, 0x85ebca6b);
      step ^= step >>> 15;
    }

    for (let count = 0; count < BITS_PER_PIECE; count++) {
      const bit = (first + Math.imul(count, step | 1)) & (BIT_COUNT - 1);
      const byte = this.#bits[bit >>> 3] ?? 0;
      const flag = 1 << (bit & 7);

      if (action === "add") this.#bits[bit >>> 3] = byte | flag;
      else if ((byte & flag) === 0) return false;
    }

    return true;
  }
}
