// The places that a path in a call may mean. Servers differ, so a rule must hold for each reading.
import type { ReadLink } from "./types.ts";

/** The names between the slashes. An absolute path starts with its root, which is "" or a drive such as "C:". */
export type Names = readonly string[];

const IS_WINDOWS = process.platform === "win32";
const IGNORES_CASE = IS_WINDOWS || process.platform === "darwin";
const DRIVE = /^[a-z]:[/\\]/i;

/** No system takes a longer path, or follows more links. */
const MAX_PATH_LENGTH = 4096;
const MAX_LINKS = 40;

export const isAbsolutePath = (path: string): boolean => path.startsWith("/") || DRIVE.test(path);

export const toForwardSlashes = (path: string): string =>
  IS_WINDOWS || DRIVE.test(path) ? path.replaceAll("\\", "/") : path;

export const splitNames = (text: string): Names =>
  text.split("/").filter((name, at) => name !== "" || at === 0);

export const splitPath = (path: string): Names => splitNames(toForwardSlashes(path));

export const joinNames = (names: Names): string =>
  names.length === 1 ? `${names[0]}/` : names.join("/");

export function startsWithNames(names: Names, start: Names): boolean {
  // Paths differ mostly at their ends.
  for (let at = start.length - 1; at >= 0; at--) if (start[at] !== names[at]) return false;

  return true;
}

/** Takes `.` and `..` out, without looking at any file. */
export function collapseDots(names: Names, isAbsolute: boolean = true): Names {
  const kept: string[] = [];

  for (const name of names) {
    if (name === ".") continue;

    const hasParent = kept.length > (isAbsolute ? 1 : 0) && kept.at(-1) !== "..";

    if (name !== "..") kept.push(name);
    else if (hasParent) kept.pop();
    else if (!isAbsolute) kept.push(name);
  }

  return kept;
}

/**
 * Where the system would end up. It takes `..` after a link from the link's target.
 * The file and a link's target need not exist. Undefined when a link can't be read, or leads in a circle.
 */
export function followLinks(names: Names, readLink: ReadLink): Names | undefined {
  const pending = names.slice(1).reverse();
  let current = names.slice(0, 1);
  let links = 0;

  for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
    if (name === ".." && current.length > 1) current.pop();
    if (name === "." || name === "..") continue;

    let target: string | undefined;

    try {
      target = readLink(`${current.join("/")}/${name}`);
    } catch {
      return undefined;
    }

    if (target === undefined) {
      current.push(name);
      continue;
    }

    if (++links > MAX_LINKS) return undefined;

    const targetNames = [...splitPath(target)];
    if (isAbsolutePath(target)) current = targetNames.splice(0, 1);
    pending.push(...targetNames.reverse());
  }

  return current;
}

export const removeRepeats = (readings: Names[]): Names[] =>
  readings.filter(
    (names, at) =>
      readings.findIndex(
        (other) => other.length === names.length && startsWithNames(other, names),
      ) === at,
  );

/** A move or a delete acts on a link itself, so the path is also read with its last name as it is. */
function readWithLinks(names: Names, readLink: ReadLink): (Names | undefined)[] {
  const last = names.at(-1) as string;
  const target = followLinks(names, readLink);
  if (names.length === 1 || last === "." || last === "..") return [target];

  const parent = followLinks(names.slice(0, -1), readLink);

  return [target, parent && [...parent, last]];
}

/**
 * Each place that an absolute path may mean. Undefined when we can't tell.
 * Some servers collapse `..` before they follow links, and some after. Some take spaces off the end.
 */
export function listPlaces(path: string, readLink: ReadLink | undefined): Names[] | undefined {
  // Looking at a network share would contact whichever host the path names.
  const isShare = IS_WINDOWS && /^[/\\]{2}/.test(path);
  if (path.length > MAX_PATH_LENGTH || path.includes("\0") || isShare) return undefined;

  const spellings = [path, path.trimEnd()].map(splitPath);
  const collapsed = spellings.map((names) => collapseDots(names));
  if (!readLink) return removeRepeats(collapsed);

  const places = removeRepeats([...spellings, ...collapsed]).flatMap((names) =>
    readWithLinks(names, readLink),
  );

  return places.every((place) => place !== undefined) ? removeRepeats(places) : undefined;
}

/** Makes equal the names that a file system or a server may take for one, such as the two ways to encode "é". */
export function foldName(name: string): string {
  const composed = /[\u0080-\uffff]/.test(name) ? name.normalize("NFC") : name;
  const cased = IGNORES_CASE ? composed.toLowerCase() : composed;

  // Windows drops dots and spaces from the end of a name, and `name:stream` is a part of `name`.
  return IS_WINDOWS ? cased.replace(/(?<=[^. ])[. ]+$|(?<=..):.*$/, "") : cased;
}
