import { OAuthError, type OAuthTokens, refreshAuthorization } from "@modelcontextprotocol/client";
import { clientDocument, configuredClient } from "./client.ts";
import type { OAuthContext } from "./context.ts";
import { withTokens } from "./credentials.ts";
import { Exchange } from "./exchange.ts";

const REVOKED = ["invalid_grant", "invalid_client", "unauthorized_client"];

const wantsScope = (error: unknown): boolean =>
  error instanceof OAuthError && /scope|AADSTS90009\b/i.test(`${error.code} ${error.message}`);

/** Replaces the `stale` access token, unless another process already has. */
export async function refreshSignIn(
  context: OAuthContext,
  stale: string | undefined,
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
        // The token goes back to the server that issued it, whatever the MCP server advertises now.
        const known = settings.authServerMetadataUrl ? undefined : signIn.discovery;
        const info = known?.authorizationServerMetadata ? known : await exchange.discover(settings);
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
          refreshAuthorization(info.authorizationServerUrl, { ...options, scope });
        const scope = signIn.tokens?.scope;
        // Entra wants the scope said again, and others refuse a request that has it.
        return refresh()
          .catch((error: unknown) =>
            scope && wantsScope(error) ? refresh(scope) : Promise.reject(error),
          )
          .catch((error: unknown) => {
            if (error instanceof OAuthError && REVOKED.includes(error.code))
              return String(error.code);
            throw error;
          });
      },
    );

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
