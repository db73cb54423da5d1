import {
  checkResourceAllowed,
  discoverOAuthProtectedResourceMetadata,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  type FetchLike,
  OAuthError,
  type OAuthServerInfo,
} from "@modelcontextprotocol/client";
import { isObject, objectOr, parseJson, withoutNulls } from "../model/json.ts";
import { Failure, messageOf } from "../model/problem.ts";
import type { OAuthSettings } from "../model/schema.ts";
import { firstLine, shorten } from "../model/text.ts";
import type { OAuthContext } from "./context.ts";
import { fetchWithHeaders } from "./origin-fetch.ts";

const REQUEST_MS = 15_000;
const SECRET_FIELDS = [
  "refresh_token",
  "code",
  "code_verifier",
  "client_secret",
  "client_assertion",
];

export function readChallenge(
  header: string | undefined,
): ReturnType<typeof extractWWWAuthenticateParams> {
  return extractWWWAuthenticateParams(
    new Response(null, { headers: { "www-authenticate": header ?? "" } }),
  );
}

export const issuerOf = (info: OAuthServerInfo): string =>
  info.authorizationServerMetadata?.issuer ?? info.authorizationServerUrl;

interface TokenOptions {
  metadata: OAuthServerInfo["authorizationServerMetadata"];
  resource: string | undefined;
  fetchFn: FetchLike;
}

/** One conversation with an authorization server. */
export class Exchange {
  readonly #context: OAuthContext;
  readonly #signal: AbortSignal | undefined;
  /** How the last request was refused, in words that are safe to show. */
  #refusal: string | undefined;

  constructor(context: OAuthContext, signal?: AbortSignal) {
    this.#context = context;
    this.#signal = signal;
  }

  readonly fetchFn: FetchLike = async (url, init) => {
    const { credentials, headers } = this.#context;
    const signal = AbortSignal.any([
      AbortSignal.timeout(REQUEST_MS),
      ...(this.#signal ? [this.#signal] : []),
    ]);
    this.#refusal = undefined;
    for (const [name, value] of init?.body instanceof URLSearchParams ? init.body : []) {
      if (SECRET_FIELDS.includes(name)) this.#context.keepSecret(value);
    }
    for (let hops = 0, address = new URL(url); ; hops++) {
      const response = await fetchWithHeaders(credentials.serverUrl, headers, address, {
        ...init,
        signal,
      });
      const moved =
        response.status >= 300 && response.status < 400 ? response.headers.get("location") : null;
      if (!moved || init?.redirect === "manual" || init?.method === "POST" || hops === 5) {
        if (response.ok) return repairedAnswer(response, init?.body);
        this.#refusal = await describeRefusal(address, response.clone());
        return response;
      }
      address = new URL(moved, address);
    }
  };

  /** Runs one step, so that a failure names the step and the setting that helps. */
  async step<T>(name: string, next: string, work: () => Promise<T>): Promise<T> {
    this.#refusal = undefined;
    try {
      return await work();
    } catch (error) {
      if (error instanceof Failure || this.#signal?.aborted) throw error;
      const said =
        error instanceof OAuthError &&
        error.code !== "server_error" &&
        `${error.code}: ${error.message}`;
      const cause = said || this.#refusal || messageOf((error as Error).cause ?? error);
      throw new Failure(`Sign-in failed at "${name}"`, next, {
        cause: shorten(firstLine(cause), 240),
      });
    }
  }

  async discover(
    { authServerMetadataUrl }: OAuthSettings,
    resourceMetadataUrl?: URL,
  ): Promise<OAuthServerInfo> {
    const { serverUrl } = this.#context.credentials;
    const { fetchFn } = this;
    let info: OAuthServerInfo;
    if (authServerMetadataUrl) {
      const response = await fetchFn(authServerMetadataUrl);
      const metadata = await response.json();
      if (!metadata?.issuer || !metadata.token_endpoint)
        throw new Error("The metadata names no issuer or token_endpoint");
      const resource = discoverOAuthProtectedResourceMetadata(
        serverUrl,
        { resourceMetadataUrl },
        fetchFn,
      );
      const resourceMetadata = await resource.catch(() => undefined);
      info = {
        authorizationServerUrl: metadata.issuer,
        authorizationServerMetadata: metadata,
        resourceMetadata,
      };
    } else {
      info = await discoverOAuthServerInfo(serverUrl, { resourceMetadataUrl, fetchFn });
    }
    const claimed = info.resourceMetadata?.resource;
    if (
      claimed &&
      !checkResourceAllowed({ requestedResource: serverUrl, configuredResource: claimed })
    ) {
      const summary = `The server asks for a token that is meant for ${claimed}`;
      throw new Failure(summary, 'If that is its real address, put it in "url".');
    }
    return info;
  }

  /** The options that every token request shares. */
  tokenOptions(info: OAuthServerInfo): TokenOptions {
    return {
      metadata: info.authorizationServerMetadata,
      resource: info.resourceMetadata?.resource,
      fetchFn: this.fetchFn,
    };
  }
}

/**
 * Servers send null for an absent field, and leave the redirects out of a registration. The SDK would reject such an
 * answer, and with it tokens that can't be asked for twice.
 */
async function repairedAnswer(response: Response, sent: unknown): Promise<Response> {
  const text = await response.text();
  const answer = parseJson(text);
  const { redirect_uris } = objectOr(typeof sent === "string" && parseJson(sent));
  const body = isObject(answer) ? JSON.stringify({ redirect_uris, ...withoutNulls(answer) }) : text;
  return new Response(body || null, response);
}

async function describeRefusal({ origin, pathname }: URL, response: Response): Promise<string> {
  const body = firstLine(await response.text().catch(() => ""));
  return `HTTP ${response.status} from ${origin}${pathname}${body === "" || body.startsWith("<") ? "" : ` (${body})`}`;
}

export const DISCOVERY_HELP =
  'If the server advertises the wrong one or none, set "oauth.authServerMetadataUrl".';
export const CLIENT_HELP = 'Check "oauth.clientId" and "oauth.clientSecret".';
