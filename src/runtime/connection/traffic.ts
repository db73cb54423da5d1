import { MASK, maskText } from "../../secrets/mask.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { isSecretName } from "../../secrets/secret-names.ts";
import { isObject, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { shorten } from "../../shared/text.ts";
import type { Exchange } from "../store/store.ts";

const MOST_ITEMS = 12;

/** A small copy of a message of any size. Strings are masked before they are cut, so no half of a secret is left. */
function sketch(value: unknown, redactor: Redactor, depth: number): unknown {
  if (typeof value === "string") return shorten(redactor.all(value.slice(0, 8192)), 200);
  if (typeof value !== "object" || value === null) return value;
  if (depth === 0) return "…";
  if (!isObject(value)) {
    const list = value as unknown[];
    const items = list.slice(0, 3).map((item) => sketch(item, redactor, depth - 1));
    return list.length > 3 ? [...items, `…${list.length - 3} more`] : items;
  }
  const isSecret = (key: string): boolean => typeof value[key] === "string" && isSecretName(key);
  const keys = Object.keys(value).filter((key) => key !== "jsonrpc");
  return Object.fromEntries(
    keys
      .slice(0, MOST_ITEMS)
      .map((key) => [
        redactor.known(key),
        isSecret(key) ? MASK : sketch(value[key], redactor, depth - 1),
      ]),
  );
}

export function describeMessage(direction: string, message: unknown, redactor: Redactor): string {
  return `${direction} ${JSON.stringify(sketch(message, redactor, 6))}`;
}

/** A `notifications/message`, as Pi writes it in mcp.log. The wire has masked the secrets that we know. */
export function describeLogMessage({ level, logger, data }: JsonObject): string {
  const text = stringOr(data) ?? JSON.stringify(data) ?? "";
  const line = `${stringOr(level) ?? "info"}${stringOr(logger) ? ` ${logger}:` : ""} ${text}`;
  return shorten(maskText(line.slice(0, 32_768)), 16_384);
}

/** Undefined for a notification. Each side numbers its own requests, so the key says whose it is. */
export function exchangeOf(direction: "→" | "←", message: unknown): Exchange | undefined {
  const { id, method, error } = objectOr(message);
  if (typeof id !== "string" && typeof id !== "number") return undefined;
  const isRequest = method !== undefined;
  const key = `${isRequest === (direction === "→") ? "ours" : "theirs"} ${String(id).slice(0, 100)}`;
  return { key, part: isRequest ? "request" : error ? "error" : "result" };
}
