import { isDeepStrictEqual } from "node:util";
import { describeCallReason, describeDoubt } from "../../config/describe-rules.ts";
import { STATELESS_REVISION } from "../../config/schema.ts";
import type { ActiveServer } from "../../config/server.ts";
import { toServerTools } from "../../config/server.ts";
import { type Decision, decide } from "../../policy/decide.ts";
import { dependsOnToolMetadata, describeReason, type Reason } from "../../policy/reason.ts";
import {
  findToolByName,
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
import type { Approval } from "./approval-queue.ts";
import type { Approvals } from "./approvals.ts";
import type { Call, CallAttempt, Caller, CallListener, CallRequest } from "./caller.ts";
import { decideCall } from "./decide-call.ts";
import { rememberResourceLinks } from "./links.ts";
import { chooseToolComparison } from "./tool-comparison.ts";

/** The server has no such tool, or this caller may not reach it. */
export class ToolUnavailable extends Failure {}

/** A rule refuses these arguments. The tool itself stays available. */
export class CallRefused extends Failure {}

/** The call needed the user's approval, and didn't get it. */
export class CallDeclined extends Failure {}

/** The tool's schema or annotations changed after the call was written, so it was not sent. */
export class ToolChanged extends Failure {
  readonly tool: Tool;

  constructor(server: string, tool: Tool) {
    super(
      `${server}/${tool.name} has changed, so the call was not sent`,
      "Read the tool's new definition, then call it again.",
    );
    this.tool = tool;
  }
}

interface DecidedTool {
  /** As it was at the decision. Any change to a server replaces this object. */
  server: ActiveServer;
  tool: Tool;
  decision: Decision;
}

/** The call can't run because of what the server says about the tool, such as that it writes. */
function isBlockedByMetadata(decision: Decision, caller: Caller): boolean {
  if (decision.access === "allow") return false;
  if (decision.access === "ask" && caller.ask) return false;

  return dependsOnToolMetadata(decision.because);
}

const describeNextStep = ({ doubt }: Reason, otherwise: string): string =>
  `It was not run. ${doubt ? describeDoubt(doubt) : otherwise}`;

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
    const taskListeners: CallAttempt["taskListeners"] = caller.onTask ? [caller.onTask] : [];
    const onTask: Caller["onTask"] = (task) => {
      for (const listener of taskListeners) listener(task);
    };
    const result = this.#run(request, { ...caller, onTask }, sent.resolve);

    for (const listener of this.#listeners)
      listener({ request, caller, sent: sent.promise, result, taskListeners });

    return result;
  }

  async #run(
    request: CallRequest,
    caller: Caller,
    onSent: (call: Call) => void,
  ): Promise<ToolResult> {
    const { server, args, seen } = request;
    const decided = await this.#findAndDecide(request, caller);
    const { tool } = decided;
    const { target } = decided.server.config;

    const because = this.#checkAccess({ server, caller, tool: seen ?? tool }, decided);
    const call = { server, args: checkNumbers(tool.inputSchema, args), caller, tool };

    const mayHaveAsked = because !== undefined || caller.confirm !== undefined;

    await this.#getConsent(call, because);
    if (mayHaveAsked) await this.#manager.applyOutsideChanges();

    caller.onCleared?.();
    await this.#manager.connect(server, caller.signal);

    let isDecisionFresh = !mayHaveAsked && call.args === args;

    // The config may change while the user reads the question, or while the server starts.
    // An approval covers only the command or address that the server had when we asked.
    const checkBeforeSending = (): void => {
      // If nobody was asked and nothing was started or edited, the call has only just been decided.
      const isUnchanged = isDecisionFresh && decided.server === this.#getActiveServer(server);

      isDecisionFresh = false;
      if (isUnchanged) return;

      const needsApproval =
        this.#checkAccess(call, this.#decideNow(server, tool.name, caller, call.args)) !==
        undefined;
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
    return findToolByName(this.#getActiveServer(server).catalog?.tools, name);
  }

  #requireTool(server: string, name: string): Tool {
    const tool = this.#findListedTool(server, name);
    if (tool) return tool;

    const { catalog, listed } = this.#getActiveServer(server);
    if (listed?.tools.some((held) => held.name === name))
      throw new ToolUnavailable(
        `${server}/${name} is held, since it is new or differs from the server's lock`,
        "The user can see the change with `mcp-manager review`.",
      );

    const names = catalog?.tools.map((known) => known.name) ?? [];

    throw new ToolUnavailable(
      `${server} has no tool "${name}"`,
      didYouMean(name, names) ?? "List its tools to see what it offers now.",
    );
  }

  /** Without arguments, it decides for the tool as a whole. */
  #decide(server: string, tool: Tool, { kind }: Caller, args: JsonObject | undefined): Decision {
    if (kind === "user") return { access: "allow" };

    const active = this.#getActiveServer(server);
    const audience = kind === "app" ? "app" : "model";

    return args
      ? decideCall(active, tool, args, audience)
      : decide(active.config.policy, toServerTools(active), tool, audience);
  }

  /** Starts the server only if its list lacks the tool. */
  async findTool(server: string, name: string, signal?: AbortSignal): Promise<Tool> {
    if (!this.#findListedTool(server, name)) await this.#manager.refresh(server, signal);

    return this.#requireTool(server, name);
  }

  /** The cached list may be out of date, so the server is asked before that list refuses a call. */
  async #findAndDecide({ server, name, args }: CallRequest, caller: Caller): Promise<DecidedTool> {
    await this.findTool(server, name, caller.signal);

    const decided = this.#decideNow(server, name, caller, args);
    if (!isBlockedByMetadata(decided.decision, caller)) return decided;

    await this.#manager.connect(server, caller.signal);

    return this.#decideNow(server, name, caller, args);
  }

  #decideNow(server: string, name: string, caller: Caller, args: JsonObject): DecidedTool {
    const tool = this.#requireTool(server, name);

    const decision = this.#decide(server, tool, caller, args);

    return { server: this.#getActiveServer(server), tool, decision };
  }

  /** Throws if the decision refuses the call. Returns the reason to ask the user, if any. */
  #checkAccess(
    { server, tool, caller }: Omit<Call, "args">,
    { tool: current, decision }: DecidedTool,
  ): Reason | undefined {
    const isRefused = decision.access === "refuse";

    if (isRefused && this.#decide(server, current, caller, undefined).access === "refuse")
      throw new ToolUnavailable(
        `${server}/${tool.name} is hidden (${describeReason(decision.because)})`,
        "Change that rule, or try it in the manager.",
      );

    if (!hasSameCallContract(tool, current)) throw new ToolChanged(server, current);

    if (isRefused)
      throw new CallRefused(
        `This call to ${server}/${tool.name} is refused by ${this.#describeReason(server, decision.because)}`,
        describeNextStep(decision.because, "Only the user can change that rule."),
      );

    return decision.access === "ask" ? decision.because : undefined;
  }

  #describeReason(server: string, reason: Reason): string {
    return describeCallReason(reason, this.#getActiveServer(server).config.policy.folders);
  }

  async #getConsent(call: Call, because: Reason | undefined): Promise<void> {
    const { server, tool, caller } = call;
    const { ask } = caller;
    let approval: Approval;

    if (!because) {
      approval = { isAllowed: (await caller.confirm?.(call)) ?? true };
    } else if (ask) {
      this.#approvals ??= import("./approvals.ts").then(
        ({ Approvals }) => new Approvals(this.#manager, this.#alwaysAllow),
      );
      approval = await (await this.#approvals).request(call, ask);
    } else {
      throw new CallDeclined(
        `${server}/${tool.name} needs the user's approval (${this.#describeReason(server, because)}), and there is nobody to ask`,
        describeNextStep(because, "The user can approve it in an interactive session."),
      );
    }

    caller.signal?.throwIfAborted();
    if (approval.isAllowed) return;

    throw new CallDeclined(
      `The user declined the call to ${server}/${tool.name}`,
      approval.reason ? `It was not run. The user says: ${approval.reason}` : "It was not run.",
    );
  }

  async #send(
    call: Call,
    checkBeforeSending: () => void,
    onSent: (call: Call) => void,
  ): Promise<ToolResult> {
    const { server, tool, args, caller } = call;
    const { host, ask } = this.#manager;
    const lastCheck = (attempt: number): void => {
      checkBeforeSending();
      this.#reportRestart(call, attempt);
      onSent(call);
    };
    const send = (): Promise<JsonObject> =>
      this.#manager
        .connection(server)
        .callTool({ name: tool.name, arguments: args }, caller, lastCheck, () =>
          chooseToolComparison(this.#getActiveServer(server), caller),
        );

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
