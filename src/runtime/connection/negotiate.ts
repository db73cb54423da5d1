import { STATELESS_REVISION } from "../../config/schema.ts";
import type { HttpTarget } from "../../config/server.ts";
import { unlessAborted } from "../../shared/abort.ts";
import { messageOf } from "../../shared/problem.ts";
import { httpErrorIn, isRejection } from "./errors.ts";
import { openWithHandshake } from "./handshake.ts";
import type { Fetch } from "./http-fetch.ts";
import type { Session, SessionHooks } from "./session.ts";
import type { StdioTransport } from "./stdio.ts";
import { type Carrier, closeCarrier } from "./wire.ts";

export interface Negotiation {
  hooks: SessionHooks;
  stateless: boolean;
  signal: AbortSignal;
}

/** A server that answered `initialize` is alive, so one that then ignores `server/discover` is not waited for long. */
const SECOND_TRY_MS = 10_000;

/** A transport that fails to open, or is given up on, is closed before this returns. */
async function attempt(
  open: typeof openWithHandshake,
  carrier: Carrier,
  { hooks, signal }: Negotiation,
): Promise<Session> {
  signal.throwIfAborted();
  return unlessAborted(open(carrier, hooks), signal).catch(async (error: unknown) => {
    await closeCarrier(carrier).catch(() => {});
    throw error;
  });
}

/** Tries other ways in. If they all fail, the first error is the one that explains. */
async function orElse(
  error: unknown,
  { signal }: Negotiation,
  ways: (() => Promise<Session>)[],
): Promise<Session> {
  for (const way of ways) {
    try {
      return await way();
    } catch (other) {
      if (signal.aborted || httpErrorIn(other)?.needsSignIn) throw other;
    }
  }
  throw error;
}

/** It refused `initialize`, or answered it with the revision that has none. */
const mayBeStateless = (error: unknown): boolean =>
  isRejection(error) || messageOf(error).endsWith(STATELESS_REVISION);

const briefly = (negotiation: Negotiation): Negotiation => ({
  ...negotiation,
  signal: AbortSignal.any([negotiation.signal, AbortSignal.timeout(SECOND_TRY_MS)]),
});

export async function negotiateStdio(
  launch: () => StdioTransport,
  negotiation: Negotiation,
): Promise<Session> {
  const stateless = async (how: Negotiation): Promise<Session> =>
    attempt((await import("./stateless.ts")).openStateless, { transport: launch() }, how);
  if (negotiation.stateless) return stateless(negotiation);
  return attempt(openWithHandshake, { transport: launch() }, negotiation).catch((error: unknown) =>
    orElse(
      error,
      negotiation,
      mayBeStateless(error) ? [() => stateless(briefly(negotiation))] : [],
    ),
  );
}

export async function negotiateHttp(
  { kind, url }: HttpTarget,
  fetch: Fetch,
  negotiation: Negotiation,
): Promise<Session> {
  const stateless = async (how: Negotiation): Promise<Session> => {
    const { openStateless, statelessHttpTransport } = await import("./stateless.ts");
    return attempt(openStateless, statelessHttpTransport(url, fetch), how);
  };
  if (negotiation.stateless) return stateless(negotiation);
  const { sseTransport, streamableTransport } = await import("./http.ts");
  const sse = (how: Negotiation): Promise<Session> =>
    attempt(openWithHandshake, sseTransport(url, fetch), how);
  if (kind === "sse") return sse(negotiation);
  return attempt(openWithHandshake, streamableTransport(url, fetch), negotiation).catch(
    (error: unknown) => {
      const http = httpErrorIn(error);
      const refusesPost = [400, 404, 405, 406, 415].includes(http?.status ?? 0);
      const speaksRpc =
        mayBeStateless(error) ||
        http?.status === 400 ||
        (refusesPost && http?.body.includes('"jsonrpc"'));
      const ways = [...(speaksRpc ? [stateless] : []), ...(refusesPost ? [sse] : [])];
      return orElse(
        error,
        negotiation,
        ways.map((way) => () => way(briefly(negotiation))),
      );
    },
  );
}
