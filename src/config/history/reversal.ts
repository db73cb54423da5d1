// What it takes to undo or redo one edit to one file.
import { isDeepStrictEqual } from "node:util";
import { parse } from "jsonc-parser";
import type { Patch } from "../../model/json.ts";
import { fingerprint, isObject, objectOr, own } from "../../model/json.ts";
import { literalSecrets, MASK, maskText } from "../../model/mask.ts";
import { valueAt } from "../document.ts";
import { type Format, JSONC } from "../formats.ts";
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

export const textsIn = ({ hunks }: Reversal): string[] =>
  hunks.flatMap(({ before, after }) => [before.text, after.text]);

export const looksSecret = (reversal: Reversal): boolean =>
  textsIn(reversal).some((text) => maskText(text) !== text);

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
  const values = [before, after].map((text) => format.parse(text ?? "", ""));
  const fields = fieldsBetween(values[0], values[1]);
  const reversal = { before: hashOf(before), after: hashOf(after), hunks, fields };
  const copied = textsIn(reversal).join("\n");
  const secrets = fields.flatMap(({ path }) =>
    values.flatMap((value) =>
      literalSecrets(path.reduceRight((inner, key) => ({ [key]: inner }), valueAt(value, path))),
    ),
  );
  const isCopied = (secret: string): boolean =>
    copied.includes(secret) || copied.includes(JSON.stringify(secret).slice(1, -1));
  return { reversal, holdsSecret: secrets.some(isCopied) || looksSecret(reversal) };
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
