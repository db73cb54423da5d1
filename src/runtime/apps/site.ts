import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { getErrorMessage } from "../../shared/problem.ts";

export interface Reply {
  type: string;
  body: string;
  policy?: string;
}

export interface Site {
  origin: string;
  /** Ends in a slash, and holds the token. */
  url: string;
  close(): void;
}

const toTextReply = (body: string): Reply => ({ type: "text/plain", body });

/**
 * Starts a web server on its own loopback port. It answers only requests that have its own Host
 * header, and a path that starts with a random token.
 */
export async function openSite(
  serve: (path: string, request: IncomingMessage) => Promise<Reply | undefined>,
): Promise<Site> {
  const prefix = Buffer.from(`/${randomBytes(24).toString("base64url")}/`);
  const server = createServer().listen(0, "127.0.0.1").unref();

  await once(server, "listening");

  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const origin = `http://${host}`;

  const isAllowed = ({ url = "", headers }: IncomingMessage): boolean => {
    const requestedPrefix = Buffer.from(url).subarray(0, prefix.length);

    const hasToken =
      requestedPrefix.length === prefix.length && timingSafeEqual(requestedPrefix, prefix);

    // The Host check stops DNS rebinding. The Origin check stops the app from calling the endpoints
    // of the page around it.
    return hasToken && headers.host === host && (headers.origin ?? origin) === origin;
  };

  const answer = async (request: IncomingMessage): Promise<[status: number, reply: Reply]> => {
    if (!isAllowed(request)) return [403, toTextReply("Forbidden")];

    try {
      const reply = await serve(request.url?.slice(prefix.length) ?? "", request);
      return reply ? [200, reply] : [404, toTextReply("Not found")];
    } catch (error) {
      return [400, toTextReply(getErrorMessage(error))];
    }
  };

  server.on("request", async (request, response) => {
    const [status, reply] = await answer(request);

    response.writeHead(status, {
      "content-type": `${reply.type}; charset=utf-8`,
      "content-security-policy": reply.policy ?? "default-src 'none'",
      "cache-control": "no-store",
      "referrer-policy": "same-origin",
      "x-content-type-options": "nosniff",
    });

    response.end(reply.body);
  });

  return {
    origin,
    url: origin + prefix,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
