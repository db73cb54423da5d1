// What it takes to undo or redo one edit to one file.

import { isDeepStrictEqual } from "node:util";
import { parse } from "jsonc-parser";
import { extractComments, getValueAtPath } from "../../config/text/document.ts";
import type { EditedPart } from "../../config/text/edited-part.ts";
import { type Format, JSONC } from "../../config/text/formats.ts";
import { maskFile } from "../../config/text/mask-file.ts";
import { escapeValue } from "../../config/values.ts";
import { findLiteralSecrets, MASK, maskText } from "../../secrets/mask.ts";
import { maskComment } from "../../secrets/mask-comment.ts";
import type { JsonObject, Patch } from "../../shared/json.ts";
import { fingerprint, getOwn, isObject, objectOr } from "../../shared/json.ts";
import { applySwaps, findPlacedHunks, guessSwappedTexts, type Hunk, type Swap } from "./hunks.ts";

/** Undefined stands for no file. */
export type FileText = string | undefined;

/** A value that the edit changed, with a hash of each side. Null is for a side that doesn't have it. */
interface ChangedField {
  path: string[];
  before: string | null;
  after: string | null;
}

export interface Reversal {
  /** Hashes of the whole file. */
  before: string | null;
  after: string | null;
  hunks: Hunk[];
  /** Without these, the reversal applies only to a file that has not changed since. */
  fields?: ChangedField[] | undefined;
}

const hashValue = (value: unknown): string | null =>
  value === undefined ? null : fingerprint(value);

function findChangedFields(before: unknown, after: unknown, path: string[] = []): ChangedField[] {
  if (isDeepStrictEqual(before, after)) return [];

  // A missing "mcpServers" counts as empty, so that adding the first server changes only that server.
  const isContainer = (value: unknown): boolean =>
    isObject(value) || (value === undefined && path.length === 1);

  if (!isContainer(before) || !isContainer(after))
    return [{ path, before: hashValue(before), after: hashValue(after) }];

  const oldFields = objectOr(before);
  const newFields = objectOr(after);

  return Object.keys({ ...oldFields, ...newFields })
    .sort()
    .flatMap((key) =>
      findChangedFields(getOwn(oldFields, key), getOwn(newFields, key), [...path, key]),
    );
}

const listHunkTexts = ({ hunks }: Reversal): string[] =>
  hunks.flatMap(({ before, after }) => [before.text, after.text]);

/** Whether the reversal has a copy of one of these values, as JSON or TOML would write it. */
export function containsAnyValue(reversal: Reversal, values: string[]): boolean {
  const copied = listHunkTexts(reversal).join("\n");
  const escapeForJson = (text: string): string => JSON.stringify(text).slice(1, -1);

  return values.some((value) => {
    const forms = [value, escapeForJson(value), escapeForJson(escapeValue(value))];

    // A value such as `1` or `true` is in many edits by chance, so it counts only as a whole string.
    const isCommon = /^(?:.{0,3}|true|false|null|\d{4,7})$/.test(value);

    return forms.some((form) => copied.includes(isCommon ? `"${form}"` : form));
  });
}

/** `// "abc"` is a secret if it follows `"--token",`. So the text around the edit is read too. */
function findSecretComments({ before, after }: EditedPart): string[] {
  return [before, after].flatMap((text) => maskFile(text).secretComments);
}

/** The text is a piece of a file, which may not parse. */
function hasSecretInComment(text: string): boolean {
  const comments = extractComments(text);

  return maskComment(comments) !== comments;
}

export const looksSecret = (reversal: Reversal): boolean =>
  listHunkTexts(reversal).some((text) => maskText(text) !== text || hasSecretInComment(text));

/** Undefined for a text that doesn't parse, which an edit by hand can leave or correct. */
export function tryParse(text: FileText, format: Format): JsonObject | undefined {
  try {
    return format.parse(text ?? "", "");
  } catch {
    return undefined;
  }
}

/** A value is a secret because of where it is, so it is wrapped in its path again before we look. */
function findFieldSecrets(document: JsonObject | undefined, path: string[]): string[] {
  const value = getValueAtPath(document, path);

  return findLiteralSecrets(path.reduceRight((inner, key) => ({ [key]: inner }), value));
}

export function createReversal(
  before: FileText,
  after: FileText,
  format: Format = JSONC,
): { reversal: Reversal; holdsSecret: boolean } {
  const part = format.findEditedPart(before ?? "", after ?? "");
  const hunks = findPlacedHunks(format, part);
  const exact = { before: hashValue(before), after: hashValue(after), hunks };
  const oldDocument = tryParse(before, format);
  const newDocument = tryParse(after, format);

  // In text that doesn't parse, we can't tell which part is a secret.
  if (!oldDocument || !newDocument) return { reversal: exact, holdsSecret: true };

  const fields = findChangedFields(oldDocument, newDocument);
  const reversal = { ...exact, fields };
  const secrets = fields.flatMap(({ path }) => [
    ...findFieldSecrets(oldDocument, path),
    ...findFieldSecrets(newDocument, path),
  ]);

  if (format === JSONC) secrets.push(...findSecretComments(part));

  return { reversal, holdsSecret: containsAnyValue(reversal, secrets) || looksSecret(reversal) };
}

/** The length of a path such as `mcpServers.db.env`. */
const ENTRY_FIELD_DEPTH = 3;

/**
 * For when a span's neighbours are gone: removes or restores whole servers and fields by their paths.
 * A deeper value, such as one rule of "toolExposure", can only be removed, because the order of rules matters.
 */
function createPatches(fields: ChangedField[], swaps: Swap[]): Patch[] {
  const members = swaps
    .map(([, { text }]) => text.replace(/^\s*,|,\s*$/g, "").trim())
    .filter(Boolean);
  const values = objectOr(parse(`{${members.join("\n,")}\n}`));

  return fields.map(({ path }) => ({
    path,
    value: path.length <= ENTRY_FIELD_DEPTH ? getOwn(values, path.at(-1) ?? "") : undefined,
  }));
}

/**
 * Undoes or redoes the edit. If the file is as the edit left it, this restores the exact bytes.
 * If it has changed elsewhere, only the values that the edit changed may change. Returns false if that is not possible.
 */
export function applyReversal(
  reversal: Reversal,
  text: FileText,
  to: "before" | "after",
  format: Format = JSONC,
): FileText | false {
  const from = to === "before" ? "after" : "before";
  const { hunks, fields } = reversal;
  const swaps = hunks.map((hunk): Swap => [hunk[from], hunk[to]]);

  if (hashValue(text) === reversal[from]) {
    if (reversal[to] === null) return undefined;

    const offsets = swaps.map(([{ offset }]) => offset);

    return applySwaps(text ?? "", swaps, offsets) ?? false;
  }

  if (!fields || text === undefined) return false;

  const expected = fields.map((field) => ({
    path: field.path,
    before: field[from],
    after: field[to],
  }));

  const isCorrect = (candidate: string): boolean => {
    if (candidate === text && reversal.before !== reversal.after) return false;

    const oldDocument = tryParse(text, format);
    const newDocument = tryParse(candidate, format);
    if (!oldDocument || !newDocument) return false;

    return isDeepStrictEqual(findChangedFields(oldDocument, newDocument), expected);
  };

  const guess = guessSwappedTexts(format, text, swaps).find(isCorrect);
  if (guess !== undefined) return guess;

  try {
    const patched = format.patch(text, createPatches(fields, swaps), "");

    return isCorrect(patched) ? patched : false;
  } catch {
    return false;
  }
}

/** A string, with its colon if it is a key, or a comment. */
const STRING_OR_COMMENT = /"(?:[^"\\]|\\.)*"?(\s*:)?|\/[/*].*/g;

/** A diff shows whole lines, which can hold other fields' secrets. This hides each value and comment that the edit didn't touch. */
export function hideUntouchedValues(diff: string[], reversal: Reversal): string[] {
  const touched = listHunkTexts(reversal).join("\n");

  const hideIfUntouched = (piece: string, keyColon: string | undefined): string => {
    if (keyColon || piece.includes(MASK) || touched.includes(piece)) return piece;

    return piece.startsWith('"') ? '"…"' : "// …";
  };

  return diff.map((line) => line.replace(STRING_OR_COMMENT, hideIfUntouched));
}
