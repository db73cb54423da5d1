import type { McpFetch } from "@earendil-works/pi-mcp";
import {
  OAuthError,
  type OAuthServerInfo,
  type TokenRequestOptions,
} from "@earendil-works/pi-mcp/oauth";
import type { OAuthSettings } from "../../config/schema.ts";
import { isObject, parseJson } from "../../shared/json.ts";
import { Failure, getErrorMessage } from "../../shared/problem.ts";
import { firstLine, shorten } from "../../shared/text.ts";
import type { OAuthContext } from "./context.ts";
import { fetchWithHeaders } from "./origin-fetch.ts";
import { type Hop, nextHop } from "./redirects.ts";

const REQUEST_MS = 15_000;
const MAX_REDIRECTS = 20;
const SECRET_FIELDS = [
  "refresh_token",
  "code",
  "code_verifier",
  "client_secret",
  "client_assertion",
];

/**
 * Matches a refusal of the `resource` parameter: the standard error, or one of Microsoft Entra's.
 */
const RESOURCE_ERROR =
  /invalid_target|AADSTS(?:901002|9010010)\b|\bresource\W{0,2} (?:request )?parameter/i;
const RESOURCE_HELP = 'If the provider takes no resource parameter, set "oauth.resource" to false.';
export const CLIENT_HELP = 'Check "oauth.clientId" and "oauth.clientSecret".';

/** Sends the requests of one sign-in or refresh, and explains their failures. */
export class OAuthRequester {
  readonly #context: OAuthContext;
  readonly #signal: AbortSignal | undefined;
  /** How the last request failed. The description holds no tokens. */
  #lastError: { status: number; description: string } | undefined;

  constructor(context: OAuthContext, signal?: AbortSignal) {
    this.#context = context;
    this.#signal = signal;
  }

  /** The HTTP status of the last request, if it was refused. */
  get lastErrorStatus(): number | undefined {
    return this.#lastError?.status;
  }

  #clearLastError(): void {
    this.#lastError = undefined;
  }

  readonly fetch: McpFetch = async (url, init = {}) => {
    this.#clearLastError();

    for (const [name, value] of init.body instanceof URLSearchParams ? init.body : []) {
      if (SECRET_FIELDS.includes(name)) this.#context.maskSecret(value);
    }

    const { address, response } = await this.#followRedirects({ address: new URL(url), init });
    const { ok, status } = response;
    const text = await response.text();
    const answer = parseJson(text);
    if (ok && isObject(answer)) {
      // Some servers send null or "" for an absent field. Rejecting the answer would lose its
      // tokens.
      const presentFields = Object.entries(answer).filter(
        ([, value]) => value !== null && value !== "",
      );

      return Response.json(Object.fromEntries(presentFields));
    }

    this.#lastError = { status, description: describeErrorResponse(address, response, text) };

    // Many sites answer an unknown path with a web page. Report a 404, so discovery tries the next
    // path.
    return new Response(text, { status: status < 400 ? 404 : status });
  };

  async #followRedirects(firstHop: Hop): Promise<{ address: URL; response: Response }> {
    const { credentials, headers } = this.#context;

    const signal = AbortSignal.any([
      AbortSignal.timeout(REQUEST_MS),
      ...(this.#signal ? [this.#signal] : []),
    ]);

    const send = ({ address, init }: Hop): Promise<Response> =>
      fetchWithHeaders(credentials.serverUrl, headers, address, { ...init, signal });

    let hop = firstHop;
    let response = await send(hop);

    for (let count = 0; count < MAX_REDIRECTS; count++) {
      const next = nextHop(hop, response);
      if (!next) break;

      await response.body?.cancel();
      hop = next;
      response = await send(hop);
    }

    return { address: hop.address, response };
  }

  /** Runs one step, so that a failure names the step and the setting that helps. */
  async step<T>(name: string, next: string, work: () => Promise<T>): Promise<T> {
    this.#clearLastError();

    try {
      return await work();
    } catch (error) {
      if (error instanceof Failure || this.#signal?.aborted) throw error;

      const cause = this.#describeCause(error);
      const advice = RESOURCE_ERROR.test(cause) ? RESOURCE_HELP : next;

      throw new Failure(`Sign-in failed at "${name}"`, advice, {
        cause: shorten(firstLine(cause), 240),
      });
    }
  }

  #describeCause(error: unknown): string {
    // Pi's library also uses `server_error` for an answer that held no OAuth error.
    if (error instanceof OAuthError && error.code !== "server_error")
      return `${error.code}: ${error.message}`;
    return this.#lastError?.description || getErrorMessage((error as Error).cause ?? error);
  }

  /** The options that every token request shares. */
  buildTokenOptions(
    info: OAuthServerInfo,
    settings: OAuthSettings,
  ): Pick<TokenRequestOptions, "metadata" | "resource" | "fetch"> {
    return {
      metadata: info.authorizationServerMetadata,
      resource: settings.resource === false ? undefined : info.resourceMetadata?.resource,
      fetch: this.fetch,
    };
  }
}

function describeErrorResponse(address: URL, { status, headers }: Response, text: string): string {
  const summary = `HTTP ${status} from ${address.origin}${address.pathname}`;
  const target = status < 400 ? headers.get("location") : null;
  if (target)
    return `${summary}, a redirect to ${target.replace(/[?#].*/, "")} that is not followed`;

  // An answer that reports success may hold tokens, so it isn't shown.
  if (status < 300) return `${summary}, with no JSON`;

  const body = firstLine(text);

  return body === "" || body.startsWith("<") ? summary : `${summary} (${body})`;
}
