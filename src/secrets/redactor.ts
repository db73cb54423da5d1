import { MASK, maskText } from "./mask.ts";

/** Shorter values turn up in ordinary text by chance. */
const SHORTEST = 4;
/** Text is cut before it is shown, so the start of a long value is also known in pieces. */
const PIECES = /.{64}/g;
const LONGEST_SHOWN = 32_768;
/** How much of each value the quick search looks for. A pattern of whole values could be too large to compile. */
const START_LENGTH = 16;

type StandIn = [value: string, standIn: string];

/** Keeps one server's secrets, and whatever its variables resolved to, out of the text that it sends back. */
export class Redactor {
  readonly #standIns = new Map<string, string>();
  #longestFirst: StandIn[] | undefined;
  #starts: RegExp | undefined;

  add(value: string, standIn: string = MASK): void {
    const bare = value.replace(/^(?:Bearer|Basic|Token) +/i, "");
    // A secret also shows up escaped, and a line at a time.
    const forms = [
      bare,
      encodeURIComponent(bare.toWellFormed()),
      JSON.stringify(bare).slice(1, -1),
    ];
    const pieces = bare.length > 1024 ? (bare.slice(0, LONGEST_SHOWN).match(PIECES) ?? []) : [];
    for (const form of [...forms, ...bare.split(/\r?\n/), ...pieces]) {
      if (form.length < SHORTEST || this.#standIns.has(form)) continue;
      this.#standIns.set(form, standIn);
      this.#longestFirst = undefined;
      this.#starts = undefined;
    }
  }

  /** Replaces only the values that were added. */
  known(text: string): string {
    return this.#replace(text, () => true);
  }

  /** For text that the model reads: the value `prod` leaves the word "products" alone. */
  knownWords(text: string): string {
    return this.#replace(
      text,
      (value, around) => !/^[a-z]{1,11}$/i.test(value) || !/[a-z]/i.test(around),
    );
  }

  /** Also masks whatever else looks like a secret. */
  all(text: string): string {
    return maskText(this.known(text));
  }

  /** Nearly all text holds no secret, and one search for all of them tells so quickly. */
  #mayHoldValue(text: string): boolean {
    if (this.#standIns.size === 0) return false;

    this.#starts ??= new RegExp(
      [...this.#standIns.keys()]
        .map((value) => value.slice(0, START_LENGTH).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"))
        .join("|"),
    );

    return this.#starts.test(text);
  }

  #replace(text: string, applies: (value: string, around: string) => boolean): string {
    if (!this.#mayHoldValue(text)) return text;

    this.#longestFirst ??= [...this.#standIns].sort(([a], [b]) => b.length - a.length);
    const found = new Map<number, StandIn>();
    for (const standIn of this.#longestFirst) {
      const [value] = standIn;
      for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length)) {
        if (!found.has(at) && applies(value, text.charAt(at - 1) + text.charAt(at + value.length)))
          found.set(at, standIn);
      }
    }
    let result = "";
    let position = 0;
    for (const [at, [value, standIn]] of [...found].sort(([a], [b]) => a - b)) {
      if (at >= position) result += text.slice(position, at) + standIn;
      position = Math.max(position, at + value.length);
    }
    return result + text.slice(position);
  }
}
