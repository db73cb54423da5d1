import type { ExtensionAPI, ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { type ActiveServer, isActive } from "../../config/server.ts";
import { getStateProblem } from "../../config/state.ts";
import { listPossibleExposures } from "../../policy/exposure.ts";
import type { Starting } from "../../runtime/interfaces.ts";
import { GATEWAY } from "../../runtime/tools/gateway-declaration.ts";
import { lacksTool, visibleServers } from "../../runtime/tools/offer.ts";
import { objectOr, stringOr } from "../../shared/json.ts";
import { toNamespace } from "../../shared/naming.ts";
import { describeProblem } from "../../shared/problem.ts";
import { createPiNamespace } from "./definitions.ts";
import type { ToolSet } from "./tool-set.ts";

const FIRST_PROMPT_WAIT_MS = 10_000;
/** How Pi's error begins when arguments don't fit a tool's schema. */
const INVALID_ARGUMENTS = "Validation failed";

export const hasIndirectTools = ({ config }: ActiveServer): boolean =>
  !listPossibleExposures(config.policy).isDisjointFrom(new Set(["codemode", "deferred"]));

const namesOf = (servers: { name: string }[]): string[] => servers.map(({ name }) => name);

/** Codemode matches names without case or punctuation. */
const lettersAndDigits = (text: string): string => text.toLowerCase().replace(/[^a-z0-9]/g, "");

/** Makes sure that the model has a way to each tool, and that the tool is there by the time it is needed. */
export class Discovery {
  readonly #pi: ExtensionAPI;
  readonly #manager: Starting;
  readonly #tools: ToolSet;
  /** The connection attempts that Pi has been told to wait for. */
  readonly #announced = new Map<string, number>();
  #activatedFor = "";
  /** Each start of a server holds up one prompt at most. */
  readonly #waitedFor = new WeakSet<object>();

  constructor(pi: ExtensionAPI, manager: Starting, tools: ToolSet) {
    this.#pi = pi;
    this.#manager = manager;
    this.#tools = tools;
  }

  /** Pi has pending namespaces from 1.10. */
  get #canAnnounce(): boolean {
    return typeof this.#pi.registerPendingNamespace === "function";
  }

  /** Servers that may still bring tools which Pi doesn't have. */
  #unlisted(): ActiveServer[] {
    const servers = this.#manager.servers().filter(isActive);
    return servers.filter(
      ({ catalog, state }) => !catalog && (state.kind === "idle" || state.kind === "connecting"),
    );
  }

  sync(): void {
    for (const server of this.#canAnnounce ? this.#unlisted().filter(hasIndirectTools) : []) {
      if (server.state.kind !== "connecting" || this.#announced.get(server.name) === server.attempt)
        continue;
      this.#announced.set(server.name, server.attempt);
      const ready = this.#manager
        .connect(server.name)
        .then(() => this.#tools.waitForRegistration([server.name]));
      ready.catch(() => {});
      this.#pi.registerPendingNamespace(createPiNamespace(server), ready);
    }
    if (this.#wanted().join() !== this.#activatedFor) this.activate();
  }

  #wanted(): string[] {
    const { exposures } = this.#tools;
    const { autoEnableCodemode = true } = this.#manager.store.getState().settings;
    return [
      ...(exposures.has("codemode") && autoEnableCodemode ? ["codemode"] : []),
      ...(exposures.has("deferred") ? ["tool_search"] : []),
    ];
  }

  activate(): void {
    const wanted = this.#wanted();
    const active = this.#pi.getActiveTools();
    this.#activatedFor = wanted.join();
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
  isStranded(): boolean {
    const { exposures } = this.#tools;
    const hasWay = this.#pi
      .getActiveTools()
      .some((name) => ["codemode", "tool_search", GATEWAY.name].includes(name));
    return !hasWay && (exposures.has("codemode") || exposures.has("deferred"));
  }

  /** Direct tools belong in the next request, but one slow server must not hold it up for long. False if it gave up. */
  async waitForDirectTools(): Promise<boolean> {
    const servers = this.#unlisted().filter(
      ({ config, state }) =>
        state.kind === "connecting" &&
        listPossibleExposures(config.policy).has("direct") &&
        !this.#waitedFor.has(state),
    );
    for (const { state } of servers) this.#waitedFor.add(state);
    if (servers.length === 0) return true;
    const patience = AbortSignal.timeout(FIRST_PROMPT_WAIT_MS);
    await this.#manager.connectAll(servers, patience);
    await this.#tools.waitForRegistration(namesOf(servers), patience);
    return !patience.aborted;
  }

  /** Before a search, a script or a listing of resources, connects the servers that it needs and Pi doesn't know. */
  async prepare(event: ToolCallEvent, signal: AbortSignal | undefined): Promise<void> {
    const script =
      event.toolName === "codemode" ? (stringOr(objectOr(event.input).code) ?? "") : "";
    await this.lookForNewTools(script, signal);
    const unlisted = this.#neededBy(event, this.#unlisted());
    await this.#manager.connectAll(unlisted, signal);
    if (this.#tools.registrar.isBusy) {
      const listed = this.#manager
        .servers()
        .filter(isActive)
        .filter(({ catalog }) => catalog);
      await this.#tools.waitForRegistration(namesOf(this.#neededBy(event, listed)), signal);
    }
    await this.#startAhead(script);
  }

  /** Lists the tools of a server again when the text has a name of that server's which isn't on its list. */
  async lookForNewTools(text: string, signal: AbortSignal | undefined): Promise<void> {
    const names = [...new Set(text.match(/\bmcp__\w+__\w+/g))];
    await this.#refresh(
      (server) =>
        names.some(
          (name) => name.startsWith(`${toNamespace(server.name)}__`) && lacksTool(server, name),
        ),
      signal,
    );
  }

  /** Pi checks a call against the list before we see it. If that list was the cache's, the next try gets the server's. */
  async afterError(
    toolName: string,
    error: string,
    signal: AbortSignal | undefined,
  ): Promise<void> {
    await this.lookForNewTools(toolName === "codemode" ? error : toolName, signal);
    if (!error.startsWith(INVALID_ARGUMENTS)) return;
    await this.#refresh(
      ({ name, state }) => state.kind === "idle" && toolName.startsWith(`${toNamespace(name)}__`),
      signal,
    );
  }

  async #refresh(
    isOutdated: (server: ActiveServer) => boolean,
    signal: AbortSignal | undefined,
  ): Promise<void> {
    const outdated = visibleServers(this.#manager.store.getState()).filter(isOutdated);
    if (outdated.length === 0) return;
    await Promise.allSettled(outdated.map(({ name }) => this.#manager.refresh(name, signal)));
    await this.#tools.waitForRegistration(namesOf(outdated), signal);
  }

  /** The servers that a script calls start while Pi sets up its sandbox, not after. */
  async #startAhead(script: string): Promise<void> {
    const idle = this.#manager
      .servers()
      .filter(({ name, state }) => state.kind === "idle" && script.includes(toNamespace(name)));
    if (idle.length === 0) return;
    const called = (await this.#tools.reachable(namesOf(idle))).filter(({ name }) =>
      script.includes(`tools.${name}(`),
    );
    void this.#manager.connectAll(
      idle.filter(({ name }) => called.some(({ server }) => server === name)),
    );
  }

  /** Pi tells a script only that a tool doesn't exist. This says why, for the servers that `error` names. */
  explainMissing(error: string): string[] {
    return this.#manager.servers().flatMap(({ name, state, catalog, hold }) => {
      const problem = catalog && !hold ? undefined : getStateProblem(state);
      const isMissed = problem && error.includes(`tools.${toNamespace(name)}__`);
      return isMissed ? `The MCP server "${name}" has no tools: ${describeProblem(problem)}` : [];
    });
  }

  #neededBy({ toolName, input }: ToolCallEvent, among: ActiveServer[]): ActiveServer[] {
    if (among.length === 0) return [];
    const { code, server } = objectOr(input);
    if (toolName.startsWith("list_mcp_resource")) return server ? [] : among;
    const reach = this.#pi
      .getAllTools()
      .find(({ name }) => name === toolName)
      ?.reachesTools?.(objectOr(input));
    if (reach === undefined || reach === "all") return reach ? among.filter(hasIndirectTools) : [];
    const script = stringOr(code) ?? "";
    const text = lettersAndDigits(`${script} ${reach.join(" ")}`);
    const isNamed = ({ name }: { name: string }): boolean => text.includes(lettersAndDigits(name));
    const searchesAll =
      /\b(?:api|searchTools)\s*\(|ALL_TOOLS/.test(script) && !this.#manager.servers().some(isNamed);
    // A script waits for an announced server by itself, and only if it gets as far as using it.
    const isAnnounced = (each: ActiveServer): boolean =>
      this.#canAnnounce && each.state.kind === "connecting" && hasIndirectTools(each);
    return among.filter((each) => !isAnnounced(each) && (searchesAll || isNamed(each)));
  }
}
