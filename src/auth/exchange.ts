import {
  checkResourceAllowed,
  discoverOAuthProtectedResourceMetadata,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  type FetchLike,
  OAuthError,
  type OAuthServerInfo,
} from "@modelcontextprotocol/client";
import { isObject, type JsonObject, objectOr, parseJson } from "../model/json.ts";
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

/** The standard error, and Entra's two. */
const REFUSES_RESOURCE =
  /invalid_target|AADSTS(?:901002|9010010)\b|\bresource\W{0,2} (?:request )?parameter/i;
const RESOURCE_HELP = 'If the provider takes no resource parameter, set "oauth.resource" to false.';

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
        if (response.ok) return repairedAnswer(response, address, init?.body);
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
      throw new Failure(
        `Sign-in failed at "${name}"`,
        REFUSES_RESOURCE.test(cause) ? RESOURCE_HELP : next,
        {
          cause: shorten(firstLine(cause), 240),
        },
      );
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
      info = await discoverOAuthServerInfo(serverUrl, {
        resourceMetadataUrl,
        fetchFn,
        skipIssuerMetadataValidation: true,
      });
      const [named, found] = [info.authorizationServerUrl, issuerOf(info)];
      // Providers differ over a final slash. Any other difference is another issuer.
      if (named.replace(/\/$/, "") !== found.replace(/\/$/, ""))
        throw new Error(
          `Issuer mismatch: the server names ${named}, whose metadata is that of ${found}`,
        );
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
  tokenOptions(info: OAuthServerInfo, settings: OAuthSettings): TokenOptions {
    return {
      metadata: info.authorizationServerMetadata,
      resource: settings.resource === false ? undefined : info.resourceMetadata?.resource,
      fetchFn: this.fetchFn,
    };
  }
}

/** What OpenID metadata must have for ID tokens, which we never read. */
const idTokenFields = (issuer: unknown): JsonObject => ({
  jwks_uri: issuer,
  subject_types_supported: [],
  id_token_signing_alg_values_supported: [],
});

/**
 * Servers send null or "" for an absent field, and leave out ones that we don't need. The SDK would reject such an
 * answer, and with it tokens that can't be asked for twice, or put an empty refresh token in a good one's place.
 */
async function repairedAnswer(response: Response, address: URL, sent: unknown): Promise<Response> {
  const text = await response.text();
  const answer = parseJson(text);
  if (!isObject(answer)) return new Response(text || null, response);
  const { redirect_uris } = objectOr(typeof sent === "string" && parseJson(sent));
  const given = Object.entries(answer).filter(([, value]) => value !== null && value !== "");
  const unused = address.pathname.includes("/openid-configuration") && idTokenFields(answer.issuer);
  return new Response(
    JSON.stringify({ redirect_uris, ...unused, ...Object.fromEntries(given) }),
    response,
  );
}

async function describeRefusal({ origin, pathname }: URL, response: Response): Promise<string> {
  const body = firstLine(await response.text().catch(() => ""));
  return `HTTP ${response.status} from ${origin}${pathname}${body === "" || body.startsWith("<") ? "" : ` (${body})`}`;
}

export const DISCOVERY_HELP =
  'If the server advertises the wrong one or none, set "oauth.authServerMetadataUrl".';
export const CLIENT_HELP = 'Check "oauth.clientId" and "oauth.clientSecret".';
