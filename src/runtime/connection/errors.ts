import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { LIMITS, MB } from "../../shared/limits.ts";
import { errorCode } from "../../shared/problem.ts";

/**
 * For an unknown session the specification says 404, but the official SDKs answer 400 with this
 * text.
 */
const UNKNOWN_SESSION = /Bad Request: (?:No valid session ID provided|Server not initialized)/;

/** The server answered with an HTTP error. */
export class HttpError extends Error {
  readonly status: number;
  readonly body: string;
  readonly headers: Headers;
  /** The server no longer knows our session, so the request did not run. */
  readonly sessionExpired: boolean;
  /** A 400 with any other text. The session may have expired, but the request may also have run. */
  readonly sessionMayHaveExpired: boolean;

  constructor({ status, headers }: Response, body: string, hadSession: boolean) {
    super(`HTTP ${status}`);
    this.status = status;
    this.headers = headers;
    this.body = body;
    this.sessionMayHaveExpired = hadSession && status === 400;

    this.sessionExpired =
      hadSession && (status === 404 || (status === 400 && UNKNOWN_SESSION.test(body)));
  }

  get challenge(): string {
    return this.headers.get("www-authenticate") ?? "";
  }

  get needsSignIn(): boolean {
    return (
      this.status === 401 || (this.status === 403 && /insufficient_scope/i.test(this.challenge))
    );
  }
}

export class TimeoutError extends Error {}

/** The error and its causes, outermost first. The SDK wraps what our fetch throws. */
export function listErrorCauses(error: unknown): Error[] {
  const chain: Error[] = [];
  let current = error;

  while (current instanceof Error && chain.length < 10) {
    chain.push(current);

    current =
      current.cause ??
      (current as { data?: { cause?: unknown } }).data?.cause ??
      (current as AggregateError).errors?.[0];
  }

  return chain;
}

export const findHttpError = (error: unknown): HttpError | undefined =>
  listErrorCauses(error).find((cause) => cause instanceof HttpError);

export const isNetworkError = (error: unknown): boolean =>
  listErrorCauses(error).some(
    (cause) => cause instanceof TypeError && cause.message === "fetch failed",
  );

const CONNECTION_CLOSED = -32000;
export const METHOD_NOT_FOUND = -32601;
export const INTERNAL_ERROR = -32603;
export const URL_ELICITATION_REQUIRED = -32042;

/** Whether the server answered with a JSON-RPC error. False if it died or never answered. */
export function isRejection(error: unknown): boolean {
  const code = errorCode(error);
  if (typeof code !== "number") return false;

  // The SDK makes this error itself, with a JSON-RPC code, when the transport closes.
  if (code === CONNECTION_CLOSED && /Connection closed/.test(String(error))) return false;

  return code < -1 || /^(?:Mcp|Protocol)Error$/.test((error as Error).name);
}

export const isTransientStatus = (status: number): boolean =>
  [408, 429].includes(status) || (status >= 500 && status !== 501);

const BACKOFF_MS = [250, 1000];
const MAX_RETRY_AFTER_MS = 30_000;

/**
 * How long to wait before retrying a request that is safe to repeat. Undefined means don't retry.
 */
export function chooseRetryDelay(error: unknown, failures: number): number | undefined {
  const backoff = BACKOFF_MS[failures];
  const httpError = findHttpError(error);
  if (!httpError) return isNetworkError(error) ? backoff : undefined;
  if (backoff === undefined || !isTransientStatus(httpError.status)) return undefined;

  const header = httpError.headers.get("retry-after") ?? "";

  const requestedMs = /^\d+$/.test(header)
    ? Number(header) * 1000
    : Date.parse(header) - Date.now();

  // The user is waiting, so a long delay is reported as a failure.
  return requestedMs > MAX_RETRY_AFTER_MS ? undefined : Math.max(backoff, requestedMs || 0);
}

export const TOO_LARGE = `the message is larger than ${LIMITS.messageBytes / MB} MB`;
export const STREAM_DROPPED = "the response stream ended before the answer came";

/** Replaces a response that will never come, so that only its own request fails. */
export function createErrorResponse(id: string | number, message: string): JSONRPCMessage {
  return { jsonrpc: "2.0", id, error: { code: INTERNAL_ERROR, message } };
}

/** The program could not be started at all. */
export const isSpawnError = (error: unknown): boolean =>
  String((error as NodeJS.ErrnoException).syscall).startsWith("spawn");

/** The answer was lost on the way, or the server is away for a moment. */
export function isInterruption(error: unknown): boolean {
  const httpError = findHttpError(error);
  if (httpError) return isTransientStatus(httpError.status);

  return listErrorCauses(error).some(
    (cause) => cause instanceof TypeError || cause.message.includes(STREAM_DROPPED),
  );
}
