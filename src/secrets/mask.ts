import { isObject, mapValues } from "../shared/json.ts";
import { LIMITS } from "../shared/limits.ts";
import { placeholdersIn } from "../shared/placeholder.ts";
import { isScriptAt } from "../shared/scripts.ts";
import {
  flagBefore,
  introducesSecret,
  isSecretName,
  type Suspicion,
  suspicionAt,
} from "./secret-names.ts";

export const MASK = "••••";

/** Gives what stands in a secret's place. */
export type StandIn = (secret: string, why: Suspicion) => string;

const masked: StandIn = () => MASK;

/** Masks a value that is a secret, leaving what isn't: a scheme, `${VARIABLES}` and placeholders. */
function hide(value: string, standIn: StandIn, why: Suspicion = "named"): string {
  const [, scheme = "", rest = ""] = /^((?:Bearer|Basic|Token) +)?(.*)$/is.exec(value) ?? [];
  if (rest === "" || placeholdersIn(rest)[0] === rest || /^\$(?:env:)?[A-Z_][A-Z0-9_]*$/.test(rest))
    return value;
  const pieces = rest.split(/(\$\{(?:env:)?\w+(?:\}|:-))/).map((piece, index) => {
    const literal = index > 0 ? piece.replace(/(?<!\})\}+$/, "") : piece;
    if (index % 2 === 1 || literal === MASK || /^[\s:/.-]*$/.test(literal)) return piece;
    return standIn(literal, why) + piece.slice(literal.length);
  });
  return scheme + pieces.join("");
}

/** Undefined for an ordinary word. */
function shapeOf(word: string): Suspicion | undefined {
  if (/^(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z])[-_].{12}/.test(word) && /\d/.test(word))
    return "named";
  const isMix = (part: string): boolean =>
    part.length >= 16 && /\d[A-Za-z]/.test(part) && /[A-Za-z]\d/.test(part);
  const isUuid = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(word);
  return isUuid || word.split(/[-_]/).some(isMix) ? "shape" : undefined;
}

const NAME = /(?<![\w.-])([\w.-]{1,64})(\\?["']?\s{0,3}[:=]\s{0,3}| +)/g;
/** The same, for text with no flag and no scheme, where a space introduces nothing. */
const ASSIGNED_NAME = /(?<![\w.-])([\w.-]{1,64})(\\?["']?\s{0,3}[:=]\s{0,3})/g;
const VALUE = /(\\?["'])(.*?)\1|((?:(?:Bearer|Basic|Token) +)?(?:\$\{[^}\s]*\}|[^\s"'&;,}])+)/iy;

const HEADER_FLAG = /(?:-H|--headers?) $/;
/** What follows the colon in "Missing token: set GITHUB_TOKEN first", or in "Missing token: GITHUB_TOKEN". */
const PROSE = /^(?:[a-z]{1,12} [a-zA-Z]|[A-Z]+(?:_[A-Z]+)+\b)/;

/** Masks the value in `name=value`, `"name": "value"`, `--name value` and `Bearer value`. */
function maskNamedValues(text: string, standIn: StandIn): string {
  let result = "";
  let position = 0;
  const names = text.matchAll(/Bearer |-H |(?<![\w.-])-/.test(text) ? NAME : ASSIGNED_NAME);
  for (const { 0: lead, 1: name = "", 2: separator = "", index } of names) {
    const bySpace = separator.trim() === "";
    const introduces = bySpace
      ? name === "Bearer" ||
        (introducesSecret(name) &&
          (name.startsWith("-") || HEADER_FLAG.test(text.slice(Math.max(0, index - 12), index))))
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
    result +=
      text.slice(position, value.index) + quote + hide(value[2] ?? value[3] ?? "", standIn) + quote;
    position = value.index + value[0].length;
  }
  return result + text.slice(position);
}

/** The part of a URL before `@`. A password may hold a slash, unless what follows the colon is a port. */
const LOGIN =
  /(:\/\/[^\s/:@]{0,256}:(?!(?:\d+|\$\{[^}]{1,80}\})\/)|:\/\/)([^\s/]{1,512}|(?<=:)[^\s"'@]{1,512})@/g;

/** A login, and each of the spots below, has one of these. Most of a flood of log lines has none. */
const MAY_HAVE_SPOT = /@|(?<!\S)-[-up]|cookie:|pwd|password|hook|code=/i;

/** Each has two groups: what leads up to a secret, and the secret. */
const SPOTS = [
  /\b(Cookie: ?)([^"'\n]{1,4096})/gi,
  // curl's login. Docker's flag of that name takes ids.
  /((?<!\S)(?:-u ?|--user[ =])["']?[\w.@+-]{1,128}:)(?!\d{1,5}(?!\S)|\$\()([^\s"']{1,512})/g,
  // MySQL's, which is neither a port nor a longer flag.
  /((?<!\S)-p)(?![\d:.]+(?:\/\w+)?(?!\S)|(?:ort|ath|roject|rofile|roxy|roto|ass|refix|lugin|rint|retty|rovider|aram|ackage|id|ublic|wd)[a-z-]*(?:=|(?!\S)))(\S{3,512})/g,
  // ODBC's, where a password in braces may hold anything.
  /(; ?(?:pwd|password) ?= ?\{)([^}]{1,512})(?=\})/gi,
  /(; ?pwd ?= ?|^PWD=(?![/~]))([^;{"'\s][^;"'\n]{0,512})/gi,
  /((?<!\s);password ?= ?)([^;{"'\s][^;"'\n]{0,512})/gi,
  // Oracle's addresses of a database.
  /((?<![\w/:.@-])[\w$#]{1,128}\/)([^\s@/]{1,256})(?=@(?:\/\/)?[\w.-]{1,253}:\d{2,5}[/:])/g,
  /(oracle:\w{1,8}:[\w$#]{1,128}\/)([^\s@]{1,256})(?=@)/g,
  // Only in a web address can `host:1234/path@x` be meant so.
  /((?<!https?|wss?|git\+\w{1,5}):\/\/[^\s/:@]{1,256}:)(\d{1,8}\/[^\s"'@?]{1,256})(?=@)/g,
  /((?<!\S)(?:-u|--user(?:name)?) \S{1,128} -p )(?![\d:.]+(?!\S))([^\s"'-]\S{0,256})/g,
  // Go's address of a database.
  /((?<![\w/])[\w.-]{1,64}:)([^\s"']{1,256})(?=@(?:tcp|unix)\()/g,
  // All that it takes to post to a webhook is its path.
  /(https?:\/\/(?:hooks?\.[\w.-]{1,128}\/(?:services\/)?|[^\s"'?]{1,256}?\/(?:web)?hook(?:s|b2)?\/))([^\s"'?#]{8,512})/gi,
  /([?&]code=)([^\s"'&#]{6,512})/g,
];

function maskSpots(text: string, standIn: StandIn): string {
  return SPOTS.reduce(
    (rest, spot) =>
      rest.replace(spot, (_, lead: string, secret: string) => lead + hide(secret, standIn)),
    text.replace(
      LOGIN,
      (_, lead: string, password: string) => `${lead}${hide(password, standIn)}@`,
    ),
  );
}

/** Masks what looks like a secret in free text: a command line, a URL, a log line. */
export function maskText(text: string, standIn: StandIn = masked): string {
  if (text.length > LIMITS.valueLength) return standIn(text, "unknown");
  // Most text has no room for one.
  if (!/[:=@-]|\w{16}|Bearer/.test(text)) return text;
  const spotted = MAY_HAVE_SPOT.test(text) ? maskSpots(text, standIn) : text;
  return maskNamedValues(spotted, standIn).replace(/(?<![\w-]|\$\{)[\w-]{16,}/g, (word) => {
    const why = shapeOf(word);
    return why ? hide(word, standIn, why) : word;
  });
}

/** The quote that is open where `secret` begins. */
function quoteAround(secret: string, script: string): string | undefined {
  const before = script.slice(0, Math.max(0, script.indexOf(secret)));
  return /["']/.exec(before.replace(/"[^"]*"|'[^']*'/g, ""))?.[0];
}

/** A mask must not hide what a script runs. So a secret there ends with its word unless it is quoted, and is no command. */
export function maskScript(script: string, standIn: StandIn = masked): string {
  return maskText(script, (secret, why) => {
    // This is what stands around the variable in `'Authorization: Bearer '"${TOKEN}"`.
    if (/^(?:["']+|Bearer|Basic|Token)$/.test(secret)) return secret;
    if (!/[\s;|`]|&&|\$\(/.test(secret)) return standIn(secret, why);
    const quote = quoteAround(secret, script);
    if (quote !== "'" && /\$\(|`/.test(secret)) return secret;
    const [word = ""] = quote ? [secret] : secret.split(/[\s;|]|&&/);
    return word === "" || word === MASK ? secret : standIn(word, why) + secret.slice(word.length);
  });
}

/** Masks the value at `path` in a config. `previous` is the item before it in a list. */
export function maskValue(
  value: string,
  path: readonly (string | number)[],
  previous?: unknown,
  standIn: StandIn = masked,
): string {
  if (value.length > LIMITS.valueLength) return standIn(value, "unknown");
  const why = /^!\S*[\s/]/.test(value) ? undefined : suspicionAt(path, value, previous);
  if (why === "named") return hide(value, standIn);
  // An argument has no prose in it: all that follows `DB_PASSWORD=` or `Authorization:` is the secret.
  const [, lead = "", name = "", rest = ""] =
    /^(([\w.-]{1,64})(?:=|: ?(?!\/\/)))(.*)$/s.exec(value) ?? [];
  const flag = previous === "-u" || previous === "--user" ? "-u " : "";
  const parts =
    isSecretName(name) && !/(?:^|\s)\$\(/.test(rest)
      ? lead + hide(rest, standIn)
      : maskText(flag + value, standIn).slice(flag.length);
  if (!why || (why === "unknown" && /^[\w ]+=[^;]*;[\w ]+=|@(?:tcp|unix)\(/.test(value)))
    return parts;
  // A stand-in that leaves a doubtful value alone still gets the sure secrets in it.
  const whole = hide(value, standIn, why);
  return whole === value ? parts : whole;
}

/** A copy of a config value with its literal secrets masked. `command` is the program that a list is the arguments of. */
export function maskJson<T>(
  value: T,
  standIn: StandIn = masked,
  path: (string | number)[] = [],
  previous?: unknown,
  command?: unknown,
): T {
  if (typeof value === "string") return maskValue(value, path, previous, standIn) as T;
  if (Array.isArray(value))
    return value.map((item, at) =>
      typeof item === "string" && isScriptAt(command, value, at)
        ? maskScript(item, standIn)
        : maskJson(item, standIn, [...path, at], flagBefore(value, at)),
    ) as T;
  if (isObject(value))
    return mapValues(value, (item, key) =>
      maskJson(item, standIn, [...path, key], undefined, value.command),
    ) as T;
  return value;
}

/** The secrets in a config value, but not the variables that are masked only for being unfamiliar. */
export function literalSecrets(
  value: unknown,
  among: Suspicion[] = ["named", "shape", "header"],
): string[] {
  const secrets = new Set<string>();
  maskJson(value, (secret, why) => {
    if (among.includes(why)) secrets.add(secret);
    return MASK;
  });
  return [...secrets];
}
