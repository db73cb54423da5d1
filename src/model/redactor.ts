import { MASK, maskText } from "./mask.ts";

/** Shorter values turn up in ordinary text by chance. */
const SHORTEST = 4;

/** Keeps one server's secrets, and whatever its variables resolved to, out of the text that it sends back. */
export class Redactor {
  /** Each known value, with what stands in for it. */
  readonly #standIns = new Map<string, string>();
  #pattern: RegExp | undefined;

  add(value: string, standIn: string = MASK): void {
    const bare = value.replace(/^(?:Bearer|Basic|Token) +/i, "");
    // A secret also shows up escaped, and a line at a time.
    const forms = [bare, encodeURIComponent(bare.toWellFormed()), JSON.stringify(bare).slice(1, -1)];
    for (const form of [...forms, ...bare.split(/\r?\n/)]) {
      if (form.length < SHORTEST || this.#standIns.has(form)) continue;
      this.#standIns.set(form, standIn);
      this.#pattern = undefined;
    }
  }

  /** Replaces only the values that were added. */
  known(text: string): string {
    if (this.#standIns.size === 0) return text;
    this.#pattern ??= new RegExp(
      [...this.#standIns.keys()]
        .sort((a, b) => b.length - a.length)
        .map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"))
        .join("|"),
      "g",
    );
    return text.replace(this.#pattern, (value) => this.#standIns.get(value) ?? MASK);
  }

  /** Also masks whatever else looks like a secret. */
  all(text: string): string {
    return maskText(this.known(text));
  }
}
