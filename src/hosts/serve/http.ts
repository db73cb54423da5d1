// The listener of `serve --http`. It checks each request, and converts between Node's HTTP types and the web's.
import { hash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { JsonObject } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { errorCode, Failure, getErrorMessage } from "../../shared/problem.ts";
import {
  createErrorResponse,
  createTooLargeError,
  INVALID_REQUEST,
  parseClientMessage,
} from "./incoming.ts";

export type Handler = (request: Request, message: JsonObject | undefined) => Promise<Response>;

export const createHttpError = (
  status: number,
  reason: string,
  headers: Record<string, string> = {},
): Response =>
  Response.json(createErrorResponse(null, INVALID_REQUEST, reason), { status, headers });

function hasToken({ headers }: IncomingMessage, token: string): boolean {
  const sentToken = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";

  // Hashing gives both sides the same length, which `timingSafeEqual` needs.
  return timingSafeEqual(hash("sha256", sentToken, "buffer"), hash("sha256", token, "buffer"));
}

/**
 * Returns the response that refuses the request, or undefined if it may go on. Any web page can send a request to
 * loopback, but that request carries the page's own Host or Origin, and lacks the token.
 */
function checkRequest(incoming: IncomingMessage, token: string): Response | undefined {
  const { headers, socket, url } = incoming;
  const ownHosts = ["127.0.0.1", "localhost"].map((name) => `${name}:${socket.localPort}`);
  const ownOrigins = ownHosts.map((host) => `http://${host}`);

  if (!ownHosts.includes(headers.host?.toLowerCase() ?? ""))
    return createHttpError(403, `The Host header must be ${ownHosts.join(" or ")}`);

  if (headers.origin !== undefined && !ownOrigins.includes(headers.origin))
    return createHttpError(403, "Requests from other origins are refused");

  if (!hasToken(incoming, token))
    return createHttpError(
      401,
      'The token is missing or wrong. Send "Authorization: Bearer TOKEN". `mcp-manager serve --http` prints which file holds it.',
      { "www-authenticate": "Bearer" },
    );

  if (!/^\/mcp\/?(?:\?|$)/.test(url ?? "")) return createHttpError(404, "The server is at /mcp");

  return undefined;
}

/** Returns undefined if the body is too large. It is still read to the end, or the client would not get our error. */
async function readBody(incoming: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;

  for await (const chunk of incoming) {
    size += chunk.length;
    if (size <= LIMITS.messageBytes) chunks.push(chunk);
  }

  return size > LIMITS.messageBytes ? undefined : Buffer.concat(chunks).toString();
}

async function handleRequest(
  incoming: IncomingMessage,
  signal: AbortSignal,
  handle: Handler,
): Promise<Response> {
  const { method, headers, url } = incoming;
  const request = new Request(`http://${headers.host}${url}`, {
    method,
    headers: headers as Record<string, string>,
    signal,
  });
  if (method !== "POST") return handle(request, undefined);

  const body = await readBody(incoming);
  if (body === undefined) return Response.json(createTooLargeError(), { status: 413 });

  const parsed = parseClientMessage(body);
  if ("error" in parsed) return Response.json(parsed.error, { status: 400 });

  return handle(request, parsed.message);
}

async function writeResponse(
  { status, headers, body }: Response,
  outgoing: ServerResponse,
): Promise<void> {
  outgoing.writeHead(status, Object.fromEntries(headers));
  if (!body) return void outgoing.end();

  outgoing.flushHeaders();
  await pipeline(Readable.fromWeb(body as never), outgoing);
}

/** Listens on loopback only, and returns the address. */
export async function listen(port: number, token: string, handle: Handler): Promise<string> {
  const server = createServer(async (incoming, outgoing) => {
    const disconnected = new AbortController();
    outgoing.once("close", () => disconnected.abort());

    const response =
      checkRequest(incoming, token) ??
      (await handleRequest(incoming, disconnected.signal, handle).catch((error: unknown) =>
        createHttpError(500, getErrorMessage(error)),
      ));
    await writeResponse(response, outgoing).catch(() => outgoing.destroy());
  });

  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: unknown) => {
    const reason = errorCode(error) === "EADDRINUSE" ? "is in use" : "can't be opened";
    throw new Failure(`Port ${port} ${reason}`, "Choose another with --port.");
  });

  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}
