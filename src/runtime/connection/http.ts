import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { STREAM_DROPPED } from "./errors.ts";
import { type Fetch, throwIfHttpError } from "./http-fetch.ts";
import { StreamGuard } from "./http-streams.ts";
import type { TransportAdapter } from "./wire.ts";

const END_SESSION_MS = 1000;

export function createStreamableTransport(url: string, authorizedFetch: Fetch): TransportAdapter {
  const streams = new StreamGuard();

  const fetch = streams.wrap(async (address, init) => {
    const response = await authorizedFetch(address, init);

    // Servers may refuse the optional GET and DELETE requests, and the SDK handles that itself.
    if (init?.method === "POST") await throwIfHttpError(response, init);

    return response;
  });

  const transport = new StreamableHTTPClientTransport(new URL(url), { fetch });
  let closing: Promise<void> | undefined;

  const close = (): Promise<void> => {
    if (closing) return closing;

    const timer = setTimeout(() => transport.close(), END_SESSION_MS);

    const finish = (): Promise<void> => {
      clearTimeout(timer);
      return transport.close();
    };

    closing = transport.terminateSession().then(finish, finish);

    return closing;
  };

  return { ...streams.guard(transport), close };
}

/** The HTTP+SSE transport of revision 2024-11-05. */
export function createSseTransport(url: string, authorizedFetch: Fetch): TransportAdapter {
  let fetchError: unknown;
  const streams = new StreamGuard({ sharesStream: true });

  const fetch = streams.wrap(async (address, init) => {
    try {
      const response = await authorizedFetch(address, init);

      await throwIfHttpError(response, init);

      return response;
    } catch (error) {
      fetchError = error;
      throw error;
    }
  });

  const transport = new SSEClientTransport(new URL(url), { fetch });

  // The session ends when its stream does. The SDK would reopen the stream without a session.
  transport.onerror = (error) => {
    if (!("event" in error)) return;

    streams.failAll(STREAM_DROPPED);
    setImmediate(() => void transport.close());
  };

  const guarded = streams.guard(transport);

  return {
    ...guarded,
    // The SDK's event source keeps only an error's message, so throw the original error instead.
    start: (receive) =>
      guarded.start(receive).catch((error: unknown) => Promise.reject(fetchError ?? error)),
  };
}
