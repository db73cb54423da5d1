import {
  exchangeAuthorizationCode,
  type OAuthClientInformationMixed,
  type OAuthClientMetadata,
  type OAuthDiscoveryState,
  type OAuthServerInfo,
  parseWwwAuthenticate,
  registerClient,
  startAuthorization,
} from "@earendil-works/pi-mcp/oauth";
import type { OAuthSettings } from "../../config/schema.ts";
import { SIGN_IN_LABELS, type SignInStep } from "../../config/state.ts";
import { Failure } from "../../shared/problem.ts";
import { Callback } from "./callback.ts";
import { clientDocument, configuredClient, prefersDocument } from "./client.ts";
import type { OAuthContext } from "./context.ts";
import { type SignIn, withTokens } from "./credentials.ts";
import { DISCOVERY_HELP, discover, issuerOf } from "./discovery.ts";
import { CLIENT_HELP, Exchange } from "./exchange.ts";
import { joinScopes, refusesScope, withOfflineAccess } from "./scope.ts";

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

/** What every attempt of one sign-in shares. */
interface Flow {
  context: OAuthContext;
  options: SignInOptions;
  settings: OAuthSettings;
  stored: SignIn | undefined;
  info: OAuthDiscoveryState;
  exchange: Exchange;
  step<T>(name: SignInStep, work: () => Promise<T>): Promise<T>;
}

/** The authorization-code flow with PKCE. Nothing is stored until it succeeds, so a failed one loses no sign-in. */
export async function signIn(context: OAuthContext, options: SignInOptions): Promise<void> {
  const { credentials } = context;
  const settings = await context.settings();
  const stored = await credentials.read();
  const challenge = parseWwwAuthenticate(options.challenge ?? null);
  const exchange = new Exchange(context, options.signal);
  const step: Flow["step"] = (name, work) => {
    options.onStep(name);
    return exchange.step(SIGN_IN_LABELS[name], HELP[name], work);
  };

  // There is no challenge while the old token works, or after its refresh has failed.
  const resourceMetadataUrl =
    options.challenge === undefined
      ? stored?.discovery?.resourceMetadataUrl
      : challenge.resourceMetadataUrl?.href;
  const info = await step("discover", () =>
    discover(credentials.serverUrl, settings, resourceMetadataUrl, exchange.fetch),
  );
  const granted = challenge.error === "insufficient_scope" ? stored?.tokens?.scope : undefined;
  const needed =
    joinScopes(settings.scope, granted, challenge.scope) ??
    joinScopes(...(info.resourceMetadata?.scopes_supported ?? []));
  const wanted = withOfflineAccess(needed, info);
  const flow = { context, options, settings, stored, info, exchange, step };
  const signedIn = await attempt(flow, wanted).catch((error: unknown) => {
    // A provider may list offline_access, and still keep it from this client or user.
    if (wanted !== needed && refusesScope(error)) return attempt(flow, needed);
    throw error;
  });
  await credentials.update(() => signedIn);
}

async function attempt(flow: Flow, scope: string | undefined): Promise<SignIn> {
  const { context, options, settings, stored, info, exchange, step } = flow;
  const server = info.authorizationServerUrl;
  const shared = exchange.tokenOptions(info, settings);
  const callback = new Callback();
  try {
    await callback.listen(settings, redirectsOf(stored?.clientInformation)[0]);

    const { client, registered } = await step("register", async () => {
      const known = knownClient(context, settings, info, stored, callback);
      if (known) return { client: known, registered: known === stored?.clientInformation };
      const clientMetadata = registrationOf(settings, callback.url);
      const answer = await registerClient(server, { ...shared, clientMetadata, scope });
      // Some providers don't repeat the redirect, which says whether the client can be used again.
      const { redirect_uris } = answer.redirect_uris.length > 0 ? answer : clientMetadata;
      return { client: { ...answer, redirect_uris }, registered: true };
    });
    const request = { ...shared, clientInformation: client, redirectUrl: callback.url };

    const grant = await step("authorize", async () => {
      const { authorizationUrl, codeVerifier } = await startAuthorization(server, {
        ...request,
        scope,
        state: callback.state,
      });
      options.onAuthorize(authorizationUrl.href, (address) => callback.offer(address));
      return { code: codeIn(await callback.answer(options.signal), info), codeVerifier };
    });

    const tokens = await step("exchange", () =>
      exchangeAuthorizationCode(server, { ...request, ...grant }),
    );
    const signedIn = {
      serverUrl: context.credentials.serverUrl,
      clientInformation: registered ? client : undefined,
      discovery: info,
    };
    return withTokens(signedIn, { scope, ...tokens });
  } finally {
    callback.close();
  }
}

/** The issuer is checked first (RFC 9207), since another one's error is no more to be believed than its code. */
function codeIn(answer: URLSearchParams, info: OAuthServerInfo): string {
  const iss = answer.get("iss");
  const isPromised =
    info.authorizationServerMetadata?.authorization_response_iss_parameter_supported === true;
  if ((iss || isPromised) && iss !== issuerOf(info))
    throw new Error(`Issuer mismatch: the answer names ${iss || "none"}, not ${issuerOf(info)}`);
  const error = answer.get("error");
  if (error) throw new Error([error, answer.get("error_description")].filter(Boolean).join(": "));
  return answer.get("code") ?? "";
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

function registrationOf(settings: OAuthSettings, redirect: string): OAuthClientMetadata {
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
