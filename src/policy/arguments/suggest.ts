// Builds the allow rules that a question offers: the narrowest that covers a call's paths and addresses, and wider ones.
import type { Tool } from "../../shared/catalog.ts";
import { isPattern } from "../../shared/patterns.ts";
import { JudgedCall } from "./call.ts";
import { NO_FOLDERS } from "./judge.ts";
import { type LocationArgument, listLocations } from "./locations.ts";
import { compileRule } from "./match.ts";
import { parseAddress } from "./origin.ts";
import {
  isAbsolutePath,
  joinNames,
  listPlaces,
  type Names,
  removeRepeats,
  splitPath,
  startsWithNames,
} from "./paths.ts";
import { argumentRuleSchema } from "./schema.ts";
import type { ArgumentRule, ArgumentTests, CallFacts } from "./types.ts";

export interface Suggestion {
  rule: ArgumentRule;
  folders: string[];
  origins: string[];
  /** False when a saved rule couldn't keep a later call from adding a path that this one leaves out. */
  canBeSaved: boolean;
}

export interface Surroundings {
  home: string;
  isFolder(path: string): boolean;
}

/** More would not fit in an answer's label. Their common parent is offered instead. */
const MAX_FOLDERS = 3;

const isPath = (value: unknown): value is string =>
  typeof value === "string" && isAbsolutePath(value);
const isAddress = (value: unknown): value is string =>
  typeof value === "string" && parseAddress(value) !== undefined;

const toOneOrList = (values: string[]): string | string[] =>
  values.length === 1 ? (values[0] as string) : values;

function findCommonParent([first = [], ...others]: Names[]): Names {
  const firstDifference = first.findIndex((name, at) => others.some((other) => other[at] !== name));

  return firstDifference < 0 ? first : first.slice(0, firstDifference);
}

/** From the narrowest to the widest. The root is never offered, nor a folder above the home folder. */
function listFolderChoices(
  paths: string[],
  { readLink }: CallFacts,
  { home, isFolder }: Surroundings,
): string[][] {
  const places = paths.flatMap((path) => listPlaces(path, readLink) ?? []);
  const all = removeRepeats(
    places.map((place) => (isFolder(joinNames(place)) ? place : place.slice(0, -1))),
  );
  const outermost = all.filter(
    (folder) => !all.some((other) => other !== folder && startsWithNames(folder, other)),
  );

  const choices = outermost.length > 1 && outermost.length <= MAX_FOLDERS ? [outermost] : [];
  for (let folder = findCommonParent(outermost); folder.length > 0; folder = folder.slice(0, -1))
    choices.push([folder]);

  const homeNames = splitPath(home);
  const isTooWide = (folder: Names): boolean =>
    folder.length <= 1 || (folder.length < homeNames.length && startsWithNames(homeNames, folder));

  // A call that is in such a folder itself may still be allowed there.
  return choices
    .filter((folders, at) =>
      folders.every((folder) => (at === 0 ? folder.length > 1 : !isTooWide(folder))),
    )
    .map((folders) => folders.map(joinNames));
}

/** The exact origins, and then the same hosts on any port. */
function listOriginChoices(addresses: string[]): string[][] {
  const urls = addresses.map((address) => parseAddress(address) as URL);
  const exact = [...new Set(urls.map(({ protocol, host }) => `${protocol}//${host}`))];
  const anyPort = [...new Set(urls.map(({ protocol, hostname }) => `${protocol}//${hostname}:*`))];

  return urls.some(({ port }) => port) ? [exact, anyPort] : [exact];
}

/** Whether the rule allows the call, and tests each path and address in it. */
export function coversCall(rule: ArgumentRule, tool: Tool, facts: CallFacts): boolean {
  const isTested = ({ name, values }: LocationArgument): boolean =>
    values.length === 0 || Object.hasOwn(rule.when ?? {}, name);

  return (
    listLocations(tool, facts.args).every(isTested) &&
    compileRule(rule, tool.inputSchema, NO_FOLDERS, undefined)(new JudgedCall(tool, facts)).applies
  );
}

/** Empty when the call has no path or address, or one that no rule could cover, such as a relative path. */
export function suggestRules(
  tool: Tool,
  facts: CallFacts,
  surroundings: Surroundings,
): Suggestion[] {
  const locations = listLocations(tool, facts.args);
  const { given = [], absent = [] } = Object.groupBy(locations, ({ values }) =>
    values.length > 0 ? "given" : "absent",
  );
  const paths = given.filter(({ values }) => values.every(isPath));
  const addresses = given.filter(({ values }) => values.every(isAddress));

  // A rule for a name with a * would be a pattern, and free other tools too.
  if (given.length === 0 || isPattern(tool.name)) return [];

  const listAll = (some: LocationArgument[]): string[] =>
    some.flatMap(({ values }) => values as string[]);
  const folderChoices =
    paths.length > 0 ? listFolderChoices(listAll(paths), facts, surroundings) : [[]];
  const originChoices = listOriginChoices(listAll(addresses));

  // An absent argument passes no test, so this `unless` holds the rule back only from a call that gives it.
  const unless =
    absent.length === 1 && absent[0] ? { unless: { [absent[0].name]: { glob: "**" } } } : {};

  const suggest = (folders: string[], origins: string[]): Suggestion => {
    const when: ArgumentTests = Object.fromEntries([
      ...paths.map(({ name }) => [name, { under: toOneOrList(folders) }]),
      ...addresses.map(({ name }) => [name, { origin: toOneOrList(origins) }]),
    ]);
    const rule: ArgumentRule = { tool: tool.name, when, ...unless, access: "allow" };

    return { rule, folders, origins, canBeSaved: absent.length <= 1 };
  };

  const suggestions =
    paths.length > 0
      ? folderChoices.map((folders) => suggest(folders, originChoices[0] ?? []))
      : originChoices.map((origins) => suggest([], origins));

  return suggestions.filter(
    ({ rule }) => argumentRuleSchema.safeParse(rule).success && coversCall(rule, tool, facts),
  );
}
