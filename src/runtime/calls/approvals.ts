import { toServerTools } from "../../config/server.ts";
import { decide } from "../../policy/decide.ts";
import { listQuestions } from "../../policy/inspect.ts";
import type { Reason } from "../../policy/reason.ts";
import type { Access } from "../../policy/types.ts";
import { unlessAborted } from "../../shared/abort.ts";
import { hasSameCallContract, type Tool } from "../../shared/catalog.ts";
import type { Ask } from "../../shared/dialog.ts";
import { fingerprint } from "../../shared/json.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import type { AlwaysAllow, ConfigContext } from "../interfaces.ts";
import { toolKey } from "../store/tools.ts";
import { approvalQuestion } from "./approval-question.ts";
import type { Call } from "./caller.ts";

/** A tool that the user has allowed for the session. */
interface Grant {
  server: string;
  tool: Tool;
  /** A fingerprint of what the server ran or connected to. */
  target: string;
  /** What `approveTools` asked for at the time. */
  rules: Set<string>;
}

/** Puts calls to the user, one at a time, and remembers the answers that reach further than one call. */
export class Approvals {
  readonly #manager: ConfigContext;
  readonly #alwaysAllow: AlwaysAllow;
  /** Each holds while its key is among the store's `granted`. */
  readonly #grants = new Map<string, Grant>();
  readonly #waiting = new Set<Call>();
  readonly #refusedCalls = new WeakSet<Call>();
  readonly #refusedScripts = new Set<string | undefined>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(manager: ConfigContext, alwaysAllow: AlwaysAllow) {
    this.#alwaysAllow = alwaysAllow;
    this.#manager = manager;
    manager.store.subscribe(({ servers, granted }, before) => {
      if (servers === before.servers) return;
      const standing = [...granted].filter((key) => this.#stands(this.#grants.get(key)));
      if (standing.length < granted.size) manager.store.setState({ granted: new Set(standing) });
    });
  }

  /** True when the call may be sent. */
  request(call: Call, because: Reason, ask: Ask): Promise<boolean> {
    if (this.#isGranted(call)) return Promise.resolve(true);
    // Whoever else is being asked, it isn't this caller.
    if (call.caller.isOneOff) return this.#settle(call, because, ask);
    this.#waiting.add(call);
    const answer = this.#queue
      .then(() => this.#settle(call, because, ask))
      .finally(() => this.#waiting.delete(call));
    this.#queue = answer.catch(() => {});
    return unlessAborted(answer, call.caller.signal);
  }

  /** By the user's rules alone, whoever calls. */
  #accessOf({ server, tool }: Pick<Call, "server" | "tool">): Access | undefined {
    const owner = this.#manager.store.getState().servers.get(server);

    return (
      owner?.config &&
      decide(owner.config.policy, toServerTools(owner), { ...tool, _meta: undefined }).access
    );
  }

  #grantFor({ server, tool }: Pick<Call, "server" | "tool">): Grant {
    const config = this.#manager.store.getState().servers.get(server)?.config;
    const rules = config && listQuestions(config.policy);

    return { server, tool, target: fingerprint([config?.target]), rules: new Set(rules) };
  }

  /** A user who asks for more questions, or for this one anew, wants to be asked. */
  #stands(grant: Grant | undefined): boolean {
    if (!grant || this.#accessOf(grant) !== "ask") return false;
    const now = this.#grantFor(grant);
    return now.target === grant.target && now.rules.isSubsetOf(grant.rules);
  }

  #isGranted({ server, tool }: Call): boolean {
    const key = toolKey(server, tool);
    const grant = this.#manager.store.getState().granted.has(key) && this.#grants.get(key);
    return grant ? hasSameCallContract(grant.tool, tool) : false;
  }

  #keep(grant: Grant): void {
    if (!this.#stands(grant)) return;
    const key = toolKey(grant.server, grant.tool);
    this.#grants.set(key, grant);
    this.#manager.store.setState(({ granted }) => ({ granted: new Set(granted).add(key) }));
  }

  async #settle(call: Call, because: Reason, ask: Ask): Promise<boolean> {
    const { server, tool, caller } = call;
    if (
      caller.signal?.aborted ||
      this.#refusedCalls.has(call) ||
      this.#refusedScripts.has(caller.script)
    )
      return false;
    // An earlier answer may have settled this one too.
    if (this.#isGranted(call) || this.#accessOf(call) === "allow") return true;
    const grant = this.#grantFor(call);
    const question = approvalQuestion(
      call,
      because,
      await this.#alwaysAllow.describe(this.#manager, server, tool),
      this.#manager.places.home,
    );
    const answer = (await ask(question, caller.signal))?.value;
    if (answer === "session") this.#keep(grant);
    if (answer === "always") await this.#allowAlways(call);
    if (answer === "none") {
      for (const waiting of this.#waiting) this.#refusedCalls.add(waiting);
      if (caller.script) this.#refusedScripts.add(caller.script);
    }
    return answer === "yes" || answer === "session" || answer === "always";
  }

  /** The user has approved this call even if the edit fails. */
  async #allowAlways({ server, tool, caller }: Call): Promise<void> {
    try {
      const changeSet = await this.#alwaysAllow.plan(this.#manager, server, tool);
      const { commit } = await import("../../changes/commit.ts");
      const { results } = await commit(this.#manager, changeSet);
      const places = results
        .map(({ paths, isTemporary }) =>
          isTemporary ? "until Pi exits" : `in ${paths.join(" and ")}`,
        )
        .join(" and ");
      caller.onNotice?.(
        `${server}/${tool.name} runs without asking, ${places}. \`mcp-manager undo\` takes that back.`,
      );
    } catch (error) {
      caller.onNotice?.(
        `${server}/${tool.name} is allowed only this once. ${getErrorMessage(error)}`,
      );
    }
  }
}
