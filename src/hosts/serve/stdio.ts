import { isJSONRPCNotification, isJSONRPCRequest, type Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod/mini";
import { type JsonObject, objectOr } from "../../shared/json.ts";
import { LONGEST_TIMER_MS } from "../../shared/limits.ts";
import type { ClientFolders } from "./client-folders.ts";
import type { Endpoint } from "./endpoint.ts";
import { type Client, canAnswer } from "./exchange.ts";
import { createErrorResponse, INVALID_REQUEST } from "./incoming.ts";
import { wantsLogMessage } from "./log-levels.ts";
import type { ClientChannel, QuestionRouter } from "./question-router.ts";
import type { ClientStdio } from "./stdio-transport.ts";
import type { NotifyUpdated } from "./subscriptions.ts";

function createClientChannel(server: Server, describeClient: () => Client): ClientChannel {
  return {
    get client() {
      return describeClient();
    },
    async request(method, params, signal) {
      if (!canAnswer(describeClient(), method, params))
        throw new Error(`The client can't answer ${method}`);

      return server.request({ method, params }, z.looseObject({}), {
        signal,
        timeout: LONGEST_TIMER_MS,
      });
    },
    log(params) {
      const client = describeClient();

      if (wantsLogMessage(client, params)) client.notify("notifications/message", params);
    },
  };
}

/** The only requests in which a stateless client can be asked something. */
const ASKING_METHODS = ["tools/call", "prompts/get", "resources/read"];

/** Has each request wait until the client's folders are known, since their projects may restrict it. */
function followRoots(
  server: Server,
  endpoint: Endpoint,
  channel: ClientChannel | undefined,
  folders: ClientFolders | undefined,
): void {
  const askChannel =
    channel && (() => channel.request("roots/list", {}, new AbortController().signal));

  server.setNotificationHandler("notifications/roots/list_changed", () => {
    if (askChannel) void folders?.refresh(askChannel);
    endpoint.hub.notifyRootsChanged();
  });

  if (!folders) return;

  endpoint.beforeRequest = async (method, exchange) => {
    if (askChannel) await folders.waitUntilKnown(askChannel);
    else if (ASKING_METHODS.includes(method))
      await folders.waitForAnswer(() => exchange.request("roots/list", {}));
  };
}

function isValidMessage(message: JsonObject): boolean {
  if ("result" in message || "error" in message) return true;

  return message.id === undefined ? isJSONRPCNotification(message) : isJSONRPCRequest(message);
}

/** Serves the one client that started us, until it closes our input. With no `folders`, it isn't asked for its own. */
export async function serveOverStdio(
  endpoint: Endpoint,
  router: QuestionRouter,
  transport: ClientStdio,
  folders: ClientFolders | undefined,
): Promise<void> {
  let current: Server | undefined;

  // The SDK sends a stateless client only the very addresses that it listens to.
  const notifyUpdated: NotifyUpdated = (_, uri) =>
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
      void endpoint.hub.subscribeFromListenRequest(message, message, notifyUpdated);
    } else if (method === "notifications/cancelled") {
      const cancelled = listenRequests.get(objectOr(params).requestId);
      if (cancelled) endpoint.hub.subscriptions.remove(cancelled);
    }

    return true;
  };

  const handle = serveStdio(
    ({ era }) => {
      const isStateless = era === "modern";
      const server = endpoint.createSdkServer(isStateless, transport);
      const describeClient = (): Client => endpoint.describeClient(server, isStateless, transport);

      current = server;
      router.onlyClient = isStateless ? undefined : createClientChannel(server, describeClient);
      endpoint.followClient(server, transport);
      followRoots(server, endpoint, router.onlyClient, folders);

      return server;
    },
    { transport },
  );

  await transport.ended;
  await endpoint.waitForPendingAnswers();
  await handle.close();
}
