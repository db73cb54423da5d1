// Beside the servers of a client that we don't know, a setting may restrict them in a way that we can't apply.
import { type JsonObject, objectOr, someNestedValue } from "../../shared/json.ts";

/** A wrapper is a key that holds servers. These are the ones of the clients that we import from. */
export const KNOWN_WRAPPER = /^(?:mcp[-_]?servers|servers|mcp)$/i;

const RESTRICTING_KEY =
  /permission|disable|exclude|deny|denied|block|allow|tools|profiles|sandbox/i;
const RESTRICTING_INNER_KEY = /^(?:permissions?|profiles|excluded|allowed|approveTools)$/;

export function mayRestrict(key: string, value: unknown): boolean {
  const hasRestrictingKey = (inner: unknown): boolean =>
    Object.keys(objectOr(inner)).some((name) => RESTRICTING_INNER_KEY.test(name));

  return RESTRICTING_KEY.test(key) || someNestedValue(value, hasRestrictingKey);
}

/** Gemini CLI has an `mcp` key too, but it holds lists of allowed and excluded names. */
const isKnownServerList = (key: string, value: unknown): boolean =>
  KNOWN_WRAPPER.test(key) && (key !== "mcp" || "servers" in objectOr(value));

export const listRestrictingKeys = (file: JsonObject): string[] =>
  Object.keys(file).filter(
    (key) => !isKnownServerList(key, file[key]) && mayRestrict(key, file[key]),
  );
