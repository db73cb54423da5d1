import type { HttpTarget } from "../../config/server.ts";
import type { Authorizer } from "../auth/authorizer.ts";
import { fetchWithHeaders } from "../auth/origin-fetch.ts";
import { Cookies } from "./cookies.ts";
import { HttpError } from "./errors.ts";

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

const MOST_REDIRECTS = 5;

interface Dispatcher {
  dispatch(options: object, handler: object): boolean;
}

/**
 * Node's fetch gives up after 300 s of silence, and Pi has a limit of its own. This goes through the process's
 * dispatcher, with its proxy, and turns those limits off. Each generation of handler has its own global.
 */
const UNHURRIED: Dispatcher = {
  dispatch(options, handler) {
    const of = (generation: number): Dispatcher =>
      Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${generation}`));
    const dispatcher = ("onRequestStart" in handler && of(2)) || of(1);
    return dispatcher.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  },
};

/** The fetch that every HTTP transport uses: it adds the headers, the cookies and the token, and renews a refused token once. */
export function authorizedFetch(target: HttpTarget, authorizer: Authorizer | undefined): Fetch {
  const cookies = new Cookies(target);
  const authorized: Fetch = async (url, init) => {
    const send = async (token: string | undefined): Promise<Response> => {
      const headers = {
        ...cookies.addedToHeaders(),
        ...(token && { Authorization: `Bearer ${token}` }),
      };
      const response = await fetchWithHeaders(target.url, headers, url, {
        ...init,
        dispatcher: UNHURRIED,
        // The same for Bun, which ignores a dispatcher.
        timeout: false,
      } as RequestInit);
      cookies.take(url, response);
      return response;
    };
    if (new URL(url).origin !== new URL(target.url).origin) return send(undefined);
    const token = await authorizer?.token();
    const response = await send(token);
    const challenge = response.headers.get("www-authenticate") ?? "";
    if (response.status !== 401 || !(await authorizer?.renew(token, challenge))) return response;
    await response.body?.cancel();
    return send(await authorizer?.token());
  };
  const hasCredentials = async (): Promise<boolean> =>
    Object.keys(target.headers).length > 0 || (await authorizer?.token()) !== undefined;

  /** The SDK follows no 303, and none to another origin. With credentials, the user is told to change the address. */
  const following = async (
    url: string | URL,
    init?: RequestInit,
    hops: number = 0,
  ): Promise<Response> => {
    const response = await authorized(url, init);
    const to = hops < MOST_REDIRECTS && redirectIn(response, new URL(url));
    const leaves = to && to.origin !== new URL(target.url).origin;
    if (!to || (leaves && (await hasCredentials()))) return response;
    const next = response.status === 303 ? { ...init, method: "GET", body: undefined } : init;
    const followed = await following(to, next, hops + 1);
    const isRefused = leaves && [401, 403].includes(followed.status);
    await (isRefused ? followed : response).body?.cancel();
    return isRefused ? response : followed;
  };
  return following;
}

function redirectIn({ status, headers }: Response, from: URL): URL | undefined {
  const location = [303, 307, 308].includes(status) && headers.get("location");
  const to = location ? URL.parse(location, from.href) : null;
  return to && !to.username && [from.protocol, "https:"].includes(to.protocol) ? to : undefined;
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
