// Finds what looks like a secret in text and in config values, and replaces it.
import { isObject, mapValues, someNestedValue } from "../shared/json.ts";
import { LIMITS } from "../shared/limits.ts";
import { findSurePlaceholders } from "../shared/placeholder.ts";
import { isScriptArgument } from "../shared/scripts.ts";
import {
  getPrecedingFlag,
  introducesSecret,
  isSecretName,
  judgeValuePlace,
  type MaskReason,
} from "./secret-names.ts";

export const MASK = "••••";

/** Returns the text to put in a secret's place. */
export type SecretReplacer = (secret: string, why: MaskReason) => string;

const replaceWithMask: SecretReplacer = () => MASK;

/** Replaces a secret, but leaves a scheme such as `Bearer`, `${VARIABLES}` and placeholders as they are. */
function replaceSecret(value: string, replace: SecretReplacer, why: MaskReason = "named"): string {
  const [, scheme = "", secret = ""] = /^((?:Bearer|Basic|Token) +)?(.*)$/is.exec(value) ?? [];
  const isBareVariable = /^\$(?:env:)?[A-Z_][A-Z0-9_]*$/.test(secret);
  if (secret === "" || isBareVariable || findSurePlaceholders(secret)[0] === secret) return value;

  // The pieces at odd indexes are `${NAME}`, or the `${NAME:-` before a default.
  const pieces = secret.split(/(\$\{(?:env:)?\w+(?:\}|:-))/).map((piece, index) => {
    if (index % 2 === 1) return piece;

    // The brace that closes a default is not part of the secret.
    const literal = index > 0 ? piece.replace(/(?<!\})\}+$/, "") : piece;
    if (literal === MASK || /^[\s:/.-]*$/.test(literal)) return piece;

    return replace(literal, why) + piece.slice(literal.length);
  });

  return scheme + pieces.join("");
}

const KNOWN_KEY_PREFIX = /^(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z])[-_].{12}/;
const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

const looksGenerated = (text: string): boolean =>
  text.length >= 16 && /\d[A-Za-z]/.test(text) && /[A-Za-z]\d/.test(text);

/** Undefined for an ordinary word. */
function judgeShape(word: string): MaskReason | undefined {
  if (KNOWN_KEY_PREFIX.test(word) && /\d/.test(word)) return "named";
  if (UUID.test(word) || word.split(/[-_]/).some(looksGenerated)) return "shape";

  return undefined;
}

/** A name, and the `=`, `:` or space after it. */
const NAME = /(?<![\w.-])([\w.-]{1,64})(\\?["']?\s{0,3}[:=]\s{0,3}| +)/g;

/** A faster form of `NAME` without the space, for text that has no flag and no `Bearer`. */
const ASSIGNED_NAME = /(?<![\w.-])([\w.-]{1,64})(\\?["']?\s{0,3}[:=]\s{0,3})/g;

/** A quote and the text inside it, or else an unquoted value. */
const VALUE = /(\\?["'])(.*?)\1|((?:(?:Bearer|Basic|Token) +)?(?:\$\{[^}\s]*\}|[^\s"'&;,}])+)/iy;

const HEADER_FLAG = /(?:-H|--headers?) $/;

/** What follows the colon in "Missing token: set GITHUB_TOKEN first", or in "Missing token: GITHUB_TOKEN". */
const PROSE = /^(?:[a-z]{1,12} [a-zA-Z]|[A-Z]+(?:_[A-Z]+)+\b)/;

/** Whether the value after this match of `NAME` is a secret. */
function isSecretLabel(text: string, match: RegExpExecArray): boolean {
  const { 1: name = "", 2: separator = "", index } = match;

  if (separator.trim() !== "") return isSecretName(name);
  if (name === "Bearer") return true;
  if (!introducesSecret(name)) return false;

  return name.startsWith("-") || HEADER_FLAG.test(text.slice(Math.max(0, index - 12), index));
}

/** Masks the value in `name=value`, `"name": "value"`, `--name value` and `Bearer value`. */
function maskNamedValues(text: string, replace: SecretReplacer): string {
  const namePattern = /Bearer |-H |(?<![\w.-])-/.test(text) ? NAME : ASSIGNED_NAME;
  let result = "";
  let position = 0;

  for (const label of text.matchAll(namePattern)) {
    const { 0: labelText, 2: separator = "", index } = label;
    if (index < position || !isSecretLabel(text, label)) continue;

    // In `${TOKEN:-x}`, the colon belongs to the variable.
    if (text.slice(index - 2, index) === "${") continue;

    VALUE.lastIndex = index + labelText.length;
    const value = VALUE.exec(text);

    // Another flag, a list, an object or a command is not the secret itself.
    if (!value || /^(?:--|[[{]|\$\()/.test(value[0])) continue;

    const quote = value[1] ?? "";
    const mayBeProse = !quote && /^: +$/.test(separator);
    if (mayBeProse && PROSE.test(text.slice(value.index, value.index + 64))) continue;

    const masked = replaceSecret(value[2] ?? value[3] ?? "", replace);

    result += text.slice(position, value.index) + quote + masked + quote;
    position = value.index + value[0].length;
  }

  return result + text.slice(position);
}

/** The part of a URL before `@`. A password may hold a slash, unless what follows the colon is a port. */
const LOGIN =
  /(:\/\/[^\s/:@]{0,256}:(?!(?:\d+|\$\{[^}]{1,80}\})\/)|:\/\/)([^\s/]{1,512}|(?<=:)[^\s"'@]{1,512})@/g;

/** Every match of `LOGIN` or `SECRET_SYNTAXES` has one of these. Most log lines have none, and skip those patterns. */
const MAY_HAVE_SECRET_SYNTAX = /@|(?<!\S)-[-up]|cookie:|pwd|password|hook|code=/i;

/** Ways to write a secret without a name. Each pattern has two groups: the text before the secret, and the secret. */
const SECRET_SYNTAXES = [
  /\b(Cookie: ?)([^"'\n]{1,4096})/gi,
  // curl's `-u name:password`, but not Docker's `-u 1000:1000`.
  /((?<!\S)(?:-u ?|--user[ =])["']?[\w.@+-]{1,128}:)(?!\d{1,5}(?!\S)|\$\()([^\s"']{1,512})/g,
  // MySQL's `-pPASSWORD`, but not `-p8080:80` or a longer flag such as `-port`.
  /((?<!\S)-p)(?![\d:.]+(?:\/\w+)?(?!\S)|(?:ort|ath|roject|rofile|roxy|roto|ass|refix|lugin|rint|retty|rovider|aram|ackage|id|ublic|wd)[a-z-]*(?:=|(?!\S)))(\S{3,512})/g,
  // ODBC's `;PWD=password`. A password in braces may hold any character.
  /(; ?(?:pwd|password) ?= ?\{)([^}]{1,512})(?=\})/gi,
  /(; ?pwd ?= ?|^PWD=(?![/~]))([^;{"'\s][^;"'\n]{0,512})/gi,
  /((?<!\s);password ?= ?)([^;{"'\s][^;"'\n]{0,512})/gi,
  // Oracle's `name/password@host:1521/db`.
  /((?<![\w/:.@-])[\w$#]{1,128}\/)([^\s@/]{1,256})(?=@(?:\/\/)?[\w.-]{1,253}:\d{2,5}[/:])/g,
  /(oracle:\w{1,8}:[\w$#]{1,128}\/)([^\s@]{1,256})(?=@)/g,
  // In `db://name:1234/abc@host`, the password is `1234/abc`. In a web address, that is a port and a path.
  /((?<!https?|wss?|git\+\w{1,5}):\/\/[^\s/:@]{1,256}:)(\d{1,8}\/[^\s"'@?]{1,256})(?=@)/g,
  // `-u name -p password`.
  /((?<!\S)(?:-u|--user(?:name)?) \S{1,128} -p )(?![\d:.]+(?!\S))([^\s"'-]\S{0,256})/g,
  // Go's `name:password@tcp(host)/db`.
  /((?<![\w/])[\w.-]{1,64}:)([^\s"']{1,256})(?=@(?:tcp|unix)\()/g,
  // Anyone who has a webhook's path can post to it.
  /(https?:\/\/(?:hooks?\.[\w.-]{1,128}\/(?:services\/)?|[^\s"'?]{1,256}?\/(?:web)?hook(?:s|b2)?\/))([^\s"'?#]{8,512})/gi,
  /([?&]code=)([^\s"'&#]{6,512})/g,
];

function maskSecretSyntaxes(text: string, replace: SecretReplacer): string {
  const maskMatch = (_: string, prefix: string, secret: string): string =>
    prefix + replaceSecret(secret, replace);

  let masked = text.replace(
    LOGIN,
    (match, prefix, secret) => `${maskMatch(match, prefix, secret)}@`,
  );

  for (const pattern of SECRET_SYNTAXES) masked = masked.replace(pattern, maskMatch);

  return masked;
}

function maskGeneratedWords(text: string, replace: SecretReplacer): string {
  return text.replace(/(?<![\w-]|\$\{)[\w-]{16,}/g, (word) => {
    const why = judgeShape(word);

    return why ? replaceSecret(word, replace, why) : word;
  });
}

/** Masks what looks like a secret in free text: a command line, a URL, a log line. */
export function maskText(text: string, replace: SecretReplacer = replaceWithMask): string {
  if (text.length > LIMITS.valueLength) return replace(text, "unknown");

  // Every secret that we recognise needs one of these, and most text has none.
  if (!/[:=@-]|\w{16}|Bearer/.test(text)) return text;

  const partlyMasked = MAY_HAVE_SECRET_SYNTAX.test(text) ? maskSecretSyntaxes(text, replace) : text;

  return maskGeneratedWords(maskNamedValues(partlyMasked, replace), replace);
}

/** The quote that is open where `secret` begins. */
function findEnclosingQuote(secret: string, script: string): string | undefined {
  const before = script.slice(0, Math.max(0, script.indexOf(secret)));

  return /["']/.exec(before.replace(/"[^"]*"|'[^']*'/g, ""))?.[0];
}

/**
 * Like `maskText`, but the mask never hides what the script runs. An unquoted secret ends with its word,
 * and a secret that holds `$(…)` is shown unless it is in single quotes.
 */
export function maskScript(script: string, replace: SecretReplacer = replaceWithMask): string {
  return maskText(script, (secret, why) => {
    // This is the text around the variable in `'Authorization: Bearer '"${TOKEN}"`.
    if (/^(?:["']+|Bearer|Basic|Token)$/.test(secret)) return secret;

    const hasShellSyntax = /[\s;|`]|&&|\$\(/.test(secret);
    if (!hasShellSyntax) return replace(secret, why);

    const quote = findEnclosingQuote(secret, script);
    if (quote !== "'" && /\$\(|`/.test(secret)) return secret;

    const [word = ""] = quote ? [secret] : secret.split(/[\s;|]|&&/);
    if (word === "" || word === MASK) return secret;

    return replace(word, why) + secret.slice(word.length);
  });
}

/** Masks the secrets inside one argument or field. */
function maskParts(value: string, previous: unknown, replace: SecretReplacer): string {
  // An argument has no prose in it: all that follows `DB_PASSWORD=` or `Authorization:` is the secret.
  const [, label = "", name = "", secret = ""] =
    /^(([\w.-]{1,64})(?:=|: ?(?!\/\/)))(.*)$/s.exec(value) ?? [];
  if (isSecretName(name) && !/(?:^|\s)\$\(/.test(secret))
    return label + replaceSecret(secret, replace);

  // `name:password` is recognised only after its flag.
  const flag = previous === "-u" || previous === "--user" ? "-u " : "";

  return maskText(flag + value, replace).slice(flag.length);
}

const CONNECTION_STRING = /^[\w ]+=[^;]*;[\w ]+=|@(?:tcp|unix)\(/;

/** Masks the value at `path` in a config. `previous` is the item before it in a list. */
export function maskValue(
  value: string,
  path: readonly (string | number)[],
  previous?: unknown,
  replace: SecretReplacer = replaceWithMask,
): string {
  if (value.length > LIMITS.valueLength) return replace(value, "unknown");

  const isCommand = /^!\S*[\s/]/.test(value);
  const why = isCommand ? undefined : judgeValuePlace(path, value, previous);
  if (why === "named") return replaceSecret(value, replace);

  const partlyMasked = maskParts(value, previous, replace);
  if (!why || (why === "unknown" && CONNECTION_STRING.test(value))) return partlyMasked;

  // If `replace` leaves the doubtful value alone, the certain secrets in it are still replaced.
  const whollyMasked = replaceSecret(value, replace, why);

  return whollyMasked === value ? partlyMasked : whollyMasked;
}

/** A copy of a config value with its literal secrets masked. For a list of arguments, `command` is their program. */
export function maskJson<T>(
  value: T,
  replace: SecretReplacer = replaceWithMask,
  path: (string | number)[] = [],
  previous?: unknown,
  command?: unknown,
): T {
  if (typeof value === "string") return maskValue(value, path, previous, replace) as T;

  if (Array.isArray(value))
    return value.map((item, at) =>
      typeof item === "string" && isScriptArgument(command, value, at)
        ? maskScript(item, replace)
        : maskJson(item, replace, [...path, at], getPrecedingFlag(value, at)),
    ) as T;

  if (isObject(value))
    return mapValues(value, (item, key) =>
      maskJson(item, replace, [...path, key], undefined, value.command),
    ) as T;

  return value;
}

/** The secrets in a config value, by default without the variables that are masked only for being unfamiliar. */
export function findLiteralSecrets(
  value: unknown,
  kinds: MaskReason[] = ["named", "shape", "header"],
): string[] {
  const secrets = new Set<string>();

  maskJson(value, (secret, why) => {
    if (kinds.includes(why)) secrets.add(secret);

    return MASK;
  });

  return [...secrets];
}

/** A shorter text, such as "true" or the `*` of `password=*`, turns up in rules by chance. */
export const SHORTEST_KEY = 12;

/** Whether any text in the value is certainly a key, by that text alone. A rule's parameter may well be named `key`. */
export const holdsRecognizableKey = (value: unknown): boolean =>
  someNestedValue(
    value,
    (text) =>
      typeof text === "string" &&
      findLiteralSecrets(text, ["named"]).some(({ length }) => length >= SHORTEST_KEY),
  );
