import type { OAuthContext } from "./context.ts";
import type { SignIn } from "./credentials.ts";

/** Supplies a connection's bearer token. It never opens a browser. */
export interface Authorizer {
  token(): Promise<string | undefined>;
  /** The server refused `token` with this WWW-Authenticate header. True when another try is worth making. */
  renew(token: string | undefined, challenge: string): Promise<boolean>;
}

const REFRESH_AHEAD_MS = 30_000;

const isDue = (signIn: SignIn | undefined): boolean =>
  signIn?.tokensExpireAt !== undefined && signIn.tokensExpireAt - REFRESH_AHEAD_MS <= Date.now();

/** Uses the sign-in stored in mcp-auth.json, and refreshes it. */
export function storedSignIn(context: OAuthContext): Authorizer {
  const { credentials } = context;
  let refreshing: Promise<void> | undefined;

  const refresh = (stale: string | undefined, challenge?: string): Promise<void> => {
    refreshing ??= import("./refresh.ts")
      .then(({ refreshSignIn }) => refreshSignIn(context, stale, challenge))
      .finally(() => {
        refreshing = undefined;
      });
    context.keepAlive(refreshing);
    return refreshing;
  };
  const stored = async (): Promise<string | undefined> =>
    (await credentials.read())?.tokens?.access_token;

  return {
    async token() {
      // A server that needs no sign-in is not stopped by a damaged file. `renew` reports it to one that does.
      const signIn = await credentials.read().catch(() => undefined);
      if (!isDue(signIn) || !signIn?.tokens?.refresh_token) return signIn?.tokens?.access_token;
      // The old token may still work; if it doesn't, `renew` reports why.
      await refresh(signIn.tokens.access_token).catch(() => {});
      return stored();
    },
    async renew(token, challenge) {
      if ((await credentials.read())?.tokens?.refresh_token) await refresh(token, challenge);
      return ![token, undefined].includes(await stored());
    },
  };
}

/** The client-credentials grant. Its tokens cost one request, so they stay in memory. */
export function machineSignIn(context: OAuthContext): Authorizer {
  let granted: Promise<string | undefined> = Promise.resolve(undefined);
  const token = (): Promise<string | undefined> => granted.catch(() => undefined);
  return {
    token,
    async renew(refused, challenge) {
      // Calls that are refused together share one new token.
      granted = token().then(async (current) => {
        if (current !== refused) return current;
        const { requestMachineToken } = await import("./machine.ts");
        return requestMachineToken(context, challenge);
      });
      await granted;
      return true;
    },
  };
}
