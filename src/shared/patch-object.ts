import { getOwn, type JsonObject, objectOr, type Patch } from "./json.ts";

function applyPatch(object: JsonObject, { path, value, renameTo }: Patch): JsonObject {
  const [key = "", ...rest] = path;
  const isPresent = Object.hasOwn(object, key);

  if (value === undefined && !isPresent) return object;
  if (rest.length > 0)
    return {
      ...object,
      [key]: applyPatch(objectOr(getOwn(object, key)), {
        path: rest,
        value,
        ...(renameTo && { renameTo }),
      }),
    };
  if (value !== undefined) return { ...object, [key]: value };

  const entries = Object.entries(object).flatMap(([name, old]) => {
    if (name !== key) return [[name, old]];

    return renameTo ? [[renameTo, old]] : [];
  });

  return Object.fromEntries(entries);
}

/** A copy of the object with the patches, as they would change its text. */
export const patchObject = (object: JsonObject, patches: Patch[]): JsonObject =>
  patches.reduce(applyPatch, object);
