import type { OAuthServerInfo } from "@earendil-works/pi-mcp/oauth";
import { Failure } from "../../shared/problem.ts";

/** Every scope of the lists, once. */
export function joinScopes(...lists: (string | undefined)[]): string | undefined {
  const scopes = new Set(lists.flatMap((list) => list?.match(/\S+/g) ?? []));
  return [...scopes].join(" ") || undefined;
}

/** A provider that lists `offline_access` issues no refresh token without it. */
export function withOfflineAccess(
  scope: string | undefined,
  { authorizationServerMetadata: metadata }: OAuthServerInfo,
): string | undefined {
  const isListed = metadata?.scopes_supported?.includes("offline_access");
  return scope && isListed ? joinScopes(scope, "offline_access") : scope;
}

/** Whether a step failed over what was asked for. A user who declined is not asked again. */
export function refusesScope(error: unknown): boolean {
  const cause = (error instanceof Failure && error.problem.cause) || "";
  return /scope|offline/i.test(cause) && !cause.startsWith("access_denied");
}
