// Works out the text of a script's word, as far as that is possible without running anything.
// What can't be known is left as text that starts with `$`.
import { dirname } from "node:path";
import { findPartEnd, type Token } from "./shell-tokens.ts";

export const UNKNOWN_VALUE = "$?";
export const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;

/** Marks where the shell splits the value of an unquoted variable. No argument can hold this character. */
const WORD_BREAK = "\0";
const MAX_WORD_LENGTH = 32 * 1024;
/** Limits how deeply `${A:-${B:-…}}` can nest, and so the recursion. */
const MAX_DEFAULT_LENGTH = 1024;

const BARE_VARIABLE = /^\$(?:[A-Za-z_]\w*|[\d@*])/;
const BRACED_VARIABLE = /^(\w+|[@*])(?:\[0\])?(?:(:?[-=+?])(.*)|(%\/\*))?$/s;

export interface ShellValues {
  readVariable(name: string): string | undefined;
  /** What the script inside a `$(…)` prints. */
  readOutput(script: Token): string;
}

/** `inner` is the text between `${` and `}`. */
function expandVariable(inner: Token, values: ShellValues): string {
  const [, name, operator = "", operand = "", dropsLastPart] =
    BRACED_VARIABLE.exec(inner.source) ?? [];
  if (!name || operand.length > MAX_DEFAULT_LENGTH) return UNKNOWN_VALUE;

  const value = values.readVariable(name);
  const offset = inner.offset + inner.source.length - operand.length;
  const expandOperand = (): string => expandParts({ source: operand, offset }, values, false);

  if (operator.endsWith("+")) return value ? expandOperand() : "";
  if (value) return dropsLastPart ? dirname(value) : value;
  if (/[-=]/.test(operator) && operand) return expandOperand();

  // It is unset now, but a file that the script sources may set it.
  return `$${name}`;
}

/** The value of a variable or a substitution. Undefined for any other part. */
function expandValue({ source, offset }: Token, values: ShellValues): string | undefined {
  const unwrap = (start: number, end?: number): Token => ({
    source: source.slice(start, end),
    offset: offset + start,
  });

  if (source.startsWith("$((")) return "0";
  if (source.startsWith("$(")) return values.readOutput(unwrap(2, -1));
  if (source.startsWith("`")) return values.readOutput(unwrap(1, -1));
  if (source.startsWith("${")) return expandVariable(unwrap(2, -1), values);

  return BARE_VARIABLE.test(source) ? expandVariable(unwrap(1), values) : undefined;
}

function expandPart(part: Token, values: ShellValues, isQuoted: boolean): string {
  const { source, offset } = part;

  const value = expandValue(part, values);
  if (value !== undefined) return isQuoted ? value : value.replace(/\s+/g, WORD_BREAK);

  if (source.startsWith('"'))
    return expandParts({ source: source.slice(1, -1), offset: offset + 1 }, values, true);
  if (source.startsWith("'") && !isQuoted) return source.slice(1, -1);

  // Any other backslash is kept, since it may be part of a path on Windows.
  return source.replace(/^\\(?=[ "'$])|^\\\n/, "");
}

function expandParts({ source, offset }: Token, values: ShellValues, isQuoted: boolean): string {
  let text = "";

  for (let at = 0; at < source.length && text.length < MAX_WORD_LENGTH; ) {
    const [variable] = BARE_VARIABLE.exec(source.slice(at)) ?? [];
    const isApostrophe = isQuoted && source[at] === "'";
    const length = variable?.length ?? (isApostrophe ? 1 : findPartEnd(source, at) - at);

    const part = { source: source.slice(at, at + length), offset: offset + at };
    text += expandPart(part, values, isQuoted);
    at += length;
  }

  return text;
}

/** The words that one token becomes. With `RUN="npx -y"`, the token `$RUN` becomes two. */
export function expandToken(token: Token, values: ShellValues): string[] {
  const home = values.readVariable("HOME") ?? "~";
  const text = expandParts(token, values, false).replace(/(?<=^|^\w+=)~(?=\/|$)/, () => home);

  if (ASSIGNMENT.test(token.source)) return [text.replaceAll(WORD_BREAK, " ")];

  return text.includes(WORD_BREAK) ? text.split(WORD_BREAK).filter(Boolean) : [text];
}
