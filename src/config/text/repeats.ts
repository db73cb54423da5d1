// A key that is written twice in one object. The last counts, as in Pi, which must not end a restriction unseen.

import { isDeepStrictEqual } from "node:util";
import { isRestriction } from "../../policy/fields.ts";
import { writtenAs } from "../../shared/fields.ts";
import { type JsonObject, objectOr } from "../../shared/json.ts";
import type { Problem } from "../../shared/problem.ts";
import { type Document, repeatsIn, valueAt } from "./document.ts";

export interface Repeat {
  problem: Problem;
  /** The servers that the ignored value restricts. */
  restricts: string[] | "all";
}

/** `lists` are the paths of the objects that hold the file's servers. */
export function readRepeats(
  document: Document,
  text: string,
  lists: string[][],
  file: string,
): Repeat[] {
  return repeatsIn(document.root, text).flatMap(({ path, value }): Repeat[] => {
    // People write comments as keys, such as "//".
    const isComment = /^\W*$|^\W*_*comment/i.test(path.at(-1) ?? "") && path.at(-1) !== "*";
    if (isComment || isDeepStrictEqual(value, valueAt(document.value, path))) return [];
    const ignored = path.reduceRight((inner, key) => ({ [key]: inner }), value) as JsonObject;
    const loses = (holder: string[], counts: typeof isRestriction): boolean =>
      Object.entries(objectOr(valueAt(ignored, holder))).some(
        ([key, item]) =>
          counts(key, item) && !isDeepStrictEqual(item, valueAt(document.value, [...holder, key])),
      );
    const servers = lists.flatMap((list) =>
      Object.keys(objectOr(valueAt(ignored, list))).filter((name) =>
        loses([...list, name], isRestriction),
      ),
    );
    const isForAll = loses(
      [writtenAs("settings", ignored)],
      (key, item) => key === "profile" || isRestriction(key, item),
    );
    const problem = {
      summary: `${file}: "${path.join(".")}" is written twice, and only the last counts`,
      next: "Make the two one.",
      file,
    };
    return [{ problem, restricts: isForAll ? "all" : servers }];
  });
}
