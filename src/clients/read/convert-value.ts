// Rewrites the variables in another client's values, such as `${env:TOKEN}`, in Pi's spelling.
import { basename, sep } from "node:path";
import { quote } from "shlex";
import { escapeValue } from "../../config/values.ts";
import type { Places } from "../../shared/files/places.ts";
import { getOwn, type JsonObject } from "../../shared/json.ts";

const BRACED = String.raw`\$\{[A-Za-z_]\w*(?:\}|:-)`;
const EDITOR = String.raw`\$\{(?:env:\w+|(?:input|file):[^}]{1,200}|workspaceFolder(?:Basename)?|userHome|pathSeparator|/)\}`;
const OPENCODE = String.raw`\{(?:env:\w+|file:[^}]{1,200})\}`;

/** What counts as a reference in each client's values. All other text is literal. */
const REFERENCES = {
  none: "(?!)",
  claude: BRACED,
  editor: EDITOR,
  gemini: String.raw`${BRACED}|\$[A-Za-z_]\w*${process.platform === "win32" ? "|%[A-Za-z_]\\w{2,}%" : ""}`,
  opencode: OPENCODE,
  any: `${EDITOR}|${BRACED}|${OPENCODE}`,
};

export type Syntax = keyof typeof REFERENCES;

export interface Conversion {
  syntax: Syntax;
  places: Places;
  /** The entry goes into the project's file. */
  toProject: boolean;
  /** `${workspaceFolder}` means whichever project is open, so it is not replaced with this one. */
  followsProject?: boolean;
  /** `${input:…}` is left for a form to fill in. */
  asksForInputs?: boolean;
  /** The variable that each `${input:…}` becomes, when no form fills it in. */
  inputs?: Record<string, string>;
  /** Collects what to tell the user. */
  notes: Set<string>;
  /** Collects the notes about settings that the converted entry lacks. */
  losses?: Set<string>;
}

export function noteLoss({ notes, losses }: Conversion, note: string): void {
  notes.add(note);
  losses?.add(note);
}

/** A field that gives a server something is the user's own to write. */
export function noteWithheldGrant(conversion: Conversion, field: string, grant: string): void {
  noteLoss(
    conversion,
    `Left out: "${field}", which would give the server ${grant}. You can add it to the entry yourself`,
  );
}

export const hasReference = (text: string, syntax: Syntax): boolean =>
  new RegExp(REFERENCES[syntax]).test(text);

/** `apiKey` and `api-key` both give API and KEY. */
const splitIntoUpperWords = (name: string): string[] =>
  name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toUpperCase()
    .match(/[A-Z0-9]+/g) ?? [];

/**
 * Names a variable for each `${input:…}` of an entry, such as `GITHUB_INPUT_TOKEN`.
 * Without INPUT in it, the name could match a variable in the user's shell.
 */
export function nameInputVariables(server: string, entry: JsonObject): Record<string, string> {
  const variables = new Map<string, string>();
  const prefix = splitIntoUpperWords(server);

  for (const [, input = ""] of JSON.stringify(entry).matchAll(/\$\{input:([^}]{1,200})\}/g)) {
    if (variables.has(input)) continue;

    const words = splitIntoUpperWords(input).filter((word) => !prefix.includes(word));
    const baseName = [...prefix, "INPUT", ...words].join("_").replace(/^\d/, "_$&");

    let name = baseName;
    for (let count = 2; [...variables.values()].includes(name); count++)
      name = `${baseName}_${count}`;

    variables.set(input, name);
  }

  return Object.fromEntries(variables);
}

function translateReference(reference: string, conversion: Conversion): string {
  const { places, toProject, followsProject, asksForInputs, inputs = {} } = conversion;
  const [, kind, name = ""] = /^[$%]?\{?(?:(env|input|file):)?(.*?)[}%]?$/.exec(reference) ?? [];

  if (reference.endsWith(":-") || kind === "file") return reference;
  if (kind === "env") return `\${${name}}`;

  if (kind === "input") {
    const variable = asksForInputs ? undefined : getOwn(inputs, name);

    return variable ? `\${${variable}}` : reference;
  }

  const editorValues: Record<string, string> = {
    workspaceFolder: toProject || followsProject ? reference : places.cwd,
    workspaceFolderBasename: basename(places.cwd),
    userHome: places.home,
    pathSeparator: sep,
    "/": sep,
  };

  return getOwn(editorValues, name) ?? `\${${name}}`;
}

/** Turns `{file:~/key}` or `Bearer {file:~/key}` into a `!command`. Undefined for any other value. */
function convertFileReference(pieces: string[], { notes }: Conversion): string | undefined {
  const [prefix = "", reference = "", suffix] = pieces;
  const file = /^\$?\{file:(.*)\}$/.exec(reference)?.[1];
  if (!file || pieces.length !== 3 || suffix !== "" || !/^[\w ]*$/.test(prefix)) return undefined;

  notes.add(`${reference} becomes a command that reads the file`);

  const quotedPath = file.startsWith("~/") ? `~/${quote(file.slice(2))}` : quote(file);

  return prefix ? `!echo "${prefix}$(cat ${quotedPath})"` : `!cat ${quotedPath}`;
}

function convertReference(reference: string, escapes: boolean, conversion: Conversion): string {
  const translated = translateReference(reference, conversion);

  if (translated !== reference) conversion.notes.add(`${reference} becomes ${translated}`);
  if (reference.includes("{file:")) noteLoss(conversion, `Not carried: ${reference} stays as text`);
  if (conversion.followsProject && reference === "${workspaceFolderBasename}")
    conversion.losses?.add(`Not carried: ${reference}, which becomes this folder's name`);
  if (reference.startsWith("${input:"))
    conversion.losses?.add(`Not carried: your answer to ${reference}`);

  return escapes && !translated.startsWith("${") ? escapeValue(translated) : translated;
}

/** A `!` has a meaning only at the start of a value. */
function escapeLiteral(literal: string, isAtStart: boolean, { notes }: Conversion): string {
  const escaped = isAtStart ? escapeValue(literal) : literal.replaceAll("$", "$$$$");
  if (escaped !== literal) notes.add("A literal $ or ! is escaped, so that it stays literal");

  return escaped;
}

/** `escapes` is true for the fields where Pi gives `$` and `!` a meaning, such as `env`. */
export function convertValue(text: string, escapes: boolean, conversion: Conversion): string {
  // Literal text is at the even indexes, and references are at the odd ones.
  const pieces = text.split(new RegExp(`(${REFERENCES[conversion.syntax]})`));

  const command = escapes ? convertFileReference(pieces, conversion) : undefined;
  if (command) return command;

  const converted = pieces.map((piece, index) => {
    if (index % 2 === 1) return convertReference(piece, escapes, conversion);

    return escapes ? escapeLiteral(piece, index === 0, conversion) : piece;
  });

  return converted.join("");
}
