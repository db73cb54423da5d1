import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { getOutputLimit } from "../../config/output-limit.ts";
import type { ActiveServer } from "../../config/server.ts";
import { getStateProblem } from "../../config/state.ts";
import { listPossibleExposures } from "../../policy/exposure.ts";
import type { Caller } from "../../runtime/calls/caller.ts";
import { ToolChanged } from "../../runtime/calls/calls.ts";
import { RequestFailure } from "../../runtime/connection/connection.ts";
import type { RootsNotifier, ServerRequester, ToolCalling } from "../../runtime/interfaces.ts";
import { getToolRows } from "../../runtime/store/tools.ts";
import type { GatewayContext, ReachableTool } from "../../runtime/tools/gateway.ts";
import {
  buildOffer,
  listServersVisibleToModel,
  type NamedTool,
} from "../../runtime/tools/offer.ts";
import { parseJsonArguments, toParameters } from "../../runtime/tools/parameters.ts";
import { describeToolForModel, getToolEffect } from "../../shared/catalog.ts";
import { saveOutput } from "../../shared/files/outputs.ts";
import { type JsonObject, stringOr } from "../../shared/json.ts";
import { Failure, getErrorMessage } from "../../shared/problem.ts";
import { toPrintable } from "../../shared/text.ts";
import { createApprovalPrompt } from "./approval.ts";
import {
  buildInstructions,
  createPlaceholderTool,
  declareTool,
  describeConfigProblems,
  GATEWAY_TOOLS,
  type PlaceholderTool,
} from "./declarations.ts";
import type { Exchange } from "./exchange.ts";
import { ServedNames } from "./names.ts";
import type { QuestionRouter } from "./question-router.ts";
import { toClientResult, toTextBlock } from "./results.ts";

/** How long we may delay a client's first list of tools. Codex and Claude Code wait briefly, and others 30 s or more. */
const LIST_TIMEOUTS_MS: [client: RegExp, ms: number][] = [
  [/codex/i, 500],
  [/claude/i, 1500],
  [/^/, 10_000],
];

export const getListTimeout = (client: string = ""): number =>
  LIST_TIMEOUTS_MS.find(([name]) => name.test(client))?.[1] ?? 0;

let gatewayModule: Promise<typeof import("../../runtime/tools/gateway.ts")> | undefined;

/** Loaded on first use, to keep start-up fast. The promise is kept, because even a repeated import takes time. */
function loadGateway(): NonNullable<typeof gatewayModule> {
  gatewayModule ??= import("../../runtime/tools/gateway.ts");
  return gatewayModule;
}

export interface ToolOptions {
  /** Every tool is declared, and there is no gateway. */
  isAllDirect: boolean;
  /** Several clients may connect, as with `--http`. */
  isShared: boolean;
}

/** The tools that a client sees, and their calls. */
export class ServedTools {
  readonly #manager: ToolCalling & ServerRequester & RootsNotifier;
  readonly #router: QuestionRouter;
  readonly #options: ToolOptions;
  readonly #names = new ServedNames();
  #cache: { servers: unknown; tools: Map<string, NamedTool> } | undefined;

  constructor(
    manager: ToolCalling & ServerRequester & RootsNotifier,
    router: QuestionRouter,
    options: ToolOptions,
  ) {
    this.#manager = manager;
    this.#router = router;
    this.#options = options;
  }

  /** The tools that aren't hidden. The result is cached until the servers change. */
  #getToolsByName(): Map<string, NamedTool> {
    const state = this.#manager.store.getState();
    if (this.#cache?.servers !== state.servers) {
      const all = buildOffer(state, this.#names).servers.flatMap(({ tools }) => tools);
      const visible = all.filter(({ exposure }) => exposure !== "hidden");
      this.#cache = {
        servers: state.servers,
        tools: new Map(visible.map((tool) => [tool.name, tool])),
      };
    }
    return this.#cache.tools;
  }

  #listReachableTools(): NamedTool[] {
    return [...this.#getToolsByName().values()];
  }

  #isDeclared = ({ exposure }: Pick<NamedTool, "exposure">): boolean =>
    exposure === "direct" || (this.#options.isAllDirect && exposure !== "hidden");

  #mayHaveDirectTools = ({ config }: ActiveServer): boolean =>
    this.#options.isAllDirect || listPossibleExposures(config.policy).has("direct");

  instructions(): string {
    const hasDirectTools = (server: ActiveServer): boolean =>
      this.#options.isAllDirect || getToolRows(server).some(this.#isDeclared);
    return buildInstructions(this.#manager.store.getState(), hasDirectTools);
  }

  /** The gateway is declared whenever a tool might need it, because some clients never fetch the list again. */
  #chooseDeclaredTools(): { direct: NamedTool[]; hasGateway: boolean } {
    const tools = this.#listReachableTools();
    const direct = tools.filter(this.#isDeclared);
    const isAllKnown = listServersVisibleToModel(this.#manager.store.getState()).every(
      ({ catalog }) => catalog,
    );
    const isComplete = isAllKnown && direct.length > 0 && direct.length === tools.length;

    return { direct, hasGateway: !isComplete && !this.#options.isAllDirect };
  }

  /** A text that changes whenever the list of tools does. */
  signature(): string {
    const { direct, hasGateway } = this.#chooseDeclaredTools();
    const otherTools = hasGateway ? GATEWAY_TOOLS : this.#listPlaceholders();
    return [
      ...direct.map(({ name, tool }) => name + tool.fingerprint),
      ...otherTools.map(({ name }) => name),
    ].join();
  }

  async list(client: string | undefined): Promise<JsonObject[]> {
    const unlisted = listServersVisibleToModel(this.#manager.store.getState())
      .filter(({ catalog, state }) => !catalog && ["idle", "connecting"].includes(state.kind))
      .filter(this.#mayHaveDirectTools);
    if (unlisted.length > 0)
      await this.#manager.connectAll(unlisted, AbortSignal.timeout(getListTimeout(client)));

    const { direct, hasGateway } = this.#chooseDeclaredTools();
    return [...direct.map(declareTool), ...(hasGateway ? GATEWAY_TOOLS : this.#listPlaceholders())];
  }

  /** Without the gateway, only a placeholder tool can tell the model that a server needs a key or a sign-in. */
  #listPlaceholders(): PlaceholderTool[] {
    return listServersVisibleToModel(this.#manager.store.getState()).flatMap(
      ({ name, state, catalog }) => {
        const problem = catalog ? undefined : getStateProblem(state);
        if (!problem) return [];
        if (!problem.unsetVariable && state.kind !== "needs-auth") return [];

        const [toolName] = this.#names.assign(name, ["unavailable"]);

        return createPlaceholderTool(toolName as string, problem);
      },
    );
  }

  /** Most errors become an error result instead of a protocol error, so that the model can read why the call failed. */
  async call(name: string, args: JsonObject, exchange: Exchange): Promise<JsonObject> {
    try {
      const isGateway =
        !this.#options.isAllDirect && GATEWAY_TOOLS.some((tool) => tool.name === name);
      if (isGateway) return await this.#callGatewayTool(name, args, exchange);

      const target =
        this.#getToolsByName().get(name) ?? (await this.#findUnlistedTool(name, exchange));

      return await this.#send(target, args, exchange);
    } catch (error) {
      if (error instanceof ProtocolError) throw error;

      // A client with a session handles this error itself, by opening the URL.
      if (
        error instanceof RequestFailure &&
        error.code === ProtocolErrorCode.UrlElicitationRequired &&
        !exchange.client.isStateless
      )
        throw new ProtocolError(error.code, error.message, error.data);

      return { content: [toTextBlock(getErrorMessage(error))], isError: true };
    }
  }

  #createGatewayContext({ signal }: Exchange): GatewayContext {
    return {
      manager: this.#manager,
      signal,
      reachable: async (servers) =>
        this.#listReachableTools().filter(({ server }) => servers.includes(server)),
      getNameSuffix: (tool) => (getToolEffect(tool) === "read-only" ? " (read-only)" : ""),
      includesInstructions: true,
    };
  }

  /** A name that we didn't list may belong to a new tool, or to a server that couldn't run before. */
  async #findUnlistedTool(name: string, exchange: Exchange): Promise<ReachableTool> {
    const { findTool, UnknownTool } = await loadGateway();
    return findTool(name, undefined, this.#createGatewayContext(exchange)).catch(
      (error: unknown) => {
        throw error instanceof UnknownTool
          ? new ProtocolError(ProtocolErrorCode.InvalidParams, error.message)
          : error;
      },
    );
  }

  async #callGatewayTool(
    name: string,
    params: JsonObject,
    exchange: Exchange,
  ): Promise<JsonObject> {
    const gateway = await loadGateway();
    const context = this.#createGatewayContext(exchange);

    if (name === "find_tools") {
      const { search, server, describe, limit } = params;
      const { content } = await gateway.discoverTools({ search, server, describe, limit }, context);
      const obstacles =
        server || describe ? [] : describeConfigProblems(this.#manager.store.getState());
      return { content: [...content, ...obstacles.map(toTextBlock)] };
    }

    if (typeof params.tool !== "string")
      throw new Error('"tool" must be the name of a tool from find_tools.');

    const target =
      this.#getToolsByName().get(params.tool) ??
      (await gateway.findTool(params.tool.trim(), undefined, context));
    if (name === "call_read_only_tool" && getToolEffect(target.tool) !== "read-only")
      throw new Error(`${target.name} is not marked read-only, so it was not run. Use call_tool.`);

    return this.#send(target, gateway.readToolArguments(params, ["tool"]), exchange);
  }

  async #callResourceTool(
    name: string,
    args: JsonObject,
    { signal }: Exchange,
  ): Promise<JsonObject> {
    const { RESOURCE_TOOLS } = await import("../../runtime/tools/resource-tools.ts");
    const tool = RESOURCE_TOOLS.find((candidate) => candidate.name === name);
    const output = await tool?.run(this.#manager, args, signal, saveOutput);

    return { content: output?.content };
  }

  async #send(
    { name, server, tool }: ReachableTool,
    rawArgs: JsonObject,
    exchange: Exchange,
  ): Promise<JsonObject> {
    const manager = this.#manager;
    const mayContainJson = Object.values(rawArgs).some((value) =>
      /^\s*[[{]/.test(stringOr(value) ?? ""),
    );
    const args = mayContainJson
      ? parseJsonArguments(toParameters(tool.inputSchema), rawArgs)
      : rawArgs;

    // The tools for resources are ours, so they have no server.
    if (server === "") return this.#callResourceTool(name, args, exchange);

    // This server was started only to list its tools. If this call starts it again, it can ask the client for roots.
    if (this.#router.serversWithoutRoots.delete(server)) await manager.stop(server);

    const notes: string[] = [];
    const caller: Caller = {
      kind: "model",
      name: exchange.client.name,
      ask: createApprovalPrompt(exchange),
      isOneOff: this.#options.isShared,
      signal: exchange.signal,
      onProgress: exchange.onProgress,
      onNotice: (text) => process.stderr.write(`${toPrintable(text)}\n`),
      onRestart: (note) => {
        // The note is about state lost since the last call, which may have been another client's.
        if (!this.#options.isShared) notes.push(note);
      },
      onCleared: () => void this.#router.trackCall(server, exchange, pendingResult).catch(() => {}),
    };

    // With `seen`, a tool that has stopped being read-only since it was listed is not run.
    const pendingResult = manager.calls.call({ server, name: tool.name, args, seen: tool }, caller);
    const result = await pendingResult.catch((error: unknown) => {
      if (!(error instanceof ToolChanged)) throw error;
      throw new Failure(
        error.problem.summary,
        `Write the call again for this:\n${describeToolForModel(name, error.tool)}`,
      );
    });

    const { servers, settings } = manager.store.getState();
    const content = [...result.content, ...notes.map(toTextBlock)];
    return toClientResult(
      { ...result, content },
      getOutputLimit(settings, servers.get(server)?.config, tool).bytes,
    );
  }
}
