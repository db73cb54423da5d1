import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { unfilledPlaceholders } from "../../config/lint.ts";
import { resolveRoots, resolveTarget } from "../../config/resolve.ts";
import { STATELESS_REVISION } from "../../config/schema.ts";
import type { StdioTarget, Target } from "../../config/server.ts";
import type { ServerEvent } from "../../config/state.ts";
import { maskPasswords } from "../../secrets/passwords.ts";
import type { Catalog, Tool } from "../../shared/catalog.ts";
import { type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { Failure, messageOf, type Problem } from "../../shared/problem.ts";
import { firstLine, printable, shorten } from "../../shared/text.ts";
import { Credentials } from "../auth/credentials.ts";
import { readPrompts, readTools } from "../catalog/listing.ts";
import { type Paged, readPages } from "../catalog/pages.ts";
import { authorizerFor } from "./authorize.ts";
import { bridgePage, explainBridge, offerPage } from "./bridge.ts";
import { Deadlines } from "./deadlines.ts";
import { explainHttp, wantsSignIn } from "./diagnose-http.ts";
import { explainExit, explainSpawn } from "./diagnose-stdio.ts";
import { causesOf, isRejection, retryDelay, TimeoutError } from "./errors.ts";
import { authorizedFetch } from "./http-fetch.ts";
import type { Negotiation } from "./negotiate.ts";
import { negotiateHttp, negotiateStdio } from "./negotiate.ts";
import type { Secrets } from "./secrets.ts";
import { CLIENT_INFO, type RequestOptions, type Session, type SessionHooks } from "./session.ts";
import type { Setup } from "./setup.ts";
import { StdioTransport } from "./stdio.ts";
import { callAsTask, needsTask } from "./tasks.ts";
import { describeLogMessage, describeMessage, exchangeOf } from "./traffic.ts";

/** A server that is slow to list its prompts must not hold its tools back for long. */
const PROMPTS_MS = 5000;
const LONGEST_ERROR = 8192;

export interface LinkEvents {
  onListChanged(): void;
  onClose(): void;
}

export type Trouble = Extract<ServerEvent["state"], { problem: Problem }>;

/** One run of a server, from start to close. This module and the SDK load only when a server is first needed. */
export class Link {
  readonly #setup: Setup;
  readonly #secrets: Secrets;
  readonly #events: LinkEvents;
  readonly #deadlines = new Deadlines();
  readonly #requests = new Set<Promise<unknown>>();
  /** Resolved, so never to be shown. */
  #target: Target | undefined;
  #process: StdioTransport | undefined;
  #session: Session | undefined;
  #taskTools = new Set<unknown>();
  #tools: Tool[] = [];
  #hasEnded = false;
  #wasClosed = false;

  constructor(setup: Setup, secrets: Secrets, events: LinkEvents) {
    this.#setup = setup;
    this.#secrets = secrets;
    this.#events = events;
  }

  async open(stop: AbortSignal): Promise<void> {
    const setup = this.#setup;
    const { stateless, timeoutMs } = setup.config();
    const target = await this.#secrets.resolve((resolver) => {
      // Without its roots a server may fall back on wider folders, so a fault in them stops it here.
      resolveRoots(setup.config().roots || [], setup.scope, resolver);

      return resolveTarget(setup.config().target, setup.scope, resolver);
    }, stop);
    this.#target = target;
    const connect = (signal: AbortSignal): Promise<Session> => {
      const negotiation = { hooks: this.#hooks(), stateless, signal };
      if (target.kind !== "stdio") {
        return negotiateHttp(
          target,
          authorizedFetch(target, authorizerFor(setup, target, this.#secrets)),
          negotiation,
        );
      }
      return this.#openProcess(target, negotiation);
    };
    this.#session = await patiently(() => this.#deadlines.within(timeoutMs, stop, connect), stop);
  }

  async #openProcess(target: StdioTarget, { signal, ...rest }: Negotiation): Promise<Session> {
    const { onLog, scope, capabilities, answer } = this.#setup;
    const [giveUp, over] = [new AbortController(), new AbortController()];
    const onStderr = (line: string): void => {
      onLog("stderr", () => this.#secrets.shown.all(printable(line)));
      const page = bridgePage(this.#process?.tail ?? [], target);
      if (!page || !capabilities.elicitation || over.signal.aborted) return;
      this.#deadlines
        .paused(() => offerPage(page, answer, over.signal))
        .catch(() => {})
        .then(() => over.signal.aborted || giveUp.abort(new TimeoutError("No sign-in")));
    };
    const launch = (): StdioTransport => {
      this.#process = new StdioTransport(target, scope.places.env, onStderr);
      return this.#process;
    };
    const negotiation = { ...rest, signal: AbortSignal.any([signal, giveUp.signal]) };
    return negotiateStdio(launch, negotiation).finally(() => over.abort());
  }

  get isStateless(): boolean {
    return this.#session?.protocol === STATELESS_REVISION;
  }

  #hooks(): SessionHooks {
    const { capabilities, answer, onLog, onNews } = this.#setup;
    const { shown } = this.#secrets;
    return {
      capabilities,
      secrets: this.#secrets,
      onRequest: (...request) => this.#deadlines.paused(() => answer(...request)),
      onTraffic: (direction, message) =>
        onLog(
          "protocol",
          () => describeMessage(direction, message, shown),
          exchangeOf(direction, message),
        ),
      onClose: () => {
        this.#hasEnded = true;
        this.#events.onClose();
      },
      onNotification: (method, params) => {
        if (method === "notifications/message") {
          onLog("server log", () => describeLogMessage(params));
          onNews?.(method, params);
        }
        if (method.startsWith("notifications/resources/")) onNews?.(method, params);
        if (/^notifications\/(?:tools|prompts)\/list_changed$/.test(method))
          this.#events.onListChanged();
      },
    };
  }

  request(
    method: string,
    params: JsonObject,
    { signal, onProgress }: RequestOptions,
  ): Promise<JsonObject> {
    const isCall = method === "tools/call";
    if (isCall) this.#rememberPasswords(params);

    const send = (): Promise<JsonObject> =>
      this.#deadlines.within(this.#setup.config().timeoutMs, signal, (deadline, restart) => {
        const report: RequestOptions["onProgress"] = (progress) => {
          restart();
          onProgress?.(progress);
        };
        const session = this.#session as Session;
        const options = { signal: deadline, onProgress: isCall ? report : undefined };
        return isCall && this.#taskTools.has(params.name)
          ? callAsTask(session, params, options)
          : session.request(method, params, options);
      });
    // A tool call that may have run is never repeated.
    const request = isCall ? send() : patiently(send, signal);
    this.#requests.add(request);
    return request.finally(() => this.#requests.delete(request));
  }

  /** Keeps a call's passwords out of the logs, and out of whatever the server repeats. */
  #rememberPasswords({ name, arguments: args }: JsonObject): void {
    const schema = this.#tools.find((tool) => tool.name === name)?.inputSchema;

    maskPasswords(objectOr(args), schema, (password) => {
      this.#secrets.shown.add(password);

      return password;
    });
  }

  tellRootsChanged(): void {
    this.#session?.tellRootsChanged?.().catch(() => {});
  }

  async readCatalog(signal: AbortSignal): Promise<Catalog> {
    const { capabilities, instructions, protocol, version } = this.#session as Session;
    const list = async (key: string, until: AbortSignal): Promise<Paged> =>
      capabilities[key]
        ? readPages(key, (params) => this.request(`${key}/list`, params, { signal: until }))
        : { items: [] };
    const tools = await list("tools", signal);
    this.#taskTools = new Set(tools.items.filter(needsTask).map((tool) => objectOr(tool).name));
    const prompts = await this.#deadlines
      .within(PROMPTS_MS, signal, (deadline) => list("prompts", deadline))
      .catch((error: unknown): Paged => {
        const { summary, cause } = this.explain(error, true).problem;
        return { items: [], warning: `Its prompts could not be listed: ${cause ?? summary}` };
      });
    const signedIn = await this.#isSignedIn();
    const warnings = [tools.warning, prompts.warning].filter((warning) => warning !== undefined);
    const [known, text] = [this.#setup.known(), JSON.stringify(tools.items)];
    // A tool's name or allowed values are not masked. The digest of a list with a secret there could be used to guess it.
    const holdsSecret = this.#secrets.saved.knownWords(text) !== text;
    const listedAs = holdsSecret ? undefined : hash("sha256", CLIENT_INFO.version + text);
    const usable =
      listedAs && known?.listedAs === listedAs && known.warnings.length === 0
        ? known.tools
        : await readTools(this.#setup.name, tools.items, warnings, known?.tools ?? []);
    if (this.#hasEnded) throw new Error("the connection closed");
    this.#tools = usable;
    return {
      tools: usable,
      listedAs,
      prompts: readPrompts(prompts.items),
      instructions: instructions?.trim() || undefined,
      capabilities,
      protocol,
      version: shorten(stringOr(version) ?? "", 80) || undefined,
      warnings,
      signedIn,
    };
  }

  async #isSignedIn(): Promise<true | undefined> {
    const target = this.#target;
    if (!target || target.kind === "stdio" || target.auth.kind !== "oauth") return undefined;
    if (target.auth.settings.grantType === "client_credentials") return undefined;
    const credentials = new Credentials(this.#setup.scope.places, this.#setup.name, target.url);
    return (await credentials.read().catch(() => undefined))?.tokens ? true : undefined;
  }

  /** The target as it is written, and so safe to show, with the way of signing in that its variables chose. */
  #written(): Target {
    const [{ target }, resolved] = [this.#setup.config(), this.#target];
    return "auth" in target && resolved && "auth" in resolved
      ? { ...target, auth: resolved.auth }
      : target;
  }

  /** The state that an error leaves the server in, with a problem that is safe to show. */
  explain(error: unknown, starting: boolean = false): Trouble {
    const target = this.#written();
    if (!starting && isRejection(error)) {
      // The model corrects its call from the server's words, so they stay whole.
      const cause = shorten(printable(wordsOf(error).slice(0, 4 * LONGEST_ERROR)), LONGEST_ERROR);
      return { kind: "failed", problem: unexplained(cause, starting) };
    }
    const [placeholder] = starting ? unfilledPlaceholders(target) : [];
    const found = this.#diagnose(error, starting);
    const problem =
      placeholder && !found.fix
        ? {
            ...found,
            next: `${placeholder.summary}. ${placeholder.next}`,
            missingVariable: undefined,
            explainedBy: placeholder.summary,
          }
        : found;
    // Stderr and the bodies of HTTP errors are no messages, so the wire has not masked them.
    const safe = (text: string): string =>
      shorten(this.#secrets.shown.all(printable(firstLine(text).slice(0, 8192))), 400);
    const kind = target.kind !== "stdio" && wantsSignIn(error, target) ? "needs-auth" : "failed";
    const { summary, cause } = problem;
    return { kind, problem: { ...problem, summary: safe(summary), cause: cause && safe(cause) } };
  }

  #diagnose(error: unknown, starting: boolean): Problem {
    const target = this.#written();
    const failure = causesOf(error).find((cause) => cause instanceof Failure);
    if (failure) return failure.problem;
    if (error instanceof TimeoutError) {
      const bridge =
        starting &&
        target.kind === "stdio" &&
        this.#process &&
        explainBridge(this.#process.tail, target);
      if (bridge) return bridge;
      const unit = this.#setup.scope.source.millisecondTimeouts
        ? " In .mcp.json, one of 1000 or more is read as milliseconds."
        : "";
      const next = `If it is only slow, raise "timeout".${unit}${starting ? "" : " The request may still have run."}`;
      return {
        summary: error.message,
        cause: starting ? this.#process?.tail.at(-1) : undefined,
        next,
      };
    }
    const known =
      target.kind === "stdio"
        ? ((this.#process &&
            explainExit(
              this.#process,
              starting,
              this.#setup.config().lifecycle === "keep-alive",
            )) ??
          explainSpawn(error, target, (this.#target?.kind === "stdio" && this.#target.cwd) || "."))
        : explainHttp(error, target, this.#setup.signInHelp);
    if (known) return known;
    if (!starting && this.#wasClosed)
      return {
        summary: "The server was stopped or restarted during the request",
        next: "The request may still have run.",
      };
    return unexplained(wordsOf(error), starting);
  }

  async close(): Promise<void> {
    this.#wasClosed = true;
    await this.#session?.close().catch(() => {});
  }

  /** Resolves once the requests under way have ended, however they end. */
  async drained(): Promise<void> {
    await Promise.allSettled(this.#requests);
  }
}

function unexplained(cause: string, starting: boolean): Problem {
  return {
    summary: starting ? "Could not connect" : "The request failed",
    cause,
    next: "Its logs may say more.",
  };
}

/** The server's message, and the reason that some put in `data`. */
function wordsOf(error: unknown): string {
  const message = messageOf(error).replace(/^(?:MCP error -?\d+: )+/, "");
  const data = isRejection(error) ? (error as { data?: unknown }).data : undefined;
  const reason = stringOr(data) ?? JSON.stringify(data ?? {});
  return reason === "{}" || message.includes(reason) ? message : `${message} ${reason}`;
}

/** Repeats what is safe to repeat after a passing HTTP fault, waiting as long as the server asks. */
async function patiently<T>(work: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await work();
    } catch (error) {
      const delay = retryDelay(error, failures);
      if (delay === undefined) throw error;
      await sleep(delay, undefined, { signal });
    }
  }
}
