import { getOwn, isObject, type JsonObject, mapValues } from "../../shared/json.ts";

/** Objects are merged key by key, at any depth. Any other value of the higher file replaces the lower one's. */
export function mergeDeep(lower: JsonObject, higher: JsonObject): JsonObject {
  return mapValues({ ...lower, ...higher }, (value, key) => {
    const lowerValue = getOwn(lower, key);
    const higherValue = getOwn(higher, key);

    return isObject(lowerValue) && isObject(higherValue)
      ? mergeDeep(lowerValue, higherValue)
      : value;
  });
}
