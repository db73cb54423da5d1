import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { outputLimit } from "../../config/output-limit.ts";
import type { ActiveServer } from "../../config/server.ts";
import { problemIn } from "../../config/state.ts";
import { listPossibleExposures } from "../../policy/exposure.ts";
import type { Caller } from "../../runtime/calls/caller.ts";
import { ToolChanged } from "../../runtime/calls/calls.ts";
import { RequestFailure } from "../../runtime/connection/connection.ts";
import type { Calling, Requests, Roots } from "../../runtime/interfaces.ts";
import { toolRows } from "../../runtime/store/tools.ts";
import type { GatewayContext, Reachable } from "../../runtime/tools/gateway.ts";
import { type NamedTool, offerOf, visibleServers } from "../../runtime/tools/offer.ts";
import { toParameters, withParsedValues } from "../../runtime/tools/parameters.ts";
import { declarationText, effectOf } from "../../shared/catalog.ts";
import { saveOutput } from "../../shared/files/outputs.ts";
import { type JsonObject, stringOr } from "../../shared/json.ts";
import { Failure, messageOf } from "../../shared/problem.ts";
import { printable } from "../../shared/text.ts";
import { askThrough } from "./approval.ts";
import {
  declarationOf,
  GATEWAY_TOOLS,
  instructionsFor,
  obstaclesIn,
  type UnavailableTool,
  unavailableTool,
} from "./declarations.ts";
import type { Exchange } from "./exchange.ts";
import { ServedNames } from "./names.ts";
import type { Switchboard } from "./question-router.ts";
import { servedResult, textBlock } from "./results.ts";

/** How long these clients wait for a list of tools before their first request. The others wait for 30 s or more. */
const PATIENCE_MS: [client: RegExp, ms: number][] = [
  [/codex/i, 500],
  [/claude/i, 1500],
  [/^/, 10_000],
];

export const patienceOf = (client: string = ""): number =>
  PATIENCE_MS.find(([name]) => name.test(client))?.[1] ?? 0;

let gatewayModule: Promise<typeof import("../../runtime/tools/gateway.ts")> | undefined;

/** Not at the start, which must be quick, nor at each call, since even a repeated import takes its time. */
function loadGateway(): NonNullable<typeof gatewayModule> {
  gatewayModule ??= import("../../runtime/tools/gateway.ts");
  return gatewayModule;
}

export interface ToolOptions {
  /** Every tool is declared, and there is no gateway. */
  isAllDirect: boolean;
  /** Many clients may come. */
  isShared: boolean;
}

/** The tools that a client sees, and their calls. */
export class ServedTools {
  readonly #manager: Calling & Requests & Roots;
  readonly #switchboard: Switchboard;
  readonly #options: ToolOptions;
  readonly #names = new ServedNames();
  #known: { servers: unknown; tools: Map<string, NamedTool> } | undefined;

  constructor(manager: Calling & Requests & Roots, switchboard: Switchboard, options: ToolOptions) {
    this.#manager = manager;
    this.#switchboard = switchboard;
    this.#options = options;
  }

  /** By name. It is worked out once for each state of the servers. */
  #byName(): Map<string, NamedTool> {
    const state = this.#manager.store.getState();
    if (this.#known?.servers !== state.servers) {
      const all = offerOf(state, this.#names).servers.flatMap(({ tools }) => tools);
      const open = all.filter(({ exposure }) => exposure !== "hidden");
      this.#known = {
        servers: state.servers,
        tools: new Map(open.map((each) => [each.name, each])),
      };
    }
    return this.#known.tools;
  }

  #reachable(): NamedTool[] {
    return [...this.#byName().values()];
  }

  #isDeclared = ({ exposure }: Pick<NamedTool, "exposure">): boolean =>
    exposure === "direct" || (this.#options.isAllDirect && exposure !== "hidden");

  #mayDeclare = ({ config }: ActiveServer): boolean =>
    this.#options.isAllDirect || listPossibleExposures(config.policy).has("direct");

  instructions(): string {
    const isDirect = (server: ActiveServer): boolean =>
      this.#options.isAllDirect || toolRows(server).some(this.#isDeclared);
    return instructionsFor(this.#manager.store.getState(), isDirect);
  }

  /** The gateway is there whenever some tool may be behind it, since not every client hears of a later list. */
  #offer(): { direct: NamedTool[]; hasGateway: boolean } {
    const tools = this.#reachable();
    const direct = tools.filter(this.#isDeclared);
    const isAllKnown = visibleServers(this.#manager.store.getState()).every(
      ({ catalog }) => catalog,
    );
    const isComplete = isAllKnown && direct.length > 0 && direct.length === tools.length;
    return { direct, hasGateway: !isComplete && !this.#options.isAllDirect };
  }

  /** Changes when the list does. */
  signature(): string {
    const { direct, hasGateway } = this.#offer();
    const rest = hasGateway ? GATEWAY_TOOLS : this.#unavailable();
    return [
      ...direct.map(({ name, tool }) => name + tool.fingerprint),
      ...rest.map(({ name }) => name),
    ].join();
  }

  async list(client: string | undefined): Promise<JsonObject[]> {
    const unlisted = visibleServers(this.#manager.store.getState())
      .filter(({ catalog, state }) => !catalog && ["idle", "connecting"].includes(state.kind))
      .filter(this.#mayDeclare);
    if (unlisted.length > 0)
      await this.#manager.connectAll(unlisted, AbortSignal.timeout(patienceOf(client)));
    const { direct, hasGateway } = this.#offer();
    return [...direct.map(declarationOf), ...(hasGateway ? GATEWAY_TOOLS : this.#unavailable())];
  }

  /** With no gateway, nothing else could tell the model of a server that waits for a key or a sign-in. */
  #unavailable(): UnavailableTool[] {
    return visibleServers(this.#manager.store.getState()).flatMap(({ name, state, catalog }) => {
      const problem = catalog ? undefined : problemIn(state);
      if (!problem?.unsetVariable && !(problem && state.kind === "needs-auth")) return [];
      return unavailableTool(this.#names.assign(name, ["unavailable"])[0] as string, problem);
    });
  }

  /** Whatever goes wrong in a call is a result, so that the model reads why. */
  async call(name: string, args: JsonObject, exchange: Exchange): Promise<JsonObject> {
    try {
      const isGateway =
        !this.#options.isAllDirect && GATEWAY_TOOLS.some((tool) => tool.name === name);
      if (isGateway) return await this.#useGateway(name, args, exchange);
      const known = this.#byName().get(name);
      return await this.#send(known ?? (await this.#lookUp(name, exchange)), args, exchange);
    } catch (error) {
      if (error instanceof ProtocolError) throw error;
      if (
        error instanceof RequestFailure &&
        error.code === ProtocolErrorCode.UrlElicitationRequired &&
        !exchange.client.isStateless
      )
        throw new ProtocolError(error.code, error.message, error.data);
      return { content: [textBlock(messageOf(error))], isError: true };
    }
  }

  #gatewayContext({ signal }: Exchange): GatewayContext {
    return {
      manager: this.#manager,
      signal,
      reachable: async (servers) =>
        this.#reachable().filter(({ server }) => servers.includes(server)),
      mark: (tool) => (effectOf(tool) === "read-only" ? " (read-only)" : ""),
      tellsInstructions: true,
    };
  }

  /** A name that wasn't listed may be that of a new tool, or of a server that can't run yet. */
  async #lookUp(name: string, exchange: Exchange): Promise<Reachable> {
    const { toolNamed, UnknownTool } = await loadGateway();
    return toolNamed(name, undefined, this.#gatewayContext(exchange)).catch((error: unknown) => {
      throw error instanceof UnknownTool
        ? new ProtocolError(ProtocolErrorCode.InvalidParams, error.message)
        : error;
    });
  }

  async #useGateway(name: string, params: JsonObject, exchange: Exchange): Promise<JsonObject> {
    const gateway = await loadGateway();
    const context = this.#gatewayContext(exchange);
    if (name === "find_tools") {
      const { search, server, describe, limit } = params;
      const { content } = await gateway.discover({ search, server, describe, limit }, context);
      const obstacles = server || describe ? [] : obstaclesIn(this.#manager.store.getState());
      return { content: [...content, ...obstacles.map(textBlock)] };
    }
    if (typeof params.tool !== "string")
      throw new Error('"tool" must be the name of a tool from find_tools.');
    const target =
      this.#byName().get(params.tool) ??
      (await gateway.toolNamed(params.tool.trim(), undefined, context));
    if (name === "call_read_only_tool" && effectOf(target.tool) !== "read-only")
      throw new Error(`${target.name} is not marked read-only, so it was not run. Use call_tool.`);
    return this.#send(target, gateway.argumentsIn(params, ["tool"]), exchange);
  }

  async #send(
    { name, server, tool }: Reachable,
    given: JsonObject,
    exchange: Exchange,
  ): Promise<JsonObject> {
    const manager = this.#manager;
    const mayHoldJson = Object.values(given).some((value) =>
      /^\s*[[{]/.test(stringOr(value) ?? ""),
    );
    const args = mayHoldJson ? withParsedValues(toParameters(tool.inputSchema), given) : given;
    if (server === "") {
      const { RESOURCE_TOOLS } = await import("../../runtime/tools/resource-tools.ts");
      const output = await RESOURCE_TOOLS.find((each) => each.name === name)?.run(
        manager,
        args,
        exchange.signal,
        saveOutput,
      );
      return { content: output?.content };
    }
    // It was only started to be listed. Started by this call, it can ask the client for its roots.
    if (this.#switchboard.rootless.delete(server)) await manager.stop(server);
    const notes: string[] = [];
    const caller: Caller = {
      kind: "model",
      name: exchange.client.name,
      ask: askThrough(exchange),
      isOneOff: this.#options.isShared,
      signal: exchange.signal,
      onProgress: exchange.onProgress,
      onNotice: (text) => process.stderr.write(`${printable(text)}\n`),
      // Another client's last call says nothing of this one's.
      onRestart: (note) => this.#options.isShared || notes.push(note),
      onCleared: () => void this.#switchboard.during(server, exchange, calling).catch(() => {}),
    };
    // With `seen`, a tool that has stopped being read-only since it was listed is not run.
    const calling = manager.calls.call({ server, name: tool.name, args, seen: tool }, caller);
    const result = await calling.catch((error: unknown) => {
      if (!(error instanceof ToolChanged)) throw error;
      throw new Failure(
        error.problem.summary,
        `Write the call again for this:\n${declarationText(name, error.tool)}`,
      );
    });
    const { servers, settings } = manager.store.getState();
    const content = [...result.content, ...notes.map(textBlock)];
    return servedResult(
      { ...result, content },
      outputLimit(settings, servers.get(server)?.config, tool).bytes,
    );
  }
}
