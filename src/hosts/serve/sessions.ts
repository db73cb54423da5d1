import { randomUUID } from "node:crypto";
import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport as SessionTransport,
} from "@modelcontextprotocol/server";
import type { Endpoint } from "./endpoint.ts";
import { createHttpError, type Handler } from "./http.ts";
import type { NotifyUpdated } from "./subscriptions.ts";

const MAX_SESSIONS = 500;

interface Session {
  transport: SessionTransport;
  /** Its requests whose responses are still open. */
  open: Set<Request>;
}

const hasCallUnderWay = ({ open }: Session): boolean =>
  [...open].some(({ method }) => method === "POST");

/**
 * Clients seldom end their sessions, so an idle one makes room for a new one. Its client gets a 404, and starts again.
 * One that still listens for notifications goes last. `sessions` is ordered from the least recently used.
 */
function findIdleSession(sessions: Session[]): Session | undefined {
  return (
    sessions.find(({ open }) => open.size === 0) ??
    sessions.find((session) => !hasCallUnderWay(session))
  );
}

/** A request's signal aborts when its response has been sent, or its socket has closed. */
function trackRequest({ open }: Session, request: Request): void {
  if (request.signal.aborted) return;

  open.add(request);
  request.signal.addEventListener("abort", () => open.delete(request));
}

/** Serves both revisions of the protocol. A client that sends `initialize` gets a session. The others are stateless. */
export function createHttpHandler(endpoint: Endpoint): Handler {
  const { hub } = endpoint;
  const stateless = createMcpHandler(() => endpoint.createSdkServer(true, undefined), {
    legacy: "reject",
    logger: {},
  });
  endpoint.listeners.add((kind) => stateless.notify[`${kind}Changed`]());

  // The SDK sends a stateless client only the very addresses that it listens to.
  const notifyUpdated: NotifyUpdated = (_, uri) => stateless.notify.resourceUpdated(uri);

  const sessions = new Map<string, Session>();

  /** False when every session has a call under way. */
  function makeRoom(): boolean {
    if (sessions.size < MAX_SESSIONS) return true;

    const idle = findIdleSession([...sessions.values()]);

    sessions.delete(idle?.transport.sessionId ?? "");
    void idle?.transport.close();

    return idle !== undefined;
  }

  const openSession: Handler = async (request, message) => {
    if (message?.method !== "initialize")
      return createHttpError(400, "The request has no session. Send `initialize` to start one.");
    if (!makeRoom())
      return createHttpError(
        503,
        `All ${MAX_SESSIONS} sessions have a call under way. Try again when one has ended.`,
        { "retry-after": "5" },
      );

    const id = randomUUID();
    const transport = new SessionTransport({ sessionIdGenerator: () => id });
    const session = { transport, open: new Set<Request>() };
    const server = endpoint.createSdkServer(false, transport);

    sessions.set(id, session);
    trackRequest(session, request);
    transport.onclose = () => sessions.delete(id);
    endpoint.followClient(server, transport);
    await server.connect(transport);

    const response = await transport.handleRequest(request, { parsedBody: message });
    if (!response.ok) await transport.close();

    return response;
  };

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

    const id = request.headers.get("mcp-session-id");
    if (id === null) return openSession(request, message);

    const session = sessions.get(id);
    if (!session)
      return createHttpError(404, "There is no such session. Send `initialize` to start one.");

    sessions.delete(id);
    sessions.set(id, session);
    trackRequest(session, request);

    // We can't resume a stream. Once a request's socket closes, its answer can't be delivered, so it is cancelled.
    if (message?.method && message.id !== undefined) {
      const params = { requestId: message.id };
      request.signal.addEventListener("abort", () =>
        session.transport.onmessage?.({
          jsonrpc: "2.0",
          method: "notifications/cancelled",
          params,
        }),
      );
    }

    return session.transport.handleRequest(request, { parsedBody: message });
  };
}
