import { MASK, maskText } from "../../secrets/mask.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { isSecretName } from "../../secrets/secret-names.ts";
import { isObject, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { isExactNumber } from "../../shared/long-integers.ts";
import { shorten } from "../../shared/text.ts";
import type { Exchange, WholeMessage } from "../store/store.ts";

/** How much of a message a copy keeps. */
interface Extent {
  characters: number;
  items: number;
  fields: number;
  depth: number;
}

const ONE_LINE: Extent = { characters: 200, items: 3, fields: 12, depth: 6 };
const WHOLE: Extent = {
  characters: Infinity,
  items: Infinity,
  fields: Infinity,
  depth: LIMITS.nesting,
};

/** Strings are masked before they are cut, so no half of a secret is left. */
function copyMasked(value: unknown, redactor: Redactor, extent: Extent): unknown {
  const { characters, items, fields, depth } = extent;

  if (typeof value === "string")
    return shorten(redactor.redactAllSecrets(value.slice(0, characters + 8000)), characters);
  if (typeof value !== "object" || value === null || isExactNumber(value)) return value;
  if (depth === 0) return "…";

  const copyInner = (inner: unknown): unknown =>
    copyMasked(inner, redactor, { ...extent, depth: depth - 1 });

  if (!isObject(value)) {
    const list = value as unknown[];
    const copied = list.slice(0, items).map(copyInner);

    return list.length > items ? [...copied, `…${list.length - items} more`] : copied;
  }

  const isSecret = (key: string): boolean => typeof value[key] === "string" && isSecretName(key);
  const keys = Object.keys(value).filter((key) => key !== "jsonrpc");

  return Object.fromEntries(
    keys
      .slice(0, fields)
      .map((key) => [
        redactor.redactKnownValues(key),
        isSecret(key) ? MASK : copyInner(value[key]),
      ]),
  );
}

export function describeMessage(direction: string, message: unknown, redactor: Redactor): string {
  return `${direction} ${JSON.stringify(copyMasked(message, redactor, ONE_LINE))}`;
}

/** About the length of its JSON. It stops counting at `limit`. */
function estimateSize(message: unknown, limit: number): number {
  const waiting = [message];
  let size = 0;

  while (waiting.length > 0 && size < limit) {
    const value = waiting.pop();

    size += typeof value === "string" ? value.length + 16 : 16;
    if (typeof value === "object")
      for (const inner of Object.values(value ?? {})) waiting.push(inner);
  }

  return size;
}

/** The message is masked only if the user opens it. */
export const keepWhole = (message: unknown, redactor: Redactor): WholeMessage => ({
  measure: (limit) => estimateSize(message, limit),
  format: () => JSON.stringify(copyMasked(message, redactor, WHOLE), null, 2),
});

/**
 * A `notifications/message`, as Pi writes it in mcp.log. The wire has masked the secrets that we
 * know.
 */
export function describeLogMessage({ level, logger, data }: JsonObject): string {
  const text = stringOr(data) ?? JSON.stringify(data) ?? "";
  const source = stringOr(logger) ? ` ${logger}:` : "";
  const line = `${stringOr(level) ?? "info"}${source} ${text}`;

  return shorten(maskText(line.slice(0, 32_768)), 16_384);
}

/**
 * Gives the key that pairs a request with its response, or undefined for a notification. Each side
 * numbers its own requests, so the key also says who sent the request.
 */
export function identifyExchange(direction: "→" | "←", message: unknown): Exchange | undefined {
  const { id, method, error, result } = objectOr(message);
  if (typeof id !== "string" && typeof id !== "number") return undefined;

  const isRequest = method !== undefined;
  const isOurs = isRequest === (direction === "→");
  const key = `${isOurs ? "ours" : "theirs"} ${String(id).slice(0, 100)}`;

  if (isRequest) return { key, part: "request" };

  return { key, part: error || objectOr(result).isError === true ? "error" : "result" };
}
