import { isDeepStrictEqual } from "node:util";
import { STATELESS_REVISION } from "../../config/schema.ts";
import type { ActiveServer } from "../../config/server.ts";
import { toServerTools } from "../../config/server.ts";
import { type Decision, decide } from "../../policy/decide.ts";
import { dependsOnToolMetadata, describeReason, type Reason } from "../../policy/reason.ts";
import {
  hasSameCallContract,
  type Tool,
  type ToolResult,
  toToolResult,
} from "../../shared/catalog.ts";
import { type JsonObject, objectOr } from "../../shared/json.ts";
import { checkNumbers } from "../../shared/number-check.ts";
import { Failure } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import { RequestFailure } from "../connection/connection.ts";
import { URL_ELICITATION_REQUIRED } from "../connection/errors.ts";
import type { AlwaysAllow, ConfigContext, Connections, UserChannel } from "../interfaces.ts";
import type { Approvals } from "./approvals.ts";
import type { Call, Caller, CallListener, CallRequest } from "./caller.ts";
import { rememberResourceLinks } from "./links.ts";

/** The server has no such tool, or this caller may not reach it. */
export class ToolUnavailable extends Failure {}

/** The call needed the user's approval, and didn't get it. */
export class CallDeclined extends Failure {}

/** The tool's schema or annotations changed after the call was written, so it was not sent. */
export class ToolChanged extends Failure {
  readonly tool: Tool;

  constructor(server: string, tool: Tool) {
    super(
      `${server}/${tool.name} has changed, so the call was not sent`,
      "Check it again, then call it.",
    );
    this.tool = tool;
  }
}

/**
 * Every tool call goes through here. It finds the tool, applies the rules, asks the user if it
 * must, connects, checks that nothing has changed meanwhile, and sends the call.
 */
export class Calls {
  readonly #manager: Connections & ConfigContext & UserChannel;
  readonly #alwaysAllow: AlwaysAllow;
  readonly #listeners = new Set<CallListener>();
  /** For each kind of caller and each server, the connection attempt that got the last call. */
  readonly #lastRuns = new Map<string, number>();
  #approvals: Promise<Approvals> | undefined;

  constructor(manager: Connections & ConfigContext & UserChannel, alwaysAllow: AlwaysAllow) {
    this.#alwaysAllow = alwaysAllow;
    this.#manager = manager;
  }

  listen(listener: CallListener): void {
    this.#listeners.add(listener);
  }

  call(request: CallRequest, caller: Caller): Promise<ToolResult> {
    const sent = Promise.withResolvers<Call>();
    const result = this.#run(request, caller, sent.resolve);

    for (const listener of this.#listeners)
      listener({ request, caller, sent: sent.promise, result });

    return result;
  }

  async #run(
    request: CallRequest,
    caller: Caller,
    onSent: (call: Call) => void,
  ): Promise<ToolResult> {
    const { server, args, seen } = request;
    const tool = await this.#findTool(request, caller);
    const { target } = this.#getActiveServer(server).config;

    const because = this.#checkAccess({ server, args, caller, tool: seen ?? tool });
    const call = { server, args: checkNumbers(tool.inputSchema, args), caller, tool };

    await this.#getConsent(call, because);
    caller.onCleared?.();
    await this.#manager.connect(server, caller.signal);

    // The config may change while the user reads the question, or while the server starts.
    // An approval covers only the command or address that the server had when we asked.
    const checkBeforeSending = (): void => {
      const needsApproval = this.#checkAccess(call) !== undefined;
      if (!needsApproval) return;

      const wasApproved = because !== undefined;
      if (wasApproved && isDeepStrictEqual(target, this.#getActiveServer(server).config.target))
        return;

      throw new Failure(`The config of ${server} changed, so the call was not sent`, "Try again.");
    };

    try {
      return await this.#send(call, checkBeforeSending, onSent);
    } catch (error) {
      // This caller never saw the old declaration, so just check its call against the new one.
      if (error instanceof ToolChanged && !seen)
        return this.#run({ ...request, seen: error.tool }, caller, onSent);

      throw error;
    }
  }

  /** Throws when the server may not run. */
  #getActiveServer(name: string): ActiveServer {
    this.#manager.connection(name);

    return this.#manager.server(name) as ActiveServer;
  }

  #findListedTool(server: string, name: string): Tool | undefined {
    return this.#getActiveServer(server).catalog?.tools.find((tool) => tool.name === name);
  }

  #requireTool(server: string, name: string): Tool {
    const tool = this.#findListedTool(server, name);
    if (tool) return tool;

    const names = this.#getActiveServer(server).catalog?.tools.map((listed) => listed.name) ?? [];

    throw new ToolUnavailable(
      `${server} has no tool "${name}"`,
      didYouMean(name, names) ?? "List its tools to see what it offers now.",
    );
  }

  #decide(server: string, tool: Tool, { kind }: Caller): Decision {
    if (kind === "user") return { access: "allow" };

    const active = this.#getActiveServer(server);

    return decide(
      active.config.policy,
      toServerTools(active),
      tool,
      kind === "app" ? "app" : "model",
    );
  }

  /** The cached list may be out of date, so the server is asked before that list refuses a call. */
  async #findTool({ server, name }: CallRequest, caller: Caller): Promise<Tool> {
    const tool = this.#findListedTool(server, name);

    if (!tool) await this.#manager.refresh(server, caller.signal);
    else if (this.#isBlockedByMetadata(server, tool, caller))
      await this.#manager.connect(server, caller.signal);

    return this.#requireTool(server, name);
  }

  /** The call can't run because of what the server says about the tool, such as that it writes. */
  #isBlockedByMetadata(server: string, tool: Tool, caller: Caller): boolean {
    const decision = this.#decide(server, tool, caller);
    if (decision.access === "allow") return false;
    if (decision.access === "ask" && caller.ask) return false;

    return dependsOnToolMetadata(decision.because);
  }

  /** Throws if the current config refuses the call. Returns the reason to ask the user, if any. */
  #checkAccess({ server, tool, caller }: Call): Reason | undefined {
    const current = this.#requireTool(server, tool.name);
    const decision = this.#decide(server, current, caller);
    if (decision.access === "refuse") {
      throw new ToolUnavailable(
        `${server}/${tool.name} is hidden (${describeReason(decision.because)})`,
        "Change that rule, or try it in the manager.",
      );
    }
    if (!hasSameCallContract(tool, current)) throw new ToolChanged(server, current);

    return decision.access === "ask" ? decision.because : undefined;
  }

  async #getConsent(call: Call, because: Reason | undefined): Promise<void> {
    const { server, tool, caller } = call;
    const { ask } = caller;
    let isAllowed: boolean;

    if (!because) {
      isAllowed = (await caller.confirm?.(call)) ?? true;
    } else if (ask) {
      this.#approvals ??= import("./approvals.ts").then(
        ({ Approvals }) => new Approvals(this.#manager, this.#alwaysAllow),
      );
      isAllowed = await (await this.#approvals).request(call, because, ask);
    } else {
      throw new CallDeclined(
        `${server}/${tool.name} needs the user's approval (${describeReason(because)}), and there is nobody to ask`,
        "It was not run. The user can approve it in an interactive session.",
      );
    }

    caller.signal?.throwIfAborted();
    if (!isAllowed)
      throw new CallDeclined(
        `The user declined the call to ${server}/${tool.name}`,
        "It was not run.",
      );
  }

  async #send(
    call: Call,
    checkBeforeSending: () => void,
    onSent: (call: Call) => void,
  ): Promise<ToolResult> {
    const { server, tool, args, caller } = call;
    const { host, ask } = this.#manager;
    const send = (): Promise<JsonObject> =>
      this.#manager
        .connection(server)
        .callTool({ name: tool.name, arguments: args }, caller, (attempt) => {
          checkBeforeSending();
          this.#reportRestart(call, attempt);
          onSent(call);
        });

    // A server may need the user to visit a page first, such as to sign in to another service.
    const result = send().catch(async (error: unknown) => {
      const needsBrowserVisit =
        error instanceof RequestFailure && error.code === URL_ELICITATION_REQUIRED;
      if (!needsBrowserVisit || !ask || !this.#manager.wasOfferedCapability(server, "elicitation"))
        throw error;

      const { visitPages } = await import("../client-features/elicitation.ts");
      if (await visitPages(host, ask, server, objectOr(error.data).elicitations, caller.signal))
        return send();

      throw error;
    });
    const toolResult = toToolResult(await result);

    // A link that only the user saw, in Try, must not let the model read that resource.
    if (caller.kind !== "user")
      rememberResourceLinks(this.#manager.store, server, tool.name, toolResult);

    return toolResult;
  }

  #reportRestart({ server, caller }: Call, attempt: number): void {
    const key = `${caller.kind} ${server}`;
    const lastAttempt = this.#lastRuns.get(key) ?? attempt;
    this.#lastRuns.set(key, attempt);

    const { config, catalog } = this.#getActiveServer(server);
    const isLocal = config.target.kind === "stdio";
    const hasNoSession = !isLocal && catalog?.protocol === STATELESS_REVISION;
    if (lastAttempt === attempt || hasNoSession) return;

    caller.onRestart?.(
      `Note: ${isLocal ? "the" : "the session with the"} MCP server "${server}" was restarted since your last call to it. What it held only in memory is gone.`,
    );
  }
}
