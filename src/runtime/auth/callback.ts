import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import type { OAuthSettings } from "../../config/schema.ts";
import { unlessAborted } from "../../shared/abort.ts";
import { Failure } from "../../shared/problem.ts";

/** Receives the authorization server's answer: from the browser on loopback, or pasted by the user. */
export class Callback {
  readonly state: string = randomBytes(32).toString("hex");
  /** The redirect URI. It is known once `listen` resolves, and may then get a longer path. */
  url = "";
  readonly #answer = Promise.withResolvers<URLSearchParams>();
  readonly #server: Server = createServer((request, response) => {
    const refusal = this.offer(URL.parse(request.url ?? "", this.url)?.href ?? "");
    // Plain text, so that nothing from the query can become markup.
    response.writeHead(refusal ? 400 : 200, {
      "content-type": "text/plain; charset=utf-8",
      connection: "close",
    });
    response.end(refusal ?? "You can close this page and go back to the terminal.");
  });

  /** A configured port is required. `knownUrl`, which a registered client is bound to, is only preferred. */
  async listen(
    { callbackUrl, callbackPort }: OAuthSettings,
    knownUrl: string | undefined,
  ): Promise<void> {
    const url = new URL(callbackUrl ?? "http://127.0.0.1/callback");
    const isComplete = url.port !== "";
    const required = Number(url.port) || callbackPort;
    const open = async (port: number): Promise<unknown> =>
      once(this.#server.listen(port, url.hostname === "[::1]" ? "::1" : "127.0.0.1"), "listening");
    await open(required ?? Number(URL.parse(knownUrl ?? "")?.port ?? 0)).catch(() => {
      if (!required) return open(0);
      throw new Failure(
        `Port ${required} is not free for the redirect`,
        'Free it, or change "oauth.callbackPort".',
      );
    });
    url.port = String((this.#server.address() as AddressInfo).port);
    // Authorization servers compare it as text, so a complete one is sent as it was written.
    this.url = isComplete && callbackUrl ? callbackUrl : url.href;
  }

  /** Takes the address that the browser was sent to. Returns why not, when it isn't this sign-in's. */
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
