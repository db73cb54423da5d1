import { OAuthError, parseWwwAuthenticate } from "@earendil-works/pi-mcp/oauth";
import {
  createPrivateKeyJwtAuth,
  fetchToken,
  type OAuthClientProvider,
  OAuthError as SdkOAuthError,
} from "@modelcontextprotocol/client";
import { SIGN_IN_LABELS } from "../../config/state.ts";
import { getConfiguredClient } from "./client.ts";
import type { OAuthContext } from "./context.ts";
import { DISCOVERY_HELP, discover } from "./discovery.ts";
import { CLIENT_HELP, OAuthRequester } from "./requester.ts";

/** Gets an access token with the client-credentials grant, by secret or by private-key JWT. */
export async function requestMachineToken(
  context: OAuthContext,
  challengeHeader: string,
): Promise<string> {
  const settings = await context.settings();
  const { clientId = "", privateKey, signingAlgorithm: alg = "RS256" } = settings;
  const challenge = parseWwwAuthenticate(challengeHeader);
  const requester = new OAuthRequester(context);

  const info = await requester.step(SIGN_IN_LABELS.discover, DISCOVERY_HELP, () =>
    discover(
      context.credentials.serverUrl,
      settings,
      challenge.resourceMetadataUrl?.href,
      requester.fetch,
    ),
  );

  const scope =
    settings.scope ?? challenge.scope ?? info.resourceMetadata?.scopes_supported?.join(" ");

  // `fetchToken` reads only these members of a provider.
  const provider = {
    clientMetadata: { redirect_uris: [] },
    clientInformation: () => getConfiguredClient(settings),
    prepareTokenRequest: () =>
      new URLSearchParams({ grant_type: "client_credentials", ...(scope ? { scope } : {}) }),
    addClientAuthentication: privateKey
      ? createPrivateKeyJwtAuth({ issuer: clientId, subject: clientId, privateKey, alg })
      : undefined,
  } as unknown as OAuthClientProvider;

  const help = privateKey ? 'Check "oauth.privateKey" and "oauth.signingAlgorithm".' : CLIENT_HELP;
  const { fetch: fetchFn, ...options } = requester.buildTokenOptions(info, settings);

  const tokens = await requester.step(SIGN_IN_LABELS.exchange, help, () =>
    // Pi's library has no such grant, so this one request is the SDK's.
    fetchToken(provider, info.authorizationServerUrl, { ...options, fetchFn }).catch(
      (error: unknown) => {
        throw error instanceof SdkOAuthError ? new OAuthError(error.code, error.message) : error;
      },
    ),
  );

  return tokens.access_token;
}
