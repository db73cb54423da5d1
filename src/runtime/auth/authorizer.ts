import type { OAuthContext } from "./context.ts";
import type { SignIn } from "./credentials.ts";

/** Supplies a connection's bearer token. It never opens a browser. */
export interface Authorizer {
  token(): Promise<string | undefined>;
  /**
   * Called when the server refused `token`, with its WWW-Authenticate header. Resolves to true if
   * there is now another token to try.
   */
  renew(token: string | undefined, challenge: string): Promise<boolean>;
}

const REFRESH_AHEAD_MS = 30_000;

const expiresSoon = (signIn: SignIn | undefined): boolean =>
  signIn?.tokensExpireAt !== undefined && signIn.tokensExpireAt - REFRESH_AHEAD_MS <= Date.now();

/** Uses the sign-in stored in mcp-auth.json, and refreshes it. */
export function createStoredAuthorizer(context: OAuthContext): Authorizer {
  const { credentials } = context;
  let refreshing: Promise<void> | undefined;

  const refresh = (staleToken: string | undefined, challenge?: string): Promise<void> => {
    refreshing ??= import("./refresh.ts")
      .then(({ refreshSignIn }) => refreshSignIn(context, staleToken, challenge))
      .finally(() => {
        refreshing = undefined;
      });

    context.delayShutdown(refreshing);

    return refreshing;
  };

  const readStoredToken = async (): Promise<string | undefined> =>
    (await credentials.read())?.tokens?.access_token;

  return {
    async token() {
      // A damaged file must not stop a server that needs no sign-in. If the server does ask for
      // one, `renew` reports the damage.
      const signIn = await credentials.read().catch(() => undefined);
      if (!expiresSoon(signIn) || !signIn?.tokens?.refresh_token)
        return signIn?.tokens?.access_token;

      // The old token may still work; if it doesn't, `renew` reports why.
      await refresh(signIn.tokens.access_token).catch(() => {});

      return readStoredToken();
    },
    async renew(token, challenge) {
      if ((await credentials.read())?.tokens?.refresh_token) await refresh(token, challenge);

      const current = await readStoredToken();

      return current !== undefined && current !== token;
    },
  };
}

/** Uses the client-credentials grant. A new token costs only one request, so none is saved. */
export function createMachineAuthorizer(context: OAuthContext): Authorizer {
  let latestToken: Promise<string | undefined> = Promise.resolve(undefined);
  const token = (): Promise<string | undefined> => latestToken.catch(() => undefined);

  return {
    token,
    async renew(refusedToken, challenge) {
      // Calls that are refused together share one new token.
      latestToken = token().then(async (current) => {
        if (current !== refusedToken) return current;

        const { requestMachineToken } = await import("./machine.ts");

        return requestMachineToken(context, challenge);
      });

      await latestToken;

      return true;
    },
  };
}
