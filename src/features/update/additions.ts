// What a registry's new version needs beyond the user's entry. Nothing of the user's is removed or overridden.

import type { PastedServer, SnippetInput } from "../../config/incoming.ts";
import { arrayOr, getOwn, type JsonObject, objectOr, omitEmptyValues } from "../../shared/json.ts";
import { type FilledEntry, fillBlanks } from "../add/paste/answers.ts";
import type { Blank } from "../add/paste/placeholders.ts";

/**
 * The added arguments travel as one list, so that their blanks are filled like any others.
 * Two of these split it in three: before the package, right after it, and at the end.
 */
const SEPARATOR = "\0";

/** Variables that tell a runner, such as npx or uvx, which code to fetch or load. */
const RUNNER_VARIABLE =
  /^(?:(?:npm|uv|pip|docker|nuget|dotnet|ld|dyld)_|python|node_(?:options|path)$|path$)/i;

export interface Launch {
  entry: JsonObject;
  /** The package's place in `args`, or -1 for a remote server. */
  packageIndex: number;
}

/** A server as the registry lists it. */
export type ListedLaunch = PastedServer & Launch;

/** The user's entry, and the registry's entries for the version that they have and for the new one. */
export interface ComparedLaunches {
  user: Launch;
  old: Launch;
  next: ListedLaunch;
}

/** A flag with its value, or a word by itself. */
type Argument = string[];

function groupArguments(words: string[]): Argument[] {
  const groups: Argument[] = [];

  for (const word of words) {
    const last = groups.at(-1);
    const lastAwaitsValue = last?.length === 1 && /^-[^=]*$/.test(last[0] ?? "");

    if (lastAwaitsValue && !word.startsWith("-")) last.push(word);
    else groups.push([word]);
  }

  return groups;
}

/** The arguments before the package are the runner's, and those after it are the server's. */
function splitArguments({ entry, packageIndex }: Launch): Record<"runner" | "server", Argument[]> {
  const words = packageIndex < 0 ? [] : arrayOr(entry.args).map(String);

  return {
    runner: groupArguments(words.slice(0, packageIndex)),
    server: groupArguments(words.slice(packageIndex + 1)),
  };
}

/** What makes two arguments the same setting: "--mode" for `--mode=v1`, "-e KEY" for `-e KEY=1`, and "" for a plain word. */
function getArgumentKey([word = "", value]: Argument): string {
  if (word === "-e" || word === "--env") return `-e ${value?.replace(/=.*/s, "")}`;

  return word.startsWith("-") ? word.replace(/=.*/s, "") : "";
}

function findInputs(server: PastedServer, value: unknown): (SnippetInput | undefined)[] {
  const references = [...String(value).matchAll(/\$\{input:([\w-]+)\}/g)];

  return references.map(([, id = ""]) => getOwn(server.inputs ?? {}, id));
}

const hasRequiredInput = (server: PastedServer, value: unknown): boolean =>
  findInputs(server, value).some((input) => input?.required);

/** An optional value is never added, so the server keeps its own default. */
const isFixedOrRequired = (server: PastedServer, value: unknown): boolean =>
  findInputs(server, value).length === 0 || hasRequiredInput(server, value);

/** Those that are new rather than changed, or are now required, and that the user hasn't added already. */
function findNewArguments(
  { user, old, next }: ComparedLaunches,
  side: "runner" | "server",
): Argument[] {
  const userArguments = splitArguments(user)[side];
  const oldArguments = splitArguments(old)[side];
  const nextArguments = splitArguments(next)[side];

  const isNew = (argument: Argument): boolean => {
    const key = getArgumentKey(argument);
    const count = (list: Argument[]): number =>
      list.filter((other) => getArgumentKey(other) === key).length;

    if (key && count(userArguments) === 0 && hasRequiredInput(next, argument)) return true;
    if (count(nextArguments) <= Math.max(count(oldArguments), count(userArguments))) return false;

    return !oldArguments.some((other) => isSameArgument(other, argument));
  };

  return nextArguments.filter((argument) => isNew(argument) && isFixedOrRequired(next, argument));
}

const isSameArgument = (a: Argument, b: Argument | undefined): boolean =>
  a.join(SEPARATOR) === b?.join(SEPARATOR);

function findNewPairs(
  { user, old, next }: ComparedLaunches,
  field: "env" | "headers",
  isSupplied: (name: string) => boolean,
): JsonObject {
  const has = ({ entry }: Launch, name: string): boolean =>
    Object.keys(objectOr(entry[field])).some((key) => key.toLowerCase() === name.toLowerCase());

  const isNew = ([name, value]: [string, unknown]): boolean => {
    if (has(user, name) || isSupplied(name)) return false;

    // If the old version listed it too, the user has left it out on purpose.
    return has(old, name) ? hasRequiredInput(next, value) : isFixedOrRequired(next, value);
  };

  return Object.fromEntries(Object.entries(objectOr(next.entry[field])).filter(isNew));
}

/** Whether this is Docker's `-e NAME` for one of these variables. */
const passesVariable = ([flag, name = ""]: Argument, env: JsonObject): boolean =>
  flag === "-e" && Object.hasOwn(env, name);

function listAddedWords(launches: ComparedLaunches, addedEnv: JsonObject): string[] {
  if (launches.next.packageIndex < 0) return [];

  const listed = splitArguments(launches.next);
  const beforePackage = listed.runner.filter((argument) => passesVariable(argument, addedEnv));

  // What the new version lists first may be a subcommand, so it must stay first.
  const added = findNewArguments(launches, "server");
  const firstMoved = added.findIndex(
    (argument, index) => !isSameArgument(argument, listed.server[index]),
  );
  const leading = firstMoved < 0 ? added : added.slice(0, firstMoved);

  return [beforePackage, SEPARATOR, leading, SEPARATOR, added.slice(leading.length)].flat(2);
}

/**
 * Undefined when the new version tells its runner something new, which could run other code.
 * `isSupplied` says whether a variable reaches the server in another way than by `env`.
 */
export function findAdditions(
  launches: ComparedLaunches,
  isSupplied: (variable: string) => boolean,
): PastedServer | undefined {
  const { packageIndex, ...next } = launches.next;

  const userRunnerKeys = splitArguments(launches.user).runner.map(getArgumentKey);
  const reachesServer = (name: string): boolean =>
    userRunnerKeys.includes(`-e ${name}`) || isSupplied(name);
  const env = findNewPairs(launches, "env", reachesServer);

  const hasNewRunnerArgument = findNewArguments(launches, "runner").some(
    (argument) => !passesVariable(argument, objectOr(next.entry.env)),
  );
  const hasNewRunnerVariable = Object.keys(env).some((name) => RUNNER_VARIABLE.test(name));
  if (hasNewRunnerArgument || hasNewRunnerVariable) return undefined;

  const args = listAddedWords(launches, env);
  const headers = findNewPairs(launches, "headers", () => false);

  return { ...next, entry: omitEmptyValues({ args, env, headers }) };
}

/** Fills the blanks of the additions. In the result, `args` holds the user's arguments with the new ones among them. */
export function applyAdditions(
  { entry, packageIndex }: Launch,
  additions: PastedServer,
  getValue: (blank: Blank) => string,
): FilledEntry {
  const filled = fillBlanks(additions, getValue);
  if (packageIndex < 0) return filled;

  const added = arrayOr(filled.entry.args);
  const firstSeparator = added.indexOf(SEPARATOR);
  const secondSeparator = added.lastIndexOf(SEPARATOR);

  const userArgs = arrayOr(entry.args);
  const args = [
    ...userArgs.slice(0, packageIndex),
    ...added.slice(0, firstSeparator),
    userArgs[packageIndex],
    ...added.slice(firstSeparator + 1, secondSeparator),
    ...userArgs.slice(packageIndex + 1),
    ...added.slice(secondSeparator + 1),
  ];

  return { ...filled, entry: { ...filled.entry, args } };
}
