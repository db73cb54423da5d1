// Puts the user's answers in the blanks of a pasted entry.
import type { Pasted } from "../../../config/incoming.ts";
import { escapeValue } from "../../../config/values.ts";
import { arrayOr, compact, type JsonObject } from "../../../shared/json.ts";
import { Failure } from "../../../shared/problem.ts";
import { type Blank, type Holder, holdersIn, type Path } from "./placeholders.ts";

export interface Filled {
  entry: JsonObject;
  /** The literal answers to secret blanks, as they stand in the entry. */
  secrets: string[];
}

/** A password may begin with `!` too, but it has no program and arguments. */
const COMMAND = /^![a-z~./][\w./~-]* +\S/;
const VARIABLE = /^\$\{\w+\}(?:\/[^$]*)?$/;

/** The fields where Pi reads `$` and `!`. */
const isEscaped = ([field, key]: Path): boolean =>
  field === "env" || field === "headers" || (field === "oauth" && key === "clientSecret");

/** Asked for a part of a value, people often give all of it. */
function withoutRepeats(given: string, before: string, after: string): string {
  if (!before || !given.startsWith(before)) return given;
  const rest = given.slice(before.length);
  return after && rest.endsWith(after) ? rest.slice(0, -after.length) : rest;
}

class Filler {
  readonly secrets: string[] = [];
  expandsArgs = false;

  write(blank: Blank, given: string, path: Path, before: string, after: string): string {
    // What the snippet offered is the snippet's text, and never a command or one of the user's variables.
    const isOffered = given === blank.default || blank.choices?.includes(given);
    const answer = isOffered ? given : withoutRepeats(given, before, after);
    if (!isOffered && COMMAND.test(answer)) {
      if (isEscaped(path) && !before && !after) return answer;
      throw new Failure(
        `${blank.label} can't be a !command, which runs only as a whole variable or header`,
        "Give the value itself, or a ${VARIABLE}.",
      );
    }
    if (!isOffered && VARIABLE.test(answer)) {
      this.expandsArgs ||= path[0] === "args";
      return answer;
    }
    const isInLogin = /:\/\/[^/@\s]*$/.test(before) && /^[^/\s]*@/.test(after);
    const literal = isInLogin ? answer.replace(/[\s@/:?#]/g, encodeURIComponent) : answer;
    if (blank.secret === true && literal) this.secrets.push(literal);
    if (isEscaped(path)) return escapeValue(literal);
    if (!literal.includes("${") && !(before.endsWith("$") && literal.startsWith("{")))
      return literal;
    throw new Failure(
      `${blank.label} holds \${…}, which can't stay as text there`,
      "Give a plain value, or only a ${VARIABLE}.",
    );
  }

  /** Undefined when the value is left out. */
  fill({ path, value, blanks }: Holder, answerTo: (blank: Blank) => string): string | undefined {
    const unanswered = blanks.filter(({ blank }) => blank.isInput && answerTo(blank) === "");
    if (unanswered.length === blanks.length) return undefined;
    if (unanswered[0])
      throw new Failure(
        `${unanswered[0].blank.label} is part of a value whose other parts are given`,
        "Give all of them, or none.",
      );
    let result = "";
    let position = 0;
    for (const { at, text, blank } of blanks) {
      result += value.slice(position, at);
      position = at + text.length;
      result += this.write(blank, answerTo(blank), path, result, value.slice(position));
    }
    return result + value.slice(position);
  }
}

/** The places in `args` that go with a value that is left out: its own, its flag's, or Docker's `-e NAME`. */
function argumentsOf({ path: [field, key], blanks }: Holder, args: unknown[]): number[] {
  if (field === "args") {
    const at = Number(key);
    return blanks[0]?.blank.flag === args[at - 1] ? [at - 1, at] : [at];
  }
  const at = args.findIndex((arg, index) => arg === key && args[index - 1] === "-e");
  return field === "env" && at > 0 ? [at - 1, at] : [];
}

/** An answer is literal, unless it is a `${VARIABLE}` or a `!command`. An input with no answer is left out. */
export function fillBlanks(server: Pasted, answerTo: (blank: Blank) => string): Filled {
  const entry = structuredClone(server.entry);
  const filler = new Filler();
  const leftOut: number[] = [];
  for (const holder of holdersIn(server)) {
    const { path } = holder;
    const parent = path.slice(0, -1).reduce((object, key) => object[key] as JsonObject, entry);
    const key = String(path.at(-1));
    const filled = filler.fill(holder, answerTo);
    if (filled !== undefined) parent[key] = filled;
    else {
      leftOut.push(...argumentsOf(holder, arrayOr(server.entry.args)));
      delete parent[key];
    }
  }
  if (leftOut.length > 0) entry.args = arrayOr(entry.args).filter((_, at) => !leftOut.includes(at));
  if (filler.expandsArgs) entry.expandArgs = true;
  // An empty list of allowed tools allows none, so only these may go.
  for (const field of ["args", "env", "headers"])
    if (!(field in compact({ [field]: entry[field] }))) delete entry[field];
  return { entry, secrets: filler.secrets };
}
