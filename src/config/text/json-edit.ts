import { diffArrays } from "diff";
import { createScanner, getNodeValue, type Node } from "jsonc-parser";
import type { JsonObject } from "../../shared/json.ts";
import { isObject, type Patch } from "../../shared/json.ts";
import { keyOf, nodeAt, parseDocument } from "./document.ts";

// jsonc-parser's own `modify` reformats the neighbours of an edit and drops comments beside a removed key.

interface Style {
  eol: string;
  indent: string;
}

const endOf = (node: Node): number => node.offset + node.length;
const splice = (text: string, from: number, to: number, insert: string = ""): string =>
  text.slice(0, from) + insert + text.slice(to);

function lineStart(text: string, at: number): number {
  let start = at;
  while (start > 0 && text[start - 1] !== "\n" && text[start - 1] !== "\r") start--;

  return start;
}

export const indentAt = (text: string, at: number): string =>
  /^[ \t]*/.exec(text.slice(lineStart(text, at), at))?.[0] ?? "";
const startsLine = (text: string, at: number): boolean =>
  /^[ \t]*$/.test(text.slice(lineStart(text, at), at));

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
    const opening = `{${style.eol}${indentAt(text, property.offset)}${neighbour}`;
    const document = `${opening}${text.slice(property.offset, endOf(property))}}`;
    const nested = patches.map((patch) => ({ ...patch, path: [keyOf(property), ...patch.path] }));

    pieces.push(text.slice(position, property.offset));
    pieces.push(applyPatches(document, nested, path, style).slice(opening.length, -1));
    position = endOf(property);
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
    const run = siblingRun(patches, at);
    const object =
      run.length > 1
        ? nodeAt(parseDocument(current, path).root, run[0]?.path.slice(0, -1) ?? [])
        : undefined;
    const together = object && applyTogether(current, object, run, style);
    current = together ?? applyPatch(current, patches[at] as Patch, style, path);
    at += together === undefined ? 1 : run.length;
  }
  return current;
}

/** The patches from `at` on that set or remove different keys of one object. */
function siblingRun(patches: Patch[], at: number): Patch[] {
  const parent = JSON.stringify(patches[at]?.path.slice(0, -1));
  const keys = new Set<string | undefined>();
  const rest = patches.slice(at);
  const end = rest.findIndex(({ path, renameTo }) => {
    const isApart = JSON.stringify(path.slice(0, -1)) !== parent || renameTo !== undefined;
    return isApart || keys.size === keys.add(path.at(-1)).size;
  });
  return end < 0 ? rest : rest.slice(0, end);
}

/**
 * Thousands of rules or servers change from one parse. Undefined for an object that is empty or repeats a key, and
 * where a list or an object replaces a value, whose layout it must then keep.
 */
function applyTogether(
  text: string,
  object: Node,
  patches: Patch[],
  style: Style,
): string | undefined {
  const children = object.type === "object" ? (object.children ?? []) : [];
  const present = new Set(children.map(keyOf));
  const last = children.at(-1);
  if (!last || present.size < children.length) return undefined;
  const values = new Map(patches.map(({ path, value }) => [path.at(-1) ?? "", value]));
  if ([...values].some(([key, value]) => typeof value === "object" && present.has(key)))
    return undefined;
  const added = [...values].filter(([key, value]) => value !== undefined && !present.has(key));
  const joined = (margin?: string): string =>
    added
      .map(([key, value]) => `${JSON.stringify(key)}: ${print(value, style, margin)}`)
      .join(margin === undefined ? ", " : `,${style.eol}${margin}`);
  // From the end backwards, so that the offsets of the rest hold.
  return children.reduceRight(
    (current, child) => {
      const [value, node] = [values.get(keyOf(child)), child.children?.[1] as Node];
      if (value !== undefined)
        return splice(current, node.offset, endOf(node), JSON.stringify(value));
      return values.has(keyOf(child)) ? removeChild(current, child) : current;
    },
    added.length > 0 ? addAfter(text, last, joined, style) : text,
  );
}

function applyPatch(text: string, patch: Patch, style: Style, file: string): string {
  const { path, value, renameTo } = patch;
  if (renameTo !== undefined) return renameKey(text, path, renameTo, file);
  const { root } = parseDocument(text, file);
  const node = nodeAt(root, path);
  if (value === undefined) {
    // Again, since removing a key uncovers an earlier one of the same name.
    return node?.parent ? applyPatch(removeChild(text, node.parent), patch, style, file) : text;
  }
  if (node?.type === "array" && Array.isArray(value) && isLaidOut(text, node, value, style)) {
    const next = stepTowards(text, node, value, style);
    return next === text ? text : applyPatch(next, patch, style, file);
  }
  const nested = (keys: string[]): unknown =>
    keys.reduceRight((inner, key) => ({ [key]: inner }), value);
  if (!root) {
    const gap = /(?:^\uFEFF?|[\r\n])$/.test(text) ? "" : style.eol;
    return text + gap + print(nested(path), style, "") + style.eol;
  }
  let depth = path.length;
  while (!nodeAt(root, path.slice(0, depth))) depth--;
  const nearest = nodeAt(root, path.slice(0, depth)) as Node;
  const [key, ...rest] = path.slice(depth);
  if (key !== undefined && nearest.type === "object")
    return addProperty(text, nearest, key, nested(rest), style);
  const ownsLine = nearest.parent !== undefined && startsLine(text, nearest.parent.offset);
  const printed = print(
    nested(path.slice(depth)),
    style,
    ownsLine ? indentAt(text, nearest.offset) : undefined,
  );
  return splice(text, nearest.offset, endOf(nearest), printed);
}

/** A list with a layout of its own, or of the same length, is changed an item at a time. Each step parses anew, hence the bound. */
const isLaidOut = (text: string, list: Node, items: unknown[], style: Style): boolean =>
  (text.slice(list.offset, endOf(list)) !== print(getNodeValue(list), style, undefined) ||
    list.children?.length === items.length) &&
  items.every((item) => typeof item !== "object") &&
  items.length + (list.children?.length ?? 0) <= 400;

/** Replaces, removes or adds the first item that differs. */
function stepTowards(text: string, list: Node, items: unknown[], style: Style): string {
  const nodes = list.children ?? [];
  // A number among `args` reads as its text.
  const holds = (node: Node | undefined, item: unknown): boolean =>
    node?.value === item ||
    (node?.type === "number" && text.slice(node.offset, endOf(node)) === item);
  const runs = diffArrays<unknown>(nodes, items, {
    comparator: (node, item) => holds(node as Node, item),
  });
  const start = runs[0] && !runs[0].added && !runs[0].removed ? (runs.shift()?.count ?? 0) : 0;
  const [hasOld, hasNew] = [runs[0]?.removed, runs[0]?.added || runs[1]?.added];
  const [node, previous, printed] = [nodes[start], nodes[start - 1], JSON.stringify(items[start])];
  if (node && hasOld)
    return hasNew ? splice(text, node.offset, endOf(node), printed) : removeChild(text, node);
  if (!hasNew) return text;
  if (previous) return addAfter(text, previous, () => printed, style);
  if (!node) return splice(text, list.offset + 1, list.offset + 1, printed);
  const gap = startsLine(text, node.offset) ? style.eol + indentAt(text, node.offset) : " ";
  return splice(text, node.offset, node.offset, `${printed},${gap}`);
}

/** Prints on one line when there is no `margin` to indent from. */
function print(value: unknown, style: Style, margin: string | undefined): string {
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
function commaAfter(text: string, from: number): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(from);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** The end of the comments that share a line with `from`, which belong to what comes before. */
function pastLineComments(text: string, from: number): number {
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
    const isOneLine = !/[\r\n]/.test(text.slice(open, endOf(object)));
    if (isOneLine && object.parent && !startsLine(text, object.parent.offset)) {
      return splice(text, open, open, ` ${property()}${text[open] === " " ? "" : " "}`);
    }
    const margin = indentAt(text, object.offset);
    const at = pastLineComments(text, open);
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
  const comma = commaAfter(text, endOf(last));
  if (!startsLine(text, last.offset))
    return splice(text, endOf(last), endOf(last), `, ${printed()}`);
  const margin = indentAt(text, last.offset);
  const at = pastLineComments(text, comma === undefined ? endOf(last) : comma + 1);
  const added = splice(
    text,
    at,
    at,
    style.eol + margin + printed(margin) + (comma === undefined ? "" : ","),
  );
  return comma === undefined ? splice(added, endOf(last), endOf(last), ",") : added;
}

function removeChild(text: string, child: Node): string {
  const siblings = child.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(child) - 1];
  const comma = commaAfter(text, endOf(child));
  let rest = comma === undefined ? text : splice(text, comma, comma + 1);
  let [from, to] = [child.offset, endOf(child)];
  const restOfLine = /^[ \t]*(?:\r\n?|\n)/.exec(rest.slice(to));
  if (startsLine(rest, from) && restOfLine)
    [from, to] = [lineStart(rest, from), to + restOfLine[0].length];
  else if (rest[from - 1] === " " && !startsLine(rest, from)) from--;
  rest = splice(rest, from, to);
  const stranded = comma === undefined && previous ? commaAfter(rest, endOf(previous)) : undefined;
  return stranded === undefined ? rest : splice(rest, stranded, stranded + 1);
}

/** Renames the key at `path`, and leaves its value as it was written. */
export function renameKey(text: string, path: string[], name: string, file: string): string {
  const property = nodeAt(parseDocument(text, file).root, path)?.parent;
  const key = property?.children?.[0];
  if (!property || !key || keyOf(property) === name) return text;
  return applyPatches(
    splice(text, key.offset, endOf(key), JSON.stringify(name)),
    [{ path, value: undefined }],
    file,
  );
}

export const patched = (entry: JsonObject, patches: Patch[]): JsonObject =>
  JSON.parse(applyPatches(JSON.stringify(entry), patches, "the entry"));
