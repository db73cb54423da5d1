import { resolveTarget } from "../config/resolve.ts";
import { type HttpTarget, isActive, type Server, usesOAuth } from "../config/server.ts";
import type { ServerEvent } from "../config/state.ts";
import { Failure, type Problem, toProblem } from "../shared/problem.ts";
import { toPrintable } from "../shared/text.ts";
import { Credentials } from "./auth/credentials.ts";
import type { SignInOptions } from "./auth/sign-in.ts";
import type { Connection } from "./connection/connection.ts";
import type { Secrets } from "./connection/secrets.ts";
import type { Connections, UserChannel } from "./interfaces.ts";
import { updateServer } from "./store/store.ts";

/** Says why this server has no browser sign-in. Undefined if it has one. */
export function explainNoSignIn(server: Server): string | undefined {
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

function maskProblem(problem: Problem, secrets: Secrets): Problem {
  const mask = (text: string): string => secrets.forLogs.redactAllSecrets(toPrintable(text));

  return {
    ...problem,
    summary: mask(problem.summary),
    cause: problem.cause && mask(problem.cause),
  };
}

/** Signs in and out, and notices when another process does. */
export class SignIns {
  readonly #manager: Connections & UserChannel;
  /**
   * For each `needs-auth` state, the token that was stored then. Only another token is worth a try.
   */
  readonly #refusedTokens = new WeakMap<object, Promise<string | undefined>>();
  /** By server: the function that takes a pasted redirect address for its sign-in. */
  readonly #redirectHandlers = new Map<string, (address: string) => string | undefined>();

  constructor(manager: Connections & UserChannel) {
    this.#manager = manager;

    manager.store.subscribe(({ servers }, before) => {
      if (servers === before.servers) return;

      for (const server of servers.values()) {
        const { state } = server;
        if (state.kind === "needs-auth" && usesOAuth(server) && !this.#refusedTokens.has(state))
          this.#refusedTokens.set(state, this.#readToken(server.name));
      }
    });
  }

  #getCredentials(connection: Connection): Credentials {
    const { setup, cachedResolver } = connection;
    const { url } = resolveTarget(setup.config().target, setup.scope, cachedResolver) as HttpTarget;

    return new Credentials(setup.scope.places, setup.name, url);
  }

  async #readToken(name: string): Promise<string | undefined> {
    try {
      return (await this.#getCredentials(this.#manager.connection(name)).read())?.tokens
        ?.access_token;
    } catch {
      return undefined;
    }
  }

  /** False when the file can't be read, because that doesn't show a sign-out. */
  async #isSignedOut(name: string): Promise<boolean> {
    try {
      return (await this.#getCredentials(this.#manager.connection(name)).read()) === undefined;
    } catch {
      return false;
    }
  }

  /** Also forgets the tools, because another account may have different ones. */
  async #markSignedOut(name: string): Promise<void> {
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
    const servers = [...store.getState().servers.values()].filter(usesOAuth);

    await Promise.all(servers.map((server) => this.#syncServer(server)));
  }

  async #syncServer({ name, state, catalog, signedIn = false }: Server): Promise<void> {
    const { store } = this.#manager;
    const hasAccountTools = catalog?.signedIn && state.kind !== "signing-in";
    if (hasAccountTools && (await this.#isSignedOut(name))) return this.#markSignedOut(name);

    const token = await this.#readToken(name);
    const hasToken = token !== undefined;
    if (signedIn !== hasToken) updateServer(store, name, { signedIn: hasToken });

    if (state.kind !== "needs-auth" || !hasToken) return;
    if (token === (await this.#refusedTokens.get(state))) return;

    const isStillWaiting = store.getState().servers.get(name)?.state === state;
    if (isStillWaiting) await this.#manager.connect(name).catch(() => {});
  }

  #requireOAuthConnection(name: string): Connection {
    const reason = explainNoSignIn(this.#manager.server(name));
    if (reason) throw new Failure(`${name} has no browser sign-in`, `${reason}.`);

    return this.#manager.connection(name);
  }

  /** Whether a sign-in is stored, and the server still takes it. */
  async hasWorkingSignIn(name: string): Promise<boolean> {
    this.#requireOAuthConnection(name);
    if ((await this.#readToken(name)) === undefined) return false;

    await this.#manager.connect(name).catch(() => {});

    return this.#manager.server(name).state.kind === "connected";
  }

  /** Runs the browser sign-in, then connects. The steps show in the server's state. */
  async signIn(
    name: string,
    {
      signal: callerSignal,
      onAuthorize,
    }: Pick<SignInOptions, "signal"> & Partial<Pick<SignInOptions, "onAuthorize">>,
  ): Promise<void> {
    const connection = this.#requireOAuthConnection(name);
    const { setup, secrets } = connection;
    const signal = AbortSignal.any([callerSignal, this.#manager.closing]);

    const [{ signIn }, { createOAuthContext }] = await Promise.all([
      import("./auth/sign-in.ts"),
      import("./connection/authorize.ts"),
    ]);

    const setState = (state: ServerEvent["state"]): void =>
      setup.onEvent({ attempt: setup.nextAttempt(), state });

    // Connect first, because the server's 401 says where to sign in and with which scopes.
    if (connection.challenge === undefined)
      await this.#manager.connect(name, signal).catch(() => {});

    const before = this.#manager.server(name).state;

    await connection.stop({ kind: "signing-in", step: "discover" });

    try {
      const target = await secrets.resolve(
        (resolver) => resolveTarget(setup.config().target, setup.scope, resolver),
        signal,
      );

      await signIn(createOAuthContext(setup, target as HttpTarget, secrets), {
        signal,
        challenge: connection.challenge,
        onStep: (step) => setState({ kind: "signing-in", step }),
        onAuthorize: (url, offer) => {
          setState({ kind: "signing-in", step: "authorize", url });
          this.#redirectHandlers.set(name, offer);
          onAuthorize?.(url, offer);
          void this.#manager.openUrl(url);
        },
      });
    } catch (error) {
      if (signal.aborted) {
        setState(
          before.kind === "needs-auth" || before.kind === "failed" ? before : { kind: "idle" },
        );

        throw new Failure("Sign-in was cancelled", "Nothing was saved.");
      }

      const problem = maskProblem(toProblem(error), secrets);

      setState({ kind: "needs-auth", problem });

      throw new Failure(problem.summary, problem.next, problem);
    }

    connection.challenge = undefined;
    updateServer(this.#manager.store, name, { signedIn: true });
    await connection.reconnect();
  }

  /**
   * Takes the address that a browser on another machine was redirected to. If it is wrong, returns
   * a message that says why.
   */
  submitRedirect(name: string, address: string): string | undefined {
    const { state } = this.#manager.server(name);

    const offer =
      state.kind === "signing-in" && state.url ? this.#redirectHandlers.get(name) : undefined;

    return offer ? offer(address) : "The sign-in page is not ready yet";
  }

  /** Returns false if there was no sign-in to remove. */
  async signOut(name: string): Promise<boolean> {
    const connection = this.#requireOAuthConnection(name);
    const credentials = this.#getCredentials(connection);
    const wasStored = (await credentials.read()) !== undefined;
    if (wasStored) await credentials.update(() => undefined);
    await this.#markSignedOut(name);

    return wasStored;
  }
}
