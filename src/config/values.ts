// The variables in a config's values, such as `${TOKEN}` and `${PORT:-8080}`.

export interface ExpansionRules {
  /** `$VAR`, `$$` and `$!` mean something, as in Pi's `env` and `headers`. */
  bare: boolean;
  /** Returns a variable's value, or undefined when it is unset. */
  lookup(name: string): string | undefined;
  /** Returns what to put for an unset variable with no default, or throws. */
  unset(name: string, written: string): string;
}

const BRACED_VARIABLE = /\$\{(?:env:)?([A-Za-z_]\w*)(\}|:-)|\$\{(input:[^}]{1,80})\}/y;
const BARE_VARIABLE = /\$(?:env:)?([A-Za-z_]\w*)/y;
/** Deeper defaults are left as text, which bounds the recursion. */
const MAX_DEFAULT_DEPTH = 20;

/** The offset of the brace that closes a default beginning at `from`, or -1. */
function findClosingBrace(text: string, from: number): number {
  for (let at = from, depth = 1; at < text.length; at++) {
    if (text[at] === "{") depth++;
    if (text[at] === "}" && --depth === 0) return at;
  }

  return -1;
}

interface Expansion {
  value: string;
  /** The offset after the text that `value` replaces. */
  end: number;
}

function matchVariable(text: string, at: number, bare: boolean): RegExpExecArray | null {
  BRACED_VARIABLE.lastIndex = at;
  BARE_VARIABLE.lastIndex = at;

  return BRACED_VARIABLE.exec(text) ?? (bare ? BARE_VARIABLE.exec(text) : null);
}

/** Expands what begins with the `$` at this offset. */
function expandDollar(text: string, at: number, rules: ExpansionRules, depth: number): Expansion {
  const match = matchVariable(text, at, rules.bare);

  if (!match) {
    const next = text.charAt(at + 1);
    const isEscape = rules.bare && /[$!]/.test(next);

    return isEscape ? { value: next, end: at + 2 } : { value: "$", end: at + 1 };
  }

  const [written, variable, ending, input] = match;
  const name = variable ?? input ?? "";
  const end = at + written.length;
  if (ending !== ":-") return { value: rules.lookup(name) ?? rules.unset(name, written), end };

  const closingBrace = findClosingBrace(text, end);
  if (closingBrace < 0) return { value: text.slice(at), end: text.length };

  const value =
    rules.lookup(name) ?? expandValueText(text.slice(end, closingBrace), rules, depth + 1);
  return { value, end: closingBrace + 1 };
}

/** Expands `${VAR}`, `${env:VAR}` and `${VAR:-default}`. A variable's value is never expanded again. */
export function expandValueText(text: string, rules: ExpansionRules, depth: number = 0): string {
  if (depth >= MAX_DEFAULT_DEPTH) return text;

  let result = "";
  let position = 0;

  for (let at = text.indexOf("$"); at >= 0; at = text.indexOf("$", position)) {
    const { value, end } = expandDollar(text, at, rules, depth);

    result += text.slice(position, at) + value;
    position = end;
  }

  return result + text.slice(position);
}

/** Writes text so that Pi's `env` and `headers` read it back unchanged. */
export function escapeValue(text: string): string {
  return text.replaceAll("$", "$$$$").replace(/^!/, "$$!");
}

/** The value without its escapes, so `$$5` gives `$5`. Undefined when it holds a variable. */
export function readLiteralValue(text: string, bare: boolean): string | undefined {
  let isLiteral = true;
  const lookup = (): string => {
    isLiteral = false;
    return "";
  };

  const literal = expandValueText(text, { bare, lookup, unset: lookup });
  return isLiteral ? literal : undefined;
}

const VARIABLE_IN_JSON =
  /\$\{(?:env:)?([A-Za-z_]\w*)(?:\}|:-)|(?<!\$)\$([A-Z_][A-Z0-9_]*)\b|"bearerTokenEnv":"(\w+)"/g;

/** The variables that are written anywhere in a value: as `${NAME}`, as `$CAPITALS`, or in `bearerTokenEnv`. */
export function listVariableNames(value: unknown): string[] {
  const matches = [...(JSON.stringify(value) ?? "").matchAll(VARIABLE_IN_JSON)];
  const names = matches.flatMap(([, braced, bare, bearer]) => braced ?? bare ?? bearer ?? []);

  return [...new Set(names)];
}
