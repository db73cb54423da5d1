// An exchange is one request from a client, from its arrival to its answer.
//
// While it runs, a server may ask the client a question. A client with a session gets the question as a request. A
// stateless client gets an `input_required` result instead, and then sends its request again with the answer.

import { randomUUID } from "node:crypto";
import { ProtocolError, ProtocolErrorCode, type ServerContext } from "@modelcontextprotocol/server";
import * as z from "zod/mini";
import { type RunningTask, TASKS_EXTENSION } from "../../runtime/connection/session.ts";
import { unlessAborted } from "../../shared/abort.ts";
import type { Progress } from "../../shared/catalog.ts";
import { getOwn, type JsonObject, objectOr } from "../../shared/json.ts";
import { LONGEST_TIMER_MS } from "../../shared/limits.ts";
import { wantsLogMessage } from "./log-levels.ts";

const PROTOCOL_META_KEY = /^(?:progressToken$|io\.modelcontextprotocol\/)/;
const ANY_RESULT = z.looseObject({});
/** How long a stateless client may take to come back with an answer. */
const ANSWER_TIMEOUT_MS = 10 * 60_000;

export interface Client {
  /** The same object for all requests of one client. Undefined for stateless HTTP clients, which look alike. */
  id: object | undefined;
  name: string | undefined;
  capabilities: JsonObject;
  isStateless: boolean;
  /** The least severe log messages that it wants. Undefined if it hasn't said. */
  logLevel: string | undefined;
  /** Reaches a client that has a session, also between its requests. */
  notify(method: string, params: JsonObject): void;
}

interface Question {
  method: string;
  params: JsonObject;
  answer: PromiseWithResolvers<JsonObject>;
}

export function canAnswer(
  { capabilities }: Pick<Client, "capabilities">,
  method: string,
  params: JsonObject = {},
): boolean {
  const capability = capabilities[method.split("/")[0] ?? ""];
  if (!capability || method !== "elicitation/create") return Boolean(capability);

  // A client that names neither mode supports forms.
  const { form, url } = objectOr(capability);
  return params.mode === "url" ? Boolean(url) : Boolean(form) || !url;
}

export class Exchange {
  readonly client: Client;
  /** The `_meta` of the request, without the keys that are meant for us. */
  readonly meta: JsonObject;
  readonly #controller = new AbortController();
  readonly #questions = new Map<string, Question>();
  #openQuestions = 0;
  #context: ServerContext | undefined;
  /** Called when there is something to tell the client before the result. */
  #onNews: (() => void) | undefined;
  /** Set once the server has turned the call into a task, if this client takes tasks. */
  task: RunningTask | undefined;

  constructor(client: Client, context: ServerContext) {
    this.client = client;
    this.#context = context;
    this.meta = Object.fromEntries(
      Object.entries(context.mcpReq._meta ?? {}).filter(([key]) => !PROTOCOL_META_KEY.test(key)),
    );
  }

  /** Whether the client has yet to answer a question. */
  get isAwaitingAnswer(): boolean {
    return this.#openQuestions > 0;
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  abandon(): void {
    this.#controller.abort(new Error("Cancelled"));
  }

  /** Progress must carry the client's own token. Claude Code disconnects if it gets any other. */
  readonly onProgress = ({ progress, total, message }: Progress): void => {
    const progressToken = this.#context?.mcpReq._meta?.progressToken;
    if (progressToken === undefined) return;
    const params = { progressToken, progress, total, message };
    this.#context?.mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
  };

  readonly onTask = (task: RunningTask): void => {
    const { isStateless, capabilities } = this.client;
    if (!isStateless || !objectOr(capabilities.extensions)[TASKS_EXTENSION]) return;

    this.task = task;
    this.#onNews?.();
  };

  log(params: JsonObject): void {
    if (wantsLogMessage(this.client, params))
      this.#context?.mcpReq.notify({ method: "notifications/message", params }).catch(() => {});
  }

  /** Asks the client something, as part of this request. `serverKey` is what a stateless server calls the question. */
  async request(
    method: string,
    params: JsonObject,
    callerSignal?: AbortSignal,
    serverKey?: string,
  ): Promise<JsonObject> {
    if (!canAnswer(this.client, method, params))
      throw new Error(`The client can't answer ${method}`);

    const signal = callerSignal ? AbortSignal.any([callerSignal, this.signal]) : this.signal;
    const answer = this.client.isStateless
      ? this.#askInResult(method, params, signal, serverKey)
      : (this.#context as ServerContext).mcpReq.send({ method, params }, ANY_RESULT, {
          signal,
          timeout: LONGEST_TIMER_MS,
        });

    this.#openQuestions++;

    return answer.finally(() => this.#openQuestions--);
  }

  #askInResult(
    method: string,
    { elicitationId: _id, ...params }: JsonObject,
    signal: AbortSignal,
    serverKey: string | undefined,
  ): Promise<JsonObject> {
    const key =
      serverKey === undefined || this.#questions.has(serverKey) ? randomUUID() : serverKey;
    const question = { method, params, answer: Promise.withResolvers<JsonObject>() };

    this.#questions.set(key, question);
    this.#onNews?.();

    return unlessAborted(question.answer.promise, signal).finally(() => {
      if (this.#questions.get(key) === question) this.#questions.delete(key);
    });
  }

  /** The open questions of a stateless client, by their keys. */
  listQuestions(): JsonObject {
    return Object.fromEntries(
      [...this.#questions].map(([key, { method, params }]) => [key, { method, params }]),
    );
  }

  takeAnswers(answers: JsonObject): void {
    for (const [key, { answer }] of this.#questions) {
      if (getOwn(answers, key) === undefined) continue;

      answer.resolve(objectOr(answers[key]));
      this.#questions.delete(key);
    }
  }

  /** Resolves to the result. For a stateless client it resolves to undefined when there is a question or a task first. */
  async waitForResult(
    context: ServerContext,
    result: Promise<JsonObject>,
  ): Promise<JsonObject | undefined> {
    const { signal, inputResponses = {} } = context.mcpReq;
    this.takeAnswers(inputResponses);

    const news = new Promise<undefined>((resolve) => {
      this.#onNews = () => resolve(undefined);
      if (this.#questions.size > 0 || this.task) resolve(undefined);
    });

    const cancel = (): void => this.abandon();
    this.#context = context;
    signal.addEventListener("abort", cancel);
    if (signal.aborted) cancel();

    try {
      const finalResult = await Promise.race([result, news]);
      if (!finalResult) this.#context = undefined;

      return finalResult;
    } finally {
      signal.removeEventListener("abort", cancel);
    }
  }
}

/** Gives the result that hands a task to the client. */
type AdoptTask = (exchange: Exchange, result: Promise<JsonObject>) => JsonObject;

interface RunningExchange {
  exchange: Exchange;
  result: Promise<JsonObject>;
  /** The method and the name of the tool, prompt or resource. A repeated request must have the same ones. */
  subject: string;
  timer?: NodeJS.Timeout;
}

/** Keeps the work of a stateless request running until the client repeats the request, so that it runs only once. */
export class ExchangeRunner {
  readonly #suspended = new Map<string, RunningExchange>();
  readonly #adoptTask: AdoptTask;

  constructor(adoptTask: AdoptTask) {
    this.#adoptTask = adoptTask;
  }

  async run(
    client: Client,
    context: ServerContext,
    subject: string,
    work: (exchange: Exchange) => Promise<JsonObject>,
  ): Promise<JsonObject> {
    const state = client.isStateless ? context.mcpReq.requestState<string>() : undefined;
    const running =
      state === undefined
        ? startExchange(client, context, subject, work)
        : this.#resume(state, subject);
    const { exchange } = running;

    const result = await exchange.waitForResult(context, running.result);
    if (result) return result;
    if (exchange.task) return this.#adoptTask(exchange, running.result);

    const requestState = randomUUID();
    running.timer = setTimeout(
      () => this.#resume(requestState, subject).exchange.abandon(),
      ANSWER_TIMEOUT_MS,
    ).unref();
    this.#suspended.set(requestState, running);

    return { resultType: "input_required", inputRequests: exchange.listQuestions(), requestState };
  }

  #resume(state: string, subject: string): RunningExchange {
    const suspended = this.#suspended.get(state);
    if (suspended?.subject !== subject)
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, "Invalid or expired requestState");

    clearTimeout(suspended.timer);
    this.#suspended.delete(state);
    return suspended;
  }
}

function startExchange(
  client: Client,
  context: ServerContext,
  subject: string,
  work: (exchange: Exchange) => Promise<JsonObject>,
): RunningExchange {
  const exchange = new Exchange(client, context);
  return { exchange, subject, result: work(exchange) };
}
