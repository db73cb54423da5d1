import { isOverride } from "../../config/entry.ts";
import { listServers } from "../../config/server-list.ts";
import { getFileFormat } from "../../config/text/formats.ts";
import { EVERYTHING } from "../../policy/differences.ts";
import { toNamespace } from "../../shared/naming.ts";
import type { Change } from "../change-set.ts";
import type { ChangeContext } from "../context.ts";
import { readEditedFile } from "../draft.ts";
import type { FileText } from "../history/reversal.ts";

import type { ReverseEdit } from "./files.ts";

/** Undefined when the text doesn't parse. */
function listDefinedNames(text: FileText, path: string): Set<string> | undefined {
  try {
    const entries = listServers(getFileFormat(path).parse(text ?? "", path), path);
    return new Set(entries.flatMap(({ name, raw }) => (isOverride(raw) ? [] : name)));
  } catch {
    return undefined;
  }
}

/**
 * Reversing a rule's edit names that rule.
 * But an entry that comes back, or changes its name, may get past rules that were made since.
 * Only undoing the last change is sure to restore a state that the user has had.
 */
export function planLoosening(
  context: ChangeContext,
  edits: ReverseEdit[],
  isLastDone: boolean,
): Pick<Change, "mayLoosen" | "renames"> {
  const guarded = new Set<string>();
  let renames: Change["renames"];

  for (const [path, inFile] of Map.groupBy(edits, ({ file }) => file.path)) {
    const file = inFile[0]?.file;
    if (!file?.source) continue;

    const text = readEditedFile(context, file);
    const before = listDefinedNames(text, path);
    const after = listDefinedNames(
      inFile.reduce((current, { editText }) => editText(current), text),
      path,
    );
    if (!before || !after) return { mayLoosen: "anything" };

    const leaving = [...before.difference(after)];
    const arriving = [...after.difference(before)];
    const [from] = leaving;
    const [to] = arriving;

    if (from && to && leaving.length === 1 && arriving.length === 1) {
      renames = { from, to };
      guarded.add(toNamespace(from));
    } else if (isLastDone) {
      continue;
    }

    for (const name of arriving) guarded.add(toNamespace(name));
  }

  if (guarded.size === 0) return { mayLoosen: "anything" };

  const others = [...context.store.getState().servers.keys()].filter(
    (name) => !guarded.has(toNamespace(name)),
  );

  return { renames, mayLoosen: others.map((server) => ({ server, name: () => EVERYTHING })) };
}
