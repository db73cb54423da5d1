export interface Grammar {
  /** `$VAR`, `$$` and `$!` mean something, as in Pi's `env` and `headers`. */
  bare: boolean;
  /** Returns a variable's value, or undefined when it is unset. */
  lookup(name: string): string | undefined;
  /** Returns what to put for an unset variable with no default, or throws. */
  unset(name: string, written: string): string;
}

const BRACED = /\$\{(?:env:)?([A-Za-z_]\w*)(\}|:-)|\$\{(input:[^}]{1,80})\}/y;
const BARE = /\$(?:env:)?([A-Za-z_]\w*)/y;
/** Deeper defaults are left as text, which bounds the recursion. */
const DEEPEST = 20;

/** The offset of the brace that closes a default beginning at `from`, or -1. */
function closingBrace(text: string, from: number): number {
  for (let at = from, depth = 1; at < text.length; at++) {
    if (text[at] === "{") depth++;
    if (text[at] === "}" && --depth === 0) return at;
  }
  return -1;
}

/** Expands `${VAR}`, `${env:VAR}` and `${VAR:-default}` in one pass: what a variable yields is never read again. */
export function expand(text: string, grammar: Grammar, depth: number = 0): string {
  let result = "";
  let position = 0;
  for (let at = text.indexOf("$"); at >= 0 && depth < DEEPEST; at = text.indexOf("$", position)) {
    result += text.slice(position, at);
    BRACED.lastIndex = BARE.lastIndex = at;
    const match = BRACED.exec(text) ?? (grammar.bare ? BARE.exec(text) : null);
    if (!match) {
      const escaped = grammar.bare && /[$!]/.test(text[at + 1] ?? "");
      result += escaped ? text[at + 1] : "$";
      position = at + (escaped ? 2 : 1);
      continue;
    }
    const name = match[1] ?? match[3] ?? "";
    position = at + match[0].length;
    if (match[2] !== ":-") {
      result += grammar.lookup(name) ?? grammar.unset(name, match[0]);
      continue;
    }
    const end = closingBrace(text, position);
    if (end < 0) return result + text.slice(at);
    result += grammar.lookup(name) ?? expand(text.slice(position, end), grammar, depth + 1);
    position = end + 1;
  }
  return result + text.slice(position);
}

/** Writes text so that Pi's `env` and `headers` read it back unchanged. */
export function escapeValue(text: string): string {
  return text.replaceAll("$", "$$$$").replace(/^!/, "$$!");
}

/** What a value stands for. Undefined when it holds a variable. */
export function literalOf(text: string, bare: boolean): string | undefined {
  let isLiteral = true;
  const lookup = (): string => {
    isLiteral = false;
    return "";
  };
  const literal = expand(text, { bare, lookup, unset: lookup });
  return isLiteral ? literal : undefined;
}

/** The variables that are written anywhere in a value, as `${NAME}` or `$CAPITALS`. */
export function variablesIn(value: unknown): string[] {
  const uses = (JSON.stringify(value) ?? "").matchAll(
    /\$\{(?:env:)?([A-Za-z_]\w*)(?:\}|:-)|(?<!\$)\$([A-Z_][A-Z0-9_]*)\b|"bearerTokenEnv":"(\w+)"/g,
  );
  return [
    ...new Set([...uses].flatMap(([, braced, bare, named]) => braced ?? bare ?? named ?? [])),
  ];
}
