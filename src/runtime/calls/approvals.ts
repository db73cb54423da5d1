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
import { getToolKey } from "../store/tools.ts";
import { createApprovalQuestion } from "./approval-question.ts";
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

/** Asks the user about calls, one at a time. Remembers the answers that cover later calls too. */
export class Approvals {
  readonly #context: ConfigContext;
  readonly #alwaysAllow: AlwaysAllow;
  /** A grant counts only while its key is in the store's `granted`, where the user can revoke it. */
  readonly #grants = new Map<string, Grant>();
  readonly #waiting = new Set<Call>();
  readonly #refusedCalls = new WeakSet<Call>();
  readonly #refusedScripts = new Set<string | undefined>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(context: ConfigContext, alwaysAllow: AlwaysAllow) {
    this.#alwaysAllow = alwaysAllow;
    this.#context = context;

    context.store.subscribe(({ servers, granted }, before) => {
      if (servers === before.servers) return;

      const validKeys = [...granted].filter((key) => this.#isStillValid(this.#grants.get(key)));
      if (validKeys.length < granted.size) context.store.setState({ granted: new Set(validKeys) });
    });
  }

  /** True when the call may be sent. */
  request(call: Call, because: Reason, ask: Ask): Promise<boolean> {
    if (this.#isGranted(call)) return Promise.resolve(true);

    // A one-off caller has its own user, who need not wait for the answers of others.
    if (call.caller.isOneOff) return this.#decideCall(call, because, ask);

    this.#waiting.add(call);
    const answer = this.#queue
      .then(() => this.#decideCall(call, because, ask))
      .finally(() => this.#waiting.delete(call));
    this.#queue = answer.catch(() => {});

    return unlessAborted(answer, call.caller.signal);
  }

  /** The access that the user's rules give. Leaves out `_meta`, which limits who may call the tool. */
  #getAccess({ server, tool }: Pick<Call, "server" | "tool">): Access | undefined {
    const owner = this.#context.store.getState().servers.get(server);
    if (!owner?.config) return undefined;

    return decide(owner.config.policy, toServerTools(owner), { ...tool, _meta: undefined }).access;
  }

  #createGrant({ server, tool }: Pick<Call, "server" | "tool">): Grant {
    const config = this.#context.store.getState().servers.get(server)?.config;
    const rules = config && listQuestions(config.policy);

    return { server, tool, target: fingerprint([config?.target]), rules: new Set(rules) };
  }

  /**
   * A grant ends when the server runs something else, or when the user adds a rule that asks.
   * It also ends when the tool stops asking, so that a later rule asks again.
   */
  #isStillValid(grant: Grant | undefined): boolean {
    if (!grant || this.#getAccess(grant) !== "ask") return false;

    const now = this.#createGrant(grant);

    return now.target === grant.target && now.rules.isSubsetOf(grant.rules);
  }

  #isGranted({ server, tool }: Call): boolean {
    const key = getToolKey(server, tool);
    if (!this.#context.store.getState().granted.has(key)) return false;

    const grant = this.#grants.get(key);

    return grant !== undefined && hasSameCallContract(grant.tool, tool);
  }

  #isRefused(call: Call): boolean {
    const { signal, script } = call.caller;

    return (
      Boolean(signal?.aborted) || this.#refusedCalls.has(call) || this.#refusedScripts.has(script)
    );
  }

  #saveGrant(grant: Grant): void {
    if (!this.#isStillValid(grant)) return;

    const key = getToolKey(grant.server, grant.tool);
    this.#grants.set(key, grant);
    this.#context.store.setState(({ granted }) => ({ granted: new Set(granted).add(key) }));
  }

  async #decideCall(call: Call, because: Reason, ask: Ask): Promise<boolean> {
    const { server, tool, caller } = call;
    if (this.#isRefused(call)) return false;

    // An earlier answer may have settled this one too.
    if (this.#isGranted(call) || this.#getAccess(call) === "allow") return true;

    const grant = this.#createGrant(call);
    const question = createApprovalQuestion(
      call,
      because,
      await this.#alwaysAllow.describe(this.#context, server, tool),
      this.#context.places.home,
    );
    const answer = (await ask(question, caller.signal))?.value;

    if (answer === "session") this.#saveGrant(grant);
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
      const changeSet = await this.#alwaysAllow.plan(this.#context, server, tool);
      const { commit } = await import("../../changes/commit.ts");
      const { results } = await commit(this.#context, changeSet);

      const whereSaved = results
        .map(({ paths, isTemporary }) =>
          isTemporary ? "until Pi exits" : `in ${paths.join(" and ")}`,
        )
        .join(" and ");
      caller.onNotice?.(
        `${server}/${tool.name} runs without asking, ${whereSaved}. \`mcp-manager undo\` takes that back.`,
      );
    } catch (error) {
      caller.onNotice?.(
        `${server}/${tool.name} is allowed only this once. ${getErrorMessage(error)}`,
      );
    }
  }
}
