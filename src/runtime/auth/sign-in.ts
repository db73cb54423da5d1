import {
  exchangeAuthorizationCode,
  type OAuthClientInformationMixed,
  type OAuthDiscoveryState,
  type OAuthServerInfo,
  parseWwwAuthenticate,
  registerClient,
  startAuthorization,
} from "@earendil-works/pi-mcp/oauth";
import type { OAuthSettings } from "../../config/schema.ts";
import { SIGN_IN_LABELS, type SignInStep } from "../../config/state.ts";
import { Failure } from "../../shared/problem.ts";
import { CallbackServer } from "./callback.ts";
import {
  buildRegistration,
  findClientDocument,
  findReusableClient,
  getConfiguredClient,
  getRedirectUris,
  prefersClientDocument,
} from "./client.ts";
import type { OAuthContext } from "./context.ts";
import { type SignIn, withTokens } from "./credentials.ts";
import { DISCOVERY_HELP, discover, getIssuer } from "./discovery.ts";
import { CLIENT_HELP, OAuthRequester } from "./requester.ts";
import { isScopeError, joinScopes, withOfflineAccess } from "./scope.ts";

export interface SignInOptions {
  /** The WWW-Authenticate header that asked for this sign-in. */
  challenge: string | undefined;
  signal: AbortSignal;
  onStep(step: SignInStep): void;
  /**
   * Called with the page that the user must open. `offer` takes a pasted redirect address, and
   * returns a message if it is wrong.
   */
  onAuthorize(url: string, offer: CallbackServer["offer"]): void;
}

const STEP_HELP: Record<SignInStep, string> = {
  discover: DISCOVERY_HELP,
  register:
    'Register a client with the provider and set "oauth.clientId", or try another "oauth.clientName".',
  authorize:
    'Sign in again and approve. If the page rejected the client, set "oauth.clientRegistration" to "dcr".',
  exchange: CLIENT_HELP,
};

/** What every attempt of one sign-in shares. */
interface Flow {
  context: OAuthContext;
  options: SignInOptions;
  settings: OAuthSettings;
  stored: SignIn | undefined;
  info: OAuthDiscoveryState;
  requester: OAuthRequester;
  step<T>(name: SignInStep, work: () => Promise<T>): Promise<T>;
}

/**
 * Runs the authorization-code flow with PKCE. Nothing is stored until it succeeds, so a failure
 * keeps the earlier sign-in.
 */
export async function signIn(context: OAuthContext, options: SignInOptions): Promise<void> {
  const { credentials } = context;
  const settings = await context.settings();
  const stored = await credentials.read();
  const challenge = parseWwwAuthenticate(options.challenge ?? null);
  const requester = new OAuthRequester(context, options.signal);

  const step: Flow["step"] = (name, work) => {
    options.onStep(name);
    return requester.step(SIGN_IN_LABELS[name], STEP_HELP[name], work);
  };

  // There is no challenge while the old token works, or after its refresh has failed.
  const resourceMetadataUrl =
    options.challenge === undefined
      ? stored?.discovery?.resourceMetadataUrl
      : challenge.resourceMetadataUrl?.href;

  const info = await step("discover", () =>
    discover(credentials.serverUrl, settings, resourceMetadataUrl, requester.fetch),
  );

  const grantedScope = challenge.error === "insufficient_scope" ? stored?.tokens?.scope : undefined;

  const neededScope =
    joinScopes(settings.scope, grantedScope, challenge.scope) ??
    joinScopes(...(info.resourceMetadata?.scopes_supported ?? []));

  const wantedScope = withOfflineAccess(neededScope, info);
  const flow = { context, options, settings, stored, info, requester, step };

  const signedIn = await authorizeWithScope(flow, wantedScope).catch((error: unknown) => {
    // A provider may list offline_access and still refuse it to this client or user.
    if (wantedScope !== neededScope && isScopeError(error))
      return authorizeWithScope(flow, neededScope);
    throw error;
  });

  await credentials.update(() => signedIn);
}

async function authorizeWithScope(flow: Flow, scope: string | undefined): Promise<SignIn> {
  const { context, options, settings, stored, info, requester, step } = flow;
  const serverUrl = info.authorizationServerUrl;
  const tokenOptions = requester.buildTokenOptions(info, settings);
  const callback = new CallbackServer();

  try {
    await callback.listen(settings, getRedirectUris(stored?.clientInformation)[0]);

    const { client, isRegistered } = await step("register", () =>
      chooseClient(flow, callback, scope),
    );

    const request = { ...tokenOptions, clientInformation: client, redirectUrl: callback.url };

    const grant = await step("authorize", async () => {
      const { authorizationUrl, codeVerifier } = await startAuthorization(serverUrl, {
        ...request,
        scope,
        state: callback.state,
      });

      options.onAuthorize(authorizationUrl.href, (address) => callback.offer(address));

      return {
        code: readAuthorizationCode(await callback.answer(options.signal), info),
        codeVerifier,
      };
    });

    const tokens = await step("exchange", () =>
      exchangeAuthorizationCode(serverUrl, { ...request, ...grant }),
    );

    const signedIn = {
      serverUrl: context.credentials.serverUrl,
      clientInformation: isRegistered ? client : undefined,
      discovery: info,
    };

    return withTokens(signedIn, { scope, ...tokens });
  } finally {
    callback.close();
  }
}

/**
 * Checks the issuer first (RFC 9207), because even an error from another issuer can't be trusted.
 */
function readAuthorizationCode(answer: URLSearchParams, info: OAuthServerInfo): string {
  const iss = answer.get("iss");

  const mustNameIssuer =
    info.authorizationServerMetadata?.authorization_response_iss_parameter_supported === true;

  if ((iss || mustNameIssuer) && iss !== getIssuer(info))
    throw new Error(`Issuer mismatch: the answer names ${iss || "none"}, not ${getIssuer(info)}`);

  const error = answer.get("error");
  if (error) throw new Error([error, answer.get("error_description")].filter(Boolean).join(": "));

  return answer.get("code") ?? "";
}

interface ChosenClient {
  client: OAuthClientInformationMixed;
  /** It came from dynamic registration, so it must be stored with the tokens. */
  isRegistered: boolean;
}

/**
 * Prefers the configured client, then an earlier registration, then Pi's document. Else it
 * registers.
 */
async function chooseClient(
  { context, settings, stored, info, requester }: Flow,
  callback: CallbackServer,
  scope: string | undefined,
): Promise<ChosenClient> {
  const configured = getConfiguredClient(settings);
  if (configured) return { client: configured, isRegistered: false };

  const mustUseDocument = settings.clientRegistration === "cimd";
  const reusable = mustUseDocument ? undefined : findReusableClient(stored, info, callback.url);
  if (reusable) return { client: reusable, isRegistered: true };

  const document = prefersClientDocument(settings) ? findClientDocument(context, info) : undefined;
  if (document) {
    callback.url += document.pathSuffix;
    return { client: document.client, isRegistered: false };
  }

  if (mustUseDocument) {
    throw new Failure(
      "The authorization server takes no client metadata document",
      'Remove "oauth.clientRegistration".',
    );
  }

  const clientMetadata = buildRegistration(settings, callback.url);

  const registered = await registerClient(info.authorizationServerUrl, {
    ...requester.buildTokenOptions(info, settings),
    clientMetadata,
    scope,
  });

  // Some providers don't repeat the redirect URI. We need it to tell if the client can be used
  // again.
  const { redirect_uris } = registered.redirect_uris.length > 0 ? registered : clientMetadata;

  return { client: { ...registered, redirect_uris }, isRegistered: true };
}
