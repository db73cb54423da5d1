// Integers past 2^53, such as the ids of chat messages, which a JavaScript number would change.
// An exact number holds the digits as they were written. A plain number of that size may have been rounded.
import { isObject, mapValues, objectOr, parseJson, someNestedValue } from "./json.ts";

interface ExactNumber {
  rawJSON: string;
}

const rawJson = JSON as unknown as {
  rawJSON(text: string): ExactNumber;
  isRawJSON(value: unknown): value is ExactNumber;
};

const INTEGER = /^-?[1-9]\d*$/;

/** This includes Infinity, which is what an integer of over 308 digits becomes. */
export const isUnsafeInteger = (value: unknown): value is number =>
  typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;

/** `JSON.stringify` writes it with these digits. */
export const createExactNumber = (digits: string): ExactNumber => rawJson.rawJSON(digits);

export const isExactNumber = (value: unknown): value is ExactNumber =>
  isObject(value) && rawJson.isRawJSON(value);

const isLongDigitString = (value: unknown): value is string =>
  typeof value === "string" && INTEGER.test(value) && isUnsafeInteger(Number(value));

/** Whether it is a long integer in any form: exact, plain or in a string. */
export const isLongInteger = (value: unknown): boolean =>
  isUnsafeInteger(value) || isExactNumber(value) || isLongDigitString(value);

/** Whether a JavaScript number would print other digits than these. */
const isChangedByRounding = (digits: string): boolean =>
  INTEGER.test(digits) && String(Number(digits)) !== digits;

function parseKeepingDigits(text: string, shouldKeep: (digits: string) => boolean): unknown {
  return parseJson(text, (_key, value: unknown, { source }: { source?: string } = {}) =>
    isUnsafeInteger(value) && source && shouldKeep(source) ? createExactNumber(source) : value,
  );
}

/** For text as its author wrote it. Every long integer becomes an exact number. */
export const parseExactJson = (text: string): unknown => parseKeepingDigits(text, () => true);

/**
 * For text that another program has parsed and written again, as a client does with its model's call.
 * That program may have rounded 1234567890123450037 to 1234567890123450000.
 * So an integer counts as exact only if rounding can't have produced it.
 */
export const parseRelayedJson = (text: string): unknown =>
  parseKeepingDigits(text, isChangedByRounding);

/** Turns exact numbers into plain ones, for code that takes only ordinary values. */
export const roundExactNumbers = <T>(value: T): T =>
  someNestedValue(value, isExactNumber) ? JSON.parse(JSON.stringify(value)) : value;

/** Like `rounded`, but an integer that would change becomes a string of its digits. */
export function quoteLongIntegers<T>(value: T): T {
  if (!someNestedValue(value, isExactNumber)) return value;

  const quote = (_key: string, item: unknown): unknown =>
    isExactNumber(item) && isChangedByRounding(item.rawJSON) ? item.rawJSON : item;

  return JSON.parse(JSON.stringify(value, quote));
}

/**
 * Undoes the conversions of long integers in a copy of `original`.
 * For example, Pi turns the string "9007199254740993" into a number if the schema asks for one.
 * A value that has been changed in any other way is left as it is.
 */
export function restoreLongIntegers(original: unknown, copy: unknown): unknown {
  if (Array.isArray(copy)) {
    // Pi wraps a single value in a list where the schema asks for one.
    const items = Array.isArray(original) ? original : [original];
    return copy.map((item, at) => restoreLongIntegers(items[at], item));
  }

  if (isObject(copy) && !isExactNumber(copy))
    return mapValues(copy, (item, key) => restoreLongIntegers(objectOr(original)[key], item));

  if (!isLongInteger(original)) return copy;
  if (typeof original === "string" && typeof copy === "string") return copy;

  const isConverted =
    String(roundExactNumbers(copy)) === String(Number(roundExactNumbers(original)));

  return isConverted ? original : copy;
}
