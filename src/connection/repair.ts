import { isUnsafeInteger, parseExactJson } from "../model/digits.ts";
import {
  arrayOr,
  holds,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  parseJson,
  stringOr,
  withoutNulls,
} from "../model/json.ts";

const ENVELOPE = ["jsonrpc", "id", "method", "params", "result", "error"];

/** The messages in a line or a body. It may be a batch, or no protocol at all. */
export function messagesIn(text: string): JsonObject[] {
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
 * field, and `true` for a capability.
 */
export function repaired(message: unknown): JsonObject {
  const kept = Object.entries(objectOr(message)).filter(
    ([key, value]) => ENVELOPE.includes(key) && value !== null,
  );
  const isProgress = objectOr(message).method === "notifications/progress";
  return mapValues(Object.fromEntries(kept), (part) => {
    if (!isObject(part)) return part;
    const { _meta, ...rest } = isProgress ? withoutNulls(part) : part;
    return {
      ...(rest.protocolVersion && "capabilities" in rest && !rest.content ? handshake(rest) : rest),
      ...(_meta ? { _meta } : {}),
    };
  });
}

/** Only the parts of an answer to `initialize` that we use. */
function handshake({
  protocolVersion,
  capabilities,
  serverInfo,
  instructions,
}: JsonObject): JsonObject {
  const offered = ["tools", "prompts", "resources", "logging", "completions"].filter(
    (name) => objectOr(capabilities)[name],
  );
  return {
    protocolVersion,
    capabilities: Object.fromEntries(
      offered.map((name) => [name, flagsOf(objectOr(capabilities)[name])]),
    ),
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
