import {
  OAuthError,
  type OAuthServerInfo,
  type OAuthTokens,
  parseWwwAuthenticate,
  refreshAuthorization,
} from "@earendil-works/pi-mcp/oauth";
import type { OAuthSettings } from "../../config/schema.ts";
import { clientDocument, configuredClient } from "./client.ts";
import type { OAuthContext } from "./context.ts";
import { type SignIn, withTokens } from "./credentials.ts";
import { describeIssuer, discover } from "./discovery.ts";
import { Exchange } from "./exchange.ts";

const REVOKED = ["invalid_grant", "invalid_client", "unauthorized_client"];
const TURNED_DOWN = [400, 401, 403];

const wantsScope = (error: unknown): boolean =>
  error instanceof OAuthError && /scope|AADSTS90009\b/i.test(`${error.code} ${error.message}`);

/** Replaces the `stale` access token, unless another process already has. */
export async function refreshSignIn(
  context: OAuthContext,
  stale: string | undefined,
  challenge: string | undefined,
): Promise<void> {
  const { credentials } = context;
  const exchange = new Exchange(context);
  const settings = await context.settings();
  await credentials.whileRefreshing(async () => {
    const signIn = await credentials.read();
    const refreshToken = signIn?.tokens?.refresh_token;
    if (!signIn || !refreshToken || signIn.tokens?.access_token !== stale) return;

    const outcome = await exchange.step(
      "Refresh the token",
      "Try again, or sign in again.",
      async () => {
        const info = await providerOf(signIn, settings, challenge, exchange);
        const clientInformation =
          configuredClient(settings) ??
          signIn.clientInformation ??
          clientDocument(context, info)?.client;
        if (!clientInformation) return "invalid_client";
        const options = {
          ...exchange.tokenOptions(info, settings),
          clientInformation,
          refreshToken,
        };
        const refresh = (scope?: string): Promise<OAuthTokens> =>
          refreshAuthorization(info.authorizationServerUrl, {
            ...options,
            fetch(url, init) {
              if (scope && init?.body instanceof URLSearchParams) init.body.set("scope", scope);
              return exchange.fetch(url, init);
            },
          });
        const scope = signIn.tokens?.scope;
        // Entra wants the scope said again, and others refuse a request that has it.
        return refresh()
          .catch((error: unknown) =>
            scope && wantsScope(error) ? refresh(scope) : Promise.reject(error),
          )
          .catch((error: unknown) => {
            const code = error instanceof OAuthError ? error.code : "";
            if (REVOKED.includes(code)) return code;
            // Turned down in no standard words: a sign-in is the cure, but nothing proves the tokens dead.
            if (code === "server_error" && TURNED_DOWN.includes(exchange.refusedWith ?? 0))
              return undefined;
            throw error;
          });
      },
    );

    if (outcome === undefined) return;
    await credentials.update((current) => {
      // A sign-in or sign-out that happened meanwhile is newer than this.
      if (current?.tokens?.refresh_token !== refreshToken) return current;
      if (typeof outcome !== "string")
        return withTokens(current, { scope: current.tokens.scope, ...outcome });
      const clientInformation = outcome === "invalid_grant" ? current.clientInformation : undefined;
      return { ...current, clientInformation, tokens: undefined, tokensExpireAt: undefined };
    });
  });
}

/** The token goes back to the server that issued it, whatever the MCP server advertises now. */
async function providerOf(
  { serverUrl, discovery }: SignIn,
  settings: OAuthSettings,
  challenge: string | undefined,
  { fetch }: Exchange,
): Promise<OAuthServerInfo> {
  if (discovery?.authorizationServerUrl && !settings.authServerMetadataUrl) {
    const authorizationServerMetadata =
      discovery.authorizationServerMetadata ??
      (await describeIssuer(discovery.authorizationServerUrl, fetch));
    return { ...discovery, authorizationServerMetadata };
  }
  const named = parseWwwAuthenticate(challenge ?? null).resourceMetadataUrl?.href;
  return discover(serverUrl, settings, named ?? discovery?.resourceMetadataUrl, fetch);
}
