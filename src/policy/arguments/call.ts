// One call, as the rules see it. Many rules look at the same argument, so each is read only once.
import type { Tool } from "../../shared/catalog.ts";
import { parseAddress } from "./origin.ts";
import { listValues } from "./parameters.ts";
import {
  collapseDots,
  foldName,
  followLinks,
  isAbsolutePath,
  joinNames,
  listPlaces,
  type Names,
  removeRepeats,
  splitPath,
} from "./paths.ts";
import type { CallFacts, ReadLink } from "./types.ts";

/** The ways to read a text as a path. */
interface PathReadings {
  isAbsolute: boolean;
  /** As it is written, and without `.` and `..`. For a relative path, also where a link in it may lead. */
  written: Names[];
  /** Where it may lead. Undefined for a relative path, and for one whose links can't be followed. */
  places: Names[] | undefined;
  /** All of these, with their names folded. */
  folded: Names[];
}

type PathFacts = Omit<CallFacts, "args">;

function remember<T>(compute: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>();

  return (key) => {
    const value = known.get(key);
    if (value !== undefined || known.has(key)) return value as T;

    const computed = compute(key);
    known.set(key, computed);

    return computed;
  };
}

/** What a server may make of a text before it uses it as a path. */
function listSpellings(text: string): string[] {
  const unquoted = text.trim().replace(/^["']|["']$/g, "");
  const fileUrl = /^file:/i.test(text) ? URL.parse(text) : null;

  const decoded = fileUrl?.pathname.replace(/(?:%[\da-f]{2})+/gi, (escaped) =>
    Buffer.from(escaped.replaceAll("%", ""), "hex").toString(),
  );

  return [...new Set([text, unquoted, decoded ?? text])];
}

/** A glob such as `*.key` judges a relative path by its text. That says nothing of where a link in it leads. */
function listLinkTargets(text: string, { readLink, guessPaths }: PathFacts): Names[] {
  if (!readLink || !guessPaths || text.includes("\n")) return [];

  return guessPaths(text).flatMap(({ folder, rest }) => {
    const realFolder = followLinks(splitPath(folder), readLink);
    if (!realFolder) return [];

    const path = `${joinNames(realFolder)}/${rest}`;
    const withoutLinks = new Set(listPlaces(path, undefined)?.map(joinNames));

    return (listPlaces(path, readLink) ?? []).filter(
      (place) => !withoutLinks.has(joinNames(place)),
    );
  });
}

function readAsPath(text: string, facts: PathFacts): PathReadings {
  const isAbsolute = isAbsolutePath(text);
  const places = isAbsolute ? listPlaces(text, facts.readLink) : undefined;
  const linkTargets = isAbsolute ? [] : listLinkTargets(text, facts);

  const spellings = listSpellings(text).flatMap((spelling) => {
    const names = splitPath(spelling);

    return [names, collapseDots(names, isAbsolutePath(spelling))];
  });
  const written = removeRepeats([...spellings, ...linkTargets]);
  const folded = removeRepeats([...written, ...(places ?? [])].map((names) => names.map(foldName)));

  return { isAbsolute, written, places, folded };
}

export class JudgedCall {
  readonly tool: Tool;
  readonly readLink: ReadLink | undefined;
  readonly listValues: (parameter: string) => unknown[];
  readonly readAsPath: (text: string) => PathReadings;
  readonly readAsAddress: (text: string) => URL | undefined = remember(parseAddress);

  constructor(tool: Tool, { args, readLink, guessPaths }: CallFacts) {
    this.tool = tool;
    this.readLink = readLink && remember(readLink);
    this.listValues = remember((parameter) => listValues(tool.inputSchema, args, parameter));
    this.readAsPath = remember((text) => readAsPath(text, { readLink: this.readLink, guessPaths }));
  }
}
