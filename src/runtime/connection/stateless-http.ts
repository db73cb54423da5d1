import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { readLimitedText } from "./http-body.ts";
import { type Fetch, throwIfHttpError } from "./http-fetch.ts";
import { StreamGuard } from "./http-streams.ts";
import { parseMessages } from "./repair.ts";
import type { TransportAdapter } from "./wire.ts";

/** These never carry a protocol error. */
const HTTP_ONLY_STATUSES = [401, 403, 408, 429];

/** On this revision a protocol error has a 4xx status, such as 404 for an unknown method. */
function mayCarryProtocolError({ status }: Response): boolean {
  return status >= 400 && status < 500 && !HTTP_ONLY_STATUSES.includes(status);
}

/** We and the SDK each read such a body whole, so its size must be limited first. */
async function limitErrorBody(response: Response): Promise<Response> {
  if (!mayCarryProtocolError(response) || !response.body) return response;
  return new Response(await readLimitedText(response.body.getReader()), response);
}

export function createStatelessHttpTransport(
  url: string,
  authorizedFetch: Fetch,
): TransportAdapter {
  const streams = new StreamGuard();

  const fetch = streams.wrap(async (address, init) => {
    const response = await limitErrorBody(await authorizedFetch(address, init));

    // The SDK reads a 400 itself, because it may ask for another revision.
    if (response.status === 400) return response;

    if (init?.method === "POST" && mayCarryProtocolError(response)) {
      const [answer] = parseMessages(await response.clone().text());
      if (answer?.error && answer.id) return Response.json(answer);
    }

    await throwIfHttpError(response, init);

    return response;
  });

  return streams.guard(new StreamableHTTPClientTransport(new URL(url), { fetch }) as Transport);
}
