import {
  OAuthError,
  type OAuthServerInfo,
  type OAuthTokens,
  parseWwwAuthenticate,
  refreshAuthorization,
} from "@earendil-works/pi-mcp/oauth";
import type { OAuthSettings } from "../../config/schema.ts";
import { findClientDocument, getConfiguredClient } from "./client.ts";
import type { OAuthContext } from "./context.ts";
import { type SignIn, withTokens } from "./credentials.ts";
import { discover, fetchIssuerMetadata } from "./discovery.ts";
import { OAuthRequester } from "./requester.ts";

const REVOKED_CODES = ["invalid_grant", "invalid_client", "unauthorized_client"];
const REFUSED_STATUSES = [400, 401, 403];

type RefreshOutcome =
  | { kind: "refreshed"; tokens: OAuthTokens }
  | { kind: "revoked"; code: string }
  /** Refused with no OAuth error. The user must sign in, but the tokens may still be valid. */
  | { kind: "refused" };

interface RefreshRequest {
  context: OAuthContext;
  settings: OAuthSettings;
  requester: OAuthRequester;
  signIn: SignIn;
  refreshToken: string;
  challenge: string | undefined;
}

const needsScope = (error: unknown): boolean =>
  error instanceof OAuthError && /scope|AADSTS90009\b/i.test(`${error.code} ${error.message}`);

/** Replaces the stale access token, unless another process already has. */
export async function refreshSignIn(
  context: OAuthContext,
  staleToken: string | undefined,
  challenge: string | undefined,
): Promise<void> {
  const { credentials } = context;
  const requester = new OAuthRequester(context);
  const settings = await context.settings();

  await credentials.withRefreshLock(async () => {
    const signIn = await credentials.read();
    const refreshToken = signIn?.tokens?.refresh_token;
    if (!signIn || !refreshToken || signIn.tokens?.access_token !== staleToken) return;

    const outcome = await requester.step("Refresh the token", "Try again, or sign in again.", () =>
      requestTokens({ context, settings, requester, signIn, refreshToken, challenge }),
    );

    if (outcome.kind === "refused") return;

    await credentials.update((current) => {
      // The user signed in or out meanwhile. That is newer than this refresh, so it stays.
      if (current?.tokens?.refresh_token !== refreshToken) return current;
      if (outcome.kind === "refreshed")
        return withTokens(current, { scope: current.tokens.scope, ...outcome.tokens });

      // `invalid_grant` revokes only the tokens. The other codes revoke the client too.
      const clientInformation =
        outcome.code === "invalid_grant" ? current.clientInformation : undefined;

      return { ...current, clientInformation, tokens: undefined, tokensExpireAt: undefined };
    });
  });
}

async function requestTokens(request: RefreshRequest): Promise<RefreshOutcome> {
  const { context, settings, requester, signIn, refreshToken, challenge } = request;
  const info = await findTokenIssuer(signIn, settings, challenge, requester);

  const clientInformation =
    getConfiguredClient(settings) ??
    signIn.clientInformation ??
    findClientDocument(context, info)?.client;

  if (!clientInformation) return { kind: "revoked", code: "invalid_client" };

  const refresh = (scope?: string): Promise<OAuthTokens> =>
    refreshAuthorization(info.authorizationServerUrl, {
      ...requester.buildTokenOptions(info, settings),
      clientInformation,
      refreshToken,
      fetch(url, init) {
        if (scope && init?.body instanceof URLSearchParams) init.body.set("scope", scope);
        return requester.fetch(url, init);
      },
    });

  try {
    // Microsoft Entra needs the scope repeated, but other providers refuse it. Try without it
    // first.
    const tokens = await refresh().catch((error: unknown) => {
      const scope = signIn.tokens?.scope;
      if (scope && needsScope(error)) return refresh(scope);

      throw error;
    });

    return { kind: "refreshed", tokens };
  } catch (error) {
    const code = error instanceof OAuthError ? error.code : "";
    if (REVOKED_CODES.includes(code)) return { kind: "revoked", code };

    const wasRefused = REFUSED_STATUSES.includes(requester.lastErrorStatus ?? 0);
    if (code === "server_error" && wasRefused) return { kind: "refused" };

    throw error;
  }
}

/**
 * A refresh token goes only to the server that issued it, even if the MCP server now names another.
 */
async function findTokenIssuer(
  { serverUrl, discovery }: SignIn,
  settings: OAuthSettings,
  challenge: string | undefined,
  { fetch }: OAuthRequester,
): Promise<OAuthServerInfo> {
  if (discovery?.authorizationServerUrl && !settings.authServerMetadataUrl) {
    const authorizationServerMetadata =
      discovery.authorizationServerMetadata ??
      (await fetchIssuerMetadata(discovery.authorizationServerUrl, fetch));

    return { ...discovery, authorizationServerMetadata };
  }

  const challengeUrl = parseWwwAuthenticate(challenge ?? null).resourceMetadataUrl?.href;

  return discover(serverUrl, settings, challengeUrl ?? discovery?.resourceMetadataUrl, fetch);
}
