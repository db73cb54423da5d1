// Finds placeholders: the text that a README leaves for its reader to fill in.

const joinPatterns = (patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join("|"), "g");

/** No real value looks like one of these, so they are never masked. */
const SURE = [
  /<(?:[A-Za-z][\w -]{1,60}|[A-Za-z][A-Za-z_ ./:|',()-]{1,80}|)>/,
  /<\$\$?\{?\w{1,60}\}?>/,
  /\$\{input:[^}]{1,80}\}/,
  /(?<![\w{$])(?:[a-z]{2,6}[_-]){0,2}(?:YOUR|your)[_-][\w-]{1,60}(?:\.com(?![\w.-]))?/,
  /(?<![\w{$])(?:(?:INSERT|REPLACE|ENTER)_\w{1,60}|[A-Z_]{1,60}_HERE\b)/,
  // A key's prefix followed by stars or x's, such as `sk-xxxx`.
  /(?<![\w*./-])(?:[A-Za-z]{1,10}[_-]){0,3}(?:\*{3,99}|[xX]{4,99}(?:[_-][xX]{2,99}){0,9})(?![\w*])/,
  /(?<![\w./\\-])(?:[A-Z]:|~)?[/\\]?(?:[\w.-]{1,30}[/\\]){0,3}(?:path[/\\]to|PATH[/\\]TO|Path[/\\]To)(?:[/\\][\w./\\-]{0,120}|\b)/,
  // The end of an address, as in `sqlite:///path/to/db`.
  /\/path\/to\/[\w./-]{1,120}/,
  /(?<![\w.-])(?:[A-Z]:)?[/\\](?:Users|home)[/\\](?:[Uu]ser[Nn]ame|USERNAME|[Yy]our\w{0,12}|YOUR\w{0,12})\b[\w./\\-]{0,120}/,
];

/** A real value may look like one of these: they are worth a question, but are still masked. */
const LIKELY = [
  // If the password is an example, so are the host and database. So the whole address is the placeholder.
  /\b[a-z][\w+]{1,20}:\/\/[\w-]{0,30}:(?:my|db)?_?(?:pass(?:word)?|PASS(?:WORD)?|pwd?|secret)@[^\s"']{1,200}/,
  /(?<=:\/\/[^\s/]{1,200}\/)(?:my_?(?:[Dd]atabase|db|DB)|db_?name|database_name)(?=$|\?)/,
  /(?<=:\/\/)(?:\w{1,30}-example|example-\w{1,30})\.[\w.-]{1,120}/,
  /(?<![\w.-])your\.\w{1,30}@[\w.-]{1,60}/,
  /(?<![\w.@-])(?:[\w.-]{1,60}[.@])?example\.(?:com|org|net)(?![\w-]|\.\w)/,
  /(?<![\w{$])(?:YOUR[A-Z]{3,30}|[Yy]our[A-Z_-][\w-]{1,60}|(?:[Yy]our|YOUR)(?: [A-Za-z]{1,20}){1,5})/,
  /(?<![\w{$])your(?:sub)?(?:domain|company|org|host|site|team|user|name|api|key|token|pass)\w{0,20}/,
  /(?<![\w./-])(?:[A-Za-z]{1,10}[_-]){0,3}(?:\.\.\.|…|xxx|XXX|changeme|CHANGE_?ME)(?![\w./-])/,
  /(?<![\w-])(?:[a-z]{1,20}[_-]){1,5}here(?![\w-])/,
  /^(?:[A-Za-z]{1,20} ){1,5}here$/,
  // Only the client that installed an extension or a plugin knows its folder.
  /\$\{(?:extensionPath|CLAUDE_PLUGIN_ROOT)\}/,
  /(?<![\w/.-])\/(?:your|absolute|full)\/[\w./-]{1,120}/,
];

/** Text in brackets. It may also be a program's own template, or a password in an ODBC string. */
const BRACKETED = [
  /(?<!\$)\{\{ ?[A-Za-z][\w.-]{1,60} ?\}\}/,
  /(?<![${])\{[A-Za-z][\w ./-]{1,60}\}/,
  /(?<![\w\]])\[[A-Za-z][A-Za-z_ -]{3,60}\]/,
  /(?<![\w\]])\[[A-Za-z]{2,20} [\w ,.:/()'-]{2,80}\]/,
];

const PATTERNS = {
  sure: joinPatterns(SURE),
  unbracketed: joinPatterns([...SURE, ...LIKELY]),
  all: joinPatterns([...SURE, ...LIKELY, ...BRACKETED]),
};

/** What can only be a placeholder, such as `YOUR_KEY` or `<token>`. */
export function findSurePlaceholders(text: string): string[] {
  return [...new Set(text.match(PATTERNS.sure))];
}

export interface PlaceholderMatch {
  at: number;
  text: string;
}

const CLOSING_BRACKETS: Record<string, string> = { "<": ">", "[": "]", "{": "}" };

/** Text with quotes, `=` or `;` in it is data, such as JSON, and not a part of a placeholder. */
const OPENS_BEFORE = /(?<!\$)([<[{])[^<>[\]{}"=;$]{0,80}$/;
const CLOSES_AFTER = /^[^<>[\]{}"=;]{0,80}([>\]}])/;

/** An answer must replace all of `<<TOKEN_HERE>>`, and not only the part that gave it away. */
function growToBrackets(
  value: string,
  match: PlaceholderMatch,
  withBrackets: boolean,
): PlaceholderMatch {
  const end = match.at + match.text.length;
  const opening = OPENS_BEFORE.exec(value.slice(Math.max(0, match.at - 82), match.at));
  const closing = CLOSES_AFTER.exec(value.slice(end, end + 81));

  if (!opening || !closing || CLOSING_BRACKETS[opening[1] ?? ""] !== closing[1]) return match;
  if (match.text.startsWith("${input:") || (!withBrackets && opening[1] !== "<")) return match;

  const at = match.at - opening[0].length;

  return growToBrackets(
    value,
    { at, text: value.slice(at, end + closing[0].length) },
    withBrackets,
  );
}

/** Where a value that was just pasted seems to have placeholders, in order. */
export function findLikelyPlaceholders(text: string, withBrackets: boolean): PlaceholderMatch[] {
  const matches = text.matchAll(withBrackets ? PATTERNS.all : PATTERNS.unbracketed);
  const grown = [...matches].map((match) =>
    growToBrackets(text, { at: match.index, text: match[0] }, withBrackets),
  );

  // Two matches in one pair of brackets have grown into the same placeholder.
  return grown.filter(({ at }, index) => at !== grown[index - 1]?.at);
}

/** Such as `ACCOUNT_ID`. `READ_ONLY` is a value. */
export const namesKindOfValue = (capitals: string): boolean =>
  /(?:^|_)(?:ID|KEY|TOKEN|SECRET|PASSWORD|USERNAME|EMAIL)$|_(?:NAME|UR[LI]|PATH|DIR|DIRECTORY|FILE|HOST|REF)$/.test(
    capitals,
  );

/** A secret that only says what it is, such as `notes-api-key`. */
export const isSecretPlaceholder = (secret: string): boolean =>
  /^(?:[a-z]{1,20}[_ -]){0,5}(?:my)?(?:(?:api)?key|token|secret|password|pat)$/i.test(secret);
