import { isDeepStrictEqual } from "node:util";
import type { Node } from "jsonc-parser";
import { getOwn, isObject, type JsonObject, type Patch } from "../shared/json.ts";
import { isSameServerName, toNamespace } from "../shared/naming.ts";
import { Failure } from "../shared/problem.ts";
import { findServerListPaths, type ListedEntry, listServers } from "./server-list.ts";
import { findNodeAtPath, getValueAtPath, parseDocument } from "./text/document.ts";
import { applyPatches, getLineIndent, renameKey } from "./text/json-edit.ts";

/** Turns a file's text into its next text. It is given the text as read under the lock. */
export type TextEdit = (text: string, path: string) => string;

/** The changes to make to an entry, given the entry as it is now. */
export type EntryEdit = (raw: JsonObject) => Patch[];

function findEntry(
  text: string,
  path: string,
  name: string,
): { listed: ListedEntry | undefined; list: string[] } {
  const { value } = parseDocument(text, path);
  const listed = listServers(value, path).find((entry) => entry.name === name);

  return { listed, list: listed?.list ?? findServerListPaths(value, path)[0] };
}

export const createMissingEntryFailure = (name: string, path: string): Failure =>
  new Failure(`${path} has no server "${name}"`, "Check the name, and which file defines it.");

/** Refuses to overwrite a field that has changed since it was `shown` to the user. */
export function patchUnlessChanged(shown: JsonObject, patches: Patch[]): EntryEdit {
  return (raw) => {
    const stale = patches.find(
      ({ path }) => !isDeepStrictEqual(getValueAtPath(shown, path), getValueAtPath(raw, path)),
    );
    if (!stale) return patches;

    throw new Failure(
      `"${stale.path.join(".")}" was changed in the file meanwhile`,
      "Go back to see the new value, and make your edit again.",
    );
  };
}

const createNameTakenFailure = (path: string, name: string): Failure =>
  new Failure(
    `${path} already has a server "${name}"`,
    `Choose another name, or add "${name}" with --replace.`,
  );

/** In these fields the order of keys has no meaning, so they can be patched one key at a time. */
const UNORDERED_FIELD = /^(?:env|headers|oauth|transport)$/i;

/** The fewest patches that turn `old` into `next`. */
export function diffEntries(old: JsonObject, next: JsonObject, parentPath: string[] = []): Patch[] {
  const holdsEntryFields = parentPath.every((name) => name === "transport");
  const patches = Object.keys({ ...old, ...next }).flatMap((key): Patch[] => {
    const before = getOwn(old, key);
    const value = getOwn(next, key);
    const path = [...parentPath, key];

    if (holdsEntryFields && UNORDERED_FIELD.test(key) && isObject(before) && isObject(value))
      return diffEntries(before, value, path);
    // The order of keys counts here, as it does among the patterns of `toolExposure`.
    return JSON.stringify(before) === JSON.stringify(value) ? [] : [{ path, value }];
  });

  // Removals come last, because an object that is empty for a moment would lose its layout.
  return patches.sort((a, b) => Number(a.value === undefined) - Number(b.value === undefined));
}

/** An entry as it is written, and the indentation of its first line. */
export interface EntryText {
  text: string;
  margin: string;
}

function findEntryNode(text: string, path: string, name: string): Node {
  const node = findNodeAtPath(parseDocument(text, path).root, [
    ...findEntry(text, path, name).list,
    name,
  ]);
  if (!node) throw createMissingEntryFailure(name, path);

  return node;
}

export function readEntryText(text: string, path: string, name: string): EntryText {
  const { offset, length } = findEntryNode(text, path, name);

  return { text: text.slice(offset, offset + length), margin: getLineIndent(text, offset) };
}

/** Adds an entry with the layout and the comments that it had in another file. */
export function addEntryText(text: string, path: string, name: string, written: EntryText): string {
  const withEmptyEntry = addEntries([{ name, entry: {} }], false)(text, path);
  const { offset, length } = findEntryNode(withEmptyEntry, path, name);
  const lineStart =
    (/\r\n?|\n/.exec(withEmptyEntry)?.[0] ?? "\n") + getLineIndent(withEmptyEntry, offset);
  const lines = written.text.replace(
    new RegExp(`(?:\\r\\n?|\\n)(?:${written.margin})?`, "g"),
    lineStart,
  );

  return withEmptyEntry.slice(0, offset) + lines + withEmptyEntry.slice(offset + length);
}

/** A replaced entry is changed field by field, so that unchanged fields keep their place and their comments. */
export function addEntries(
  entries: { name: string; entry: JsonObject }[],
  replace: boolean,
): TextEdit {
  return (text, path) => {
    const { value } = parseDocument(text, path);
    const [defaultList] = findServerListPaths(value, path);
    const byNamespace = Map.groupBy(listServers(value, path), ({ name }) => toNamespace(name));

    const patches = entries.flatMap(({ name, entry }): Patch[] => {
      const existing = byNamespace.get(toNamespace(name)) ?? [];
      const isReplaceable = (other: ListedEntry): boolean =>
        replace && other.name === name && other.raw !== undefined;
      const conflict = existing.find((other) => !isReplaceable(other));
      if (conflict) throw createNameTakenFailure(path, conflict.name);

      // Without `raw` it is not replaceable, so adding the same name twice in one call fails.
      byNamespace.set(toNamespace(name), [{ name, list: defaultList, raw: undefined }]);

      const [old] = existing;
      const entryPath = [...(old?.list ?? defaultList), name];
      if (!isObject(old?.raw)) return [{ path: entryPath, value: entry }];

      return diffEntries(old.raw, entry).map((patch) => ({
        ...patch,
        path: [...entryPath, ...patch.path],
      }));
    });

    return applyPatches(text, patches, path);
  };
}

export function removeEntry(name: string): TextEdit {
  return (text, path) => {
    const { listed, list } = findEntry(text, path, name);
    if (!listed) throw createMissingEntryFailure(name, path);

    return applyPatches(text, [{ path: [...list, name], value: undefined }], path);
  };
}

export function renameEntry(name: string, to: string): TextEdit {
  return (text, path) => {
    const taken = listServers(parseDocument(text, path).value, path).find(
      (entry) => name !== to && entry.name !== name && isSameServerName(entry.name, to),
    );
    if (taken) throw createNameTakenFailure(path, taken.name);

    return renameKey(text, [...findEntry(text, path, name).list, name], to, path);
  };
}
