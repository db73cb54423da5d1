import { normalizeMcpInputSchema } from "@earendil-works/pi-mcp";
import { valueAt } from "../config/document.ts";
import {
  arrayOr,
  fingerprint,
  type JsonObject,
  mapValues,
  objectOr,
  stringOr,
} from "../model/json.ts";

/**
 * A tool's parameters as providers accept them. Some reject a whole request over `anyOf`, `oneOf` or `allOf` at the
 * top of one schema, so the branches' properties are merged, and the server judges the combination.
 */
export function toParameters(inputSchema: JsonObject): JsonObject {
  const { anyOf, oneOf, allOf, ...rest } = inputSchema;
  if (!anyOf && !oneOf && !allOf) return normalizeMcpInputSchema(inputSchema);
  const follow = (branch: unknown): JsonObject => {
    const pointer = stringOr(objectOr(branch).$ref);
    return objectOr(
      pointer?.startsWith("#/") ? valueAt(inputSchema, pointer.split("/").slice(1)) : branch,
    );
  };
  const branches = [rest, ...[anyOf, oneOf, allOf].flatMap(arrayOr).map(follow)];
  const byName = Object.groupBy(
    branches.flatMap((branch) => Object.entries(objectOr(branch.properties))),
    ([name]) => name,
  );
  const properties = mapValues({ ...byName }, (uses = []) => {
    const distinct = [...new Map(uses.map(([, schema]) => [fingerprint(schema), schema])).values()];
    return distinct.length === 1 ? distinct[0] : { anyOf: distinct };
  });
  return normalizeMcpInputSchema({ ...rest, properties });
}
