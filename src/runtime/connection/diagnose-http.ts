import type { HttpTarget } from "../../config/server.ts";
import { objectOr, parseJson, stringOr } from "../../shared/json.ts";
import { errorCode, type Problem } from "../../shared/problem.ts";
import { firstLine } from "../../shared/text.ts";
import { findHttpError, type HttpError, isNetworkError, listErrorCauses } from "./errors.ts";

function readErrorReason(body: string): string | undefined {
  const parsed = parseJson(body);
  if (parsed === undefined) {
    const isHtml = body.trimStart().startsWith("<");
    return isHtml ? undefined : firstLine(body) || undefined;
  }

  const { error, error_description, message } = objectOr(parsed);

  return stringOr(error_description ?? objectOr(error).message ?? message ?? error);
}

/** Whether a sign-in, here or in Pi, would end this error. */
export function isFixedBySignIn(error: unknown, { auth }: HttpTarget): boolean {
  const isInteractive =
    auth.kind === "provider" ||
    (auth.kind === "oauth" && auth.settings.grantType !== "client_credentials");

  return isInteractive && findHttpError(error)?.needsSignIn === true;
}

function explainStatus(error: HttpError, target: HttpTarget, signInHelp: string): Problem {
  const { status } = error;
  const cause = readErrorReason(error.body);
  if (isFixedBySignIn(error, target))
    return {
      summary: status === 403 ? "Needs sign-in for more access" : "Needs sign-in",
      next: signInHelp,
    };

  if (status === 401 || status === 403) {
    const field =
      target.auth.kind === "oauth" && target.auth.settings.grantType ? "oauth" : "headers";

    return {
      summary: `The server refused the credentials (HTTP ${status})`,
      cause,
      next: `Check the key or token in "${field}".`,
    };
  }

  if (error.sessionExpired) {
    return {
      summary: `The server forgot a new session (HTTP ${status})`,
      next: "It may be restarting. Try again.",
    };
  }

  if (status === 404 || status === 405) {
    return {
      summary: `Nothing speaks MCP at that path (HTTP ${status})`,
      next: 'Check "url"; most servers use /mcp.',
    };
  }

  const retryAfter = error.headers.get("retry-after");

  const later = retryAfter
    ? `The server asks you to wait (Retry-After: ${retryAfter}).`
    : "Try again later.";

  return {
    summary: `The server answered HTTP ${status}`,
    cause,
    next: status >= 429 ? later : 'Check "url" and "headers".',
  };
}

export function explainHttp(
  error: unknown,
  target: HttpTarget,
  signInHelp: string,
): Problem | undefined {
  const httpError = findHttpError(error);
  if (httpError) return explainStatus(httpError, target, signInHelp);

  const rootCause = listErrorCauses(error).at(-1);
  const cause = rootCause?.message;
  if (/Unexpected content type|Invalid content type/.test(cause ?? "")) {
    return {
      summary: "That address is not an MCP endpoint",
      cause,
      next: 'Check "url"; most servers use /mcp.',
    };
  }

  const redirect = /Redirect to .*/.exec(cause ?? "")?.[0];
  if (redirect)
    return {
      summary: "The server redirects elsewhere",
      cause: redirect,
      next: 'If you trust that address, put it in "url".',
    };

  return isNetworkError(error) ? explainNetworkError(rootCause, target) : undefined;
}

function explainNetworkError(rootCause: Error | undefined, target: HttpTarget): Problem {
  const cause = rootCause?.message;
  const code = String(errorCode(rootCause));
  const host = URL.parse(target.url)?.host ?? "the server";

  if (code === "ECONNREFUSED")
    return {
      summary: `Nothing is listening at ${host}`,
      next: 'Start the server, or correct the port in "url".',
    };

  if (code === "ENOTFOUND" || code === "EAI_AGAIN")
    return { summary: `${host} was not found`, next: 'Check "url" and your network.' };
  if (/WRONG_VERSION|PACKET_LENGTH/.test(code))
    return { summary: `${host} doesn't speak TLS`, next: 'Use http:// in "url".' };

  if (/CERT|SSL|TLS|SIGNATURE/.test(code)) {
    const next =
      "If it comes from a private certificate authority, set NODE_EXTRA_CA_CERTS to that authority's certificate file.";
    return { summary: `The TLS certificate of ${host} is not trusted`, cause, next };
  }

  return {
    summary: `Can't reach ${host}`,
    cause,
    next: "Check the server and your network, then reconnect.",
  };
}
