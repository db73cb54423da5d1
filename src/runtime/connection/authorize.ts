import { type Resolver, resolveValue } from "../../config/resolve.ts";
import type { OAuthSettings } from "../../config/schema.ts";
import type { HttpTarget } from "../../config/server.ts";
import {
  type Authorizer,
  createMachineAuthorizer,
  createStoredAuthorizer,
} from "../auth/authorizer.ts";
import type { OAuthContext } from "../auth/context.ts";
import { Credentials } from "../auth/credentials.ts";
import type { Secrets } from "./secrets.ts";
import type { ConnectionSetup } from "./setup.ts";

/** `target` must be resolved already, except for the secrets among its OAuth settings. */
export function createOAuthContext(
  setup: ConnectionSetup,
  target: HttpTarget,
  secrets: Secrets,
): OAuthContext {
  const configured = target.auth.kind === "oauth" ? target.auth.settings : {};

  const resolveSettings = (resolver: Resolver): OAuthSettings => {
    const resolveSecret = (field: "clientSecret" | "privateKey"): string | undefined =>
      configured[field] && resolveValue(configured[field], `oauth.${field}`, setup.scope, resolver);

    return {
      ...configured,
      clientSecret: resolveSecret("clientSecret"),
      privateKey: resolveSecret("privateKey"),
    };
  };

  return {
    credentials: new Credentials(setup.scope.places, setup.name, target.url),
    headers: target.headers,
    settings: () => secrets.resolve(resolveSettings, new AbortController().signal),
    clientDocuments: setup.clientDocuments,
    maskSecret: (value) => secrets.add(value),
    delayShutdown: setup.delayShutdown,
  };
}

function chooseAuthorizer(
  setup: ConnectionSetup,
  target: HttpTarget,
  secrets: Secrets,
): Authorizer | undefined {
  const { auth } = target;
  if (auth.kind === "none") return undefined;

  if (auth.kind === "provider") {
    const token = (): Promise<string | undefined> => setup.providerToken(auth.provider);

    return {
      token,
      async renew(refusedToken) {
        const current = await token();
        return current !== undefined && current !== refusedToken;
      },
    };
  }

  const context = createOAuthContext(setup, target, secrets);

  return auth.settings.grantType === "client_credentials"
    ? createMachineAuthorizer(context)
    : createStoredAuthorizer(context);
}

/** Supplies the server's bearer tokens, and keeps each of them out of the logs. */
export function createAuthorizer(
  setup: ConnectionSetup,
  target: HttpTarget,
  secrets: Secrets,
): Authorizer | undefined {
  const source = chooseAuthorizer(setup, target, secrets);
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
