import type { HttpTarget } from "../../config/server.ts";

const MOST_COOKIES = 50;

/** The cookies that a server's own origin has set, as a balancer does. They last for one connection. */
export class Cookies {
  readonly #target: HttpTarget;
  readonly #values = new Map<string, string>();

  constructor(target: HttpTarget) {
    this.#target = target;
  }

  take(url: string | URL, response: Response): void {
    if (new URL(url).origin !== new URL(this.#target.url).origin) return;
    for (const line of response.headers.getSetCookie()) {
      const [, name, value = ""] = /^\s*([^=;\s]+)\s*=([^;]*)/.exec(line) ?? [];
      if (!name) continue;
      const maxAge = /;\s*max-age=(-?\d+)/i.exec(line)?.[1];
      const expires = Date.parse(/;\s*expires=([^;]+)/i.exec(line)?.[1] ?? "");
      this.#values.delete(name);
      const isOver = maxAge ? Number(maxAge) <= 0 : expires <= Date.now();
      if (!isOver && this.#values.size < MOST_COOKIES) this.#values.set(name, value.trim());
    }
  }

  /** The configured headers, with the cookies. One that the user configured stays as it is. */
  addedToHeaders(): Record<string, string> {
    const { headers } = this.#target;
    const key = Object.keys(headers).find((name) => /^cookie$/i.test(name)) ?? "Cookie";
    const own = headers[key]?.split(/;\s*/).filter(Boolean) ?? [];
    const added = [...this.#values]
      .filter(([name]) => !own.some((pair) => pair.startsWith(`${name}=`)))
      .map(([name, value]) => `${name}=${value}`);
    return added.length > 0 ? { ...headers, [key]: [...own, ...added].join("; ") } : headers;
  }
}
