// The listener of `serve --http`: who may come in, and Node's requests as the web's.
import { hash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { JsonObject } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { errorCode, Failure, messageOf } from "../../shared/problem.ts";
import { errorResponse, INVALID_REQUEST, readIncoming, tooLarge } from "./incoming.ts";

export type Handler = (request: Request, message: JsonObject | undefined) => Promise<Response>;

export const refusal = (
  status: number,
  why: string,
  headers: Record<string, string> = {},
): Response => Response.json(errorResponse(null, INVALID_REQUEST, why), { status, headers });

/** A web page can send requests to loopback, but only under its own name and origin, and without the token. */
function guard({ headers, socket, url }: IncomingMessage, token: string): Response | undefined {
  const ours = ["127.0.0.1", "localhost"].map((name) => `${name}:${socket.localPort}`);
  if (!ours.includes(headers.host?.toLowerCase() ?? ""))
    return refusal(403, "The Host is not this server's");
  if (headers.origin !== undefined && !ours.some((host) => headers.origin === `http://${host}`))
    return refusal(403, "Requests from other origins are refused");
  const given = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  if (!timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", token, "buffer")))
    return refusal(401, "Send the token that `mcp-manager serve --http` names, as a bearer token", {
      "www-authenticate": "Bearer",
    });
  return /^\/mcp\/?(?:\?|$)/.test(url ?? "") ? undefined : refusal(404, "The server is at /mcp");
}

/** Undefined when it is too large. The rest is read and dropped, or the client would not hear why. */
async function bodyOf(incoming: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming) {
    size += chunk.length;
    if (size <= LIMITS.messageBytes) chunks.push(chunk);
  }
  return size > LIMITS.messageBytes ? undefined : Buffer.concat(chunks).toString();
}

async function answer(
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
  const body = await bodyOf(incoming);
  if (body === undefined) return Response.json(tooLarge(), { status: 413 });
  const read = readIncoming(body);
  return "refusal" in read
    ? Response.json(read.refusal, { status: 400 })
    : handle(request, read.message);
}

async function write({ status, headers, body }: Response, outgoing: ServerResponse): Promise<void> {
  outgoing.writeHead(status, Object.fromEntries(headers));
  if (!body) return void outgoing.end();
  outgoing.flushHeaders();
  await pipeline(Readable.fromWeb(body as never), outgoing);
}

/** Listens on loopback only, and returns the address. */
export async function listen(port: number, token: string, handle: Handler): Promise<string> {
  const server = createServer(async (incoming, outgoing) => {
    const gone = new AbortController();
    outgoing.once("close", () => gone.abort());
    const response =
      guard(incoming, token) ??
      (await answer(incoming, gone.signal, handle).catch((error: unknown) =>
        refusal(500, messageOf(error)),
      ));
    await write(response, outgoing).catch(() => outgoing.destroy());
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: unknown) => {
    const why = errorCode(error) === "EADDRINUSE" ? "is in use" : "can't be listened on";
    throw new Failure(`Port ${port} ${why}`, "Choose another with --port.");
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}
