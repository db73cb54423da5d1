import { isUnsafeInteger, parseExactJson } from "../../shared/digits.ts";
import {
  arrayOr,
  compact,
  holds,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  parseJson,
  stringOr,
  withoutNulls,
} from "../../shared/json.ts";
import { INTERNAL_ERROR } from "./errors.ts";

/** The messages in a line or a body. It may be a batch, or no protocol at all. */
export function messagesIn(text: string): JsonObject[] {
  // A failed parse costs a hundred times this look.
  if (!/^\s*(?:\[\s*)?\{\s*"/.test(text)) return [];
  const read = (parse: typeof parseJson): JsonObject[] =>
    [parse(text.trimStart())]
      .flat()
      .map(objectOr)
      .filter(({ jsonrpc }) => jsonrpc === "2.0");
  const messages = read(parseJson);
  // Only a tool's data keeps long integers. A schema's bounds have to stay numbers.
  const hasLongIntegers = ({ result }: JsonObject): boolean =>
    holds(objectOr(result).structuredContent, isUnsafeInteger);
  return messages.some(hasLongIntegers) ? read(parseExactJson) : messages;
}

/**
 * Mends what servers get slightly wrong and the SDK would drop a whole message for: extra keys, null for an absent
 * field, and values of another type in the fields that it checks.
 */
export function repaired({ id, method, params, result, error }: JsonObject): JsonObject {
  const envelope = withoutNulls({ jsonrpc: "2.0", id: id ?? null });
  if (method) {
    const mend = method === "notifications/progress" ? progress : withPlainMeta;
    return { ...envelope, method, ...(isObject(params) && { params: mend(params) }) };
  }
  if (error) {
    const { code, message = stringOr(error) ?? "Failed", data } = objectOr(error);
    const whole = Number.isSafeInteger(Number(code)) ? Number(code) : INTERNAL_ERROR;
    return { ...envelope, error: { code: whole, message: String(message), data } };
  }
  const given = objectOr(result);
  if (given.content || !("capabilities" in given))
    return { ...envelope, result: withPlainMeta(given) };
  if (given.protocolVersion) return { ...envelope, result: handshake(given) };
  const capabilities = usedCapabilities(given.capabilities);
  return { ...envelope, result: { ...withPlainMeta(given), capabilities } };
}

const RELATED_TASK = "io.modelcontextprotocol/related-task";

function withPlainMeta({ _meta, ...rest }: JsonObject): JsonObject {
  if (!isObject(_meta)) return rest;
  const isSound = ([key, value]: [string, unknown]): boolean => {
    if (key === "progressToken") return typeof value === "string" || Number.isSafeInteger(value);
    return key !== RELATED_TASK || typeof objectOr(value).taskId === "string";
  };
  return { ...rest, _meta: Object.fromEntries(Object.entries(_meta).filter(isSound)) };
}

const progress = ({ progressToken, progress, total, message }: JsonObject): JsonObject =>
  compact({
    progressToken,
    progress: Number(progress) || 0,
    total: Number(total) || undefined,
    message: stringOr(message),
  });

function usedCapabilities(capabilities: unknown): JsonObject {
  const offered = ["tools", "prompts", "resources", "logging", "completions"].filter(
    (name) => objectOr(capabilities)[name],
  );
  return Object.fromEntries(offered.map((name) => [name, flagsOf(objectOr(capabilities)[name])]));
}

/** Only the parts of an answer to `initialize` that we use. */
function handshake({
  protocolVersion,
  capabilities,
  serverInfo,
  instructions,
}: JsonObject): JsonObject {
  return {
    protocolVersion,
    capabilities: usedCapabilities(capabilities),
    serverInfo: {
      name: String(objectOr(serverInfo).name),
      version: String(objectOr(serverInfo).version),
    },
    instructions: stringOr(instructions),
  };
}

const flagsOf = (capability: unknown): JsonObject =>
  Object.fromEntries(
    Object.entries(objectOr(capability)).filter(([, value]) => typeof value === "boolean"),
  );

/** A question's optional field is often "this, or null", where the specification allows only "this". */
export function withPlainFields(params: JsonObject): JsonObject {
  const { requestedSchema: schema } = params;
  if (!isObject(schema) || !isObject(schema.properties)) return params;
  const properties = mapValues(schema.properties, (field) => {
    const { anyOf, ...rest } = withoutNulls(objectOr(field));
    const [only, other] = arrayOr(anyOf)
      .map(objectOr)
      .filter(({ type }) => type !== "null");
    const plain: JsonObject =
      only?.type && !other ? { ...only, ...rest } : { ...rest, ...(anyOf ? { anyOf } : {}) };
    const types = arrayOr(plain.type).filter((type) => type !== "null");
    return types.length === 1 ? { ...plain, type: types[0] } : plain;
  });
  return { ...params, requestedSchema: { ...schema, properties } };
}
