// What it takes to undo or redo one edit to one file.
import { isDeepStrictEqual } from "node:util";
import { parse } from "jsonc-parser";
import { valueAt } from "../../config/text/document.ts";
import { type Format, JSONC } from "../../config/text/formats.ts";
import { escapeValue } from "../../config/values.ts";
import { literalSecrets, MASK, maskText } from "../../secrets/mask.ts";
import type { JsonObject, Patch } from "../../shared/json.ts";
import { fingerprint, isObject, objectOr, own } from "../../shared/json.ts";
import { anchor, type Hunk, hunksBetween, type Swap, swapped, swappedNearby } from "./hunks.ts";

/** Undefined stands for no file. */
export type Text = string | undefined;

/** A value that the edit changed, with a hash of each side. Null is for a side that doesn't have it. */
interface Field {
  path: string[];
  before: string | null;
  after: string | null;
}

export interface Reversal {
  /** Hashes of the whole file. */
  before: string | null;
  after: string | null;
  hunks: Hunk[];
  /** Without them, it applies only to the very text that it was made from. */
  fields?: Field[] | undefined;
}

const hashOf = (value: unknown): string | null => (value === undefined ? null : fingerprint(value));

function fieldsBetween(before: unknown, after: unknown, path: string[] = []): Field[] {
  if (isDeepStrictEqual(before, after)) return [];
  // A list of servers that is new counts as each of its servers.
  const isHolder = (value: unknown): boolean =>
    isObject(value) || (value === undefined && path.length === 1);
  if (!isHolder(before) || !isHolder(after))
    return [{ path, before: hashOf(before), after: hashOf(after) }];
  const [old, now] = [objectOr(before), objectOr(after)];
  return Object.keys({ ...old, ...now })
    .sort()
    .flatMap((key) => fieldsBetween(own(old, key), own(now, key), [...path, key]));
}

const textsIn = ({ hunks }: Reversal): string[] =>
  hunks.flatMap(({ before, after }) => [before.text, after.text]);

/** Whether the reversal has a copy of one of these values, as JSON or TOML would write it. */
export function holdsAnyOf(reversal: Reversal, values: string[]): boolean {
  const copied = textsIn(reversal).join("\n");
  const inQuotes = (text: string): string => JSON.stringify(text).slice(1, -1);

  return values.some((value) => {
    const forms = [value, inQuotes(value), inQuotes(escapeValue(value))];
    // A value such as `1` or `true` is in many edits by chance, so it counts only as a whole string.
    const isCommon = /^(?:.{0,3}|true|false|null|\d{4,7})$/.test(value);

    return forms.some((form) => copied.includes(isCommon ? `"${form}"` : form));
  });
}

export const looksSecret = (reversal: Reversal): boolean =>
  textsIn(reversal).some((text) => maskText(text) !== text);

/** Undefined for a text that doesn't parse, which an edit by hand can leave or correct. */
export function tryParse(text: Text, format: Format): JsonObject | undefined {
  try {
    return format.parse(text ?? "", "");
  } catch {
    return undefined;
  }
}

export function reversalOf(
  before: Text,
  after: Text,
  format: Format = JSONC,
): { reversal: Reversal; holdsSecret: boolean } {
  const hunks = hunksBetween(format, before ?? "", after ?? "");
  for (const [side, text] of [
    ["before", before],
    ["after", after],
  ] as const)
    anchor(
      format,
      hunks.map((hunk) => hunk[side]),
      text ?? "",
    );
  const exact = { before: hashOf(before), after: hashOf(after), hunks };
  const values = [before, after].map((text) => tryParse(text, format));
  // In text that doesn't parse, nothing says which part is a secret.
  if (values.includes(undefined)) return { reversal: exact, holdsSecret: true };

  const fields = fieldsBetween(values[0], values[1]);
  const reversal = { ...exact, fields };
  const secrets = fields.flatMap(({ path }) =>
    values.flatMap((value) =>
      literalSecrets(path.reduceRight((inner, key) => ({ [key]: inner }), valueAt(value, path))),
    ),
  );
  return { reversal, holdsSecret: holdsAnyOf(reversal, secrets) || looksSecret(reversal) };
}

/**
 * Where the neighbours have gone, whole servers and fields can still be taken out or put back. Rules can't be put back,
 * since their order counts.
 */
function patchesFor(fields: Field[], swaps: Swap[]): Patch[] {
  const written = swaps
    .map(([, { text }]) => text.replace(/^\s*,|,\s*$/g, "").trim())
    .filter(Boolean);
  const values = objectOr(parse(`{${written.join("\n,")}\n}`));
  return fields.map(({ path }) => ({
    path,
    value: path.length <= 3 ? own(values, path.at(-1) ?? "") : undefined,
  }));
}

/**
 * The text on the other side of the edit: the exact bytes if the file is as the edit left it. If it has changed
 * elsewhere, the result must differ from it in just the values that the edit changed. False when there is none such.
 */
export function reversed(
  reversal: Reversal,
  text: Text,
  to: "before" | "after",
  format: Format = JSONC,
): Text | false {
  const from = to === "before" ? "after" : "before";
  const { hunks, fields } = reversal;
  const swaps = hunks.map((hunk): Swap => [hunk[from], hunk[to]]);
  if (hashOf(text) === reversal[from]) {
    const offsets = swaps.map(([{ offset }]) => offset);
    return reversal[to] === null ? undefined : (swapped(text ?? "", swaps, offsets) ?? false);
  }
  if (!fields || text === undefined) return false;
  const wanted = fields.map(({ path, ...field }) => ({
    path,
    before: field[from],
    after: field[to],
  }));
  const attempts = [
    ...swappedNearby(format, text, swaps).map((candidate) => () => candidate),
    () => format.patch(text, patchesFor(fields, swaps), ""),
  ];
  for (const attempt of attempts) {
    try {
      const candidate = attempt();
      if (
        (candidate !== text || reversal.before === reversal.after) &&
        isDeepStrictEqual(
          fieldsBetween(format.parse(text, ""), format.parse(candidate, "")),
          wanted,
        )
      )
        return candidate;
    } catch {}
  }
  return false;
}

/** A diff has whole lines, and context. Of the values and comments in those, this keeps only what the edit touched. */
export function withoutNeighbours(diff: string[], reversal: Reversal): string[] {
  const touched = textsIn(reversal).join("\n");
  const kept = (piece: string, isKey: string | undefined): string => {
    if (isKey || piece.includes(MASK) || touched.includes(piece)) return piece;
    return piece.startsWith('"') ? '"…"' : "// …";
  };
  return diff.map((line) => line.replace(/"(?:[^"\\]|\\.)*"?(\s*:)?|\/[/*].*/g, kept));
}
