// Masks a server's secrets in one of its messages, by the rules in mask-rules.ts.
import { getOwn, isObject, type JsonObject, objectOr, someNestedValue } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { toPrintable } from "../../shared/text.ts";
import { URL_ELICITATION_REQUIRED } from "./errors.ts";
import {
  COMMON_FIELDS,
  ERROR_FIELDS,
  type FieldRules,
  KEYWORD_FIELDS,
  METHOD_RULES,
  type Rule,
  SCHEMA_FIELDS,
  VISIT_PAGES_FIELDS,
} from "./mask-rules.ts";
import type { Secrets } from "./secrets.ts";

/**
 * Anything deeper is cut off, so that it can't overflow the stack. A tool this deep is refused
 * anyway.
 */
const MAX_DEPTH = 2 * LIMITS.nesting;

/**
 * The form of the protocol's field names and keywords, such as `nextCursor` and `input_required`.
 */
const PROTOCOL_WORD = /^[a-z_][A-Za-z_]{0,23}$/;

/** What is being masked, and how. */
interface Masking {
  secrets: Secrets;
  isDescription: boolean;
}

function maskString(text: string, { secrets, isDescription }: Masking): string {
  if (isDescription) return secrets.forDescriptions.redactKnownWords(text);

  const masked = secrets.forLogs.redactKnownValues(text);

  // Colour codes can split a secret, which would be whole again once they are taken out for the
  // screen.
  const shown = toPrintable(masked);
  if (shown === masked) return masked;

  const maskedAsShown = secrets.forLogs.redactKnownValues(shown);

  return maskedAsShown === shown ? masked : maskedAsShown;
}

function holdsSecret(value: unknown, masking: Masking): boolean {
  return someNestedValue(
    value,
    (item) => typeof item === "string" && maskString(item, masking) !== item,
  );
}

function isKeyword(field: string, value: unknown): boolean {
  if (!KEYWORD_FIELDS.has(field)) return false;

  const isWord = (word: unknown): boolean => typeof word === "string" && PROTOCOL_WORD.test(word);

  return Array.isArray(value) ? value.every(isWord) : isWord(value);
}

/** Undefined for a field that no rule names. */
function findNamedRule(parent: Rule | undefined, field: string): Rule | undefined {
  if (parent === "schema") return getOwn(SCHEMA_FIELDS, field);

  return typeof parent === "object" ? (getOwn(parent, field) ?? parent["*"]) : undefined;
}

function maskObject(
  object: JsonObject,
  rule: Rule | undefined,
  masking: Masking,
  depth: number,
): JsonObject {
  const isData = rule === "data";
  const inheritedRule = isData || rule === "schema" ? rule : undefined;
  let changes: Map<string, [field: string, value: unknown]> | undefined;

  for (const field of Object.keys(object)) {
    const value = object[field];
    const namedRule = findNamedRule(rule, field);

    const keepsName = namedRule !== undefined || (!isData && PROTOCOL_WORD.test(field));
    const maskedField = keepsName ? field : maskString(field, masking);

    const keepsValue = namedRule === undefined && !isData && isKeyword(field, value);

    const maskedValue = keepsValue
      ? value
      : maskValue(value, namedRule ?? inheritedRule, masking, depth + 1);

    if (maskedField === field && maskedValue === value) continue;

    changes ??= new Map();
    changes.set(field, [maskedField, maskedValue]);
  }

  if (!changes) return object;

  const entries = Object.entries(object).map((entry) => changes.get(entry[0]) ?? entry);

  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/**
 * Returns the same value, and no copy, when it holds no secret. Undefined means that it is left
 * out.
 */
function maskValue(
  value: unknown,
  rule: Rule | undefined,
  masking: Masking,
  depth: number,
): unknown {
  if (rule === "keep") return value;

  if (rule === "omit") {
    if (!holdsSecret(value, masking)) return value;

    return Array.isArray(value) ? value.filter((item) => !holdsSecret(item, masking)) : undefined;
  }

  if (typeof value === "string") return maskString(value, masking);

  if (typeof value === "number" && rule === "data") {
    const masked = maskString(String(value), masking);

    return masked === String(value) ? value : masked;
  }

  if (typeof value !== "object" || value === null) return value;
  if (depth > MAX_DEPTH) return "…";

  if (!isObject(value)) {
    const list = value as unknown[];
    const items = list.map((item) => maskValue(item, rule, masking, depth + 1));

    return items.some((item, at) => item !== list[at]) ? items : list;
  }

  if (rule !== "request") return maskObject(value, rule, masking, depth);

  const { method, params } = value;

  return { method, params: maskBody(params, String(method), masking.secrets, depth + 1) };
}

const DEFAULT_RULES = { isDescription: false, fields: COMMON_FIELDS };

const RULES_BY_METHOD = new Map(
  Object.entries(METHOD_RULES).map(([method, { isDescription = false, fields }]) => [
    method,
    { isDescription, fields: { ...COMMON_FIELDS, ...fields } },
  ]),
);

/** `body` is the params of a request or a notification, or a result. */
function maskBody(body: unknown, method: string, secrets: Secrets, depth: number): unknown {
  const { isDescription, fields } = RULES_BY_METHOD.get(method) ?? DEFAULT_RULES;

  return maskValue(body, fields, { secrets, isDescription }, depth);
}

function maskError(error: unknown, secrets: Secrets): unknown {
  const asksToVisitPages = Number(objectOr(error).code) === URL_ELICITATION_REQUIRED;
  const fields: FieldRules = asksToVisitPages ? VISIT_PAGES_FIELDS : ERROR_FIELDS;

  return maskValue(error, fields, { secrets, isDescription: false }, 0);
}

/** `answeredMethod` is the method of our request that the message answers, if it answers one. */
export function maskMessage(
  { id, method, params, result, error }: JsonObject,
  answeredMethod: string | undefined,
  secrets: Secrets,
): JsonObject {
  if (method) return { id, method, params: maskBody(params, String(method), secrets, 0) };
  if (error) return { id, error: maskError(error, secrets) };

  return { id, result: maskBody(result, answeredMethod ?? "", secrets, 0) };
}
