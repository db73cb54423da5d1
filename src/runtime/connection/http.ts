import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { STREAM_DROPPED } from "./errors.ts";
import { type Fetch, throwIfRefused } from "./http-fetch.ts";
import { StreamGuard } from "./http-streams.ts";
import type { Carrier } from "./wire.ts";

const GOODBYE_MS = 1000;

export function streamableTransport(url: string, authorized: Fetch): Carrier {
  const streams = new StreamGuard();
  const fetch = streams.wrap(async (address, init) => {
    const response = await authorized(address, init);
    // Servers may refuse the optional GET stream and DELETE; the SDK knows those answers.
    if (init?.method === "POST") await throwIfRefused(response, init);
    return response;
  });
  const transport = new StreamableHTTPClientTransport(new URL(url), { fetch });
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    if (closing) return closing;
    const timer = setTimeout(() => transport.close(), GOODBYE_MS);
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
export function sseTransport(url: string, authorized: Fetch): Carrier {
  let failure: unknown;
  const streams = new StreamGuard({ sharesStream: true });
  const fetch = streams.wrap(async (address, init) => {
    try {
      const response = await authorized(address, init);
      await throwIfRefused(response, init);
      return response;
    } catch (error) {
      failure = error;
      throw error;
    }
  });
  const transport = new SSEClientTransport(new URL(url), { fetch });
  // The session lives and dies with its stream. Left alone, the SDK would reopen the stream with no session behind it.
  transport.onerror = (error) => {
    if (!("event" in error)) return;
    streams.failAll(STREAM_DROPPED);
    setImmediate(() => void transport.close());
  };
  const guarded = streams.guard(transport);
  return {
    ...guarded,
    // Its event source reports only a message, so the real error is put back.
    start: (receive) =>
      guarded.start(receive).catch((error: unknown) => Promise.reject(failure ?? error)),
  };
}
