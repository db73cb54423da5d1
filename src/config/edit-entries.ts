// Edits any number of a file's entries in one pass over its text.

import type { Node } from "jsonc-parser";
import { findWrittenKey } from "../shared/fields.ts";
import type { JsonObject } from "../shared/json.ts";
import { objectOr, type Patch } from "../shared/json.ts";
import { patchObject } from "../shared/patch-object.ts";
import { createMissingEntryFailure, type EntryEdit } from "./edits.ts";
import { findServerListPaths, listServers } from "./server-list.ts";
import { findNodeAtPath, getPropertyKey, parseDocument } from "./text/document.ts";
import { applyPatches, patchProperties } from "./text/json-edit.ts";

export interface NamedEntryEdit {
  /** The entry's key in the file. */
  name: string;
  edit: EntryEdit;
  /** An override is created when it is first needed, and removed when an edit leaves it empty. */
  isOverride?: boolean | undefined;
}

interface WrittenEntry {
  path: string[];
  raw: unknown;
  property: Node;
}

const getNodeText = (text: string, node: Node | undefined): string | undefined =>
  node && text.slice(node.offset, node.offset + node.length);

function findEntries(text: string, file: string): Map<string, WrittenEntry> {
  const { root, value } = parseDocument(text, file);
  const entries = new Map<string, WrittenEntry>();

  for (const [listKey, listed] of Map.groupBy(listServers(value, file), ({ list }) => list[0])) {
    const list = listKey === undefined ? [] : [listKey];
    const properties = new Map(
      findNodeAtPath(root, list)?.children?.map((property) => [getPropertyKey(property), property]),
    );

    for (const { name, raw } of listed)
      entries.set(name, { path: [...list, name], raw, property: properties.get(name) as Node });
  }

  return entries;
}

/** Fields are read in any letter case, so a patch goes to the key as the file has it. */
function computePatches(edit: EntryEdit, raw: JsonObject): Patch[] {
  return edit(raw).map(({ path: [field = "", ...rest], ...patch }) => ({
    ...patch,
    path: [findWrittenKey(field, raw), ...rest],
  }));
}

/** Each edit must be for a different entry. Returns the new text, and the names of the entries that changed. */
export function editEntries(
  text: string,
  file: string,
  edits: NamedEntryEdit[],
): { text: string; changed: Set<string> } {
  const before = findEntries(text, file);
  const [defaultListPath] = findServerListPaths(parseDocument(text, file).value, file);
  const inPlace = [];
  const additions: Patch[] = [];

  for (const { name, edit, isOverride } of edits) {
    const entry = before.get(name);
    if (!entry && !isOverride) throw createMissingEntryFailure(name, file);

    const patches = computePatches(edit, objectOr(entry?.raw));

    if (entry) inPlace.push({ property: entry.property, patches });
    else if (patches.some(({ value }) => value !== undefined))
      additions.push({ path: [...defaultListPath, name], value: patchObject({}, patches) });
  }

  const newText = applyPatches(patchProperties(text, inPlace, file), additions, file);
  if (newText === text) return { text, changed: new Set() };

  const after = findEntries(newText, file);
  const changed = edits.filter(
    ({ name }) =>
      getNodeText(text, before.get(name)?.property) !==
      getNodeText(newText, after.get(name)?.property),
  );

  const removals = changed.flatMap(({ name, isOverride }) => {
    const entry = after.get(name);
    const isEmpty = /^\{\s*\}$/.test(getNodeText(newText, entry?.property.children?.[1]) ?? "");

    return entry && isOverride && isEmpty ? { path: entry.path } : [];
  });

  return {
    text: applyPatches(newText, removals, file),
    changed: new Set(changed.map(({ name }) => name)),
  };
}
