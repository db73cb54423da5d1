import { isJSONRPCNotification, isJSONRPCRequest, type Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod/mini";
import { type JsonObject, objectOr } from "../../shared/json.ts";
import { LONGEST_TIMER_MS } from "../../shared/limits.ts";
import { canAnswer } from "./exchange.ts";
import type { Hub } from "./hub.ts";
import { errorResponse, INVALID_REQUEST } from "./incoming.ts";
import type { Line, Switchboard } from "./question-router.ts";
import type { ClientStdio } from "./stdio-transport.ts";

function lineTo(server: Server): Line {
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

/** Serves the one client that started us, until it closes our input. */
export async function serveOverStdio(
  hub: Hub,
  switchboard: Switchboard,
  transport: ClientStdio,
): Promise<void> {
  let current: Server | undefined;
  const tell = (uri: string): void => void current?.sendResourceUpdated({ uri }).catch(() => {});
  const listening = new Map<unknown, JsonObject>();
  transport.intercept = (message) => {
    const { id, method, params } = message;
    const isAnswer = "result" in message || "error" in message;
    if (!isAnswer && !(id === undefined ? isJSONRPCNotification : isJSONRPCRequest)(message)) {
      transport.write(errorResponse(id, INVALID_REQUEST, "The request is not valid JSON-RPC"));
      return false;
    }
    if (method === "subscriptions/listen")
      void hub.subscribeFor(listening.set(id, message).get(id) ?? {}, message, tell);
    const ended = method === "notifications/cancelled" && listening.get(objectOr(params).requestId);
    if (ended) hub.subscriptions.remove(ended);
    return true;
  };
  const handle = serveStdio(
    ({ era }) => {
      current = hub.serverFor(era === "modern", transport);
      hub.keepTold(current);
      switchboard.soleLine = era === "modern" ? undefined : lineTo(current);
      return current;
    },
    { transport },
  );
  await transport.ended;
  await hub.drained();
  await handle.close();
}
