import { createHash } from "node:crypto";
import type {
  OAuthClientInformationMixed,
  OAuthClientMetadata,
  OAuthServerInfo,
} from "@earendil-works/pi-mcp/oauth";
import type { OAuthSettings } from "../../config/schema.ts";
import { isCallbackInClientDocument } from "../../shared/url.ts";
import type { OAuthContext } from "./context.ts";
import type { SignIn } from "./credentials.ts";
import { getIssuer } from "./discovery.ts";

export function getConfiguredClient({
  clientId,
  clientSecret,
}: OAuthSettings): OAuthClientInformationMixed | undefined {
  if (!clientId) return undefined;

  return clientSecret
    ? { client_id: clientId, client_secret: clientSecret }
    : { client_id: clientId };
}

export function prefersClientDocument({
  clientRegistration = "auto",
  clientName,
  callbackUrl,
}: OAuthSettings): boolean {
  if (clientRegistration !== "auto") return clientRegistration === "cimd";
  return !clientName && isCallbackInClientDocument(callbackUrl);
}

/**
 * Gives Pi's client metadata document, if the authorization server accepts one. It must be Pi's
 * document, or Pi could not refresh the tokens.
 * A server that doesn't send `iss` gets its own document and callback path. That prevents mix-up
 * attacks, in which one server obtains a code that another one issued.
 */
export function findClientDocument(
  { clientDocuments, credentials }: OAuthContext,
  { authorizationServerMetadata: metadata }: OAuthServerInfo,
): { client: OAuthClientInformationMixed; pathSuffix: string } | undefined {
  const takesPublicClients = metadata?.token_endpoint_auth_methods_supported?.includes("none");
  if (!metadata?.client_id_metadata_document_supported || !takesPublicClients) return undefined;

  const digest = createHash("sha256").update(credentials.serverUrl.replace(/#.*/, "")).digest();

  const pathSuffix = metadata.authorization_response_iss_parameter_supported
    ? ""
    : `/${digest.toString("base64url", 0, 9)}`;

  return { client: { client_id: clientDocuments(pathSuffix) }, pathSuffix };
}

export function getRedirectUris(client: OAuthClientInformationMixed | undefined): string[] {
  return client && "redirect_uris" in client ? client.redirect_uris : [];
}

/** Gives the client that an earlier sign-in registered, if it can be used again. */
export function findReusableClient(
  stored: SignIn | undefined,
  info: OAuthServerInfo,
  redirectUri: string,
): OAuthClientInformationMixed | undefined {
  if (!stored?.discovery || getIssuer(stored.discovery) !== getIssuer(info)) return undefined;

  // A provider that has forgotten a client shows an error in the browser, and tells us nothing.
  // So a client is used again only while a refresh token suggests that the provider knows it.
  if (stored.tokens?.refresh_token === undefined) return undefined;

  const client = stored.clientInformation;

  return getRedirectUris(client).includes(redirectUri) ? client : undefined;
}

export function buildRegistration(
  settings: OAuthSettings,
  redirectUri: string,
): OAuthClientMetadata {
  return {
    // The sign-in is shared with Pi, and some providers accept only client names that they know.
    client_name: settings.clientName ?? "pi",
    client_uri: settings.clientUri,
    application_type: "native",
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: "none",
  };
}
