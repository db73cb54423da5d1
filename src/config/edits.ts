import { isDeepStrictEqual } from "node:util";
import type { Node } from "jsonc-parser";
import { isObject, type JsonObject, own, type Patch } from "../shared/json.ts";
import { namespaceOf } from "../shared/naming.ts";
import { Failure } from "../shared/problem.ts";
import { type Listed, listServers, serverLists } from "./server-list.ts";
import { nodeAt, parseDocument, valueAt } from "./text/document.ts";
import { applyPatches, indentAt, renameKey } from "./text/json-edit.ts";

/** Turns a file's text into its next text. It is given the text as read under the lock. */
export type TextEdit = (text: string, path: string) => string;

/** The changes to make to an entry, given the entry as it is now. */
export type EntryEdit = (raw: JsonObject) => Patch[];

function findEntry(
  text: string,
  path: string,
  name: string,
): { listed: Listed | undefined; list: string[] } {
  const { value } = parseDocument(text, path);
  const listed = listServers(value, path).find((entry) => entry.name === name);
  return { listed, list: listed?.list ?? serverLists(value, path)[0] };
}

export const missingEntry = (name: string, path: string): Failure =>
  new Failure(`${path} has no server "${name}"`, "Check the name, and which file defines it.");

/** Refuses to overwrite a field that has changed since it was `shown` to the user. */
export function unlessChanged(shown: JsonObject, patches: Patch[]): EntryEdit {
  return (raw) => {
    const stale = patches.find(
      ({ path }) => !isDeepStrictEqual(valueAt(shown, path), valueAt(raw, path)),
    );
    if (!stale) return patches;
    throw new Failure(
      `"${stale.path.join(".")}" was changed in the file meanwhile`,
      "Go back, and start again from that.",
    );
  };
}

const takenFailure = (path: string, name: string): Failure =>
  new Failure(
    `${path} already has a server "${name}"`,
    `Choose another name, or add "${name}" with --replace.`,
  );

/** Only in these is the order of keys of no account. */
const UNORDERED = /^(?:env|headers|oauth|transport)$/i;

/** The fewest patches that make one entry the other. */
export function patchesBetween(old: JsonObject, next: JsonObject, above: string[] = []): Patch[] {
  const patches = Object.keys({ ...old, ...next }).flatMap((key): Patch[] => {
    const [before, value, path] = [own(old, key), own(next, key), [...above, key]];
    if (
      isObject(before) &&
      isObject(value) &&
      above.every((name) => name === "transport") &&
      UNORDERED.test(key)
    )
      return patchesBetween(before, value, path);
    // The order of keys counts here, as it does among the patterns of `toolExposure`.
    return JSON.stringify(before) === JSON.stringify(value) ? [] : [{ path, value }];
  });
  // Adding comes first, so that an object is never empty, which would lose its layout.
  return patches.sort((a, b) => Number(a.value === undefined) - Number(b.value === undefined));
}

/** An entry as it is written, and the indentation of its first line. */
export interface EntryText {
  text: string;
  margin: string;
}

function entryNode(text: string, path: string, name: string): Node {
  const node = nodeAt(parseDocument(text, path).root, [...findEntry(text, path, name).list, name]);
  if (!node) throw missingEntry(name, path);
  return node;
}

export function entryText(text: string, path: string, name: string): EntryText {
  const { offset, length } = entryNode(text, path, name);
  return { text: text.slice(offset, offset + length), margin: indentAt(text, offset) };
}

/** Adds an entry with the layout and the comments that it had in another file. */
export function withEntryText(
  text: string,
  path: string,
  name: string,
  written: EntryText,
): string {
  const marked = addEntries([{ name, entry: {} }], false)(text, path);
  const { offset, length } = entryNode(marked, path, name);
  const lineStart = (/\r\n?|\n/.exec(marked)?.[0] ?? "\n") + indentAt(marked, offset);
  const lines = written.text.replace(
    new RegExp(`(?:\\r\\n?|\\n)(?:${written.margin})?`, "g"),
    lineStart,
  );
  return marked.slice(0, offset) + lines + marked.slice(offset + length);
}

/** An entry that is replaced is changed field by field, so that what it keeps stays where it is, with its comments. */
export function addEntries(
  entries: { name: string; entry: JsonObject }[],
  replace: boolean,
): TextEdit {
  return (text, path) => {
    const { value } = parseDocument(text, path);
    const [usual] = serverLists(value, path);
    const present = Map.groupBy(listServers(value, path), ({ name }) => namespaceOf(name));
    const patches = entries.flatMap(({ name, entry }): Patch[] => {
      const namesakes = present.get(namespaceOf(name)) ?? [];
      const taken = namesakes.find(
        (each) => !replace || each.name !== name || each.raw === undefined,
      );
      if (taken) throw takenFailure(path, taken.name);
      present.set(namespaceOf(name), [{ name, list: usual, raw: undefined }]);
      const [{ list = usual, raw: old = undefined } = {}] = namesakes;
      if (!isObject(old)) return [{ path: [...list, name], value: entry }];
      return patchesBetween(old, entry).map((patch) => ({
        ...patch,
        path: [...list, name, ...patch.path],
      }));
    });
    return applyPatches(text, patches, path);
  };
}

export function removeEntry(name: string): TextEdit {
  return (text, path) => {
    const { listed, list } = findEntry(text, path, name);
    if (!listed) throw missingEntry(name, path);
    return applyPatches(text, [{ path: [...list, name], value: undefined }], path);
  };
}

export function renameEntry(name: string, to: string): TextEdit {
  return (text, path) => {
    const taken = listServers(parseDocument(text, path).value, path).find(
      (entry) => name !== to && entry.name !== name && namespaceOf(entry.name) === namespaceOf(to),
    );
    if (taken) throw takenFailure(path, taken.name);
    return renameKey(text, [...findEntry(text, path, name).list, name], to, path);
  };
}
