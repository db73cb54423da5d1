// What a registry's new version needs beyond the user's entry. Nothing of the user's is removed or overridden.

import type { Input, Pasted } from "../../config/incoming.ts";
import { arrayOr, compact, type JsonObject, objectOr, own } from "../../shared/json.ts";
import { type Filled, fillBlanks } from "../add/paste/answers.ts";
import type { Blank } from "../add/paste/placeholders.ts";

/** In the `args` of additions, this parts what goes before the package, right after it, and last. */
const BREAK = "\0";

/** An entry, and the place of the package among its `args`. */
export interface Launch {
  entry: JsonObject;
  at: number;
}

/** The user's entry. `supplies` says whether a variable reaches the server in another way than by `env`. */
export interface OwnLaunch extends Launch {
  supplies(variable: string): boolean;
}

/** Variables that tell a runner which code to fetch or load. */
const STEERS_RUNNER =
  /^(?:(?:npm|uv|pip|docker|nuget|dotnet|ld|dyld)_|python|node_(?:options|path)$|path$)/i;

/** A flag with its value, or a word by itself. */
function unitsOf(words: string[]): string[][] {
  const units: string[][] = [];
  for (const word of words) {
    const last = units.at(-1);
    if (last?.length === 1 && /^-[^=]*$/.test(last[0] ?? "") && !word.startsWith("-"))
      last.push(word);
    else units.push([word]);
  }
  return units;
}

/** Docker's `-e` is told apart by its variable, another flag by its name, and other words not at all. */
function kindOf([word = "", value]: string[]): string {
  if (word === "-e" || word === "--env") return `-e ${value?.replace(/=.*/s, "")}`;
  return word.startsWith("-") ? word.replace(/=.*/s, "") : "";
}

/** The units of `next` that are new, rather than changed, and that the user hasn't added already. */
function newUnits(
  old: string[][],
  next: string[][],
  mine: string[][],
  isNeeded: (unit: string[]) => boolean,
): string[][] {
  const count = (units: string[][], kind: string): number =>
    units.filter((unit) => kindOf(unit) === kind).length;
  return next.filter((unit) => {
    const kind = kindOf(unit);
    if (kind && count(mine, kind) === 0 && isNeeded(unit)) return true;
    const isMore = count(next, kind) > Math.max(count(old, kind), count(mine, kind));
    return isMore && !old.some((each) => each.join(BREAK) === unit.join(BREAK));
  });
}

type Sides = [before: string[][], after: string[][]];

function sidesOf({ entry, at }: Launch): Sides {
  const args = at < 0 ? [] : arrayOr(entry.args).map(String);
  return [unitsOf(args.slice(0, at)), unitsOf(args.slice(at + 1))];
}

/** Undefined when the new version tells its runner to do something else, which could run other code. */
export function additionsFor(
  old: Launch,
  next: Pasted & Launch,
  mine: OwnLaunch,
): Pasted | undefined {
  const inputsIn = (value: unknown): (Input | undefined)[] =>
    [...String(value).matchAll(/\$\{input:([\w-]+)\}/g)].map(([, id = ""]) =>
      own(next.inputs ?? {}, id),
    );
  const isRequired = (value: unknown): boolean => inputsIn(value).some((input) => input?.required);
  // What is optional is left to the server's own default.
  const isWanted = (value: unknown): boolean => inputsIn(value).length === 0 || isRequired(value);
  const [was, is, yours] = [sidesOf(old), sidesOf(next), sidesOf(mine)];
  const pairs = (field: string, isSupplied: (name: string) => boolean): JsonObject => {
    const has = ({ entry }: Launch, name: string): boolean =>
      Object.keys(objectOr(entry[field])).some((key) => key.toLowerCase() === name.toLowerCase());
    const isNew = ([name, value]: [string, unknown]): boolean =>
      !has(mine, name) &&
      !isSupplied(name) &&
      isWanted(value) &&
      (!has(old, name) || isRequired(value));
    return Object.fromEntries(Object.entries(objectOr(next.entry[field])).filter(isNew));
  };
  const isPassed = (name: string): boolean =>
    yours[0].some((unit) => kindOf(unit) === `-e ${name}`);
  const env = pairs("env", (name) => isPassed(name) || mine.supplies(name));
  const added = (side: 0 | 1): string[][] =>
    newUnits(was[side], is[side], yours[side], isRequired).filter(isWanted);

  const isDeclared = (unit: string[]): boolean =>
    unit[0] === "-e" && Object.hasOwn(objectOr(next.entry.env), unit[1] ?? "");
  if (!added(0).every(isDeclared) || Object.keys(env).some((name) => STEERS_RUNNER.test(name)))
    return undefined;
  const passed = is[0].filter((unit) => isDeclared(unit) && Object.hasOwn(env, unit[1] ?? ""));
  const after = added(1);
  // A subcommand must come first.
  const leading = after.filter((unit, at) => unit === is[1][at]);
  const args =
    next.at < 0 ? [] : [passed, BREAK, leading, BREAK, after.slice(leading.length)].flat(2);
  const { at, ...pasted } = next;
  return { ...pasted, entry: compact({ args, env, headers: pairs("headers", () => false) }) };
}

/** The additions with their answers, and the user's `args` with the new ones among them. */
export function withAdditions(
  { entry, at }: Launch,
  additions: Pasted,
  answerTo: (blank: Blank) => string,
): Filled {
  const filled = fillBlanks(additions, answerTo);
  if (at < 0) return filled;
  const added = arrayOr(filled.entry.args);
  const [first, second] = [added.indexOf(BREAK), added.lastIndexOf(BREAK)];
  const mine = arrayOr(entry.args);
  const args = [
    ...mine.slice(0, at),
    ...added.slice(0, first),
    mine[at],
    ...added.slice(first + 1, second),
    ...mine.slice(at + 1),
    ...added.slice(second + 1),
  ];
  return { ...filled, entry: { ...filled.entry, args } };
}
