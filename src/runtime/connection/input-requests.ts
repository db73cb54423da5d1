// A stateless server asks its questions in a result. The client then sends the request again, with the answers.
// The SDK could do that, but it wouldn't say which request a question belongs to.
import { setTimeout as sleep } from "node:timers/promises";
import { isSpecType } from "@modelcontextprotocol/client";
import { getOwn, type JsonObject, objectOr } from "../../shared/json.ts";
import { markExactNumbers } from "./form-answers.ts";
import { simplifyNullableFields } from "./repair.ts";
import type { RequestOptions, SessionHooks } from "./session.ts";

const MAX_ROUNDS = 10;
/** A server may ask nothing, and only want the request again. */
const PAUSE_MS = 250;

const QUESTIONS: Record<string, { capability: string; isValid(request: unknown): boolean }> = {
  "roots/list": { capability: "roots", isValid: isSpecType.ListRootsRequest },
  "elicitation/create": { capability: "elicitation", isValid: isSpecType.ElicitRequest },
  "sampling/createMessage": { capability: "sampling", isValid: isSpecType.CreateMessageRequest },
};

/** On this revision a question about a web page has no id, which the SDK's type still wants. */
const withStandInId = (params: JsonObject): JsonObject =>
  params.mode === "url" ? { elicitationId: "", ...params } : params;

async function answerQuestion(
  [key, question]: [string, unknown],
  hooks: SessionHooks,
  { signal, requester }: RequestOptions & { signal: AbortSignal },
): Promise<[string, JsonObject]> {
  const method = String(objectOr(question).method);
  const kind = getOwn(QUESTIONS, method);
  if (!kind || !hooks.capabilities[kind.capability])
    throw new Error(`The server asked for ${method}, which this client doesn't offer`);

  const params = simplifyNullableFields(objectOr(objectOr(question).params));
  if (!kind.isValid({ method, params: withStandInId(params) }))
    throw new Error(`The server's ${method} request is not valid`);

  const answer = await hooks.onRequest(method, params, signal, { key, requester });

  return [key, markExactNumbers(params, answer)];
}

/** If one question fails, the others are taken back. */
export async function answerQuestions(
  inputRequests: JsonObject,
  hooks: SessionHooks,
  options: RequestOptions,
): Promise<JsonObject> {
  const roundEnded = new AbortController();
  const signal = AbortSignal.any([roundEnded.signal, options.signal ?? roundEnded.signal]);
  const answers = Object.entries(inputRequests).map((entry) =>
    answerQuestion(entry, hooks, { ...options, signal }),
  );

  return Object.fromEntries(await Promise.all(answers).finally(() => roundEnded.abort()));
}

/** `send` gets what must be added to the request's params. */
export async function sendUntilComplete(
  send: (answers: JsonObject) => Promise<JsonObject>,
  hooks: SessionHooks,
  options: RequestOptions,
): Promise<JsonObject> {
  let result = await send({});

  for (let round = 0; result.resultType === "input_required"; round++) {
    if (round === MAX_ROUNDS)
      throw new Error(`The server still needed input after ${MAX_ROUNDS} rounds of answers`);

    const { requestState } = result;
    const questions = objectOr(result.inputRequests);
    const hasQuestions = Object.keys(questions).length > 0;
    if (!hasQuestions) await sleep(PAUSE_MS, undefined, { signal: options.signal });

    result = await send({
      ...(hasQuestions && { inputResponses: await answerQuestions(questions, hooks, options) }),
      ...(requestState !== undefined && { requestState }),
    });
  }

  return result;
}
