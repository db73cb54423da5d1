import { isObject, type JsonObject, mapValues, own } from "../../shared/json.ts";

/** Objects are merged key by key, at any depth. Any other value of the higher file replaces the lower one's. */
export function mergeDeep(lower: JsonObject, higher: JsonObject): JsonObject {
  return mapValues({ ...lower, ...higher }, (value, key) => {
    const lowerValue = own(lower, key);
    const higherValue = own(higher, key);

    return isObject(lowerValue) && isObject(higherValue)
      ? mergeDeep(lowerValue, higherValue)
      : value;
  });
}
