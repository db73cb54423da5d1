import {
  computeScopeUnion,
  exchangeAuthorization,
  type OAuthClientInformationMixed,
  type OAuthServerInfo,
  registerClient,
  startAuthorization,
  validateAuthorizationResponseIssuer,
} from "@modelcontextprotocol/client";
import { Failure } from "../model/problem.ts";
import type { OAuthSettings } from "../model/schema.ts";
import { SIGN_IN_LABELS, type SignInStep } from "../model/state.ts";
import { isWebUrl } from "../model/url.ts";
import { Callback } from "./callback.ts";
import { clientDocument, configuredClient, prefersDocument } from "./client.ts";
import type { OAuthContext } from "./context.ts";
import { type SignIn, withTokens } from "./credentials.ts";
import { CLIENT_HELP, DISCOVERY_HELP, Exchange, issuerOf, readChallenge } from "./exchange.ts";

export interface SignInOptions {
  /** The WWW-Authenticate header that asked for this sign-in. */
  challenge: string | undefined;
  signal: AbortSignal;
  onStep(step: SignInStep): void;
  /** The user must open `url`. `offer` takes a pasted redirect, and returns why not if it is wrong. */
  onAuthorize(url: string, offer: Callback["offer"]): void;
}

const HELP: Record<SignInStep, string> = {
  discover: DISCOVERY_HELP,
  register:
    'Register a client with the provider and set "oauth.clientId", or try another "oauth.clientName".',
  authorize:
    'Sign in again and approve. If the page rejected the client, set "oauth.clientRegistration" to "dcr".',
  exchange: CLIENT_HELP,
};

const redirectsOf = (client: OAuthClientInformationMixed | undefined): string[] =>
  client && "redirect_uris" in client ? client.redirect_uris : [];

/** The authorization-code flow with PKCE. Nothing is stored until it succeeds, so a failed one loses no sign-in. */
export async function signIn(context: OAuthContext, options: SignInOptions): Promise<void> {
  const { credentials } = context;
  const settings = await context.settings();
  const stored = await credentials.read();
  const challenge = readChallenge(options.challenge);
  const exchange = new Exchange(context, options.signal);
  const callback = new Callback();
  const step = <T>(name: SignInStep, work: () => Promise<T>): Promise<T> => {
    options.onStep(name);
    return exchange.step(SIGN_IN_LABELS[name], HELP[name], work);
  };

  try {
    const info = await step("discover", () =>
      exchange.discover(settings, challenge.resourceMetadataUrl),
    );
    const { authorizationServerUrl: server, authorizationServerMetadata: metadata } = info;
    const granted = challenge.error === "insufficient_scope" ? stored?.tokens?.scope : undefined;
    const scope = scopeFor(computeScopeUnion(settings.scope, granted, challenge.scope), info);
    await callback.listen(settings, redirectsOf(stored?.clientInformation)[0]);

    const { client, registered } = await step("register", async () => {
      const known = knownClient(context, settings, info, stored, callback);
      if (known) return { client: known, registered: known === stored?.clientInformation };
      const clientMetadata = registrationOf(settings, callback.url);
      return {
        client: await registerClient(server, {
          ...exchange.tokenOptions(info, settings),
          clientMetadata,
          scope,
        }),
        registered: true,
      };
    });
    const shared = { ...exchange.tokenOptions(info, settings), clientInformation: client };

    const grant = await step("authorize", async () => {
      const request = { ...shared, redirectUrl: callback.url, scope, state: callback.state };
      const { authorizationUrl, codeVerifier } = await startAuthorization(server, request);
      if (!isWebUrl(authorizationUrl.href))
        throw new Failure("The sign-in page is not a web address", DISCOVERY_HELP);
      options.onAuthorize(authorizationUrl.href, (address) => callback.offer(address));
      const answer = await callback.answer(options.signal);
      const iss = answer.get("iss") ?? undefined;
      const issParameterSupported =
        metadata?.authorization_response_iss_parameter_supported === true;
      validateAuthorizationResponseIssuer({
        iss,
        expectedIssuer: issuerOf(info),
        issParameterSupported,
      });
      if (answer.has("error"))
        throw new Error(
          [answer.get("error"), answer.get("error_description")].filter(Boolean).join(": "),
        );
      return {
        authorizationCode: answer.get("code") ?? "",
        codeVerifier,
        iss,
        redirectUri: callback.url,
      };
    });

    const tokens = await step("exchange", () =>
      exchangeAuthorization(server, { ...shared, ...grant }),
    );
    const signedIn = {
      serverUrl: credentials.serverUrl,
      clientInformation: registered ? client : undefined,
      discovery: info,
    };
    await credentials.update(() => withTokens(signedIn, { scope, ...tokens }));
  } finally {
    callback.close();
  }
}

function scopeFor(asked: string | undefined, info: OAuthServerInfo): string | undefined {
  const scope = asked || info.resourceMetadata?.scopes_supported?.join(" ") || undefined;
  // Without it, such a server issues no refresh token.
  const offersOffline =
    info.authorizationServerMetadata?.scopes_supported?.includes("offline_access");
  return scope && offersOffline ? computeScopeUnion(scope, "offline_access") : scope;
}

/** A client that needs no registering: the configured one, one registered before, or Pi's document. */
function knownClient(
  context: OAuthContext,
  settings: OAuthSettings,
  info: OAuthServerInfo,
  stored: SignIn | undefined,
  callback: Callback,
): OAuthClientInformationMixed | undefined {
  const mustUseDocument = settings.clientRegistration === "cimd";
  const isSameIssuer =
    stored?.discovery !== undefined && issuerOf(stored.discovery) === issuerOf(info);
  // A provider that has forgotten a client shows the user an error, and tells us nothing. So a registration is used
  // again only while there are tokens to show that it is alive.
  const stillFits =
    isSameIssuer &&
    stored.tokens?.refresh_token !== undefined &&
    !mustUseDocument &&
    redirectsOf(stored.clientInformation).includes(callback.url);
  const client = configuredClient(settings) ?? (stillFits ? stored.clientInformation : undefined);
  if (client) return client;
  const document = prefersDocument(settings) ? clientDocument(context, info) : undefined;
  if (!document && mustUseDocument) {
    throw new Failure(
      "The authorization server takes no client metadata document",
      'Remove "oauth.clientRegistration".',
    );
  }
  callback.url += document?.pathSuffix ?? "";
  return document?.client;
}

function registrationOf(
  settings: OAuthSettings,
  redirect: string,
): Parameters<typeof registerClient>[1]["clientMetadata"] {
  return {
    // The sign-in is shared with Pi, and some providers admit only clients that they know.
    client_name: settings.clientName ?? "pi",
    client_uri: settings.clientUri,
    application_type: "native",
    redirect_uris: [redirect],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: "none",
  };
}
