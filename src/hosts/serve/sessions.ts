import { randomUUID } from "node:crypto";
import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport as SessionTransport,
} from "@modelcontextprotocol/server";
import { type Handler, refusal } from "./http.ts";
import type { Hub } from "./hub.ts";

/** Clients seldom say goodbye. One whose session was dropped is told so, and starts another. */
const MOST_SESSIONS = 500;

/** Answers clients of both revisions: each that sends `initialize` gets a session, and the others need none. */
export function httpHandler(hub: Hub): Handler {
  const stateless = createMcpHandler(() => hub.serverFor(true, undefined), {
    legacy: "reject",
    logger: {},
  });
  hub.listeners.add((kind) => stateless.notify[`${kind}Changed`]());
  const tell = (uri: string): void => stateless.notify.resourceUpdated(uri);
  /** The one that was used longest ago comes first. */
  const sessions = new Map<string, SessionTransport>();

  async function open(): Promise<SessionTransport> {
    const transport = new SessionTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized(id) {
        hub.keepTold(server);
        const [oldest = ""] = sessions.set(id, transport).keys();
        if (sessions.size > MOST_SESSIONS) void sessions.get(oldest)?.close();
      },
    });
    transport.onclose = () => sessions.delete(transport.sessionId ?? "");
    const server = hub.serverFor(false, transport);
    await server.connect(transport);
    return transport;
  }

  return async (request, message) => {
    const options = { parsedBody: message };
    if (!(await isLegacyRequest(request, message))) {
      if (message?.method === "subscriptions/listen") {
        await hub.subscribeFor(request, message, tell);
        if (request.signal.aborted) hub.subscriptions.remove(request);
        request.signal.addEventListener("abort", () => hub.subscriptions.remove(request));
      }
      return stateless.fetch(request, options);
    }
    const id = request.headers.get("mcp-session-id");
    if (id === null) return (await open()).handleRequest(request, options);
    const session = sessions.get(id);
    if (!session) return refusal(404, "There is no such session");
    sessions.delete(id);
    sessions.set(id, session);
    // No stream can be resumed here, so the answer to a request whose socket has closed is lost.
    if (message?.method && message.id !== undefined) {
      const params = { requestId: message.id };
      request.signal.addEventListener("abort", () =>
        session.onmessage?.({ jsonrpc: "2.0", method: "notifications/cancelled", params }),
      );
    }
    return session.handleRequest(request, options);
  };
}
