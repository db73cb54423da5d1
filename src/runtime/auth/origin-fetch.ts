/**
 * Fetches `url`, and adds `headers` only if it is on the server's origin. Redirects are not
 * followed, because fetch would send custom headers on to the new address.
 */
export function fetchWithHeaders(
  serverUrl: string,
  headers: Record<string, string>,
  url: string | URL,
  init: RequestInit = {},
): Promise<Response> {
  const isSameOrigin = new URL(url).origin === new URL(serverUrl).origin;
  const merged = new Headers(isSameOrigin ? headers : {});

  for (const [name, value] of new Headers(init.headers)) merged.set(name, value);

  return fetch(url, { ...init, headers: merged, redirect: "manual" });
}
