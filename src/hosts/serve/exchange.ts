// One request of a client's, from its arrival to its answer, on either revision of the protocol.
import { randomUUID } from "node:crypto";
import { ProtocolError, ProtocolErrorCode, type ServerContext } from "@modelcontextprotocol/server";
import * as z from "zod/mini";
import { unlessAborted } from "../../shared/abort.ts";
import type { Progress } from "../../shared/catalog.ts";
import { type JsonObject, objectOr } from "../../shared/json.ts";
import { LONGEST_TIMER_MS } from "../../shared/limits.ts";

const ANY_RESULT = z.looseObject({});
/** How long a stateless client may take to come back with an answer. */
const ABANDONED_MS = 10 * 60_000;

export interface Client {
  /** The same for all requests of one client. Undefined when it can't be told, as for a stateless one over HTTP. */
  id: object | undefined;
  name: string | undefined;
  capabilities: JsonObject;
  isStateless: boolean;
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
  // One that names no mode has forms.
  const { form, url } = objectOr(capability);
  return params.mode === "url" ? Boolean(url) : Boolean(form) || !url;
}

export class Exchange {
  readonly client: Client;
  readonly #stop = new AbortController();
  readonly #questions = new Map<string, Question>();
  #context: ServerContext | undefined;
  #onQuestion: (() => void) | undefined;

  constructor(client: Client, context: ServerContext) {
    this.client = client;
    this.#context = context;
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  abandon(): void {
    this.#stop.abort(new Error("Cancelled"));
  }

  /** Only under the client's own token: Claude Code hangs up at any other. */
  readonly onProgress = ({ progress, total, message }: Progress): void => {
    const progressToken = this.#context?.mcpReq._meta?.progressToken;
    if (progressToken === undefined) return;
    const params = { progressToken, progress, total, message };
    this.#context?.mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
  };

  log({ level, data, logger }: JsonObject): void {
    this.#context?.mcpReq.log(level as "info", data, logger as string).catch(() => {});
  }

  /** Asks the client something, as part of this request. */
  async request(method: string, params: JsonObject, given?: AbortSignal): Promise<JsonObject> {
    if (!canAnswer(this.client, method, params))
      throw new Error(`The client can't answer ${method}`);
    const signal = given ? AbortSignal.any([given, this.signal]) : this.signal;
    if (!this.client.isStateless) {
      const options = { signal, timeout: LONGEST_TIMER_MS };
      return (this.#context as ServerContext).mcpReq.send({ method, params }, ANY_RESULT, options);
    }
    const [key, answer] = [randomUUID(), Promise.withResolvers<JsonObject>()];
    const { elicitationId, ...asked } = params;
    this.#questions.set(key, { method, params: asked, answer });
    this.#onQuestion?.();
    return unlessAborted(answer.promise, signal).finally(() => this.#questions.delete(key));
  }

  /** Resolves to the result or, on the stateless revision, to the questions that must be answered first. */
  async follow(
    context: ServerContext,
    result: Promise<JsonObject>,
  ): Promise<{ result: JsonObject } | { questions: JsonObject }> {
    const { signal, inputResponses = {} } = context.mcpReq;
    for (const [key, { answer }] of this.#questions) {
      if (inputResponses[key] === undefined) continue;
      answer.resolve(objectOr(inputResponses[key]));
      this.#questions.delete(key);
    }
    const asked = new Promise<undefined>((wake) => {
      this.#onQuestion = () => wake(undefined);
      if (this.#questions.size > 0) wake(undefined);
    });
    const cancel = (): void => this.abandon();
    this.#context = context;
    signal.addEventListener("abort", cancel);
    if (signal.aborted) cancel();
    try {
      const done = await Promise.race([result, asked]);
      if (done) return { result: done };
      this.#context = undefined;
      const open = [...this.#questions].map(([key, { method, params }]) => [
        key,
        { method, params },
      ]);
      return { questions: Object.fromEntries(open) };
    } finally {
      signal.removeEventListener("abort", cancel);
    }
  }
}

interface Suspended {
  exchange: Exchange;
  result: Promise<JsonObject>;
  /** What was asked for, which a retry must repeat. */
  subject: string;
  timer?: NodeJS.Timeout;
}

/** A stateless client answers a question by sending its request again. The work waits here, so it is done only once. */
export class Exchanges {
  readonly #suspended = new Map<string, Suspended>();

  async run(
    client: Client,
    context: ServerContext,
    subject: string,
    work: (exchange: Exchange) => Promise<JsonObject>,
  ): Promise<JsonObject> {
    const state = client.isStateless ? context.mcpReq.requestState<string>() : undefined;
    const running =
      state === undefined ? start(client, context, subject, work) : this.#resume(state, subject);
    const outcome = await running.exchange.follow(context, running.result);
    if ("result" in outcome) return outcome.result;
    const requestState = randomUUID();
    running.timer = setTimeout(
      () => this.#resume(requestState, subject).exchange.abandon(),
      ABANDONED_MS,
    ).unref();
    this.#suspended.set(requestState, running);
    return { resultType: "input_required", inputRequests: outcome.questions, requestState };
  }

  #resume(state: string, subject: string): Suspended {
    const suspended = this.#suspended.get(state);
    if (suspended?.subject !== subject)
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, "Invalid or expired requestState");
    clearTimeout(suspended.timer);
    this.#suspended.delete(state);
    return suspended;
  }
}

function start(
  client: Client,
  context: ServerContext,
  subject: string,
  work: (exchange: Exchange) => Promise<JsonObject>,
): Suspended {
  const exchange = new Exchange(client, context);
  return { exchange, subject, result: work(exchange) };
}
