import {
  createPrivateKeyJwtAuth,
  fetchToken,
  type OAuthClientProvider,
} from "@modelcontextprotocol/client";
import { SIGN_IN_LABELS } from "../model/state.ts";
import { configuredClient } from "./client.ts";
import type { OAuthContext } from "./context.ts";
import { CLIENT_HELP, DISCOVERY_HELP, Exchange, readChallenge } from "./exchange.ts";

/** Gets an access token with the client-credentials grant, by secret or by private-key JWT. */
export async function requestMachineToken(context: OAuthContext, header: string): Promise<string> {
  const settings = await context.settings();
  const { clientId = "", privateKey, signingAlgorithm: alg = "RS256" } = settings;
  const challenge = readChallenge(header);
  const exchange = new Exchange(context);
  const info = await exchange.step(SIGN_IN_LABELS.discover, DISCOVERY_HELP, () =>
    exchange.discover(settings, challenge.resourceMetadataUrl),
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
  const tokens = await exchange.step(SIGN_IN_LABELS.exchange, help, () =>
    fetchToken(provider, info.authorizationServerUrl, exchange.tokenOptions(info, settings)),
  );
  return tokens.access_token;
}
