// Puts the user's answers in the blanks of a pasted entry.
import type { PastedServer } from "../../../config/incoming.ts";
import { escapeValue } from "../../../config/values.ts";
import { arrayOr, type JsonObject, omitEmptyValues } from "../../../shared/json.ts";
import { Failure } from "../../../shared/problem.ts";
import {
  type Blank,
  findValuesWithBlanks,
  listBlanks,
  type Path,
  type ValueWithBlanks,
} from "./placeholders.ts";

export interface FilledEntry {
  entry: JsonObject;
  /** The literal answers to secret blanks, as they are in the entry. */
  secrets: string[];
}

type GetAnswer = (blank: Blank) => string;

/** Where a blank is: the path of its value, and that value's text on each side of it. */
interface BlankPosition {
  path: Path;
  before: string;
  after: string;
}

/** Such as `!pass show key`. A password may begin with `!` too, so a command must have an argument. */
const COMMAND = /^![a-z~./][\w./~-]* +\S/;
const VARIABLE = /^\$\{\w+\}(?:\/[^$]*)?$/;

/** The fields where `$` and `!` have a meaning, and can be escaped. */
const supportsEscapes = ([field, key]: Path): boolean =>
  field === "env" || field === "headers" || (field === "oauth" && key === "clientSecret");

/** When asked for the host in `https://<host>/mcp`, people often give the whole address. */
function trimSurroundingText(answer: string, { before, after }: BlankPosition): string {
  if (!before || !answer.startsWith(before)) return answer;

  const trimmed = answer.slice(before.length);

  return after && trimmed.endsWith(after) ? trimmed.slice(0, -after.length) : trimmed;
}

class BlankFiller {
  readonly secrets: string[] = [];
  /** An answer has put a variable in `args`, where variables are not expanded by default. */
  needsExpandArgs = false;

  #writeLiteral(blank: Blank, answer: string, { path, before, after }: BlankPosition): string {
    // In `postgres://me:<password>@db`, some characters would end the password.
    const isInUrlLogin = /:\/\/[^/@\s]*$/.test(before) && /^[^/\s]*@/.test(after);
    const literal = isInUrlLogin ? answer.replace(/[\s@/:?#]/g, encodeURIComponent) : answer;

    if (blank.secret === true && literal) this.secrets.push(literal);
    if (supportsEscapes(path)) return escapeValue(literal);

    const makesVariable =
      literal.includes("${") || (before.endsWith("$") && literal.startsWith("{"));
    if (!makesVariable) return literal;

    throw new Failure(
      `${blank.label} holds \${…}, which would be read as a variable and can't stay as text there`,
      "Give a plain value, or only a ${VARIABLE}.",
    );
  }

  #writeAnswer(blank: Blank, typed: string, position: BlankPosition): string {
    // A default or a choice comes from the snippet, so it must not run a command or read a variable.
    const isFromSnippet =
      typed === (blank.default ?? blank.serverDefault) || blank.choices?.includes(typed);
    if (isFromSnippet) return this.#writeLiteral(blank, typed, position);

    const { path, before, after } = position;
    const answer = trimSurroundingText(typed, position);

    if (COMMAND.test(answer)) {
      if (supportsEscapes(path) && !before && !after) return answer;

      throw new Failure(
        `${blank.label} can't be a !command, which runs only as a whole variable or header`,
        "Give the value itself, or a ${VARIABLE}.",
      );
    }

    if (VARIABLE.test(answer)) {
      if (path[0] === "args") this.needsExpandArgs = true;

      return answer;
    }

    return this.#writeLiteral(blank, answer, position);
  }

  /** Undefined when none of its inputs has an answer, so that the value is left out. */
  fillValue({ path, value, blanks }: ValueWithBlanks, getAnswer: GetAnswer): string | undefined {
    const unanswered = blanks.filter(({ blank }) => blank.isInput && getAnswer(blank) === "");

    if (unanswered.length === blanks.length) return undefined;

    const missing = unanswered.find(({ blank }) => !blank.serverDefault);
    if (missing)
      throw new Failure(
        `${missing.blank.label} is part of a value whose other parts are given`,
        "Give all of them, or none.",
      );

    let filled = "";
    let offset = 0;

    for (const { at, text, blank } of blanks) {
      filled += value.slice(offset, at);
      offset = at + text.length;

      const position = { path, before: filled, after: value.slice(offset) };
      filled += this.#writeAnswer(blank, getAnswer(blank) || blank.serverDefault || "", position);
    }

    return filled + value.slice(offset);
  }
}

/** The indexes in `args` to remove with a value that is left out: the value, its flag, or Docker's `-e NAME`. */
function findArgumentsToRemove({ path, blanks }: ValueWithBlanks, args: unknown[]): number[] {
  const [field, key] = path;

  if (field === "args") {
    const index = Number(key);

    return blanks[0]?.blank.flag === args[index - 1] ? [index - 1, index] : [index];
  }

  const nameIndex = args.findIndex((arg, index) => arg === key && args[index - 1] === "-e");

  return field === "env" && nameIndex > 0 ? [nameIndex - 1, nameIndex] : [];
}

/** An answer is literal, unless it is a `${VARIABLE}` or a `!command`. An input with no answer is left out. */
export function fillBlanks(server: PastedServer, getAnswer: GetAnswer): FilledEntry {
  const entry = structuredClone(server.entry);
  const filler = new BlankFiller();
  const argumentsToRemove: number[] = [];

  for (const value of findValuesWithBlanks(server)) {
    const parent = value.path
      .slice(0, -1)
      .reduce((object, key) => object[key] as JsonObject, entry);
    const key = String(value.path.at(-1));
    const filled = filler.fillValue(value, getAnswer);

    const isSwitch = value.blanks[0]?.blank.mayBeSwitch;

    if (isSwitch && /^true$/i.test(filled ?? "")) {
      argumentsToRemove.push(Number(key));
    } else if (filled === undefined || (isSwitch && /^false$/i.test(filled))) {
      argumentsToRemove.push(...findArgumentsToRemove(value, arrayOr(server.entry.args)));
      delete parent[key];
    } else {
      parent[key] = filled;
    }
  }

  if (argumentsToRemove.length > 0)
    entry.args = arrayOr(entry.args).filter((_, index) => !argumentsToRemove.includes(index));
  if (filler.needsExpandArgs) entry.expandArgs = true;

  // Only these fields are removed when empty. An empty `includeTools` means that no tool is allowed.
  for (const field of ["args", "env", "headers"]) {
    const isEmpty = !(field in omitEmptyValues({ [field]: entry[field] }));
    if (isEmpty) delete entry[field];
  }

  return { entry, secrets: filler.secrets };
}

function describeBlank({ shown, label, isInput }: Blank): string {
  if (isInput || !shown) return `the value of ${label}`;

  return shown === label ? shown : `${shown} for ${label}`;
}

/** For when nobody can be asked. `subject` is such as "The snippet". */
export function refuseRequiredBlanks(servers: PastedServer[], subject: string): void {
  const missing = servers.flatMap(listBlanks).filter((blank) => blank.required && !blank.default);
  const names = [...new Set(missing.map(describeBlank))];
  if (names.length === 0) return;

  throw new Failure(
    `${subject} leaves you to fill in ${names.join(", ")}`,
    "Fill it in, or run `mcp-manager` and paste the snippet there, to be asked for it.",
  );
}
