import { isObject, mapValues } from "./json.ts";
import { wordsOfName } from "./text.ts";

export const MASK = "••••";

/** Told each secret that is masked. */
type Found = (secret: string) => void;

const SECRET_WORD =
  /(?:token|secrets?|passw(?:or)?d|passphrase|(?:api|access|private|secret|app|auth|license|master|signing|encryption)keys?|credentials?|authorization|cookie)$|^(?:keys?|pass|pwd?|pat|auth|bearer|jwt|dsn|sig|signature)$/;
const POINTER_WORD =
  /^(?:file|path|dir|url|uri|env|var|name|type|mode|method|endpoint|error|exception)$/;

/** `API_KEY` and `dbPassword` name secrets; `MAX_TOKENS` and `KEY_FILE` don't. */
export function isSecretName(name: string): boolean {
  const words = wordsOfName(name);
  // A webhook's address is all that it takes to post to it.
  if (words.includes("webhook") && ["webhook", "url"].includes(words.at(-1) ?? "")) return true;
  return (
    name !== "PWD" &&
    words.some((word) => SECRET_WORD.test(word)) &&
    !POINTER_WORD.test(words.at(-1) ?? "")
  );
}

/** A variable that the model may need to read in a description, such as a folder or a region. */
export function isPlainSetting(name: string, value: string): boolean {
  const isSettingName =
    /(?:^|_)(?:REGION|ZONE|ENV|STAGE|MODE|LEVEL|LANG|LOCALE|HOST|USER|PROFILE)$/.test(name);
  return isSettingName || value.length < 8 || /^(?:[~.]*\/|[A-Za-z]:\\)/.test(value);
}

const PLACEHOLDER =
  /<[A-Za-z][\w -]{1,60}>|\$\{input:[^}]{1,80}\}|(?<![\w{$])(?:(?:[a-z]{2,6}[_-]){0,2}(?:YOUR|your)[_-][\w-]{1,60}|(?:INSERT|REPLACE|ENTER)_\w{1,60}|[A-Z_]{1,60}_HERE\b)|\/(?:path\/to|Users\/username)\/[\w./-]{1,80}/g;

/** Text that a README left for its reader to fill in, such as `YOUR_KEY` or `<token>`. */
export function placeholdersIn(text: string): string[] {
  return [...new Set(text.match(PLACEHOLDER))];
}

/** Masks a value that is a secret, leaving what isn't: a scheme, `${VARIABLES}` and placeholders. */
function hide(value: string, found?: Found): string {
  const [, scheme = "", rest = ""] = /^((?:Bearer|Basic|Token) +)?(.*)$/is.exec(value) ?? [];
  if (rest === "" || placeholdersIn(rest)[0] === rest || /^\$(?:env:)?[A-Z_][A-Z0-9_]*$/.test(rest))
    return value;
  const pieces = rest.split(/(\$\{(?:env:)?\w+(?:\}|:-))/).map((piece, index) => {
    const literal = index > 0 ? piece.replace(/(?<!\})\}+$/, "") : piece;
    if (index % 2 === 1 || /^[\s:/.-]*$/.test(literal)) return piece;
    found?.(literal);
    return MASK + piece.slice(literal.length);
  });
  return scheme + pieces.join("");
}

function looksGenerated(word: string): boolean {
  if (/^(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z])[-_].{12}/.test(word) && /\d/.test(word))
    return true;
  if (/^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(word)) return true;
  return word
    .split(/[-_]/)
    .some((part) => part.length >= 16 && /\d[A-Za-z]/.test(part) && /[A-Za-z]\d/.test(part));
}

const NAME = /(?<![\w.-])([\w.-]{1,64})(\\?["']?\s{0,3}[:=]\s{0,3}| +)/g;
const VALUE = /(\\?["'])(.*?)\1|((?:(?:Bearer|Basic|Token) +)?(?:\$\{[^}\s]*\}|[^\s"'&;,}])+)/iy;

/** What follows the colon in "Missing token: set GITHUB_TOKEN first", or in "Missing token: GITHUB_TOKEN". */
const PROSE = /^(?:[a-z]{1,12} [a-zA-Z]|[A-Z]+(?:_[A-Z]+)+\b)/;

/** Masks the value in `name=value`, `"name": "value"`, `--name value` and `Bearer value`. */
function maskNamedValues(text: string, found?: Found): string {
  let masked = "";
  let position = 0;
  for (const { 0: lead, 1: name = "", 2: separator = "", index } of text.matchAll(NAME)) {
    const bySpace = separator.trim() === "";
    const introduces = bySpace
      ? name === "Bearer" || (name.startsWith("-") && isSecretName(name))
      : isSecretName(name);
    if (index < position || !introduces || text.slice(index - 2, index) === "${") continue;
    VALUE.lastIndex = index + lead.length;
    const value = VALUE.exec(text);
    if (!value || /^(?:--|[[{]|\$\()/.test(value[0])) continue;
    if (
      /^: +$/.test(separator) &&
      !value[1] &&
      PROSE.test(text.slice(value.index, value.index + 64))
    )
      continue;
    const quote = value[1] ?? "";
    masked +=
      text.slice(position, value.index) + quote + hide(value[2] ?? value[3] ?? "", found) + quote;
    position = value.index + value[0].length;
  }
  return masked + text.slice(position);
}

/** The part of a URL before `@`. A password may hold a slash, unless what follows the colon is a port. */
const LOGIN =
  /(:\/\/[^\s/:@]{0,256}:(?!(?:\d+|\$\{[^}]{1,80}\})\/)|:\/\/)([^\s/]{1,512}|(?<=:)[^\s"'@]{1,512})@/g;

/** Masks what looks like a secret in free text: a command line, a URL, a log line. */
export function maskText(text: string, found?: Found): string {
  const withoutLogins = text
    .replace(LOGIN, (_, start: string, password: string) => `${start}${hide(password, found)}@`)
    .replace(
      /\b(Cookie: ?)([^"'\n]{1,4096})/gi,
      (_, start: string, cookies: string) => start + hide(cookies, found),
    );
  return maskNamedValues(withoutLogins, found).replace(/[\w-]{16,}/g, (word) =>
    looksGenerated(word) ? hide(word, found) : word,
  );
}

const PUBLIC_HEADER = /^(?:accept(?:-.*)?|content-type|user-agent|mcp-protocol-version)$/i;

/** Whether the value at `path` in a config is a secret. `previous` is the item before it in a list. */
export function isSecretPlace(path: readonly (string | number)[], previous?: unknown): boolean {
  const key = path.at(-1);
  if (typeof key === "number")
    return typeof previous === "string" && /^-[^=]*$/.test(previous) && isSecretName(previous);
  const parent = String(path.at(-2));
  if (key === undefined || parent === "toolExposure" || (key === "auth" && parent !== "env"))
    return false;
  return /headers$/i.test(parent) ? !PUBLIC_HEADER.test(key) : isSecretName(key);
}

export function maskValue(value: string, secretPlace: boolean, found?: Found): string {
  const isCommand = /^!\S*[\s/]/.test(value);
  if (secretPlace && !isCommand) return hide(value, found);
  // An argument has no prose in it: all that follows `DB_PASSWORD=` or `Authorization:` is the secret.
  const [, lead = "", name = "", rest = ""] =
    /^(([\w.-]{1,64})(?:=|: ?(?!\/\/)))(.*)$/s.exec(value) ?? [];
  return isSecretName(name) && !/(?:^|\s)\$\(/.test(rest)
    ? lead + hide(rest, found)
    : maskText(value, found);
}

/** A copy of a config value with its literal secrets masked. */
export function maskJson<T>(
  value: T,
  found?: Found,
  path: (string | number)[] = [],
  previous?: unknown,
): T {
  if (typeof value === "string") return maskValue(value, isSecretPlace(path, previous), found) as T;
  if (Array.isArray(value))
    return value.map((item, at) => maskJson(item, found, [...path, at], value[at - 1])) as T;
  if (isObject(value))
    return mapValues(value, (item, key) => maskJson(item, found, [...path, key])) as T;
  return value;
}

export function literalSecrets(value: unknown): string[] {
  const secrets: string[] = [];
  maskJson(value, (secret) => secrets.push(secret));
  return secrets;
}

const VARIABLE = /^["']?(?:Bearer )?\$\{\w*\}?["']?$/;
const dots = (text: string): string => (VARIABLE.test(text) ? text : "•".repeat(text.length));

/** What is being typed, with dots for its secrets, so that each offset stays where it is. A `${VARIABLE}` is none. */
export function dotted(text: string, secret: boolean | "values" | undefined): string {
  if (secret !== "values") return secret ? dots(text) : text;
  return text.replace(
    /(?<=^|[\s"'])([\w.-]+)=((?:"[^"]*"?|'[^']*'?|[^\s"']|(?<=Bearer|Basic) )*)/g,
    (pair, name: string, value: string) =>
      isSecretName(name) || name.includes("-") ? `${name}=${dots(value)}` : pair,
  );
}
