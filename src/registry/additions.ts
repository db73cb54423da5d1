// What a registry's new version needs beyond the user's entry. An update only adds, so it can end no restriction.
import { type Filled, fillBlanks } from "../config/paste/answers.ts";
import type { Blank } from "../config/paste/placeholders.ts";
import type { Pasted } from "../model/incoming.ts";
import { arrayOr, compact, type JsonObject, objectOr, own } from "../model/json.ts";

/** In the `args` of additions, this parts what goes before the package, right after it, and last. */
const BREAK = "\0";

/** An entry, and the place of the package among its `args`. */
export interface Launch {
  entry: JsonObject;
  at: number;
}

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
  if (word === "-e") return `-e ${value}`;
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

function newArguments(
  old: Launch,
  next: Launch,
  mine: Launch,
  isNeeded: (unit: string[]) => boolean,
): string[] {
  type Sides = [before: string[][], after: string[][]];
  const sidesOf = ({ entry, at }: Launch): Sides => {
    const args = arrayOr(entry.args).map(String);
    return [unitsOf(args.slice(0, at)), unitsOf(args.slice(at + 1))];
  };
  const [was, is, yours] = [sidesOf(old), sidesOf(next), sidesOf(mine)];
  const after = newUnits(was[1], is[1], yours[1], isNeeded);
  // A subcommand must come first.
  const leading = after.filter((unit, at) => unit === is[1][at]);
  const before = newUnits(was[0], is[0], yours[0], isNeeded);
  return [before, BREAK, leading, BREAK, after.slice(leading.length)].flat(2);
}

export function additionsFor(old: Launch, next: Pasted & Launch, mine: Launch): Pasted {
  const isNowNeeded = (value: unknown): boolean =>
    [...String(value).matchAll(/\$\{input:([\w-]+)\}/g)].some(([, id = ""]) => {
      const input = own(next.inputs ?? {}, id);
      return input?.required === true && input.default === undefined;
    });
  const pairs = (field: string): JsonObject => {
    const has = ({ entry }: Launch, name: string): boolean =>
      Object.keys(objectOr(entry[field])).some((key) => key.toLowerCase() === name.toLowerCase());
    return Object.fromEntries(
      Object.entries(objectOr(next.entry[field])).filter(
        ([name, value]) => !has(mine, name) && (!has(old, name) || isNowNeeded(value)),
      ),
    );
  };
  const env = pairs("env");
  const isNeeded = ([flag, value = ""]: string[]): boolean =>
    flag === "-e" ? Object.hasOwn(env, value) : isNowNeeded(`${flag} ${value}`);
  const args = next.at < 0 ? [] : newArguments(old, next, mine, isNeeded);
  const { at, ...pasted } = next;
  return { ...pasted, entry: compact({ args, env, headers: pairs("headers") }) };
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
