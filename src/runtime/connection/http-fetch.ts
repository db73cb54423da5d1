import type { HttpTarget } from "../../config/server.ts";
import type { Authorizer } from "../auth/authorizer.ts";
import { fetchWithHeaders } from "../auth/origin-fetch.ts";
import { Cookies } from "./cookies.ts";
import { HttpError } from "./errors.ts";

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

const MAX_REDIRECTS = 5;

interface Dispatcher {
  dispatch(options: object, handler: object): boolean;
}

const getGlobalDispatcher = (version: 1 | 2): Dispatcher =>
  Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${version}`));

/**
 * Node's fetch gives up after 300 s of silence, and Pi sets its own limit. This turns both off, but
 * still uses the process's dispatcher, which knows the proxy. undici has two versions of its
 * handler interface, and keeps a global dispatcher for each.
 */
const NO_TIMEOUT_DISPATCHER: Dispatcher = {
  dispatch(options, handler) {
    const newDispatcher = "onRequestStart" in handler ? getGlobalDispatcher(2) : undefined;
    const dispatcher = newDispatcher ?? getGlobalDispatcher(1);

    return dispatcher.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  },
};

/**
 * Creates the fetch that every HTTP transport uses. It adds the configured headers, the cookies
 * and the token. After a 401, it renews the token and tries once more.
 */
export function createAuthorizedFetch(
  target: HttpTarget,
  authorizer: Authorizer | undefined,
): Fetch {
  const cookies = new Cookies(target);

  const isOtherOrigin = (url: string | URL): boolean =>
    new URL(url).origin !== new URL(target.url).origin;

  async function send(url: string | URL, init?: RequestInit, token?: string): Promise<Response> {
    const headers = { ...(await cookies.buildHeaders()) };
    if (token) headers.Authorization = `Bearer ${token}`;

    // Bun ignores `dispatcher`, and needs `timeout` instead.
    const options = { ...init, dispatcher: NO_TIMEOUT_DISPATCHER, timeout: false } as RequestInit;
    const response = await fetchWithHeaders(target.url, headers, url, options);

    await cookies.store(url, response);

    return response;
  }

  async function sendWithToken(url: string | URL, init?: RequestInit): Promise<Response> {
    if (!authorizer || isOtherOrigin(url)) return send(url, init);

    const token = await authorizer.token();
    const response = await send(url, init, token);
    if (response.status !== 401) return response;

    const challenge = response.headers.get("www-authenticate") ?? "";
    if (!(await authorizer.renew(token, challenge))) return response;

    await response.body?.cancel();

    return send(url, init, await authorizer.token());
  }

  const hasCredentials = async (): Promise<boolean> =>
    Object.keys(target.headers).length > 0 || (await authorizer?.token()) !== undefined;

  /**
   * The SDK follows neither a 303 nor a redirect to another origin, so we do. If the other origin
   * would need credentials, the redirect is returned, and the user is told to change the address.
   */
  async function followRedirects(
    url: string | URL,
    init?: RequestInit,
    hops: number = 0,
  ): Promise<Response> {
    const response = await sendWithToken(url, init);
    const destination = findRedirectTarget(response, new URL(url));
    if (!destination || hops >= MAX_REDIRECTS) return response;

    const leavesOrigin = isOtherOrigin(destination);
    if (leavesOrigin && (await hasCredentials())) return response;

    const nextInit = response.status === 303 ? { ...init, method: "GET", body: undefined } : init;
    const followed = await followRedirects(destination, nextInit, hops + 1);

    if (leavesOrigin && [401, 403].includes(followed.status)) {
      await followed.body?.cancel();
      return response;
    }

    await response.body?.cancel();

    return followed;
  }

  return followRedirects;
}

function findRedirectTarget({ status, headers }: Response, from: URL): URL | undefined {
  const location = headers.get("location");
  if (!location || ![303, 307, 308].includes(status)) return undefined;

  const destination = URL.parse(location, from.href);
  if (!destination || destination.username) return undefined;

  return [from.protocol, "https:"].includes(destination.protocol) ? destination : undefined;
}

/** Throws our own HttpError, because the SDK's errors lose the status or the headers. */
export async function throwIfHttpError(
  response: Response,
  init: RequestInit | undefined,
): Promise<void> {
  if (response.status < 400) return;

  const reader = response.body?.getReader();
  const firstChunk = await reader?.read().catch(() => undefined);

  void reader?.cancel().catch(() => {});

  const body = Buffer.from(firstChunk?.value ?? []).toString("utf8", 0, 4096);

  throw new HttpError(response, body, new Headers(init?.headers).has("mcp-session-id"));
}
