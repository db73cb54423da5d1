// Gets long integers in a form's answer past the SDKs, which accept only plain numbers there.
// Each one travels through the SDK as a marked string, and is a number again on the wire.
import { randomUUID } from "node:crypto";
import {
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  someNestedValue,
} from "../../shared/json.ts";
import { createExactNumber, isExactNumber } from "../../shared/long-integers.ts";
import { checkNumbers } from "../../shared/number-check.ts";

const MARK = `${randomUUID()}:`;

const isMarked = (value: unknown): value is string =>
  typeof value === "string" && value.startsWith(MARK);

/** Checks the numbers in our answer to a server's request, and marks the exact ones. */
export function markExactNumbers({ requestedSchema }: JsonObject, answer: JsonObject): JsonObject {
  if (!isObject(requestedSchema) || !isObject(answer.content)) return answer;

  const checked = checkNumbers(requestedSchema, answer.content);

  const content = mapValues(checked, (value) =>
    isExactNumber(value) ? MARK + value.rawJSON : value,
  );

  return { ...answer, content };
}

function unmark(value: unknown): unknown {
  if (isMarked(value)) return createExactNumber(value.slice(MARK.length));

  return isObject(value) && someNestedValue(value, isMarked) ? mapValues(value, unmark) : value;
}

/** An answer is a result or, on the stateless revision, a part of the repeated request. */
export function unmarkExactNumbers(message: JsonObject): JsonObject {
  const answers = message.result ?? objectOr(message.params).inputResponses;

  return someNestedValue(answers, isMarked) ? mapValues(message, unmark) : message;
}
