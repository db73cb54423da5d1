/**
 * A fetch that adds `headers` to requests for `home`'s origin and to no others. It follows no redirect by itself,
 * since fetch would carry custom headers along.
 */
export function fetchWithHeaders(
  home: string,
  headers: Record<string, string>,
  url: string | URL,
  init: RequestInit = {},
): Promise<Response> {
  const merged = new Headers(new URL(url).origin === new URL(home).origin ? headers : {});
  for (const [name, value] of new Headers(init.headers)) merged.set(name, value);
  return fetch(url, { ...init, headers: merged, redirect: "manual" });
}
