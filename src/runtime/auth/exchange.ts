import type { McpFetch } from "@earendil-works/pi-mcp";
import {
  OAuthError,
  type OAuthServerInfo,
  type TokenRequestOptions,
} from "@earendil-works/pi-mcp/oauth";
import type { OAuthSettings } from "../../config/schema.ts";
import { isObject, parseJson } from "../../shared/json.ts";
import { Failure, messageOf } from "../../shared/problem.ts";
import { firstLine, shorten } from "../../shared/text.ts";
import type { OAuthContext } from "./context.ts";
import { fetchWithHeaders } from "./origin-fetch.ts";
import { type Hop, nextHop } from "./redirects.ts";

const REQUEST_MS = 15_000;
const MOST_REDIRECTS = 20;
const SECRET_FIELDS = [
  "refresh_token",
  "code",
  "code_verifier",
  "client_secret",
  "client_assertion",
];

/** The standard error, and Entra's two. */
const REFUSES_RESOURCE =
  /invalid_target|AADSTS(?:901002|9010010)\b|\bresource\W{0,2} (?:request )?parameter/i;
const RESOURCE_HELP = 'If the provider takes no resource parameter, set "oauth.resource" to false.';
export const CLIENT_HELP = 'Check "oauth.clientId" and "oauth.clientSecret".';

/** One conversation with an authorization server. */
export class Exchange {
  readonly #context: OAuthContext;
  readonly #signal: AbortSignal | undefined;
  /** How the last request was refused, with words that are safe to show. */
  #refusal: { status: number; words: string } | undefined;

  constructor(context: OAuthContext, signal?: AbortSignal) {
    this.#context = context;
    this.#signal = signal;
  }

  /** The HTTP status of the last request, if it was refused. */
  get refusedWith(): number | undefined {
    return this.#refusal?.status;
  }

  #forgetRefusal(): void {
    this.#refusal = undefined;
  }

  readonly fetch: McpFetch = async (url, init = {}) => {
    this.#forgetRefusal();
    for (const [name, value] of init.body instanceof URLSearchParams ? init.body : []) {
      if (SECRET_FIELDS.includes(name)) this.#context.keepSecret(value);
    }
    const { address, response } = await this.#follow({ address: new URL(url), init });
    const { ok, status } = response;
    const text = await response.text();
    const answer = parseJson(text);
    if (ok && isObject(answer)) {
      // Servers send null or "" for an absent field, and tokens can't be asked for twice.
      const given = Object.entries(answer).filter(([, value]) => value !== null && value !== "");
      return Response.json(Object.fromEntries(given));
    }
    this.#refusal = { status, words: describeRefusal(address, response, text) };
    // Many sites answer any unknown path with their home or login page. Discovery goes on past a 404.
    return new Response(text, { status: status < 400 ? 404 : status });
  };

  async #follow(first: Hop): Promise<{ address: URL; response: Response }> {
    const { credentials, headers } = this.#context;
    const signal = AbortSignal.any([
      AbortSignal.timeout(REQUEST_MS),
      ...(this.#signal ? [this.#signal] : []),
    ]);
    const send = ({ address, init }: Hop): Promise<Response> =>
      fetchWithHeaders(credentials.serverUrl, headers, address, { ...init, signal });
    let hop = first;
    let response = await send(hop);
    for (let count = 0; count < MOST_REDIRECTS; count++) {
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
    this.#forgetRefusal();
    try {
      return await work();
    } catch (error) {
      if (error instanceof Failure || this.#signal?.aborted) throw error;
      const said =
        error instanceof OAuthError &&
        error.code !== "server_error" &&
        `${error.code}: ${error.message}`;
      const cause = said || this.#refusal?.words || messageOf((error as Error).cause ?? error);
      throw new Failure(
        `Sign-in failed at "${name}"`,
        REFUSES_RESOURCE.test(cause) ? RESOURCE_HELP : next,
        {
          cause: shorten(firstLine(cause), 240),
        },
      );
    }
  }

  /** The options that every token request shares. */
  tokenOptions(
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

function describeRefusal(address: URL, { status, headers }: Response, text: string): string {
  const answered = `HTTP ${status} from ${address.origin}${address.pathname}`;
  const target = status < 400 && headers.get("location");
  if (target)
    return `${answered}, a redirect to ${target.replace(/[?#].*/, "")} that is not followed`;
  // An answer that reports success may hold tokens, so it isn't shown.
  if (status < 300) return `${answered}, with no JSON`;
  const body = firstLine(text);
  return body === "" || body.startsWith("<") ? answered : `${answered} (${body})`;
}
