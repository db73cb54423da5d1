import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { JSONRPCMessageSchema } from "@modelcontextprotocol/sdk/types.js";
import { type Fetch, throwIfRefused } from "./http-fetch.ts";
import { StreamGuard } from "./http-streams.ts";
import { repaired } from "./repair.ts";

const GOODBYE_MS = 1000;

// These transports check each message before any hook sees it. The SDK is bundled, so this touches only our copy.
const parse = JSONRPCMessageSchema.parse.bind(JSONRPCMessageSchema);
JSONRPCMessageSchema.parse = (message) => parse(repaired(message));

export function streamableTransport(url: string, authorized: Fetch): Transport {
  const streams = new StreamGuard();
  const fetch = streams.wrap(async (address, init) => {
    const response = await authorized(address, init);
    // Servers may refuse the optional GET stream and DELETE; the SDK knows those answers.
    if (init?.method === "POST") await throwIfRefused(response, init);
    return response;
  });
  const transport = new StreamableHTTPClientTransport(new URL(url), { fetch });
  const close = transport.close.bind(transport);
  let closing: Promise<void> | undefined;
  transport.close = () => {
    if (closing) return closing;
    const timer = setTimeout(close, GOODBYE_MS);
    const finish = (): Promise<void> => {
      clearTimeout(timer);
      return close();
    };
    closing = transport.terminateSession().then(finish, finish);
    return closing;
  };
  return streams.guard(transport);
}

/** The HTTP+SSE transport of revision 2024-11-05. */
export function sseTransport(url: string, authorized: Fetch): Transport {
  let failure: unknown;
  const fetch = new StreamGuard().wrap(async (address, init) => {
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
  const start = transport.start.bind(transport);
  // Its event source reports only a message, so the real error is put back.
  transport.start = () => start().catch((error: unknown) => Promise.reject(failure ?? error));
  // The session lives and dies with its stream. Left alone, the SDK would reopen the stream with no session behind it.
  transport.onerror = (error) => {
    if ("event" in error) setImmediate(() => void transport.close());
  };
  return transport;
}
