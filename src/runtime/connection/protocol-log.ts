import { MASK, maskText } from "../../secrets/mask.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { isSecretName } from "../../secrets/secret-names.ts";
import { isObject, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { shorten } from "../../shared/text.ts";
import type { Exchange } from "../store/store.ts";

const MAX_FIELDS = 12;

/**
 * Makes a small copy of a message. Strings are masked before they are cut, so no half of a secret
 * is left.
 */
function abbreviate(value: unknown, redactor: Redactor, depth: number): unknown {
  if (typeof value === "string")
    return shorten(redactor.redactAllSecrets(value.slice(0, 8192)), 200);
  if (typeof value !== "object" || value === null) return value;
  if (depth === 0) return "…";

  if (!isObject(value)) {
    const list = value as unknown[];
    const items = list.slice(0, 3).map((item) => abbreviate(item, redactor, depth - 1));

    return list.length > 3 ? [...items, `…${list.length - 3} more`] : items;
  }

  const isSecret = (key: string): boolean => typeof value[key] === "string" && isSecretName(key);
  const keys = Object.keys(value).filter((key) => key !== "jsonrpc");

  return Object.fromEntries(
    keys
      .slice(0, MAX_FIELDS)
      .map((key) => [
        redactor.redactKnownValues(key),
        isSecret(key) ? MASK : abbreviate(value[key], redactor, depth - 1),
      ]),
  );
}

export function describeMessage(direction: string, message: unknown, redactor: Redactor): string {
  return `${direction} ${JSON.stringify(abbreviate(message, redactor, 6))}`;
}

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
  const { id, method, error } = objectOr(message);
  if (typeof id !== "string" && typeof id !== "number") return undefined;

  const isRequest = method !== undefined;
  const isOurs = isRequest === (direction === "→");
  const key = `${isOurs ? "ours" : "theirs"} ${String(id).slice(0, 100)}`;

  if (isRequest) return { key, part: "request" };

  return { key, part: error ? "error" : "result" };
}
