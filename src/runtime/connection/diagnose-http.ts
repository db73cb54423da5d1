import type { HttpTarget } from "../../config/server.ts";
import { objectOr, parseJson, stringOr } from "../../shared/json.ts";
import { errorCode, type Problem } from "../../shared/problem.ts";
import { firstLine } from "../../shared/text.ts";
import { causesOf, type HttpError, httpErrorIn, isNetworkError } from "./errors.ts";

function reasonIn(body: string): string | undefined {
  const parsed = parseJson(body);
  if (parsed === undefined)
    return body.trimStart().startsWith("<") ? undefined : firstLine(body) || undefined;
  const { error, error_description, message } = objectOr(parsed);
  return stringOr(error_description ?? objectOr(error).message ?? message ?? error);
}

/** Whether signing in, here or in Pi, is what cures this refusal. */
export function wantsSignIn(error: unknown, { auth }: HttpTarget): boolean {
  const isInteractive =
    auth.kind === "provider" ||
    (auth.kind === "oauth" && auth.settings.grantType !== "client_credentials");
  return isInteractive && httpErrorIn(error)?.needsSignIn === true;
}

function explainStatus(error: HttpError, target: HttpTarget, signInHelp: string): Problem {
  const { status } = error;
  const cause = reasonIn(error.body);
  if (wantsSignIn(error, target))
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
  const wait = error.headers.get("retry-after");
  const later = wait ? `It asks you to wait (Retry-After: ${wait}).` : "Try again later.";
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
  const refusal = httpErrorIn(error);
  if (refusal) return explainStatus(refusal, target, signInHelp);
  const root = causesOf(error).at(-1);
  const cause = root?.message;
  const code = String(errorCode(root));
  const host = URL.parse(target.url)?.host ?? "the server";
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
  if (!isNetworkError(error)) return undefined;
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
    const next = "For a private authority, point NODE_EXTRA_CA_CERTS at its certificate.";
    return { summary: `The TLS certificate of ${host} is not trusted`, cause, next };
  }
  return {
    summary: `Can't reach ${host}`,
    cause,
    next: "Check the server and your network, then reconnect.",
  };
}
