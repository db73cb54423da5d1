import { MASK, maskText } from "./mask.ts";

/** Shorter values turn up in ordinary text by chance. */
const MIN_LENGTH = 4;

/** Text is truncated before it is shown, which can cut a long value in two. So we also look for its pieces. */
const LONG_VALUE_LENGTH = 1024;
const PIECES = /.{64}/g;
const MAX_SHOWN_LENGTH = 32_768;

/** How much of each value the quick search looks for. A pattern of whole values could be too large to compile. */
const START_LENGTH = 16;

type Replacement = [value: string, replacement: string];

/** The forms in which a server may repeat a value: whole, escaped, line by line, or in pieces. */
function listForms(value: string): string[] {
  const isLong = value.length > LONG_VALUE_LENGTH;
  const pieces = isLong ? value.slice(0, MAX_SHOWN_LENGTH).match(PIECES) : undefined;

  return [
    value,
    encodeURIComponent(value.toWellFormed()),
    JSON.stringify(value).slice(1, -1),
    ...value.split(/\r?\n/),
    ...(pieces ?? []),
  ];
}

/** Keeps one server's secrets, and whatever its variables resolved to, out of the text that it sends back. */
export class Redactor {
  readonly #replacements = new Map<string, string>();
  #longestFirst: Replacement[] | undefined;
  #starts: RegExp | undefined;

  add(value: string, replacement: string = MASK): void {
    const withoutScheme = value.replace(/^(?:Bearer|Basic|Token) +/i, "");

    for (const form of listForms(withoutScheme)) {
      if (form.length < MIN_LENGTH || this.#replacements.has(form)) continue;

      this.#replacements.set(form, replacement);
      this.#longestFirst = undefined;
      this.#starts = undefined;
    }
  }

  /** Replaces only the values that were added. */
  redactKnownValues(text: string): string {
    return this.#replace(text, () => true);
  }

  /** For text that the model reads: the value `prod` leaves the word "products" alone. */
  redactKnownWords(text: string): string {
    return this.#replace(
      text,
      (value, neighbours) => !/^[a-z]{1,11}$/i.test(value) || !/[a-z]/i.test(neighbours),
    );
  }

  /** Also masks whatever else looks like a secret. */
  redactAllSecrets(text: string): string {
    return maskText(this.redactKnownValues(text));
  }

  /** Nearly all text holds no secret, and one search for all of them tells so quickly. */
  #mayHoldValue(text: string): boolean {
    if (this.#replacements.size === 0) return false;

    this.#starts ??= new RegExp(
      [...this.#replacements.keys()]
        .map((value) => value.slice(0, START_LENGTH).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"))
        .join("|"),
    );

    return this.#starts.test(text);
  }

  #replace(text: string, applies: (value: string, neighbours: string) => boolean): string {
    if (!this.#mayHoldValue(text)) return text;

    this.#longestFirst ??= [...this.#replacements].sort(([a], [b]) => b.length - a.length);

    const found = new Map<number, Replacement>();

    for (const [value, replacement] of this.#longestFirst) {
      for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length)) {
        const neighbours = text.charAt(at - 1) + text.charAt(at + value.length);

        if (!found.has(at) && applies(value, neighbours)) found.set(at, [value, replacement]);
      }
    }

    let result = "";
    let position = 0;

    // Where two values overlap, the first one's replacement covers both.
    for (const [at, [value, replacement]] of [...found].sort(([a], [b]) => a - b)) {
      if (at >= position) result += text.slice(position, at) + replacement;
      position = Math.max(position, at + value.length);
    }

    return result + text.slice(position);
  }
}
