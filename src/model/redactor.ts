import { MASK, maskText } from "./mask.ts";

/** Shorter values turn up in ordinary text by chance. */
const SHORTEST = 4;
/** Text is cut before it is shown, so the start of a long value is also known in pieces. */
const PIECES = /.{64}/g;
const LONGEST_SHOWN = 32_768;

type StandIn = [value: string, standIn: string];

/** Keeps one server's secrets, and whatever its variables resolved to, out of the text that it sends back. */
export class Redactor {
  readonly #standIns = new Map<string, string>();
  #longestFirst: StandIn[] | undefined;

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

  #replace(text: string, applies: (value: string, around: string) => boolean): string {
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
