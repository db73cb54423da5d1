import { hash } from "node:crypto";

export type JsonObject = Record<string, unknown>;

/** One change to a JSON object. An undefined value removes the key. */
export interface Patch {
  path: string[];
  value?: unknown;
  /** Renames the key instead, and leaves its value as it is written. */
  renameTo?: string;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const objectOr = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const arrayOr = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const stringOr = (value: unknown): string | undefined =>
  typeof value === "string" ? value : undefined;

/** Reads an own property only. Keys come from users and servers, and one may be named `constructor`. */
export function getOwn<T>(record: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

export function mapValues<A, B>(
  record: Record<string, A>,
  map: (value: A, key: string) => B,
): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}

export function withoutNulls(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null));
}

/** Whether it is undefined, null, an empty list or an empty object. */
export const isEmptyValue = (value: unknown): boolean =>
  value === undefined || (typeof value === "object" && Object.keys(value ?? {}).length === 0);

export function omitEmptyValues(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => !isEmptyValue(value)));
}

/** Undefined when it is not JSON. */
export function parseJson(text: string, reviver?: Parameters<typeof JSON.parse>[1]): unknown {
  try {
    return JSON.parse(text, reviver);
  } catch {
    return undefined;
  }
}

/** Whether the value, or any value nested in it, passes the test. */
export function someNestedValue(value: unknown, test: (value: unknown) => boolean): boolean {
  // A recursion would overflow on deeply nested input.
  const stack = [value];

  while (stack.length > 0) {
    const next = stack.pop();

    if (test(next)) return true;
    if (typeof next === "object") for (const item of Object.values(next ?? {})) stack.push(item);
  }

  return false;
}

export function fingerprint(value: unknown): string {
  return hash("sha256", JSON.stringify(value)).slice(0, 32);
}

export function isDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;

  return depth === 0 || Object.values(value).some((inner) => isDeeperThan(depth - 1, inner));
}
