// Finds the secrets in a shell script, and puts a variable in place of each one without changing what the script does.

import { MASK, maskScript } from "../secrets/mask.ts";
import type { MaskReason } from "../secrets/secret-names.ts";
import { getProgramName } from "../shared/launchers.ts";

export interface ScriptSecret {
  secret: string;
  why: MaskReason;
  /** Its offset in the script. */
  start: number;
}

type Quote = "'" | '"' | "";

/** fish is left out, because it has no `${NAME}`. */
const POSIX_SHELL = /^(?:ba|da|z|k|a)?sh$/;

/**
 * The index of the argument that is a script, if its shell gets the server's environment.
 * A shell behind `docker`, `ssh` or `sudo` does not, so a variable would be empty there.
 */
export function findShellScript(command: unknown, args: unknown[]): number | undefined {
  const words = [command, ...args].map(String);
  let at = 0;

  if (getProgramName(words[0] ?? "") === "env") {
    at++;
    while (/^\w+=/.test(words[at] ?? "")) at++;
  }

  if (!POSIX_SHELL.test(getProgramName(words[at] ?? ""))) return undefined;

  let hasCommandFlag = false;

  for (at++; /^[-+]/.test(words[at] ?? ""); at++) {
    const option = words[at] ?? "";

    hasCommandFlag ||= /^-[a-z]*c/.test(option);

    // As in `-o pipefail`, the next word belongs to this option.
    if (/^[-+][a-z]*o$|^--(?:rcfile|init-file)$/i.test(option)) at++;
  }

  return hasCommandFlag && at < words.length ? at - 1 : undefined;
}

/** What a screen would mask in the script, in order. */
export function findScriptSecrets(script: string): ScriptSecret[] {
  const suspicions = new Map<string, MaskReason>();

  const masked = maskScript(script, (secret, why) => {
    suspicions.set(secret, why);

    return MASK;
  });

  // The text between the masks tells where each secret was.
  const [opening = "", ...textsAfter] = masked.split(MASK);
  const longestFirst = [...suspicions].sort(([a], [b]) => b.length - a.length);
  const found: ScriptSecret[] = [];
  let start = opening.length;

  for (const textAfter of textsAfter) {
    const match = longestFirst.find(([secret]) => script.startsWith(secret + textAfter, start));
    if (!match) break;

    const [secret, why] = match;

    found.push({ secret, why, start });
    start += secret.length + textAfter.length;
  }

  return found;
}

/** An escaped character, or a simple `${…}` or `$(…)`. None of these opens or closes a quote. */
const SELF_CONTAINED = /\\.|\$\{[^{}'"`\\]*\}|\$\([^()'"`\\#]*\)/sy;
const COMMENT = /(?<=^|[\s;&|()])#.*\n/y;

/** Syntax with quoting rules of its own, such as a here-document, or a variable whose name the secret would continue. */
const UNCLEAR = /`|\\$|\$[{(']|\$\w*$|<<|\(\(|(?<=^|[\s;&|()])#/y;
const UNCLEAR_IN_QUOTES = /`|\\$|\$[{(]|\$\w*$/y;

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;

  return pattern.exec(text)?.[0];
}

/** The quote that is still open at the end of this text. Undefined when we can't be sure. */
function findOpenQuote(text: string): Quote | undefined {
  let quote: Quote = "";

  for (let at = 0; at < text.length; at++) {
    const char = text[at];

    if (quote === "'") {
      if (char === "'") quote = "";
      continue;
    }

    const comment: string | undefined = quote ? undefined : matchAt(COMMENT, text, at);
    const skipped = matchAt(SELF_CONTAINED, text, at) ?? comment;

    if (skipped) at += skipped.length - 1;
    else if (matchAt(quote ? UNCLEAR_IN_QUOTES : UNCLEAR, text, at)) return undefined;
    else if (char === quote) quote = "";
    else if (!quote && (char === "'" || char === '"')) quote = char;
  }

  return quote;
}

/** Whether the shell takes the secret letter for letter. `after` is the rest of the script. */
function isLiteral(secret: string, quote: Quote, after: string): boolean {
  if (quote === "'") return !secret.includes("'");
  if (quote === '"') return !/["$`\\]/.test(secret);

  // In `TOKEN=abc"def"`, we have found only a part of the secret.
  const isWhole = !/^["'\\,}]/.test(after) || after.startsWith("\\\n");

  // In `TOKEN=abc 1234>file`, digits name a file descriptor.
  const isDescriptor = /^\d+$/.test(secret) && /^[<>]/.test(after);

  return /^[\w@%+=:./!-]+$/.test(secret) && isWhole && !isDescriptor;
}

/**
 * The script with a variable in the secret's place, or unchanged where that could change what it does.
 * `store` keeps the secret, and returns its `${NAME}`.
 */
export function replaceWithVariable(
  script: string,
  { secret, start }: ScriptSecret,
  store: () => string,
): string {
  const before = script.slice(0, start);
  const after = script.slice(start + secret.length);
  const quote = findOpenQuote(before);

  if (quote === undefined || !isLiteral(secret, quote, after)) return script;

  if (quote === '"') return before + store() + after;

  // Double quotes keep the shell from splitting the value into words.
  const variable = `"${store()}"`;

  if (quote === "") return before + variable + after;

  // A variable means nothing inside single quotes, so they close before it and open again after it.
  const opening = before.endsWith("'") ? before.slice(0, -1) : `${before}'`;
  const closing = after.startsWith("'") ? after.slice(1) : `'${after}`;

  return opening + variable + closing;
}
