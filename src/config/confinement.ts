// `roots` and `inheritEnv` limit the server itself, and not its tools. A replacement may narrow them, but not widen them.
import { normalize, sep } from "node:path";
import { isSecretName } from "../secrets/secret-names.ts";
import { findWrittenKey } from "../shared/fields.ts";
import type { JsonObject } from "../shared/json.ts";

export const isInside = (folder: string, parent: string): boolean =>
  normalize(folder + sep).startsWith(normalize(parent + sep));

function narrowRoots(old: unknown, added: unknown): unknown {
  if (added === false) return false;
  if (!Array.isArray(old) || !Array.isArray(added)) return old;

  const inside = added.filter((folder) =>
    old.some((parent) => isInside(String(folder), String(parent))),
  );

  return inside.length > 0 ? inside : old;
}

function narrowInheritEnv(old: unknown, added: unknown): unknown {
  if (added === false) return false;
  if (!Array.isArray(added)) return old;
  if (old === "no-secrets") return added.filter((name) => !isSecretName(String(name)));

  return Array.isArray(old) ? added.filter((name) => old.includes(name)) : old;
}

/** The new entry, with the limits of the old one too. */
export function keepConfinement(old: JsonObject, entry: JsonObject): JsonObject {
  const confined = { ...entry };

  const narrow = (field: string, choose: typeof narrowRoots): void => {
    const limit = old[findWrittenKey(field, old)] ?? true;
    const key = findWrittenKey(field, entry);

    if (limit !== true) confined[key] = choose(limit, entry[key]);
  };

  if (entry.command !== undefined) narrow("inheritEnv", narrowInheritEnv);
  narrow("roots", narrowRoots);

  return confined;
}
