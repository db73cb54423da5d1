// Integers past 2^53, such as the ids of chat messages, which a JavaScript number would change.
import { holds, isObject, type JsonObject, mapValues, objectOr, parseJson } from "./json.ts";
import { Failure } from "./problem.ts";

interface RawNumber {
  rawJSON: string;
}
const RAW = JSON as unknown as {
  rawJSON(text: string): RawNumber;
  isRawJSON(value: unknown): value is RawNumber;
};

export const isUnsafeInteger = (value: unknown): value is number =>
  Number.isInteger(value) && !Number.isSafeInteger(value);

/** An integer that a number can't hold keeps its digits, for `JSON.stringify` to write again. */
export function parseExactJson(text: string): unknown {
  const exact = (_key: string, value: unknown, { source }: { source?: string } = {}): unknown =>
    isUnsafeInteger(value) && source ? RAW.rawJSON(source) : value;
  return parseJson(text, exact);
}

const isExact = (value: unknown): value is RawNumber => isObject(value) && RAW.isRawJSON(value);

/** For code that takes only ordinary values. */
export const rounded = <T>(value: T): T =>
  holds(value, isExact) ? JSON.parse(JSON.stringify(value)) : value;

/** Puts the digits of `exact` back into a rounded copy of it, wherever the copy has not been changed since. */
export function withDigitsOf(exact: unknown, copy: unknown): unknown {
  if (isExact(exact)) {
    if (String(copy) !== String(Number(exact.rawJSON))) return copy;
    // Pi makes a number text where the schema asks for text.
    return typeof copy === "string" ? exact.rawJSON : exact;
  }
  if (Array.isArray(copy) && Array.isArray(exact))
    return copy.map((item, at) => withDigitsOf(exact[at], item));
  if (!isObject(copy)) return copy;
  return mapValues(copy, (item, key) => withDigitsOf(objectOr(exact)[key], item));
}

/** One that uses every digit which a number has most likely had more. A round one, such as 1e18, is meant as it is. */
const looksRounded = (value: unknown): boolean =>
  isUnsafeInteger(value) && value.toExponential().replace(/e.*|\D/g, "").length >= 16;

export function refuseRounded(args: JsonObject): void {
  if (holds(args, looksRounded))
    throw new Failure(
      "An integer in the arguments is too long to have kept its digits, so the call was not sent",
      "Send it as a string if the tool takes that. The `mcp` tool, given args as text, and `mcp-manager call` send any integer exactly.",
    );
}
