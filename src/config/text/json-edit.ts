import { isDeepStrictEqual } from "node:util";
import { diffArrays } from "diff";
import { createScanner, getNodeValue, type Node } from "jsonc-parser";
import { getOwn, isObject, type Patch } from "../../shared/json.ts";
import { extractComments, findNodeAtPath, getPropertyKey, parseDocument } from "./document.ts";

// We don't use jsonc-parser's `modify`, which reformats the neighbours of an edit and drops comments beside a removed key.

interface Style {
  eol: string;
  indent: string;
}

const endOffset = (node: Node): number => node.offset + node.length;
const splice = (text: string, from: number, to: number, insert: string = ""): string =>
  text.slice(0, from) + insert + text.slice(to);

function findLineStart(text: string, at: number): number {
  let start = at;
  while (start > 0 && text[start - 1] !== "\n" && text[start - 1] !== "\r") start--;

  return start;
}

export const getLineIndent = (text: string, at: number): string =>
  /^[ \t]*/.exec(text.slice(findLineStart(text, at), at))?.[0] ?? "";
const startsLine = (text: string, at: number): boolean =>
  /^[ \t]*$/.test(text.slice(findLineStart(text, at), at));

const detectStyle = (text: string): Style => ({
  eol: /\r\n?|\n/.exec(text)?.[0] ?? "\n",
  indent: /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ",
});

/** Patches for the inside of one property's value. Their paths start at that value. */
export interface PropertyPatches {
  property: Node;
  patches: Patch[];
}

/**
 * Gives the same text as `applyPatches` would, but patches each property as a small document of its own.
 * So a change to thousands of servers parses the whole file only once.
 */
export function patchProperties(text: string, edits: PropertyPatches[], path: string): string {
  const style = detectStyle(text);
  const pieces: string[] = [];
  let position = 0;

  for (const { property, patches } of edits.toSorted(
    (a, b) => a.property.offset - b.property.offset,
  )) {
    // The layout of new lines depends on how the property's own line begins.
    const neighbour = startsLine(text, property.offset) ? "" : "/**/";
    const opening = `{${style.eol}${getLineIndent(text, property.offset)}${neighbour}`;
    const document = `${opening}${text.slice(property.offset, endOffset(property))}}`;
    const nested = patches.map((patch) => ({
      ...patch,
      path: [getPropertyKey(property), ...patch.path],
    }));

    pieces.push(text.slice(position, property.offset));
    pieces.push(applyPatches(document, nested, path, style).slice(opening.length, -1));
    position = endOffset(property);
  }

  return pieces.join("") + text.slice(position);
}

/** Changes only the bytes that the patches need, in the file's own style. */
export function applyPatches(
  text: string,
  patches: Patch[],
  path: string,
  style: Style = detectStyle(text),
): string {
  let current = text;

  for (let at = 0; at < patches.length; ) {
    const siblings = takeSiblingPatches(patches, at);
    const batched =
      siblings.length > 1 ? applySiblingPatches(current, siblings, style, path) : undefined;

    if (batched === undefined) {
      current = applyPatch(current, patches[at] as Patch, style, path);
      at += 1;
    } else {
      current = batched;
      at += siblings.length;
    }
  }

  return current;
}

/** The patches from `at` on that set or remove different keys of one object. */
function takeSiblingPatches(patches: Patch[], at: number): Patch[] {
  const parent = JSON.stringify(patches[at]?.path.slice(0, -1));
  const keys = new Set<string | undefined>();

  for (const { path, renameTo } of patches.slice(at)) {
    const isSibling = JSON.stringify(path.slice(0, -1)) === parent;
    if (!isSibling || renameTo !== undefined || keys.has(path.at(-1))) break;

    keys.add(path.at(-1));
  }

  return patches.slice(at, at + keys.size);
}

/**
 * Applies patches to many keys of one object with a single parse, which matters for thousands of rules or servers.
 * Returns undefined if they must be applied one by one. That is so when the object is empty or repeats a key,
 * and when a list or an object replaces a value, because the old layout must then be kept.
 */
function applySiblingPatches(
  text: string,
  patches: Patch[],
  style: Style,
  file: string,
): string | undefined {
  const object = findNodeAtPath(
    parseDocument(text, file).root,
    patches[0]?.path.slice(0, -1) ?? [],
  );
  const children = object?.type === "object" ? (object.children ?? []) : [];
  const present = new Set(children.map(getPropertyKey));
  const last = children.at(-1);
  if (!last || present.size < children.length) return undefined;

  const values = new Map(patches.map(({ path, value }) => [path.at(-1) ?? "", value]));
  if ([...values].some(([key, value]) => typeof value === "object" && present.has(key)))
    return undefined;

  const added = [...values].filter(([key, value]) => value !== undefined && !present.has(key));
  const printAdded = (margin?: string): string =>
    added
      .map(([key, value]) => `${JSON.stringify(key)}: ${print(value, style, margin)}`)
      .join(margin === undefined ? ", " : `,${style.eol}${margin}`);
  let result = added.length > 0 ? addAfter(text, last, printAdded, style) : text;

  // Going backwards keeps the offsets of the earlier properties valid.
  for (const child of children.toReversed()) {
    if (!values.has(getPropertyKey(child))) continue;

    const value = values.get(getPropertyKey(child));
    const node = child.children?.[1] as Node;

    if (value === undefined) result = removeChild(result, child);
    else result = splice(result, node.offset, endOffset(node), JSON.stringify(value));
  }

  return result;
}

function applyPatch(text: string, patch: Patch, style: Style, file: string): string {
  const { path, value, renameTo } = patch;
  if (renameTo !== undefined) return renameKey(text, path, renameTo, file);

  const { root } = parseDocument(text, file);
  const node = findNodeAtPath(root, path);

  if (value === undefined) {
    // The patch is repeated, because removing a key may uncover an earlier key of the same name.
    return node?.parent ? applyPatch(removeChild(text, node.parent), patch, style, file) : text;
  }

  if (
    node?.type === "array" &&
    Array.isArray(value) &&
    shouldEditItemByItem(text, node, value, style)
  ) {
    const next = editFirstDifferentItem(text, node, value, style);
    return next === text ? text : applyPatch(next, patch, style, file);
  }

  return setValue(text, root, patch, style);
}

/** Replaces the value at the path, and creates the objects on the way to it that are missing. */
function setValue(
  text: string,
  root: Node | undefined,
  { path, value }: Patch,
  style: Style,
): string {
  const nested = (keys: string[]): unknown =>
    keys.reduceRight((inner, key) => ({ [key]: inner }), value);

  if (!root) {
    const gap = /(?:^\uFEFF?|[\r\n])$/.test(text) ? "" : style.eol;
    return text + gap + print(nested(path), style, "") + style.eol;
  }

  let depth = path.length;
  while (!findNodeAtPath(root, path.slice(0, depth))) depth--;

  const nearest = findNodeAtPath(root, path.slice(0, depth)) as Node;
  const [key, ...innerPath] = path.slice(depth);
  if (key !== undefined && nearest.type === "object")
    return addProperty(text, nearest, key, nested(innerPath), style);

  const ownsLine = nearest.parent !== undefined && startsLine(text, nearest.parent.offset);
  const printed = print(
    nested(path.slice(depth)),
    style,
    ownsLine ? getLineIndent(text, nearest.offset) : undefined,
  );

  return splice(text, nearest.offset, endOffset(nearest), printed);
}

/** Each edited item needs a new parse, so a longer list is rewritten whole. */
const MOST_ITEMS_TO_EDIT = 400;

/** Editing one item at a time keeps the comments and line breaks that the user put in a list. */
function shouldEditItemByItem(text: string, list: Node, items: unknown[], style: Style): boolean {
  const oldLength = list.children?.length ?? 0;

  // Rules are added and removed one at a time, however many there are.
  if (items.some(isObject)) return items.every(isObject) && oldLength > 0;
  if (oldLength + items.length > MOST_ITEMS_TO_EDIT) return false;
  if (items.some((item) => typeof item === "object")) return false;
  if (oldLength === items.length) return true;

  return text.slice(list.offset, endOffset(list)) !== print(getNodeValue(list), style, undefined);
}

/** Without prototypes and undefined values, which would make equal objects differ. */
const toPlainJson = (value: unknown): unknown => JSON.parse(JSON.stringify(value));

function listDifferences(old: unknown, next: unknown, path: string[]): Patch[] {
  if (!isObject(old) || !isObject(next))
    return JSON.stringify(old) === JSON.stringify(next) ? [] : [{ path, value: next }];

  return Object.keys({ ...next, ...old }).flatMap((key) =>
    listDifferences(getOwn(old, key), getOwn(next, key), [...path, key]),
  );
}

/** An object with a comment in it is changed field by field, which keeps the comment. */
function replaceItem(text: string, node: Node, item: unknown, style: Style): string {
  const written = text.slice(node.offset, endOffset(node));
  const replacement =
    isObject(item) && node.type === "object" && extractComments(written) !== ""
      ? applyPatches(written, listDifferences(getNodeValue(node), item, []), "", style)
      : print(item, style, undefined);

  return splice(text, node.offset, endOffset(node), replacement);
}

/** Replaces, removes or adds the first item that differs. */
function editFirstDifferentItem(text: string, list: Node, items: unknown[], style: Style): string {
  const nodes = list.children ?? [];

  // A number in `args` is read as a string, so 8080 equals "8080".
  const isSame = (node: Node, item: unknown): boolean =>
    node.value === item ||
    (node.type === "object" &&
      isDeepStrictEqual(toPlainJson(getNodeValue(node)), toPlainJson(item))) ||
    (node.type === "number" && text.slice(node.offset, endOffset(node)) === item);
  const changes = diffArrays<unknown>(nodes, items, {
    comparator: (node, item) => isSame(node as Node, item),
  });

  const startsUnchanged = changes[0] && !changes[0].added && !changes[0].removed;
  const index = startsUnchanged ? (changes.shift()?.count ?? 0) : 0;
  const removesItem = changes[0]?.removed;
  const addsItem = changes[0]?.added || changes[1]?.added;
  const node = nodes[index];
  const previous = nodes[index - 1];
  const printed = print(items[index], style, undefined);

  if (node && removesItem)
    return addsItem ? replaceItem(text, node, items[index], style) : removeChild(text, node);
  if (!addsItem) return text;
  if (previous) return addAfter(text, previous, () => printed, style);
  if (!node) return splice(text, list.offset + 1, list.offset + 1, printed);

  const gap = startsLine(text, node.offset) ? style.eol + getLineIndent(text, node.offset) : " ";

  return splice(text, node.offset, node.offset, `${printed},${gap}`);
}

/** Prints on one line when there is no `margin` to indent from. */
function print(value: unknown, style: Style, margin: string | undefined): string {
  if (Array.isArray(value) && value.some(isObject) && margin !== undefined) {
    const lines = value.map(
      (item) => style.eol + margin + style.indent + print(item, style, undefined),
    );

    return `[${lines.join(",")}${style.eol}${margin}]`;
  }

  if (Array.isArray(value))
    return `[${value.map((item) => print(item, style, undefined)).join(", ")}]`;
  if (!isObject(value)) return JSON.stringify(value);

  const inner = margin === undefined ? undefined : margin + style.indent;
  const properties = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => `${JSON.stringify(key)}: ${print(item, style, inner)}`);

  if (properties.length === 0) return "{}";
  if (inner === undefined) return `{ ${properties.join(", ")} }`;

  return `{${properties.map((property) => style.eol + inner + property).join(",")}${style.eol}${margin}}`;
}

/** The offset of the comma that follows `from`, past any comments. */
function findCommaAfter(text: string, from: number): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(from);
  scanner.scan();

  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** The offset after the comments on the line of `from`. They describe the value before them, and must stay beside it. */
function skipLineComments(text: string, from: number): number {
  const scanner = createScanner(text);
  scanner.setPosition(from);

  for (let end = from; ; ) {
    scanner.scan();
    const char = text[scanner.getTokenOffset()] ?? "";

    if (/[\r\n]/.test(char)) return scanner.getTokenOffset();
    if (char === "/") end = scanner.getPosition();
    else if (!/[ \t]/.test(char)) return end;
  }
}

function addProperty(
  text: string,
  object: Node,
  key: string,
  value: unknown,
  style: Style,
): string {
  const property = (margin?: string): string =>
    `${JSON.stringify(key)}: ${print(value, style, margin)}`;
  const last = object.children?.at(-1);

  if (!last) {
    const open = object.offset + 1;
    const isOneLine = !/[\r\n]/.test(text.slice(open, endOffset(object)));

    if (isOneLine && object.parent && !startsLine(text, object.parent.offset)) {
      return splice(text, open, open, ` ${property()}${text[open] === " " ? "" : " "}`);
    }

    const margin = getLineIndent(text, object.offset);
    const at = skipLineComments(text, open);
    const line = style.eol + margin + style.indent + property(margin + style.indent);

    return splice(text, at, at, line + (isOneLine ? style.eol + margin : ""));
  }

  return addAfter(text, last, property, style);
}

/** Adds a property or an item after `last`, on a line of its own if `last` has one. */
function addAfter(
  text: string,
  last: Node,
  printed: (margin?: string) => string,
  style: Style,
): string {
  const comma = findCommaAfter(text, endOffset(last));
  if (!startsLine(text, last.offset))
    return splice(text, endOffset(last), endOffset(last), `, ${printed()}`);

  const margin = getLineIndent(text, last.offset);
  const at = skipLineComments(text, comma === undefined ? endOffset(last) : comma + 1);
  const added = splice(
    text,
    at,
    at,
    style.eol + margin + printed(margin) + (comma === undefined ? "" : ","),
  );

  return comma === undefined ? splice(added, endOffset(last), endOffset(last), ",") : added;
}

function removeChild(text: string, child: Node): string {
  const siblings = child.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(child) - 1];
  const comma = findCommaAfter(text, endOffset(child));
  const withoutComma = comma === undefined ? text : splice(text, comma, comma + 1);

  const isFirstOnLine = startsLine(withoutComma, child.offset);
  const lineEnding = /^[ \t]*(?:\r\n?|\n)/.exec(withoutComma.slice(endOffset(child)))?.[0];
  let from = child.offset;
  let to = endOffset(child);

  if (isFirstOnLine && lineEnding) {
    from = findLineStart(withoutComma, from);
    to += lineEnding.length;
  } else if (!isFirstOnLine && withoutComma[from - 1] === " ") {
    from--;
  }

  const result = splice(withoutComma, from, to);
  if (comma !== undefined || !previous) return result;

  // The last child was removed, so the comma before it would now be a trailing one.
  const trailing = findCommaAfter(result, endOffset(previous));

  return trailing === undefined ? result : splice(result, trailing, trailing + 1);
}

/** Renames the key at `path`, and leaves its value as it was written. */
export function renameKey(text: string, path: string[], name: string, file: string): string {
  const property = findNodeAtPath(parseDocument(text, file).root, path)?.parent;
  const key = property?.children?.[0];
  if (!property || !key || getPropertyKey(property) === name) return text;

  return applyPatches(
    splice(text, key.offset, endOffset(key), JSON.stringify(name)),
    [{ path, value: undefined }],
    file,
  );
}
