import { isJSONRPCNotification, isJSONRPCRequest, type Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod/mini";
import { type JsonObject, objectOr } from "../../shared/json.ts";
import { LONGEST_TIMER_MS } from "../../shared/limits.ts";
import { canAnswer } from "./exchange.ts";
import type { Hub } from "./hub.ts";
import { createErrorResponse, INVALID_REQUEST } from "./incoming.ts";
import type { ClientChannel, QuestionRouter } from "./question-router.ts";
import type { ClientStdio } from "./stdio-transport.ts";

function createClientChannel(server: Server): ClientChannel {
  return {
    async request(method, params, signal) {
      const capabilities = objectOr(server.getClientCapabilities());
      if (!canAnswer({ capabilities }, method, params))
        throw new Error(`The client can't answer ${method}`);

      return server.request({ method, params }, z.looseObject({}), {
        signal,
        timeout: LONGEST_TIMER_MS,
      });
    },
    log: (params) => void server.sendLoggingMessage(params as never).catch(() => {}),
  };
}

function isValidMessage(message: JsonObject): boolean {
  if ("result" in message || "error" in message) return true;

  return message.id === undefined ? isJSONRPCNotification(message) : isJSONRPCRequest(message);
}

/** Serves the one client that started us, until it closes our input. */
export async function serveOverStdio(
  hub: Hub,
  router: QuestionRouter,
  transport: ClientStdio,
): Promise<void> {
  let current: Server | undefined;
  const notifyUpdated = (uri: string): void =>
    void current?.sendResourceUpdated({ uri }).catch(() => {});
  /** A stateless client's `subscriptions/listen` requests, by id. Each is a subscriber until it is cancelled. */
  const listenRequests = new Map<unknown, JsonObject>();

  transport.intercept = (message) => {
    const { id, method, params } = message;

    if (!isValidMessage(message)) {
      transport.write(
        createErrorResponse(id, INVALID_REQUEST, "The request is not valid JSON-RPC"),
      );
      return false;
    }

    if (method === "subscriptions/listen") {
      listenRequests.set(id, message);
      void hub.subscribeFromListenRequest(message, message, notifyUpdated);
    } else if (method === "notifications/cancelled") {
      const cancelled = listenRequests.get(objectOr(params).requestId);
      if (cancelled) hub.subscriptions.remove(cancelled);
    }

    return true;
  };

  const handle = serveStdio(
    ({ era }) => {
      current = hub.createSdkServer(era === "modern", transport);
      hub.notifyOfListChanges(current);
      router.onlyClient = era === "modern" ? undefined : createClientChannel(current);
      return current;
    },
    { transport },
  );

  await transport.ended;
  await hub.waitForPendingAnswers();
  await handle.close();
}
