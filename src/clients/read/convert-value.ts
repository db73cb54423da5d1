import { basename, sep } from "node:path";
import { quote } from "shlex";
import { escapeValue } from "../../config/values.ts";
import type { Places } from "../../shared/files/places.ts";
import { type JsonObject, own } from "../../shared/json.ts";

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
  /** `${workspaceFolder}` meant whichever project is open, and goes on doing so. */
  followsProject?: boolean;
  /** `${input:…}` is left for a form to fill in. */
  asksForInputs?: boolean;
  /** Otherwise, the variable that each becomes. */
  inputs?: Record<string, string>;
  notes: Set<string>;
  /** What the client has for the server, and doesn't arrive. */
  losses?: Set<string>;
}

export function noteLoss({ notes, losses }: Conversion, note: string): void {
  notes.add(note);
  losses?.add(note);
}

export const hasReference = (text: string, syntax: Syntax): boolean =>
  new RegExp(REFERENCES[syntax]).test(text);

const wordsIn = (name: string): string[] =>
  name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toUpperCase()
    .match(/[A-Z0-9]+/g) ?? [];

/** A variable for each `${input:…}` of an entry. `GITHUB_TOKEN` would find the shell's, so they have INPUT in them. */
export function inputVariables(server: string, raw: JsonObject): Record<string, string> {
  const variables = new Map<string, string>();
  const prefix = wordsIn(server);
  for (const [, input = ""] of JSON.stringify(raw).matchAll(/\$\{input:([^}]{1,200})\}/g)) {
    if (variables.has(input)) continue;
    const words = wordsIn(input).filter((word) => !prefix.includes(word));
    const wanted = [...prefix, "INPUT", ...words].join("_").replace(/^\d/, "_$&");
    let name = wanted;
    for (let count = 2; [...variables.values()].includes(name); count++)
      name = `${wanted}_${count}`;
    variables.set(input, name);
  }
  return Object.fromEntries(variables);
}

function translate(reference: string, conversion: Conversion): string {
  const { places, toProject, followsProject, asksForInputs, inputs = {} } = conversion;
  const [, kind, name = ""] = /^[$%]?\{?(?:(env|input|file):)?(.*?)[}%]?$/.exec(reference) ?? [];
  if (reference.endsWith(":-") || kind === "file") return reference;
  if (kind === "input") {
    const variable = asksForInputs ? undefined : own(inputs, name);
    return variable ? `\${${variable}}` : reference;
  }
  const fixed: Record<string, string> = {
    workspaceFolder: toProject || followsProject ? reference : places.cwd,
    workspaceFolderBasename: basename(places.cwd),
    userHome: places.home,
    pathSeparator: sep,
    "/": sep,
  };
  return (kind === undefined ? own(fixed, name) : undefined) ?? `\${${name}}`;
}

/** Rewrites another client's value in Pi's spelling. `escapes` is for the fields where Pi reads `$` and `!`. */
export function convertValue(text: string, escapes: boolean, conversion: Conversion): string {
  const { notes, syntax } = conversion;
  const pieces = text.split(new RegExp(`(${REFERENCES[syntax]})`));
  const file =
    pieces.length === 3 && pieces[2] === ""
      ? /^\$?\{file:(.*)\}$/.exec(pieces[1] ?? "")?.[1]
      : undefined;
  if (file && escapes && /^[\w ]*$/.test(pieces[0] ?? "")) {
    notes.add(`${pieces[1]} becomes a command that reads the file`);
    const read = `cat ${file.startsWith("~/") ? `~/${quote(file.slice(2))}` : quote(file)}`;
    return pieces[0] ? `!echo "${pieces[0]}$(${read})"` : `!${read}`;
  }
  const converted = pieces.map((piece, index) => {
    if (index % 2 === 1) {
      const written = translate(piece, conversion);
      if (written !== piece) notes.add(`${piece} becomes ${written}`);
      if (piece.includes("{file:")) noteLoss(conversion, `Not carried: ${piece} stays as text`);
      if (piece.startsWith("${input:"))
        conversion.losses?.add(`Not carried: your answer to ${piece}`);
      return escapes && !written.startsWith("${") ? escapeValue(written) : written;
    }
    const literal = index === 0 ? escapeValue(piece) : piece.replaceAll("$", "$$$$");
    if (escapes && literal !== piece)
      notes.add("A literal $ or ! is escaped, so that it stays literal");
    return escapes ? literal : piece;
  });
  return converted.join("");
}
