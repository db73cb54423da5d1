// Reads and patches an entry for the Edit form, which must not read the JSON itself.

import { maskJson } from "../secrets/mask.ts";
import { findWrittenKey } from "../shared/fields.ts";
import { mapValues, objectOr, type Patch } from "../shared/json.ts";
import { patchObject } from "../shared/patch-object.ts";
import type { Problem } from "../shared/problem.ts";
import { readEntry } from "./entry.ts";
import type { Definition, ServerConfig } from "./server.ts";
import { getValueAtPath } from "./text/document.ts";

/**
 * The path at which the entry has a field. It may be in another letter case, under another
 * client's name for it, or inside `transport`. A missing field gets the top level.
 */
function findFieldPath({ raw }: Definition, field: string): string[] {
  const spelling = findWrittenKey(field, raw);
  const aliases = field === "url" ? [["serverUrl"], ["httpUrl"]] : [];
  const paths = [[spelling], ...aliases, ["transport", field]];

  return paths.find((path) => getValueAtPath(raw, path)) ?? [spelling];
}

/** Points a patch at the place where this entry has the field, such as `serverUrl` for `url`. */
export function retargetPatch(server: Definition, patch: Patch): Patch {
  const [field = "", ...subpath] = patch.path;

  return { ...patch, path: [...findFieldPath(server, field), ...subpath] };
}

/** The entry's variables or headers as they are written, with secrets masked. */
export function readMaskedPairs(
  server: Definition,
  field: "env" | "headers",
): Record<string, string> {
  const pairs = objectOr(getValueAtPath(server.raw, findFieldPath(server, field)));

  return maskJson({ [field]: mapValues(pairs, String) })[field] ?? {};
}

/** The timeout in seconds, or "" when the entry sets none. */
export function readWrittenTimeout(server: Definition, { timeoutMs }: ServerConfig): string {
  const seconds = getValueAtPath(server.raw, findFieldPath(server, "timeout"));
  if (seconds) return String(seconds);

  return server.raw.requestTimeoutMs ? String(timeoutMs / 1000) : "";
}

/** What would be wrong with the entry after these patches. */
export const findProblemAfterPatches = (
  { raw, origin }: Definition,
  patches: Patch[],
): Problem | undefined => readEntry(patchObject(raw, patches), origin.source, {}).problem;

/** The server with the entry that it had earlier, so that a save can tell what changed since. */
export function withEarlierEntry<T extends Definition>(server: T, earlier: Definition): T {
  return { ...server, raw: earlier.raw };
}
