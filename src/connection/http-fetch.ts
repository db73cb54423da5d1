import type { Authorizer } from "../auth/authorizer.ts";
import { fetchWithHeaders } from "../auth/origin-fetch.ts";
import type { HttpTarget } from "../model/server.ts";
import { HttpError } from "./errors.ts";

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

/** The fetch that every HTTP transport uses: it adds the headers and the token, and renews a refused token once. */
export function authorizedFetch(target: HttpTarget, authorizer: Authorizer | undefined): Fetch {
  return async (url, init) => {
    const send = (token: string | undefined): Promise<Response> => {
      const headers = token
        ? { ...target.headers, Authorization: `Bearer ${token}` }
        : target.headers;
      return fetchWithHeaders(target.url, headers, url, init);
    };
    const token = await authorizer?.token();
    const response = await send(token);
    const challenge = response.headers.get("www-authenticate") ?? "";
    if (response.status !== 401 || !(await authorizer?.renew(token, challenge))) return response;
    await response.body?.cancel();
    return send(await authorizer?.token());
  };
}

/** Turns a refusal into an HttpError, since the SDK's own errors lose the status or the headers. */
export async function throwIfRefused(
  response: Response,
  init: RequestInit | undefined,
): Promise<void> {
  if (response.status < 400) return;
  const reader = response.body?.getReader();
  const start = await reader?.read().catch(() => undefined);
  void reader?.cancel().catch(() => {});
  const body = Buffer.from(start?.value ?? []).toString("utf8", 0, 4096);
  throw new HttpError(response, body, new Headers(init?.headers).has("mcp-session-id"));
}
