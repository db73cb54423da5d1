import { resolveTarget } from "../config/resolve.ts";
import { type HttpTarget, isActive, type Server, usesOAuth } from "../config/server.ts";
import type { ServerEvent } from "../config/state.ts";
import { Failure, problemOf } from "../shared/problem.ts";
import { printable } from "../shared/text.ts";
import { Credentials } from "./auth/credentials.ts";
import type { SignInOptions } from "./auth/sign-in.ts";
import type { Connection } from "./connection/connection.ts";
import type { Connections, User } from "./interfaces.ts";
import { updateServer } from "./store/store.ts";

/** Why this server has no browser sign-in. */
export function whyNoSignIn(server: Server): string | undefined {
  const target = server.config?.target;
  if (!target || !isActive(server)) return `${server.name} is ${server.state.kind}`;
  if (target.kind === "stdio") return "Local servers have no sign-in";
  if (target.auth.kind === "provider")
    return `It uses Pi's login: run /login ${target.auth.provider} in Pi`;
  if (target.auth.kind === "none")
    return "Its entry sets its own Authorization header, or turns OAuth off";
  return target.auth.settings.grantType === "client_credentials"
    ? "It signs in by itself, with client credentials"
    : undefined;
}

/** Signing in and out, here or in another process. */
export class SignIns {
  readonly #manager: Connections & User;
  /** The stored token that each waiting server has already refused. */
  readonly #refused = new WeakMap<object, Promise<string | undefined>>();
  /** For each sign-in that is waiting for its redirect, what takes a pasted one. */
  readonly #offers = new Map<string, (address: string) => string | undefined>();

  constructor(manager: Connections & User) {
    this.#manager = manager;
    manager.store.subscribe(({ servers }, before) => {
      if (servers === before.servers) return;
      for (const server of servers.values()) {
        const { state } = server;
        if (state.kind === "needs-auth" && usesOAuth(server) && !this.#refused.has(state))
          this.#refused.set(state, this.#token(server.name));
      }
    });
  }

  #credentials(connection: Connection): Credentials {
    const { setup, atHand } = connection;
    const { url } = resolveTarget(setup.config().target, setup.scope, atHand) as HttpTarget;
    return new Credentials(setup.scope.places, setup.name, url);
  }

  async #token(name: string): Promise<string | undefined> {
    try {
      return (await this.#credentials(this.#manager.connection(name)).read())?.tokens?.access_token;
    } catch {
      return undefined;
    }
  }

  /** False when that can't be told. */
  async #isSignedOut(name: string): Promise<boolean> {
    try {
      return (await this.#credentials(this.#manager.connection(name)).read()) === undefined;
    } catch {
      return false;
    }
  }

  /** The account's list of tools goes with its sign-in. */
  async #leave(name: string): Promise<void> {
    const connection = this.#manager.connection(name);
    const problem = { summary: "Signed out", next: connection.setup.signInHelp };
    const stopping = connection.stop({ kind: "needs-auth", problem });
    this.#manager.forgetTools(name);
    updateServer(this.#manager.store, name, { signedIn: false });
    await stopping;
  }

  /** Reads who is signed in, and connects the servers whose sign-in was made elsewhere. */
  async sync(): Promise<void> {
    const { store } = this.#manager;
    const check = async ({ name, state, catalog, signedIn = false }: Server): Promise<void> => {
      if (catalog?.signedIn && state.kind !== "signing-in" && (await this.#isSignedOut(name)))
        return this.#leave(name);
      const token = await this.#token(name);
      if (signedIn !== (token !== undefined)) updateServer(store, name, { signedIn: !signedIn });
      if (
        state.kind !== "needs-auth" ||
        token === undefined ||
        token === (await this.#refused.get(state))
      )
        return;
      if (store.getState().servers.get(name)?.state === state)
        await this.#manager.connect(name).catch(() => {});
    };
    await Promise.all([...store.getState().servers.values()].filter(usesOAuth).map(check));
  }

  #eligible(name: string): Connection {
    const reason = whyNoSignIn(this.#manager.server(name));
    if (reason) throw new Failure(`${name} has no browser sign-in`, `${reason}.`);
    return this.#manager.connection(name);
  }

  /** Whether a sign-in is stored, and the server still takes it. */
  async isCurrent(name: string): Promise<boolean> {
    this.#eligible(name);
    if ((await this.#token(name)) === undefined) return false;
    await this.#manager.connect(name).catch(() => {});
    return this.#manager.server(name).state.kind === "connected";
  }

  /** Runs the browser sign-in, then connects. The steps show in the server's state. */
  async signIn(
    name: string,
    {
      signal: cancel,
      onAuthorize,
    }: Pick<SignInOptions, "signal"> & Partial<Pick<SignInOptions, "onAuthorize">>,
  ): Promise<void> {
    const connection = this.#eligible(name);
    const { setup, secrets } = connection;
    const signal = AbortSignal.any([cancel, this.#manager.closing]);
    const [{ signIn }, { oauthContext }] = await Promise.all([
      import("./auth/sign-in.ts"),
      import("./connection/authorize.ts"),
    ]);
    const enter = (state: ServerEvent["state"]): void =>
      setup.onEvent({ attempt: setup.nextAttempt(), state });
    // The server's refusal says where to sign in and for what scope.
    if (connection.challenge === undefined)
      await this.#manager.connect(name, signal).catch(() => {});
    const before = this.#manager.server(name).state;
    await connection.stop({ kind: "signing-in", step: "discover" });
    try {
      const target = await secrets.resolve(
        (resolver) => resolveTarget(setup.config().target, setup.scope, resolver),
        signal,
      );
      await signIn(oauthContext(setup, target as HttpTarget, secrets), {
        signal,
        challenge: connection.challenge,
        onStep: (step) => enter({ kind: "signing-in", step }),
        onAuthorize: (url, offer) => {
          enter({ kind: "signing-in", step: "authorize", url });
          this.#offers.set(name, offer);
          onAuthorize?.(url, offer);
          void this.#manager.openUrl(url);
        },
      });
    } catch (error) {
      if (signal.aborted) {
        enter(before.kind === "needs-auth" || before.kind === "failed" ? before : { kind: "idle" });
        throw new Failure("Sign-in was cancelled", "Nothing was saved.");
      }
      const found = problemOf(error);
      const safe = (text: string): string => secrets.shown.all(printable(text));
      const problem = {
        ...found,
        summary: safe(found.summary),
        cause: found.cause && safe(found.cause),
      };
      enter({ kind: "needs-auth", problem });
      throw new Failure(problem.summary, problem.next, problem);
    }
    connection.challenge = undefined;
    updateServer(this.#manager.store, name, { signedIn: true });
    await connection.reconnect();
  }

  /** Takes the address that a browser on another machine ended up at. Returns why not, if it is wrong. */
  offer(name: string, address: string): string | undefined {
    const { state } = this.#manager.server(name);
    const offer = state.kind === "signing-in" && state.url ? this.#offers.get(name) : undefined;
    return offer ? offer(address) : "The sign-in page is not ready yet";
  }

  /** False when nothing was stored. */
  async signOut(name: string): Promise<boolean> {
    const connection = this.#eligible(name);
    const credentials = this.#credentials(connection);
    const wasStored = (await credentials.read()) !== undefined;
    if (wasStored) await credentials.update(() => undefined);
    await this.#leave(name);
    return wasStored;
  }
}
