import { type Resolver, resolveValue } from "../../config/resolve.ts";
import type { OAuthSettings } from "../../config/schema.ts";
import type { HttpTarget } from "../../config/server.ts";
import { type Authorizer, machineSignIn, storedSignIn } from "../auth/authorizer.ts";
import type { OAuthContext } from "../auth/context.ts";
import { Credentials } from "../auth/credentials.ts";
import type { Secrets } from "./secrets.ts";
import type { Setup } from "./setup.ts";

/** `target` is resolved, except for the secrets among its OAuth settings. */
export function oauthContext(setup: Setup, target: HttpTarget, secrets: Secrets): OAuthContext {
  const written = target.auth.kind === "oauth" ? target.auth.settings : {};
  const resolved = (resolver: Resolver): OAuthSettings => {
    const secret = (field: "clientSecret" | "privateKey"): string | undefined =>
      written[field] && resolveValue(written[field], `oauth.${field}`, setup.scope, resolver);
    return { ...written, clientSecret: secret("clientSecret"), privateKey: secret("privateKey") };
  };
  return {
    credentials: new Credentials(setup.scope.places, setup.name, target.url),
    headers: target.headers,
    settings: () => secrets.resolve(resolved, new AbortController().signal),
    clientDocuments: setup.clientDocuments,
    keepSecret: (value) => secrets.add(value),
    keepAlive: setup.keepAlive,
  };
}

function tokenSource(setup: Setup, target: HttpTarget, secrets: Secrets): Authorizer | undefined {
  const { auth } = target;
  if (auth.kind === "none") return undefined;
  if (auth.kind === "provider") {
    const token = (): Promise<string | undefined> => setup.providerToken(auth.provider);
    return { token, renew: async (refused) => ![refused, undefined].includes(await token()) };
  }
  const context = oauthContext(setup, target, secrets);
  return auth.settings.grantType === "client_credentials"
    ? machineSignIn(context)
    : storedSignIn(context);
}

/** Supplies the server's bearer token, and keeps each one out of the logs. */
export function authorizerFor(
  setup: Setup,
  target: HttpTarget,
  secrets: Secrets,
): Authorizer | undefined {
  const source = tokenSource(setup, target, secrets);
  if (!source) return undefined;
  return {
    renew: source.renew,
    async token() {
      const token = await source.token();
      if (token) secrets.add(token);
      return token;
    },
  };
}
