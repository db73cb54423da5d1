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
import type { AlwaysAllow, ConfigContext, Connections, User } from "../interfaces.ts";
import type { Approvals } from "./approvals.ts";
import type { Call, Caller, CallListener, CallRequest } from "./caller.ts";
import { noteLinks } from "./links.ts";

/** The server has no such tool, or this caller may not reach it. */
export class Unavailable extends Failure {}

/** The call needed a yes, and got none. */
export class Declined extends Failure {}

/** The tool's schema or annotations are not those that the call was written and judged for. Nothing was sent. */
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

/** The one way to call a tool: find it, decide, ask if need be, connect, check that nothing has changed, and send. */
export class Calls {
  readonly #manager: Connections & ConfigContext & User;
  readonly #alwaysAllow: AlwaysAllow;
  readonly #listeners = new Set<CallListener>();
  /** The run of each server that got each kind of caller's last call. */
  readonly #lastRuns = new Map<string, number>();
  #approvals: Promise<Approvals> | undefined;

  constructor(manager: Connections & ConfigContext & User, alwaysAllow: AlwaysAllow) {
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
    const tool = await this.#find(request, caller);
    const { target } = this.#server(server).config;
    const because = this.#check({ server, args, caller, tool: seen ?? tool });
    const call = { server, args: checkNumbers(tool.inputSchema, args), caller, tool };
    await this.#getConsent(call, because);
    caller.onCleared?.();
    await this.#manager.connect(server, caller.signal);

    const lastCheck = (): void => {
      const isAsking = this.#check(call) !== undefined;
      if (isAsking && (!because || !isDeepStrictEqual(target, this.#server(server).config.target)))
        throw new Failure(
          `The config of ${server} changed, so the call was not sent`,
          "Try again.",
        );
    };
    try {
      return await this.#send(call, lastCheck, onSent);
    } catch (error) {
      // A caller that had no declaration has none to correct, so its call is simply judged afresh.
      if (error instanceof ToolChanged && !seen)
        return this.#run({ ...request, seen: error.tool }, caller, onSent);
      throw error;
    }
  }

  /** Throws when the server may not run. */
  #server(name: string): ActiveServer {
    this.#manager.connection(name);
    return this.#manager.server(name) as ActiveServer;
  }

  #listed(server: string, name: string): Tool | undefined {
    return this.#server(server).catalog?.tools.find((tool) => tool.name === name);
  }

  #existing(server: string, name: string): Tool {
    const tool = this.#listed(server, name);
    if (tool) return tool;
    const names = this.#server(server).catalog?.tools.map((each) => each.name) ?? [];
    throw new Unavailable(
      `${server} has no tool "${name}"`,
      didYouMean(name, names) ?? "List its tools to see what it offers now.",
    );
  }

  #decide(server: string, tool: Tool, { kind }: Caller): Decision {
    if (kind === "user") return { access: "allow" };

    const active = this.#server(server);

    return decide(
      active.config.policy,
      toServerTools(active),
      tool,
      kind === "app" ? "app" : "model",
    );
  }

  /** A cached list never has the last word on a refusal: the server is asked first. */
  async #find({ server, name }: CallRequest, caller: Caller): Promise<Tool> {
    const tool = this.#listed(server, name);
    const decision = tool && this.#decide(server, tool, caller);
    if (!decision) {
      await this.#manager.refresh(server, caller.signal);
    } else if (decision.access === "refuse" || (decision.access === "ask" && !caller.ask)) {
      if (dependsOnToolMetadata(decision.because))
        await this.#manager.connect(server, caller.signal);
    }
    return this.#existing(server, name);
  }

  /** Judges the call by the config and the list as they are now. Returns why it must ask, if it must. */
  #check({ server, tool, caller }: Call): Reason | undefined {
    const current = this.#existing(server, tool.name);
    const decision = this.#decide(server, current, caller);
    if (decision.access === "refuse") {
      throw new Unavailable(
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
      throw new Declined(
        `${server}/${tool.name} needs the user's approval (${describeReason(because)}), and there is nobody to ask`,
        "It was not run. The user can approve it in an interactive session.",
      );
    }
    caller.signal?.throwIfAborted();
    if (!isAllowed)
      throw new Declined(`The user declined the call to ${server}/${tool.name}`, "It was not run.");
  }

  async #send(
    call: Call,
    lastCheck: () => void,
    onSent: (call: Call) => void,
  ): Promise<ToolResult> {
    const { server, tool, args, caller } = call;
    const { host, ask } = this.#manager;
    const send = (): Promise<JsonObject> =>
      this.#manager
        .connection(server)
        .callTool({ name: tool.name, arguments: args }, caller, (attempt) => {
          lastCheck();
          this.#noteRun(call, attempt);
          onSent(call);
        });
    const result = send().catch(async (error: unknown) => {
      const wantsPages = error instanceof RequestFailure && error.code === URL_ELICITATION_REQUIRED;
      if (!wantsPages || !ask || !this.#manager.offers(server, "elicitation")) throw error;
      const { visitPages } = await import("../client-features/elicitation.ts");
      if (await visitPages(host, ask, server, objectOr(error.data).elicitations, caller.signal))
        return send();
      throw error;
    });
    const toolResult = toToolResult(await result);

    // What the user sees in Try gives the model nothing.
    if (caller.kind !== "user") noteLinks(this.#manager.store, server, tool.name, toolResult);

    return toolResult;
  }

  #noteRun({ server, caller }: Call, attempt: number): void {
    const key = `${caller.kind} ${server}`;
    const last = this.#lastRuns.get(key) ?? attempt;
    this.#lastRuns.set(key, attempt);
    const { config, catalog } = this.#server(server);
    const isLocal = config.target.kind === "stdio";
    if (last === attempt || (!isLocal && catalog?.protocol === STATELESS_REVISION)) return;
    caller.onRestart?.(
      `Note: ${isLocal ? "the" : "the session with the"} MCP server "${server}" was restarted since your last call to it. What it held only in memory is gone.`,
    );
  }
}
