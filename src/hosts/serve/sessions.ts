import { randomUUID } from "node:crypto";
import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport as SessionTransport,
} from "@modelcontextprotocol/server";
import { createHttpError, type Handler } from "./http.ts";
import type { Hub } from "./hub.ts";

/** Clients seldom end their sessions, so the oldest is dropped. Its client gets a 404, and starts a new one. */
const MAX_SESSIONS = 500;

/** Serves both revisions of the protocol. A client that sends `initialize` gets a session. The others are stateless. */
export function createHttpHandler(hub: Hub): Handler {
  const stateless = createMcpHandler(() => hub.createSdkServer(true, undefined), {
    legacy: "reject",
    logger: {},
  });
  hub.listeners.add((kind) => stateless.notify[`${kind}Changed`]());
  const notifyUpdated = (uri: string): void => stateless.notify.resourceUpdated(uri);

  /** Ordered from the least recently used to the most. */
  const sessions = new Map<string, SessionTransport>();

  async function openSession(): Promise<SessionTransport> {
    const transport = new SessionTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized(id) {
        hub.notifyOfListChanges(server);
        sessions.set(id, transport);

        const [oldest = ""] = sessions.keys();
        if (sessions.size > MAX_SESSIONS) void sessions.get(oldest)?.close();
      },
    });
    transport.onclose = () => sessions.delete(transport.sessionId ?? "");

    const server = hub.createSdkServer(false, transport);
    await server.connect(transport);
    return transport;
  }

  const handleStateless: Handler = async (request, message) => {
    if (message?.method === "subscriptions/listen") {
      await hub.subscribeFromListenRequest(request, message, notifyUpdated);
      if (request.signal.aborted) hub.subscriptions.remove(request);
      request.signal.addEventListener("abort", () => hub.subscriptions.remove(request));
    }

    return stateless.fetch(request, { parsedBody: message });
  };

  return async (request, message) => {
    if (!(await isLegacyRequest(request, message))) return handleStateless(request, message);

    const options = { parsedBody: message };
    const id = request.headers.get("mcp-session-id");
    if (id === null) return (await openSession()).handleRequest(request, options);

    const session = sessions.get(id);
    if (!session)
      return createHttpError(404, "There is no such session. Send `initialize` to start one.");

    sessions.delete(id);
    sessions.set(id, session);

    // We can't resume a stream. Once a request's socket closes, its answer can't be delivered, so it is cancelled.
    if (message?.method && message.id !== undefined) {
      const params = { requestId: message.id };
      request.signal.addEventListener("abort", () =>
        session.onmessage?.({ jsonrpc: "2.0", method: "notifications/cancelled", params }),
      );
    }

    return session.handleRequest(request, options);
  };
}
