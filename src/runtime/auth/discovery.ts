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
  'If the server advertises the wrong one or none, set "oauth.authServerMetadataUrl".';

export const issuerOf = (info: OAuthServerInfo): string =>
  info.authorizationServerMetadata?.issuer ?? info.authorizationServerUrl;

/** Finds a server's authorization server. `resourceMetadataUrl` is the one that its challenge named. */
export async function discover(
  serverUrl: string,
  { authServerMetadataUrl }: OAuthSettings,
  resourceMetadataUrl: string | undefined,
  fetch: McpFetch,
): Promise<OAuthDiscoveryState> {
  const resourceMetadata = await describeResource(serverUrl, resourceMetadataUrl, fetch);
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
  const named = resourceMetadata?.authorization_servers?.[0] ?? new URL("/", serverUrl).href;
  return {
    ...resource,
    authorizationServerUrl: named,
    authorizationServerMetadata: await describeIssuer(named, fetch),
  };
}

/** Undefined for a provider with no metadata, whose endpoints have the default paths. */
export async function describeIssuer(
  named: string,
  fetch: McpFetch,
): Promise<AuthorizationServerMetadata | undefined> {
  // Checked here, for a message that says who named what.
  const options = { fetch, skipIssuerValidation: true };
  const metadata = await discoverAuthorizationServerMetadata(named, options);
  // Providers differ over a final slash. Any other difference is another issuer.
  if (!metadata || named.replace(/\/$/, "") === metadata.issuer.replace(/\/$/, "")) return metadata;
  throw new Error(
    `Issuer mismatch: the server names ${named}, whose metadata is that of ${metadata.issuer}`,
  );
}

async function describeResource(
  serverUrl: string,
  named: string | undefined,
  fetch: McpFetch,
): Promise<OAuthProtectedResourceMetadata | undefined> {
  const read = (
    resourceMetadataUrl: string | undefined,
  ): Promise<OAuthProtectedResourceMetadata | undefined> =>
    discoverProtectedResourceMetadata(serverUrl, { resourceMetadataUrl, fetch }).catch(
      // A server may have no such document, but one that can't be reached has not said so.
      (error: unknown) => (error instanceof TypeError ? Promise.reject(error) : undefined),
    );
  const { origin, pathname, search } = new URL(serverUrl);
  // RFC 9728 keeps the query in the document's address, and some servers answer only without it.
  const withQuery = `${origin}/.well-known/oauth-protected-resource${pathname.replace(/\/$/, "")}${search}`;
  const metadata = (!named && search && (await read(withQuery))) || (await read(named));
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
