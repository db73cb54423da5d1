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
export function patchesBetween(
  old: JsonObject,
  next: JsonObject,
  parentPath: string[] = [],
): Patch[] {
  const holdsEntryFields = parentPath.every((name) => name === "transport");
  const patches = Object.keys({ ...old, ...next }).flatMap((key): Patch[] => {
    const before = own(old, key);
    const value = own(next, key);
    const path = [...parentPath, key];

    if (holdsEntryFields && UNORDERED_FIELD.test(key) && isObject(before) && isObject(value))
      return patchesBetween(before, value, path);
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
  const node = nodeAt(parseDocument(text, path).root, [...findEntry(text, path, name).list, name]);
  if (!node) throw missingEntry(name, path);

  return node;
}

export function entryText(text: string, path: string, name: string): EntryText {
  const { offset, length } = findEntryNode(text, path, name);

  return { text: text.slice(offset, offset + length), margin: indentAt(text, offset) };
}

/** Adds an entry with the layout and the comments that it had in another file. */
export function withEntryText(
  text: string,
  path: string,
  name: string,
  written: EntryText,
): string {
  const withEmptyEntry = addEntries([{ name, entry: {} }], false)(text, path);
  const { offset, length } = findEntryNode(withEmptyEntry, path, name);
  const lineStart =
    (/\r\n?|\n/.exec(withEmptyEntry)?.[0] ?? "\n") + indentAt(withEmptyEntry, offset);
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
    const [defaultList] = serverLists(value, path);
    const byNamespace = Map.groupBy(listServers(value, path), ({ name }) => namespaceOf(name));

    const patches = entries.flatMap(({ name, entry }): Patch[] => {
      const existing = byNamespace.get(namespaceOf(name)) ?? [];
      const isReplaceable = (other: Listed): boolean =>
        replace && other.name === name && other.raw !== undefined;
      const conflict = existing.find((other) => !isReplaceable(other));
      if (conflict) throw createNameTakenFailure(path, conflict.name);

      // Without `raw` it is not replaceable, so adding the same name twice in one call fails.
      byNamespace.set(namespaceOf(name), [{ name, list: defaultList, raw: undefined }]);

      const [old] = existing;
      const entryPath = [...(old?.list ?? defaultList), name];
      if (!isObject(old?.raw)) return [{ path: entryPath, value: entry }];

      return patchesBetween(old.raw, entry).map((patch) => ({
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
    if (!listed) throw missingEntry(name, path);

    return applyPatches(text, [{ path: [...list, name], value: undefined }], path);
  };
}

export function renameEntry(name: string, to: string): TextEdit {
  return (text, path) => {
    const taken = listServers(parseDocument(text, path).value, path).find(
      (entry) => name !== to && entry.name !== name && namespaceOf(entry.name) === namespaceOf(to),
    );
    if (taken) throw createNameTakenFailure(path, taken.name);

    return renameKey(text, [...findEntry(text, path, name).list, name], to, path);
  };
}
