import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { LIMITS, MB } from "../../shared/limits.ts";
import { errorCode } from "../../shared/problem.ts";

/** The specification says 404, but servers built on the official SDKs say this with 400. */
const UNKNOWN_SESSION = /Bad Request: (?:No valid session ID provided|Server not initialized)/;

/** The server answered with an HTTP error. */
export class HttpError extends Error {
  readonly status: number;
  readonly body: string;
  readonly headers: Headers;
  /** The server no longer knows our session, so the request did not run. */
  readonly sessionExpired: boolean;
  /** It may be saying so in its own words, or the request may have run. */
  readonly sessionInDoubt: boolean;

  constructor({ status, headers }: Response, body: string, hadSession: boolean) {
    super(`HTTP ${status}`);
    this.status = status;
    this.headers = headers;
    this.body = body;
    this.sessionInDoubt = hadSession && status === 400;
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
export function causesOf(error: unknown): Error[] {
  const chain: Error[] = [];
  for (let current = error; current instanceof Error && chain.length < 10; ) {
    chain.push(current);
    current =
      current.cause ??
      (current as { data?: { cause?: unknown } }).data?.cause ??
      (current as AggregateError).errors?.[0];
  }
  return chain;
}

export const httpErrorIn = (error: unknown): HttpError | undefined =>
  causesOf(error).find((cause) => cause instanceof HttpError);

export const isNetworkError = (error: unknown): boolean =>
  causesOf(error).some((cause) => cause instanceof TypeError && cause.message === "fetch failed");

const CONNECTION_CLOSED = -32000;
export const METHOD_NOT_FOUND = -32601;
export const INTERNAL_ERROR = -32603;
export const URL_ELICITATION_REQUIRED = -32042;

/** The server sent a JSON-RPC error, as opposed to dying or never answering. */
export function isRejection(error: unknown): boolean {
  const code = errorCode(error);
  if (
    typeof code !== "number" ||
    (code === CONNECTION_CLOSED && /Connection closed/.test(String(error)))
  )
    return false;
  return code < -1 || /^(?:Mcp|Protocol)Error$/.test((error as Error).name);
}

export const isPassingStatus = (status: number): boolean =>
  [408, 429].includes(status) || (status >= 500 && status !== 501);

const BACKOFF_MS = [250, 1000];

/** How long to wait before repeating a request that is safe to repeat. Undefined when it isn't worth it. */
export function retryDelay(error: unknown, failures: number): number | undefined {
  const backoff = BACKOFF_MS[failures];
  const http = httpErrorIn(error);
  if (!http) return isNetworkError(error) ? backoff : undefined;
  if (backoff === undefined || !isPassingStatus(http.status)) return undefined;
  const header = http.headers.get("retry-after") ?? "";
  const asked = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  // Someone is waiting: past half a minute, it is kinder to say so.
  return asked > 30_000 ? undefined : Math.max(backoff, asked || 0);
}

export const TOO_LARGE = `the message is larger than ${LIMITS.messageBytes / MB} MB`;
export const STREAM_DROPPED = "the response stream ended before the answer came";

/** Stands in for a response that will never come, so that only its own request fails. */
export function failedResponse(id: string | number, message: string): JSONRPCMessage {
  return { jsonrpc: "2.0", id, error: { code: INTERNAL_ERROR, message } };
}
