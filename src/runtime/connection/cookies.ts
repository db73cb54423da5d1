import type { CookieJar } from "tough-cookie";
import type { HttpTarget } from "../../config/server.ts";

const MAX_COOKIES = 50;

async function createJar(): Promise<CookieJar> {
  const { CookieJar } = await import("tough-cookie");

  // `store` removes the Secure attribute, which names such as `__Host-id` would otherwise need.
  return new CookieJar(undefined, { prefixSecurity: "unsafe-disabled" });
}

/**
 * The cookies that a server has set, for example to keep us on one machine behind a load balancer.
 * They last for one connection, and go only to the server's own origin.
 */
export class Cookies {
  readonly #target: HttpTarget;
  readonly #origin: string;
  /** Most servers set no cookie, so the library is loaded only when the first one arrives. */
  #jar: Promise<CookieJar | undefined> | undefined;

  constructor(target: HttpTarget) {
    this.#target = target;
    this.#origin = new URL(target.url).origin;
  }

  async store(url: string | URL, response: Response): Promise<void> {
    const lines = response.headers.getSetCookie();
    if (lines.length === 0 || new URL(url).origin !== this.#origin) return;

    // An upgrade can remove the library's file while we run. That must not cost a call its result.
    this.#jar ??= createJar().catch(() => undefined);

    const jar = await this.#jar;
    if (!jar) return;

    const { Cookie } = await import("tough-cookie");

    for (const line of lines) {
      const cookie = Cookie.parse(line);
      if (!cookie) continue;

      const stored = jar.getCookiesSync(this.#origin);
      const isNew = !stored.some(({ key }) => key === cookie.key);
      if (isNew && stored.length >= MAX_COOKIES) continue;

      // Behind a proxy, these attributes often describe an inner address. Our scope is the origin.
      Object.assign(cookie, { domain: null, path: "/", secure: false });
      jar.setCookieSync(cookie, this.#origin, { ignoreError: true });
    }
  }

  /** The configured headers with the cookies added. A server can't replace a configured cookie. */
  async buildHeaders(): Promise<Record<string, string>> {
    const { headers } = this.#target;
    const jar = await this.#jar;
    if (!jar) return headers;

    const headerName = Object.keys(headers).find((name) => /^cookie$/i.test(name)) ?? "Cookie";
    const configured = headers[headerName]?.split(/;\s*/).filter(Boolean) ?? [];

    const added = jar
      .getCookiesSync(this.#origin)
      .filter(({ key }) => !configured.some((pair) => pair.startsWith(`${key}=`)))
      .map((cookie) => cookie.cookieString());

    if (added.length === 0) return headers;

    return { ...headers, [headerName]: [...configured, ...added].join("; ") };
  }
}
