import { createHash } from "node:crypto";
import type { OAuthClientInformationMixed, OAuthServerInfo } from "@earendil-works/pi-mcp/oauth";
import type { OAuthSettings } from "../../config/schema.ts";
import { documentListsCallback } from "../../shared/url.ts";
import type { OAuthContext } from "./context.ts";

export function configuredClient({
  clientId,
  clientSecret,
}: OAuthSettings): OAuthClientInformationMixed | undefined {
  return clientId
    ? { client_id: clientId, ...(clientSecret ? { client_secret: clientSecret } : {}) }
    : undefined;
}

export function prefersDocument({
  clientRegistration = "auto",
  clientName,
  callbackUrl,
}: OAuthSettings): boolean {
  return clientRegistration === "auto"
    ? !clientName && documentListsCallback(callbackUrl)
    : clientRegistration === "cimd";
}

/**
 * Pi's client metadata document, when the authorization server takes one. It must be Pi's, or Pi could not refresh
 * the tokens. A server that doesn't send `iss` gets a document and callback path of its own, against mix-up attacks.
 */
export function clientDocument(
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
