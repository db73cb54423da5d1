import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { getOutputLimit } from "../../config/output-limit.ts";
import type { Caller } from "../../runtime/calls/caller.ts";
import { ToolChanged } from "../../runtime/calls/calls.ts";
import { RequestFailure } from "../../runtime/connection/connection.ts";
import type { RootsNotifier, ServerRequester, ToolCalling } from "../../runtime/interfaces.ts";
import type { GatewayContext, ReachableTool } from "../../runtime/tools/gateway.ts";
import { listServersVisibleToModel } from "../../runtime/tools/offer.ts";
import { looksLikeJson, parseJsonArguments, toParameters } from "../../runtime/tools/parameters.ts";
import {
  describeToolForModel,
  getAppUri,
  getToolEffect,
  requiresUserInteraction,
} from "../../shared/catalog.ts";
import { saveOutput } from "../../shared/files/outputs.ts";
import { arrayOr, type JsonObject, objectOr } from "../../shared/json.ts";
import { Failure, getErrorMessage } from "../../shared/problem.ts";
import { toPrintable } from "../../shared/text.ts";
import { createApprovalPrompt } from "./approval.ts";
import type { AppTool } from "./apps.ts";
import { describeConfigProblems, GATEWAY_TOOLS } from "./declarations.ts";
import type { Exchange } from "./exchange.ts";
import { INSTRUCTIONS_TOOL, quoteInstructions } from "./instructions.ts";
import type { QuestionRouter } from "./question-router.ts";
import type { ServedResources } from "./resources.ts";
import { toClientResult, toTextBlock } from "./results.ts";
import type { ServedTools, ToolOptions } from "./tools.ts";

let gatewayModule: Promise<typeof import("../../runtime/tools/gateway.ts")> | undefined;

/** Loaded on first use, to keep start-up fast. The promise is kept, because even a repeated import takes time. */
function loadGateway(): NonNullable<typeof gatewayModule> {
  gatewayModule ??= import("../../runtime/tools/gateway.ts");
  return gatewayModule;
}

/** The errors that a client acts on by itself: a page to open, a capability that it didn't declare, and its task's failure. */
function isForClient(
  error: unknown,
  { client: { isStateless }, task }: Exchange,
): error is RequestFailure & { code: number } {
  const code = isStateless
    ? ProtocolErrorCode.MissingRequiredClientCapability
    : ProtocolErrorCode.UrlElicitationRequired;

  if (!(error instanceof RequestFailure)) return false;

  return task ? typeof error.code === "number" : error.code === code;
}

/** Runs a client's calls. */
export class ServedCalls {
  readonly #manager: ToolCalling & ServerRequester & RootsNotifier;
  readonly #router: QuestionRouter;
  readonly #tools: ServedTools;
  readonly #resources: ServedResources;
  readonly #options: ToolOptions;

  constructor(
    manager: ToolCalling & ServerRequester & RootsNotifier,
    router: QuestionRouter,
    { tools, resources }: { tools: ServedTools; resources: ServedResources },
    options: ToolOptions,
  ) {
    this.#manager = manager;
    this.#router = router;
    this.#tools = tools;
    this.#resources = resources;
    this.#options = options;
  }

  /** Most errors become an error result instead of a protocol error, so that the model can read why the call failed. */
  async call(name: string, args: JsonObject, exchange: Exchange): Promise<JsonObject> {
    try {
      return await this.#dispatch(name, args, exchange);
    } catch (error) {
      if (error instanceof ProtocolError) throw error;
      if (isForClient(error, exchange))
        throw new ProtocolError(error.code, error.message, error.data);

      return { content: [toTextBlock(getErrorMessage(error))], isError: true };
    }
  }

  async #dispatch(name: string, args: JsonObject, exchange: Exchange): Promise<JsonObject> {
    const tools = this.#tools;
    const isGateway =
      !this.#options.isAllDirect && GATEWAY_TOOLS.some((tool) => tool.name === name);
    if (isGateway) return this.#callGatewayTool(name, args, exchange);

    const listed = tools.getToolsByName().get(name);
    if (listed) return this.#send(listed, args, exchange);

    if (name === INSTRUCTIONS_TOOL) {
      const unquoted = tools.listUnquotedServers();
      const servers =
        unquoted.length > 0 ? unquoted : listServersVisibleToModel(this.#manager.store.getState());

      return { content: [...quoteInstructions(servers).keys()].map(toTextBlock) };
    }

    const appTool =
      tools.apps.areShownBy(exchange.client) && tools.apps.findTool(tools.listDirectTools(), name);
    if (appTool) return this.#send(appTool, args, exchange, { kind: "app" });

    return this.#send(await this.#findUnlistedTool(name, exchange), args, exchange);
  }

  #createGatewayContext({ signal }: Exchange): GatewayContext {
    return {
      manager: this.#manager,
      signal,
      reachable: async (servers) =>
        this.#tools.listReachableTools().filter(({ server }) => servers.includes(server)),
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
      this.#tools.getToolsByName().get(params.tool) ??
      (await gateway.findTool(params.tool.trim(), undefined, context));
    const reliesOnReadOnlyMark = name === "call_read_only_tool";
    if (reliesOnReadOnlyMark && getToolEffect(target.tool) !== "read-only")
      throw new Error(`${target.name} is not marked read-only, so it was not run. Use call_tool.`);

    const isClaude = /claude/i.test(`${this.#options.clientId} ${exchange.client.name}`);
    if (isClaude && requiresUserInteraction(target.tool))
      throw new Error(
        `${target.name} was not run, because the user must approve each call. It is in your list of tools, so call it directly.`,
      );

    return this.#send(target, gateway.readToolArguments(params, ["tool"]), exchange, {
      kind: "model",
      reliesOnReadOnlyMark,
    });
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
    { name, server, tool }: AppTool,
    rawArgs: JsonObject,
    exchange: Exchange,
    route: Pick<Caller, "kind" | "reliesOnReadOnlyMark"> = { kind: "model" },
  ): Promise<JsonObject> {
    const manager = this.#manager;
    const args = Object.values(rawArgs).some(looksLikeJson)
      ? parseJsonArguments(toParameters(tool.inputSchema), rawArgs)
      : rawArgs;

    // The tools for resources are ours, so they have no server.
    if (server === "") return this.#callResourceTool(name, args, exchange);

    if (this.#router.takeRestart(server)) await manager.stop(server);

    const notes: string[] = [];
    const caller: Caller = {
      ...route,
      requester: this.#router.createRequester(exchange),
      name: exchange.client.name,
      ask: createApprovalPrompt(exchange),
      isOneOff: this.#options.isShared,
      signal: exchange.signal,
      onProgress: exchange.onProgress,
      onTask: exchange.onTask,
      onNotice: (text) => process.stderr.write(`${toPrintable(text)}\n`),
      onRestart: (note) => {
        // The note is about state lost since the last call, which may have been another client's.
        if (!this.#options.isShared) notes.push(note);
      },
      onCleared: () => this.#router.trackCall(server, exchange, pendingResult),
    };

    // With `seen`, a tool that has stopped being read-only since it was listed is not run.
    const pendingResult = manager.calls.call({ server, name: tool.name, args, seen: tool }, caller);
    const result = await pendingResult.catch((error: unknown) => {
      const pages =
        error instanceof RequestFailure ? arrayOr(objectOr(error.data).elicitations) : [];
      for (const page of pages) this.#router.rememberPage(server, objectOr(page), exchange.client);

      if (!(error instanceof ToolChanged)) throw error;
      throw new Failure(
        error.problem.summary,
        `Write the call again for this:\n${describeToolForModel(name, error.tool)}`,
      );
    });

    const { servers, settings } = manager.store.getState();
    const blocks = result.content.map((block) => this.#resources.rewriteBlock(server, block));
    const opensApp = getAppUri(tool) !== undefined && this.#tools.apps.areShownBy(exchange.client);
    if (opensApp) this.#tools.apps.markOpened(server);

    // An app needs the whole result.
    const { bytes } = getOutputLimit(settings, servers.get(server)?.config, tool);
    const limit = route.kind === "app" || opensApp ? Infinity : bytes;

    return toClientResult({ ...result, content: [...blocks, ...notes.map(toTextBlock)] }, limit);
  }
}
