import { STATELESS_REVISION } from "../../config/schema.ts";
import type { HttpTarget } from "../../config/server.ts";
import { unlessAborted } from "../../shared/abort.ts";
import { objectOr } from "../../shared/json.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import { findHttpError, isRejection } from "./errors.ts";
import { openWithHandshake } from "./handshake.ts";
import type { Fetch } from "./http-fetch.ts";
import { type Session, type SessionHooks, TASKS_EXTENSION } from "./session.ts";
import type { StdioTransport } from "./stdio.ts";
import { closeAdapter, type TransportAdapter } from "./wire.ts";

export interface Negotiation {
  hooks: SessionHooks;
  stateless: boolean;
  signal: AbortSignal;
}

/** The first try showed that the server is alive, so a fallback that gets no answer ends early. */
const FALLBACK_MS = 10_000;

/** The statuses with which a legacy SSE server refuses a POST to its address. */
const POST_REFUSED_STATUSES = [400, 404, 405, 406, 415];

type OpenSession = (negotiation: Negotiation) => Promise<Session>;

/** If the session fails to open or is aborted, the transport is closed before this rejects. */
async function openOrClose(
  open: typeof openWithHandshake,
  adapter: TransportAdapter,
  { hooks, signal }: Negotiation,
): Promise<Session> {
  signal.throwIfAborted();

  try {
    return await unlessAborted(open(adapter, hooks), signal);
  } catch (error) {
    await closeAdapter(adapter).catch(() => {});
    throw error;
  }
}

/** If every fallback fails too, this throws `firstError`, which explains the failure best. */
async function tryFallbacks(
  firstError: unknown,
  negotiation: Negotiation,
  fallbacks: OpenSession[],
): Promise<Session> {
  for (const open of fallbacks) {
    const signal = AbortSignal.any([negotiation.signal, AbortSignal.timeout(FALLBACK_MS)]);

    try {
      return await open({ ...negotiation, signal });
    } catch (error) {
      if (negotiation.signal.aborted || findHttpError(error)?.needsSignIn) throw error;
    }
  }

  throw firstError;
}

/** The server refused `initialize`, or answered that it uses the stateless revision. */
const mayBeStateless = (error: unknown): boolean =>
  isRejection(error) || getErrorMessage(error).endsWith(STATELESS_REVISION);

/** A server that speaks both revisions can use the Tasks extension only on the stateless one, so we move there. */
async function switchIfServerHasTasks(
  tryHandshake: OpenSession,
  tryStateless: OpenSession,
  negotiation: Negotiation,
): Promise<Session> {
  let isLeaving = false;
  const onClose = (): void => {
    if (!isLeaving) negotiation.hooks.onClose();
  };

  const session = await tryHandshake({ ...negotiation, hooks: { ...negotiation.hooks, onClose } });
  if (!objectOr(session.capabilities.extensions)[TASKS_EXTENSION]) return session;

  isLeaving = true;
  await session.close().catch(() => {});

  return tryStateless(negotiation).catch(() => tryHandshake(negotiation));
}

export async function negotiateStdio(
  launch: () => StdioTransport,
  negotiation: Negotiation,
): Promise<Session> {
  const tryStateless: OpenSession = async (options) => {
    const { openStateless } = await import("./stateless.ts");
    return openOrClose(openStateless, { transport: launch() }, options);
  };

  if (negotiation.stateless) return tryStateless(negotiation);

  const tryHandshake: OpenSession = (options) =>
    openOrClose(openWithHandshake, { transport: launch() }, options);

  try {
    return await switchIfServerHasTasks(tryHandshake, tryStateless, negotiation);
  } catch (error) {
    return tryFallbacks(error, negotiation, mayBeStateless(error) ? [tryStateless] : []);
  }
}

export async function negotiateHttp(
  { kind, url }: HttpTarget,
  fetch: Fetch,
  negotiation: Negotiation,
): Promise<Session> {
  const tryStateless: OpenSession = async (options) => {
    const [{ openStateless }, { createStatelessHttpTransport }] = await Promise.all([
      import("./stateless.ts"),
      import("./stateless-http.ts"),
    ]);

    return openOrClose(openStateless, createStatelessHttpTransport(url, fetch), options);
  };

  if (negotiation.stateless) return tryStateless(negotiation);

  const { createSseTransport, createStreamableTransport } = await import("./http.ts");

  const trySse: OpenSession = (options) =>
    openOrClose(openWithHandshake, createSseTransport(url, fetch), options);

  if (kind === "sse") return trySse(negotiation);

  const tryHandshake: OpenSession = (options) =>
    openOrClose(openWithHandshake, createStreamableTransport(url, fetch), options);

  try {
    return await switchIfServerHasTasks(tryHandshake, tryStateless, negotiation);
  } catch (error) {
    const { status = 0, body = "" } = findHttpError(error) ?? {};
    const refusesPost = POST_REFUSED_STATUSES.includes(status);
    const refusesInJsonRpc = refusesPost && body.includes('"jsonrpc"');

    const fallbacks: OpenSession[] = [];
    if (mayBeStateless(error) || status === 400 || refusesInJsonRpc) fallbacks.push(tryStateless);
    if (refusesPost) fallbacks.push(trySse);

    return tryFallbacks(error, negotiation, fallbacks);
  }
}
