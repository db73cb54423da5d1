import type { ExtensionAPI, ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { type ActiveServer, isActive } from "../../config/server.ts";
import { getStateProblem } from "../../config/state.ts";
import { listPossibleExposures } from "../../policy/exposure.ts";
import type { ServerStarter } from "../../runtime/interfaces.ts";
import { GATEWAY } from "../../runtime/tools/gateway-declaration.ts";
import { lacksTool, listServersVisibleToModel } from "../../runtime/tools/offer.ts";
import { objectOr, stringOr } from "../../shared/json.ts";
import { toNamespace } from "../../shared/naming.ts";
import { describeProblem } from "../../shared/problem.ts";
import { createPiNamespace } from "./definitions.ts";
import type { ToolSet } from "./tool-set.ts";

const FIRST_PROMPT_WAIT_MS = 10_000;
/** How Pi's error begins when arguments don't fit a tool's schema. */
const INVALID_ARGUMENTS = "Validation failed";
/** The ways in which a codemode script can look through every server's tools. */
const SEARCHES_TOOLS = /\b(?:api|searchTools)\s*\(|ALL_TOOLS/;

export const hasIndirectTools = ({ config }: ActiveServer): boolean =>
  !listPossibleExposures(config.policy).isDisjointFrom(new Set(["codemode", "deferred"]));

const getNames = (servers: { name: string }[]): string[] => servers.map(({ name }) => name);

/** Codemode matches names without case or punctuation. */
const keepLettersAndDigits = (text: string): string => text.toLowerCase().replace(/[^a-z0-9]/g, "");

/** Makes sure that the model has a way to each tool, and that the tool is there by the time it is needed. */
export class Discovery {
  readonly #pi: ExtensionAPI;
  readonly #manager: ServerStarter;
  readonly #tools: ToolSet;
  /** The connection attempts that Pi has been told to wait for. */
  readonly #announced = new Map<string, number>();
  #activatedHelpers = "";
  /** The `connecting` states that we have waited for, so that one start delays only one prompt. */
  readonly #waitedFor = new WeakSet<object>();

  constructor(pi: ExtensionAPI, manager: ServerStarter, tools: ToolSet) {
    this.#pi = pi;
    this.#manager = manager;
    this.#tools = tools;
  }

  /** Since 1.10, Pi can be told that a server's tools are on their way. */
  get #canAnnounce(): boolean {
    return typeof this.#pi.registerPendingNamespace === "function";
  }

  /** Servers that may still bring tools which Pi doesn't have. */
  #listUncachedServers(): ActiveServer[] {
    const servers = this.#manager.servers().filter(isActive);

    return servers.filter(
      ({ catalog, state }) => !catalog && (state.kind === "idle" || state.kind === "connecting"),
    );
  }

  sync(): void {
    if (this.#canAnnounce)
      for (const server of this.#listUncachedServers().filter(hasIndirectTools))
        this.#announce(server);

    if (this.#listWantedHelpers().join() !== this.#activatedHelpers) this.activateHelperTools();
  }

  /** Tells Pi that a server is starting, so that a script which uses it waits for its tools. */
  #announce(server: ActiveServer): void {
    const { name, state, attempt } = server;
    if (state.kind !== "connecting" || this.#announced.get(name) === attempt) return;

    this.#announced.set(name, attempt);

    const ready = this.#manager.connect(name).then(() => this.#tools.waitForRegistration([name]));
    ready.catch(() => {});
    this.#pi.registerPendingNamespace(createPiNamespace(server), ready);
  }

  /** Pi's own tools that the model needs in order to reach the tools that aren't direct. */
  #listWantedHelpers(): string[] {
    const { exposures } = this.#tools;
    const { autoEnableCodemode = true } = this.#manager.store.getState().settings;
    const helpers: string[] = [];

    if (exposures.has("codemode") && autoEnableCodemode) helpers.push("codemode");
    if (exposures.has("deferred")) helpers.push("tool_search");

    return helpers;
  }

  activateHelperTools(): void {
    const wanted = this.#listWantedHelpers();
    const active = this.#pi.getActiveTools();
    this.#activatedHelpers = wanted.join();
    if (wanted.every((name) => active.includes(name))) return;

    // Another extension's tool of the same name counts only if it says that it reaches tools.
    const found = this.#pi
      .getAllTools()
      .filter(
        ({ name, reachesTools }) => wanted.includes(name) && reachesTools && !active.includes(name),
      );
    if (found.length > 0) this.#pi.setActiveTools([...active, ...found.map(({ name }) => name)]);
  }

  /** Some tools are not declared, and nothing is active that reaches them. */
  hasUnreachableTools(): boolean {
    const { exposures } = this.#tools;
    const canReachTools = this.#pi
      .getActiveTools()
      .some((name) => ["codemode", "tool_search", GATEWAY.name].includes(name));

    return !canReachTools && (exposures.has("codemode") || exposures.has("deferred"));
  }

  /**
   * Waits for starting servers that have direct tools, since those belong in the next request.
   * One slow server must not delay the request for long, so this gives up and returns false.
   */
  async waitForDirectTools(): Promise<boolean> {
    const servers = this.#listUncachedServers().filter(
      ({ config, state }) =>
        state.kind === "connecting" &&
        listPossibleExposures(config.policy).has("direct") &&
        !this.#waitedFor.has(state),
    );

    for (const { state } of servers) this.#waitedFor.add(state);
    if (servers.length === 0) return true;

    const deadline = AbortSignal.timeout(FIRST_PROMPT_WAIT_MS);
    await this.#manager.connectAll(servers, deadline);
    await this.#tools.waitForRegistration(getNames(servers), deadline);

    return !deadline.aborted;
  }

  /** Before a search, a script or a listing of resources, connects the servers that it needs and Pi doesn't know. */
  async prepareForCall(event: ToolCallEvent, signal: AbortSignal | undefined): Promise<void> {
    const script = event.toolName === "codemode" && stringOr(objectOr(event.input).code);
    if (script) await this.lookForNewTools(script, signal);

    const uncached = this.#filterNeededServers(event, this.#listUncachedServers());
    if (uncached.length > 0) await this.#manager.connectAll(uncached, signal);

    if (this.#tools.registrar.isBusy) {
      const cached = this.#manager
        .servers()
        .filter(isActive)
        .filter(({ catalog }) => catalog);
      const needed = this.#filterNeededServers(event, cached);

      await this.#tools.waitForRegistration(getNames(needed), signal);
    }

    if (script) await this.#startScriptServers(script);
  }

  /** If the text names a tool such as `mcp__db__new` that we don't know, lists db's tools again. */
  async lookForNewTools(text: string, signal: AbortSignal | undefined): Promise<void> {
    const names = [...new Set(text.match(/\bmcp__\w+__\w+/g))];
    const lacksNamedTool = (server: ActiveServer): boolean =>
      names.some(
        (name) => name.startsWith(`${toNamespace(server.name)}__`) && lacksTool(server, name),
      );

    await this.#refreshServers(lacksNamedTool, signal);
  }

  /**
   * Pi checks a call against our list of tools before we see the call. That list may be a stale one
   * from the cache, so after an error we fetch the server's own for the model's next try.
   */
  async refreshAfterError(
    toolName: string,
    error: string,
    signal: AbortSignal | undefined,
  ): Promise<void> {
    await this.lookForNewTools(toolName === "codemode" ? error : toolName, signal);
    if (!error.startsWith(INVALID_ARGUMENTS)) return;

    await this.#refreshServers(
      ({ name, state }) => state.kind === "idle" && toolName.startsWith(`${toNamespace(name)}__`),
      signal,
    );
  }

  async #refreshServers(
    isOutdated: (server: ActiveServer) => boolean,
    signal: AbortSignal | undefined,
  ): Promise<void> {
    const outdated = listServersVisibleToModel(this.#manager.store.getState()).filter(isOutdated);
    if (outdated.length === 0) return;

    await Promise.allSettled(outdated.map(({ name }) => this.#manager.refresh(name, signal)));
    await this.#tools.waitForRegistration(getNames(outdated), signal);
  }

  /** Starts the servers that a script calls while Pi is still setting up its sandbox, to save time. */
  async #startScriptServers(script: string): Promise<void> {
    const idle = this.#manager
      .servers()
      .filter(({ name, state }) => state.kind === "idle" && script.includes(toNamespace(name)));
    if (idle.length === 0) return;

    const tools = await this.#tools.reachable(getNames(idle));
    const calledTools = tools.filter(({ name }) => script.includes(`tools.${name}(`));
    const calledServers = new Set(calledTools.map(({ server }) => server));

    void this.#manager.connectAll(idle.filter(({ name }) => calledServers.has(name)));
  }

  /** Pi tells a script only that a tool doesn't exist. This says why, for the servers that `error` names. */
  explainMissing(error: string): string[] {
    return this.#manager.servers().flatMap(({ name, state, catalog, hold }) => {
      const problem = catalog && !hold ? undefined : getStateProblem(state);
      if (!problem || !error.includes(`tools.${toNamespace(name)}__`)) return [];

      return `The MCP server "${name}" has no tools: ${describeProblem(problem)}`;
    });
  }

  /** Which of these servers must have their tools in Pi before this call runs. */
  #filterNeededServers(
    { toolName, input }: ToolCallEvent,
    servers: ActiveServer[],
  ): ActiveServer[] {
    if (servers.length === 0) return [];

    const args = objectOr(input);
    if (toolName.startsWith("list_mcp_resource")) return args.server ? [] : servers;

    const piTool = this.#pi.getAllTools().find(({ name }) => name === toolName);
    const reachedTools = piTool?.reachesTools?.(args);
    if (reachedTools === undefined) return [];
    if (reachedTools === "all") return servers.filter(hasIndirectTools);

    const script = stringOr(args.code) ?? "";
    const text = keepLettersAndDigits(`${script} ${reachedTools.join(" ")}`);
    const isNamed = ({ name }: { name: string }): boolean =>
      text.includes(keepLettersAndDigits(name));
    const searchesAll = SEARCHES_TOOLS.test(script) && !this.#manager.servers().some(isNamed);

    // A script waits for an announced server by itself, and only if it gets as far as using it.
    const isAnnounced = (server: ActiveServer): boolean =>
      this.#canAnnounce && server.state.kind === "connecting" && hasIndirectTools(server);

    return servers.filter((server) => !isAnnounced(server) && (searchesAll || isNamed(server)));
  }
}
