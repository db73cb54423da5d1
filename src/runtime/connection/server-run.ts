import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { resolveRoots, resolveTarget } from "../../config/resolve.ts";
import { STATELESS_REVISION } from "../../config/schema.ts";
import type { StdioTarget, Target } from "../../config/server.ts";
import { maskPasswords } from "../../secrets/passwords.ts";
import type { Catalog, IsSameTool, Tool } from "../../shared/catalog.ts";
import { findToolByName } from "../../shared/catalog.ts";
import { isEmptyValue, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { getSkillsCapability } from "../../shared/skills.ts";
import { shorten, toPrintable } from "../../shared/text.ts";
import { Credentials } from "../auth/credentials.ts";
import { readPrompts, readTools } from "../catalog/listing.ts";
import { type PagedList, readPages } from "../catalog/pages.ts";
import { readSkills } from "../catalog/skill-entries.ts";
import { bringFilesToKnownFolder } from "../launch/data-folders.ts";
import { type NpxPlan, planNpxStart } from "../launch/npx-plan.ts";
import { findDamage } from "../launch/npx-repair.ts";
import { prepareNpxStart, type StartMode } from "../launch/npx-start.ts";
import { createAuthorizer } from "./authorize.ts";
import { Deadlines } from "./deadlines.ts";
import { explainError, type FailureState } from "./diagnose.ts";
import { chooseRetryDelay, isSpawnError, TimeoutError } from "./errors.ts";
import { createAuthorizedFetch } from "./http-fetch.ts";
import { findSignInPage, offerSignInPage } from "./mcp-remote.ts";
import { type Negotiation, negotiateHttp, negotiateStdio } from "./negotiate.ts";
import {
  describeLogMessage,
  describeMessage,
  identifyExchange,
  keepWhole,
} from "./protocol-log.ts";
import type { Secrets } from "./secrets.ts";
import { CLIENT_INFO, type RequestOptions, type Session, type SessionHooks } from "./session.ts";
import type { ConnectionSetup } from "./setup.ts";
import { StdioTransport } from "./stdio.ts";
import { findTask, needsTask, Task } from "./tasks.ts";

/** A server that is slow to list its prompts or skills must not hold its tools back for long. */
const EXTRA_LIST_MS = 5000;

const digestToolList = (text: string): string => hash("sha256", CLIENT_INFO.version + text);

export interface ServerRunEvents {
  /** Called when the install of its package begins, and again when that has ended. */
  onInstalling(isInstalling: boolean): void;
  onListChanged(): void;
  onClose(): void;
}

/**
 * One run of a server, from start to close. This module imports the SDK, so it is loaded only when
 * a server is first needed.
 */
export class ServerRun {
  readonly #setup: ConnectionSetup;
  readonly #secrets: Secrets;
  readonly #events: ServerRunEvents;
  readonly #deadlines = new Deadlines();
  readonly #requests = new Set<Promise<unknown>>();
  readonly #tasks = new Set<Task>();
  /** With its values resolved. It may contain secrets, so it must never be shown. */
  #target: Target | undefined;
  #process: StdioTransport | undefined;
  #session: Session | undefined;
  #taskTools = new Set<unknown>();
  #tools: Tool[] = [];
  /** Of the list that `#tools` was read from. */
  #toolsDigest: string | undefined;
  #logLevel: unknown;
  #hasEnded = false;
  #wasClosed = false;

  constructor(setup: ConnectionSetup, secrets: Secrets, events: ServerRunEvents) {
    this.#setup = setup;
    this.#secrets = secrets;
    this.#events = events;
  }

  async open(stop: AbortSignal, mode: StartMode): Promise<void> {
    const setup = this.#setup;

    const target = await this.#secrets.resolve((resolver) => {
      // With no roots a server may fall back to wider folders, so invalid roots stop the start.
      resolveRoots(setup.config().roots || [], setup.scope, resolver);

      return resolveTarget(setup.config().target, setup.scope, resolver);
    }, stop);

    this.#target = target;

    const written = setup.config().target as StdioTarget;
    const plan = target.kind === "stdio" && planNpxStart(target, written, setup.scope);

    if (target.kind === "stdio" && !plan && mode !== "trial")
      await bringFilesToKnownFolder(written, setup.scope);

    this.#session = await (plan
      ? this.#openNpxServer(plan, stop, mode)
      : this.#connect(target, stop));
  }

  #connect(target: Target, stop: AbortSignal): Promise<Session> {
    const { stateless, timeoutMs } = this.#setup.config();

    const connect = (signal: AbortSignal): Promise<Session> => {
      const negotiation = { hooks: this.#createHooks(), stateless, signal };
      if (target.kind === "stdio") return this.#openProcess(target, negotiation);

      const fetch = createAuthorizedFetch(
        target,
        createAuthorizer(this.#setup, target, this.#secrets),
      );

      return negotiateHttp(target, fetch, negotiation);
    };

    return withRetries(() => this.#deadlines.within(timeoutMs, stop, connect), stop);
  }

  /** An install doesn't count toward the server's timeout. */
  async #openNpxServer(plan: NpxPlan, stop: AbortSignal, mode: StartMode): Promise<Session> {
    const direct = await prepareNpxStart(plan, {
      mode,
      scope: this.#setup.scope,
      timeoutMs: this.#setup.config().timeoutMs,
      signal: stop,
      onInstalling: this.#events.onInstalling,
      onStderr: (line) => this.#logStderr(line),
    });

    // The package is installed by now, so npx need not wait for its registry.
    const startThroughNpx = (): Promise<Session> =>
      this.#connect(plan.withOptions(["--prefer-offline"], true), stop).catch((error: unknown) => {
        const damage = this.#process?.exit && findDamage(plan, this.#process.tail);

        throw damage ? new Failure(damage.summary, damage.next, damage) : error;
      });

    if (!direct) return startThroughNpx();

    return this.#connect(direct, stop).catch((error: unknown) => {
      const hasEnded = this.#process?.exit !== undefined || isSpawnError(error);
      if (stop.aborted || !hasEnded) throw error;

      return startThroughNpx();
    });
  }

  #logStderr(line: string): void {
    this.#setup.onLog("stderr", () => ({
      text: this.#secrets.forLogs.redactAllSecrets(toPrintable(line)),
    }));
  }

  async #openProcess(target: StdioTarget, negotiation: Negotiation): Promise<Session> {
    const { scope, capabilities, answer } = this.#setup;
    const giveUp = new AbortController();
    const startEnded = new AbortController();

    const waitForSignIn = async (page: string): Promise<void> => {
      await this.#deadlines
        .whilePaused(() => offerSignInPage(page, answer, startEnded.signal))
        .catch(() => {});

      if (!startEnded.signal.aborted) giveUp.abort(new TimeoutError("No sign-in"));
    };

    const onStderr = (line: string): void => {
      this.#logStderr(line);

      const page = findSignInPage(this.#process?.tail ?? [], target);
      if (page && capabilities.elicitation && !startEnded.signal.aborted) void waitForSignIn(page);
    };

    const launch = (): StdioTransport => {
      this.#process = new StdioTransport(target, scope.places.env, onStderr);
      return this.#process;
    };

    const signal = AbortSignal.any([negotiation.signal, giveUp.signal]);

    return negotiateStdio(launch, { ...negotiation, signal }).finally(() => startEnded.abort());
  }

  get isStateless(): boolean {
    return this.#session?.protocol === STATELESS_REVISION;
  }

  #createHooks(): SessionHooks {
    const { capabilities, answer, onLog, onRelayedNotification } = this.#setup;
    const { forLogs: shown } = this.#secrets;

    return {
      capabilities,
      secrets: this.#secrets,
      onRequest: (...request) => this.#deadlines.whilePaused(() => answer(...request)),
      onTraffic: (direction, message) =>
        onLog("protocol", () => ({
          text: describeMessage(direction, message, shown),
          exchange: identifyExchange(direction, message),
          whole: keepWhole(message, shown),
        })),
      onClose: () => {
        this.#hasEnded = true;
        this.#events.onClose();
      },
      onNotification: (method, params) => {
        if (method === "notifications/message") {
          onLog("server log", () => ({ text: describeLogMessage(params) }));
          onRelayedNotification?.(method, params);
        }

        if (/^notifications\/(?:resources|elicitation)\//.test(method))
          onRelayedNotification?.(method, params);

        // Skills have no notification of their own.
        const mayConcernSkills =
          method === "notifications/resources/list_changed" &&
          getSkillsCapability(this.#session?.capabilities);

        if (mayConcernSkills || /^notifications\/(?:tools|prompts)\/list_changed$/.test(method))
          this.#events.onListChanged();
      },
    };
  }

  request(
    method: string,
    ownParams: JsonObject,
    { signal, onProgress, onTask, requester }: RequestOptions,
  ): Promise<JsonObject> {
    const isCall = method === "tools/call";
    const params = isEmptyValue(requester?.meta)
      ? ownParams
      : { ...ownParams, _meta: requester?.meta };

    if (isCall) this.#rememberPasswords(params);
    if (method === "logging/setLevel") this.#logLevel = ownParams.level;
    else if (requester?.logLevel) this.#setLogLevel(requester.logLevel);

    const send = (): Promise<JsonObject> =>
      this.#deadlines.within(this.#setup.config().timeoutMs, signal, (deadline, restart) => {
        const session = this.#session as Session;
        if (!isCall)
          return session.request(method, params, { signal: deadline, onProgress, requester });

        const options: RequestOptions = {
          signal: deadline,
          requester,
          onTask,
          onProgress(progress) {
            restart();
            onProgress?.(progress);
          },
        };

        return this.#callTool(params, options, restart);
      });

    // A tool call that may have run is never repeated.
    const request = isCall ? send() : withRetries(send, signal);

    this.#requests.add(request);

    return request.finally(() => this.#requests.delete(request));
  }

  async #callTool(
    params: JsonObject,
    options: RequestOptions,
    extendTimeout: (extraMs: number) => void,
  ): Promise<JsonObject> {
    const session = this.#session as Session;
    const requestsTask = this.#taskTools.has(params.name) && !this.isStateless;
    const answer = await session.request(
      "tools/call",
      requestsTask ? { ...params, task: {} } : params,
      options,
    );

    const created = findTask(answer, requestsTask);
    if (!created) return answer;

    const task = new Task(session, created, options, extendTimeout);
    this.#tasks.add(task);

    return task.waitForResult(requestsTask).finally(() => {
      void task.end().then(() => this.#tasks.delete(task));
    });
  }

  /** The next request doesn't wait for this, since a server that never answers it must still be usable. */
  #setLogLevel(level: string): void {
    if (level === this.#logLevel || !this.#session?.capabilities.logging) return;

    this.request("logging/setLevel", { level }, {}).catch(() => {});
  }

  /** Keeps a call's passwords out of the logs, and out of whatever the server repeats. */
  #rememberPasswords({ name, arguments: args }: JsonObject): void {
    const schema = findToolByName(this.#tools, name)?.inputSchema;

    maskPasswords(objectOr(args), schema, (password) => {
      this.#secrets.forLogs.add(password);

      return password;
    });
  }

  notifyRootsChanged(): void {
    this.#session?.notifyRootsChanged?.().catch(() => {});
  }

  async readCatalog(signal: AbortSignal): Promise<Catalog> {
    const { capabilities, instructions, protocol, version } = this.#session as Session;
    const listedTools = await this.#list("tools", signal);

    this.#taskTools = new Set(
      listedTools.items.filter(needsTask).map((tool) => objectOr(tool).name),
    );

    const [prompts, skills] = await Promise.all([
      this.#listExtra("prompts", signal),
      this.#listExtra("skills", signal),
    ]);
    const signedIn = await this.#isSignedIn();

    const warnings = [listedTools.warning, prompts.warning, skills.warning].filter(
      (warning) => warning !== undefined,
    );

    const { tools, listedAs, digest } = await this.#parseTools(listedTools.items, warnings);
    if (this.#hasEnded) throw new Error("the connection closed");

    this.#tools = tools;
    this.#toolsDigest = digest;

    return {
      tools,
      listedAs,
      prompts: readPrompts(prompts.items),
      ...(skills.items.length > 0 && { skills: readSkills(skills.items, warnings) }),
      instructions: instructions?.trim() || undefined,
      capabilities,
      protocol,
      version: shorten(stringOr(version) ?? "", 80) || undefined,
      warnings,
      signedIn,
    };
  }

  /** Cheaper than `readCatalog`, which also lists prompts and skills. The tools' order doesn't count. */
  async listsSameTools(isSame: IsSameTool, signal: AbortSignal): Promise<boolean> {
    const { items } = await this.#list("tools", signal);
    if (digestToolList(JSON.stringify(items)) === this.#toolsDigest) return true;

    const listed = await readTools(this.#setup.name, items, [], this.#tools);
    const isKnown = (tool: Tool): boolean => {
      const known = findToolByName(this.#tools, tool.name);

      return known !== undefined && isSame(known, tool);
    };

    return listed.length === this.#tools.length && listed.every(isKnown);
  }

  async #list(kind: "tools" | "prompts" | "skills", signal: AbortSignal): Promise<PagedList> {
    const { capabilities } = this.#session as Session;
    const isOffered = kind === "skills" ? getSkillsCapability(capabilities) : capabilities[kind];
    if (!isOffered) return { items: [] };

    return readPages(kind, (params) => this.request(`${kind}/list`, params, { signal }));
  }

  /** A failure is only a warning, because the tools work without these lists. */
  async #listExtra(kind: "prompts" | "skills", signal: AbortSignal): Promise<PagedList> {
    try {
      return await this.#deadlines.within(EXTRA_LIST_MS, signal, (deadline) =>
        this.#list(kind, deadline),
      );
    } catch (error) {
      const { summary, cause } = this.explain(error, true).problem;
      return { items: [], warning: `Its ${kind} could not be listed: ${cause ?? summary}` };
    }
  }

  /** Reuses the known tools when the list has not changed. Otherwise it may add to `warnings`. */
  async #parseTools(
    items: PagedList["items"],
    warnings: string[],
  ): Promise<Pick<Catalog, "tools" | "listedAs"> & { digest: string }> {
    const known = this.#setup.knownCatalog();
    const text = JSON.stringify(items);
    const digest = digestToolList(text);

    // Names and allowed values are not masked, and a digest would let someone guess a secret in
    // them.
    const hasSecret = this.#secrets.forDescriptions.redactKnownWords(text) !== text;
    const listedAs = hasSecret ? undefined : digest;

    const isUnchanged = listedAs !== undefined && known?.listedAs === listedAs;
    if (isUnchanged && known.warnings.length === 0) return { tools: known.tools, listedAs, digest };

    const tools = await readTools(this.#setup.name, items, warnings, known?.tools ?? []);

    return { tools, listedAs, digest };
  }

  async #isSignedIn(): Promise<true | undefined> {
    const target = this.#target;
    if (!target || target.kind === "stdio" || target.auth.kind !== "oauth") return undefined;
    if (target.auth.settings.grantType === "client_credentials") return undefined;

    const credentials = new Credentials(this.#setup.scope.places, this.#setup.name, target.url);
    const signIn = await credentials.read().catch(() => undefined);

    return signIn?.tokens ? true : undefined;
  }

  explain(error: unknown, isStarting: boolean = false): FailureState {
    return explainError(error, {
      setup: this.#setup,
      secrets: this.#secrets,
      resolvedTarget: this.#target,
      stdio: this.#process,
      isStarting,
      wasClosed: this.#wasClosed,
    });
  }

  async close(): Promise<void> {
    this.#wasClosed = true;

    // A remote task would outlive the session.
    if (this.#tasks.size > 0) await Promise.all([...this.#tasks].map((task) => task.end()));

    await this.#session?.close().catch(() => {});
  }

  /** Resolves when every open request has succeeded or failed. */
  async waitForRequests(): Promise<void> {
    await Promise.allSettled(this.#requests);
  }
}

/** Retries after a temporary HTTP failure. `work` must be safe to repeat. */
async function withRetries<T>(work: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await work();
    } catch (error) {
      const delay = chooseRetryDelay(error, failures);
      if (delay === undefined) throw error;

      await sleep(delay, undefined, { signal });
    }
  }
}
