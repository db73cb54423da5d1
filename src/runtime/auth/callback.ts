import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import type { OAuthSettings } from "../../config/schema.ts";
import { unlessAborted } from "../../shared/abort.ts";
import { Failure } from "../../shared/problem.ts";

/** Receives the authorization server's redirect, from the browser or pasted by the user. */
export class CallbackServer {
  readonly state: string = randomBytes(32).toString("hex");
  /** The redirect URI, set by `listen`. A client metadata document may add a suffix to its path. */
  url = "";
  readonly #answer = Promise.withResolvers<URLSearchParams>();
  readonly #server: Server = createServer((request, response) => {
    const problem = this.offer(URL.parse(request.url ?? "", this.url)?.href ?? "");

    // Plain text, so that nothing from the query can become markup.
    response.writeHead(problem ? 400 : 200, {
      "content-type": "text/plain; charset=utf-8",
      connection: "close",
    });

    response.end(problem ?? "You can close this page and go back to the terminal.");
  });

  /**
   * Listens on the configured port, or fails. With none configured, it prefers the port of
   * `knownUrl`, so that the client that was registered with that address can be used again.
   */
  async listen(
    { callbackUrl, callbackPort }: OAuthSettings,
    knownUrl: string | undefined,
  ): Promise<void> {
    const url = new URL(callbackUrl ?? "http://127.0.0.1/callback");
    const hasPort = url.port !== "";
    const requiredPort = Number(url.port) || callbackPort;

    const listenOn = async (port: number): Promise<unknown> =>
      once(this.#server.listen(port, url.hostname === "[::1]" ? "::1" : "127.0.0.1"), "listening");

    const knownPort = Number(URL.parse(knownUrl ?? "")?.port ?? 0);

    await listenOn(requiredPort ?? knownPort).catch(() => {
      if (!requiredPort) return listenOn(0);

      throw new Failure(
        `Port ${requiredPort} is not free for the redirect`,
        'Stop the program that uses the port, or change "oauth.callbackPort".',
      );
    });

    url.port = String((this.#server.address() as AddressInfo).port);

    // Authorization servers compare the URI as text, so one with a port is sent exactly as written.
    this.url = hasPort && callbackUrl ? callbackUrl : url.href;
  }

  /**
   * Takes the address that the browser was sent to. If it is wrong, returns a message that says
   * why.
   */
  offer(address: string): string | undefined {
    const url = URL.parse(address.replace(/\s+/g, ""));
    const expected = URL.parse(this.url);
    if (!url) return "Paste the whole address from the browser's address bar.";

    if (url.origin !== expected?.origin || url.pathname !== expected.pathname) {
      return `The address should start with ${this.url}`;
    }

    if (url.searchParams.get("state") !== this.state)
      return "That address belongs to another sign-in.";
    if (!url.searchParams.get("code") && !url.searchParams.get("error"))
      return "That address has no code in it.";

    this.#answer.resolve(url.searchParams);

    return undefined;
  }

  answer(signal: AbortSignal): Promise<URLSearchParams> {
    return unlessAborted(this.#answer.promise, signal);
  }

  close(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }
}
