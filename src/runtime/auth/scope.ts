import type { OAuthServerInfo } from "@earendil-works/pi-mcp/oauth";
import { Failure } from "../../shared/problem.ts";

/** Joins space-separated lists of scopes, without duplicates. */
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

/**
 * Whether a step failed because of the scopes that we asked for. False if the user declined, so
 * that they are not asked again.
 */
export function isScopeError(error: unknown): boolean {
  if (!(error instanceof Failure)) return false;

  const cause = error.problem.cause ?? "";

  return /scope|offline/i.test(cause) && !cause.startsWith("access_denied");
}
