// The MCP server that clients talk to. It knows the protocol, and leaves the answers to a hub.

import { setImmediate } from "node:timers/promises";
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  LOG_LEVEL_META_KEY,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import * as z from "zod/mini";
import { RequestFailure } from "../../runtime/connection/connection.ts";
import { CLIENT_INFO, NO_VALIDATION } from "../../runtime/connection/session.ts";
import { unlessAborted } from "../../shared/abort.ts";
import { type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import { SKILLS_EXTENSION } from "../../shared/skills.ts";
import { type Client, type Exchange, ExchangeRunner } from "./exchange.ts";
import { CORE_METHODS, type Hub, type ListKind, type ServedMethod, SKILL_METHODS } from "./hub.ts";
import type { QuestionRouter } from "./question-router.ts";
import { ServedTasks } from "./tasks.ts";

const DRAIN_TIMEOUT_MS = 1500;
const ANY_PARAMS = z.optional(z.looseObject({}));

const CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
  extensions: { [SKILLS_EXTENSION]: { directoryRead: true } },
};

/** An error from one of the user's servers keeps its code and data. */
function throwProtocolError(error: unknown): never {
  if (error instanceof ProtocolError) throw error;

  const { code, data } =
    error instanceof RequestFailure ? error : { code: undefined, data: undefined };

  throw new ProtocolError(
    typeof code === "number" ? code : ProtocolErrorCode.InternalError,
    getErrorMessage(error),
    data,
  );
}

export class Endpoint {
  /** Called when a list has changed. */
  readonly listeners = new Set<(kind: ListKind) => void>();
  /** Each request waits for this before it goes to the hub. */
  beforeRequest: ((method: ServedMethod, exchange: Exchange) => Promise<void>) | undefined;
  readonly #router: QuestionRouter;
  readonly #tasks = new ServedTasks();
  readonly #exchanges = new ExchangeRunner((...call) => this.#tasks.adopt(...call));
  readonly #unanswered = new Set<Promise<unknown>>();
  #hub: Hub;

  constructor(hub: Hub, router: QuestionRouter) {
    this.#router = router;
    this.#hub = hub;
    hub.onListChanged = this.#announce;
  }

  get hub(): Hub {
    return this.#hub;
  }

  /** For when the client turns out to be in another project. */
  replaceHub(hub: Hub): void {
    this.#hub.onListChanged = () => {};
    this.#hub = hub;
    hub.onListChanged = this.#announce;

    for (const kind of ["tools", "prompts", "resources"] as const) this.#announce(kind);
  }

  readonly #announce = (kind: ListKind): void => {
    for (const listener of this.listeners) listener(kind);
  };

  /** A stateless client describes itself in the `envelope` of each request. */
  describeClient(
    server: Server,
    isStateless: boolean,
    id: object | undefined,
    envelope: JsonObject = {},
  ): Client {
    const info = objectOr(envelope[CLIENT_INFO_META_KEY] ?? server.getClientVersion());
    const capabilities = envelope[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities();

    return {
      id,
      isStateless,
      name: stringOr(info.name),
      capabilities: objectOr(capabilities),
      logLevel: stringOr(envelope[LOG_LEVEL_META_KEY]) ?? (id && this.#router.logLevels.get(id)),
      notify(method, params) {
        if (!isStateless) server.notification({ method, params }).catch(() => {});
      },
    };
  }

  /** Creates an SDK server for one session, or for one stateless request. `id` identifies the client. */
  createSdkServer(isStateless: boolean, id: object | undefined): Server {
    const server = new Server(CLIENT_INFO, {
      capabilities: CAPABILITIES,
      instructions: this.#hub.instructions() || undefined,
      jsonSchemaValidator: NO_VALIDATION,
    });

    if (isStateless) this.#tasks.addHandlers(server);

    const answer = (
      method: ServedMethod,
      params: JsonObject,
      context: ServerContext,
    ): Promise<JsonObject> => {
      if (method === "logging/setLevel" && id) this.#router.logLevels.set(id, String(params.level));

      const client = this.describeClient(
        server,
        isStateless,
        id,
        objectOr(context.mcpReq.envelope),
      );
      const work = async (exchange: Exchange): Promise<JsonObject> => {
        await this.beforeRequest?.(method, exchange);

        return this.#hub.answer(method, params, exchange);
      };

      const result = this.#exchanges
        .run(client, context, `${method} ${params.name ?? params.uri}`, work)
        .catch(throwProtocolError);

      this.#unanswered.add(result);

      return result.finally(() => this.#unanswered.delete(result));
    };

    for (const method of CORE_METHODS)
      server.setRequestHandler(
        method as "tools/call",
        (request, context) => answer(method, objectOr(request.params), context) as never,
      );

    for (const method of SKILL_METHODS)
      server.setRequestHandler(method, { params: ANY_PARAMS }, (params, context) =>
        answer(method, objectOr(params), context),
      );

    return server;
  }

  /** Waits briefly for the answers to requests that a client sent just before it closed our input. */
  async waitForPendingAnswers(): Promise<void> {
    await setImmediate();

    const answered = Promise.allSettled(this.#unanswered);

    await unlessAborted(answered, AbortSignal.timeout(DRAIN_TIMEOUT_MS)).catch(() => {});
    await setImmediate();
  }

  /** Tells a connected client whenever a list changes. When it disconnects, all that was kept for it goes. */
  followClient(server: Server, id: object): void {
    const listener = (kind: ListKind): void =>
      void server.notification({ method: `notifications/${kind}/list_changed` }).catch(() => {});

    this.listeners.add(listener);

    server.onclose = () => {
      this.listeners.delete(listener);
      this.#hub.subscriptions.remove(id);
      this.#router.logLevels.delete(id);
    };
  }
}
