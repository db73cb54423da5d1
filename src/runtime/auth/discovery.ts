import type { McpFetch } from "@earendil-works/pi-mcp";
import {
  type AuthorizationServerMetadata,
  discoverAuthorizationServerMetadata,
  discoverProtectedResourceMetadata,
  type OAuthDiscoveryState,
  type OAuthProtectedResourceMetadata,
  type OAuthServerInfo,
  selectResource,
} from "@earendil-works/pi-mcp/oauth";
import type { OAuthSettings } from "../../config/schema.ts";
import { Failure } from "../../shared/problem.ts";

export const DISCOVERY_HELP =
  'If the server names the wrong authorization server or none, set "oauth.authServerMetadataUrl".';

export const getIssuer = (info: OAuthServerInfo): string =>
  info.authorizationServerMetadata?.issuer ?? info.authorizationServerUrl;

/**
 * Finds a server's authorization server. `resourceMetadataUrl` is the one that its challenge named.
 */
export async function discover(
  serverUrl: string,
  { authServerMetadataUrl }: OAuthSettings,
  resourceMetadataUrl: string | undefined,
  fetch: McpFetch,
): Promise<OAuthDiscoveryState> {
  const resourceMetadata = await fetchResourceMetadata(serverUrl, resourceMetadataUrl, fetch);
  const resource = { resourceMetadata, resourceMetadataUrl };
  if (authServerMetadataUrl) {
    const metadata = await (await fetch(authServerMetadataUrl)).json();
    if (!metadata?.issuer || !metadata.token_endpoint)
      throw new Error("The metadata names no issuer or token_endpoint");

    return {
      ...resource,
      authorizationServerUrl: metadata.issuer,
      authorizationServerMetadata: metadata,
    };
  }

  const issuer = resourceMetadata?.authorization_servers?.[0] ?? new URL("/", serverUrl).href;

  return {
    ...resource,
    authorizationServerUrl: issuer,
    authorizationServerMetadata: await fetchIssuerMetadata(issuer, fetch),
  };
}

/** Undefined for a provider with no metadata, whose endpoints have the default paths. */
export async function fetchIssuerMetadata(
  namedUrl: string,
  fetch: McpFetch,
): Promise<AuthorizationServerMetadata | undefined> {
  // We check the issuer ourselves below, so that the error can name both issuers.
  const options = { fetch, skipIssuerValidation: true };
  const metadata = await discoverAuthorizationServerMetadata(namedUrl, options);

  // Providers disagree about a trailing slash. Any other difference means another issuer.
  if (!metadata || namedUrl.replace(/\/$/, "") === metadata.issuer.replace(/\/$/, ""))
    return metadata;

  throw new Error(
    `Issuer mismatch: the server names ${namedUrl}, whose metadata is that of ${metadata.issuer}`,
  );
}

async function fetchResourceMetadata(
  serverUrl: string,
  namedUrl: string | undefined,
  fetch: McpFetch,
): Promise<OAuthProtectedResourceMetadata | undefined> {
  const read = (
    resourceMetadataUrl: string | undefined,
  ): Promise<OAuthProtectedResourceMetadata | undefined> =>
    discoverProtectedResourceMetadata(serverUrl, { resourceMetadataUrl, fetch }).catch(
      // A server may have no such document. But a network error (a TypeError) doesn't prove that.
      (error: unknown) => (error instanceof TypeError ? Promise.reject(error) : undefined),
    );

  const { origin, pathname, search } = new URL(serverUrl);

  // RFC 9728 keeps the query in the document's address, and some servers answer only without it.
  const urlWithQuery = `${origin}/.well-known/oauth-protected-resource${pathname.replace(/\/$/, "")}${search}`;

  let metadata = !namedUrl && search ? await read(urlWithQuery) : undefined;

  metadata ??= await read(namedUrl);

  try {
    selectResource(serverUrl, metadata);
  } catch {
    throw new Failure(
      `The server asks for a token that is meant for ${metadata?.resource}`,
      'If that is its real address, put it in "url".',
    );
  }

  return metadata;
}
