import { OAuthError, parseWwwAuthenticate } from "@earendil-works/pi-mcp/oauth";
import {
  createPrivateKeyJwtAuth,
  fetchToken,
  type OAuthClientProvider,
  OAuthError as SdkOAuthError,
} from "@modelcontextprotocol/client";
import { SIGN_IN_LABELS } from "../../config/state.ts";
import { configuredClient } from "./client.ts";
import type { OAuthContext } from "./context.ts";
import { DISCOVERY_HELP, discover } from "./discovery.ts";
import { CLIENT_HELP, Exchange } from "./exchange.ts";

/** Gets an access token with the client-credentials grant, by secret or by private-key JWT. */
export async function requestMachineToken(context: OAuthContext, header: string): Promise<string> {
  const settings = await context.settings();
  const { clientId = "", privateKey, signingAlgorithm: alg = "RS256" } = settings;
  const challenge = parseWwwAuthenticate(header);
  const exchange = new Exchange(context);
  const info = await exchange.step(SIGN_IN_LABELS.discover, DISCOVERY_HELP, () =>
    discover(
      context.credentials.serverUrl,
      settings,
      challenge.resourceMetadataUrl?.href,
      exchange.fetch,
    ),
  );
  const scope =
    settings.scope ?? challenge.scope ?? info.resourceMetadata?.scopes_supported?.join(" ");
  // `fetchToken` reads only these members of a provider.
  const provider = {
    clientMetadata: { redirect_uris: [] },
    clientInformation: () => configuredClient(settings),
    prepareTokenRequest: () =>
      new URLSearchParams({ grant_type: "client_credentials", ...(scope ? { scope } : {}) }),
    addClientAuthentication:
      privateKey &&
      createPrivateKeyJwtAuth({ issuer: clientId, subject: clientId, privateKey, alg }),
  } as unknown as OAuthClientProvider;
  const help = privateKey ? 'Check "oauth.privateKey" and "oauth.signingAlgorithm".' : CLIENT_HELP;
  const { fetch: fetchFn, ...options } = exchange.tokenOptions(info, settings);
  const tokens = await exchange.step(SIGN_IN_LABELS.exchange, help, () =>
    // Pi's library has no such grant, so this one request is the SDK's.
    fetchToken(provider, info.authorizationServerUrl, { ...options, fetchFn }).catch(
      (error: unknown) => {
        throw error instanceof SdkOAuthError ? new OAuthError(error.code, error.message) : error;
      },
    ),
  );
  return tokens.access_token;
}
