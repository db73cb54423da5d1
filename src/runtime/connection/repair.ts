import {
  arrayOr,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  omitEmptyValues,
  parseJson,
  someNestedValue,
  stringOr,
  withoutNulls,
} from "../../shared/json.ts";
import { isUnsafeInteger, parseExactJson } from "../../shared/long-integers.ts";
import { SKILLS_EXTENSION } from "../../shared/skills.ts";
import { INTERNAL_ERROR } from "./errors.ts";
import { TASKS_EXTENSION } from "./session.ts";

/**
 * Parses the JSON-RPC messages in a line or a body. A batch gives several, and other text gives
 * none.
 */
export function parseMessages(text: string): JsonObject[] {
  // This test is about a hundred times cheaper than a parse that fails.
  if (!/^\s*(?:\[\s*)?\{\s*"/.test(text)) return [];

  const parseWith = (parse: typeof parseJson): JsonObject[] => {
    const parsed = parse(text.trimStart());

    return (Array.isArray(parsed) ? parsed : [parsed]).filter((item) => item?.jsonrpc === "2.0");
  };

  const messages = parseWith(parseJson);

  // Only a tool's result keeps long integers exact. A schema's bounds must stay plain numbers.
  const hasLongIntegers = ({ result }: JsonObject): boolean =>
    someNestedValue(objectOr(result).structuredContent, isUnsafeInteger);

  return messages.some(hasLongIntegers) ? parseWith(parseExactJson) : messages;
}

/**
 * Repairs small mistakes for which the SDK would drop the whole message: extra keys, null for an
 * absent field, and a wrong type in a field that the SDK checks.
 */
export function repairMessage({ id, method, params, result, error }: JsonObject): JsonObject {
  const envelope = id === undefined || id === null ? { jsonrpc: "2.0" } : { jsonrpc: "2.0", id };

  if (method) {
    const repairParams = method === "notifications/progress" ? repairProgress : repairMeta;
    return { ...envelope, method, ...(isObject(params) && { params: repairParams(params) }) };
  }

  if (error) {
    const { code, message = stringOr(error) ?? "Failed", data } = objectOr(error);
    const integerCode = Number.isSafeInteger(Number(code)) ? Number(code) : INTERNAL_ERROR;

    return { ...envelope, error: { code: integerCode, message: String(message), data } };
  }

  return { ...envelope, result: repairResult(objectOr(result)) };
}

function repairResult(result: JsonObject): JsonObject {
  const describesServer = !result.content && "capabilities" in result;
  if (!describesServer) return repairMeta(result);
  if (result.protocolVersion) return repairInitializeResult(result);

  return { ...repairMeta(result), capabilities: pickUsedCapabilities(result.capabilities) };
}

const RELATED_TASK = "io.modelcontextprotocol/related-task";

function repairMeta(body: JsonObject): JsonObject {
  if (body._meta === undefined) return body;

  const { _meta, ...rest } = body;
  if (!isObject(_meta)) return rest;

  const isValid = ([key, value]: [string, unknown]): boolean => {
    if (key === "progressToken") return typeof value === "string" || Number.isSafeInteger(value);
    return key !== RELATED_TASK || typeof objectOr(value).taskId === "string";
  };

  return { ...rest, _meta: Object.fromEntries(Object.entries(_meta).filter(isValid)) };
}

const repairProgress = ({ progressToken, progress, total, message }: JsonObject): JsonObject =>
  omitEmptyValues({
    progressToken,
    progress: Number(progress) || 0,
    total: Number(total) || undefined,
    message: stringOr(message),
  });

/** A capability has settings, of which we use only those that are true or false. */
function pickDeclared(declared: unknown, names: string[]): JsonObject {
  const used = Object.entries(objectOr(declared)).filter(
    ([name, settings]) => names.includes(name) && settings,
  );

  return Object.fromEntries(used.map(([name, settings]) => [name, pickFlags(settings)]));
}

function pickUsedCapabilities(capabilities: unknown): JsonObject {
  const core = pickDeclared(capabilities, [
    "tools",
    "prompts",
    "resources",
    "logging",
    "completions",
  ]);
  const extensions = pickDeclared(objectOr(capabilities).extensions, [
    SKILLS_EXTENSION,
    TASKS_EXTENSION,
  ]);

  return Object.keys(extensions).length > 0 ? { ...core, extensions } : core;
}

/** Keeps only the parts that we use, so that a mistake in another part does no harm. */
function repairInitializeResult({
  protocolVersion,
  capabilities,
  serverInfo,
  instructions,
}: JsonObject): JsonObject {
  return {
    protocolVersion,
    capabilities: pickUsedCapabilities(capabilities),
    serverInfo: {
      name: String(objectOr(serverInfo).name),
      version: String(objectOr(serverInfo).version),
    },
    instructions: stringOr(instructions),
  };
}

const pickFlags = (capability: unknown): JsonObject =>
  Object.fromEntries(
    Object.entries(objectOr(capability)).filter(([, value]) => typeof value === "boolean"),
  );

/**
 * Servers often give an optional form field the type "string or null", which the specification
 * doesn't allow. This turns it into "string".
 */
export function simplifyNullableFields(params: JsonObject): JsonObject {
  const { requestedSchema: schema } = params;
  if (!isObject(schema) || !isObject(schema.properties)) return params;

  const properties = mapValues(schema.properties, (field) =>
    removeNullType(removeNullAlternative(withoutNulls(objectOr(field)))),
  );

  return { ...params, requestedSchema: { ...schema, properties } };
}

/** For `"anyOf": [{ "type": "string" }, { "type": "null" }]`. */
function removeNullAlternative(field: JsonObject): JsonObject {
  const { anyOf, ...keywords } = field;
  if (!anyOf) return keywords;

  const [first, second] = arrayOr(anyOf)
    .map(objectOr)
    .filter(({ type }) => type !== "null");

  return first?.type && !second ? { ...first, ...keywords } : field;
}

/** For `"type": ["string", "null"]`. */
function removeNullType(field: JsonObject): JsonObject {
  const types = arrayOr(field.type).filter((type) => type !== "null");
  return types.length === 1 ? { ...field, type: types[0] } : field;
}
