import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../../shared/problem.ts";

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

/** A web server on a loopback port of its own, which answers only to its own Host and behind an unguessable path. */
export async function openSite(
  serve: (path: string, request: IncomingMessage) => Promise<Reply | undefined>,
): Promise<Site> {
  const prefix = Buffer.from(`/${randomBytes(24).toString("base64url")}/`);
  const server = createServer().listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const origin = `http://${host}`;

  const isOurs = ({ url = "", headers }: IncomingMessage): boolean => {
    const given = Buffer.from(url).subarray(0, prefix.length);
    const hasToken = given.length === prefix.length && timingSafeEqual(given, prefix);
    // The Host check defeats DNS rebinding; the Origin check keeps the app from calling its host's endpoints.
    return hasToken && headers.host === host && (headers.origin ?? origin) === origin;
  };
  server.on("request", async (request, response) => {
    const refusal = (error: unknown): [number, Reply] => [
      400,
      { type: "text/plain", body: messageOf(error) },
    ];
    const [status, reply] = isOurs(request)
      ? await serve(request.url?.slice(prefix.length) ?? "", request).then(
          (found): [number, Reply] =>
            found ? [200, found] : [404, { type: "text/plain", body: "Not found" }],
          refusal,
        )
      : [403, { type: "text/plain", body: "Forbidden" } as Reply];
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
