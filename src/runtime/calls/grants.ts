// What the user has allowed for the session: a whole tool, or its calls under some folder or to some address.
import { toServerTools } from "../../config/server.ts";
import { isSameRule, listArgumentLayers } from "../../policy/arguments/layers.ts";
import { coversCall } from "../../policy/arguments/suggest.ts";
import type { ArgumentRule } from "../../policy/arguments/types.ts";
import { decide } from "../../policy/decide.ts";
import { listQuestions } from "../../policy/inspect.ts";
import type { ArgumentLayer } from "../../policy/types.ts";
import { hasSameCallContract, type Tool } from "../../shared/catalog.ts";
import { fingerprint } from "../../shared/json.ts";
import type { ManagerStore } from "../store/store.ts";
import { getToolKey } from "../store/tools.ts";
import type { Call } from "./caller.ts";
import { readCallFacts, type ValidServer } from "./decide-call.ts";

export interface Grant {
  server: string;
  tool: Tool;
  /** A fingerprint of what the server ran or connected to. */
  target: string;
  /** What `approveTools` asked for at the time. */
  questions: Set<string>;
  /** The argument rules that asked about the call. Any other such rule still asks. */
  answeredRules: ArgumentLayer[];
  /** Absent when it is for the whole tool. */
  limit?: { rule: ArgumentRule; label: string } | undefined;
}

export const createGrant = (
  { name, config }: ValidServer,
  tool: Tool,
  answeredRules: ArgumentLayer[],
): Grant => ({
  server: name,
  tool,
  target: fingerprint([config.target]),
  questions: new Set(listQuestions(config.policy)),
  answeredRules,
});

const isAmong = (layers: ArgumentLayer[], layer: ArgumentLayer): boolean =>
  layers.some((other) => isSameRule(other, layer));

export class Grants {
  readonly #store: ManagerStore;
  /** A tool's grants count only while its key is in the store's `granted`, where the user can revoke them. */
  readonly #byTool = new Map<string, Grant[]>();

  constructor(store: ManagerStore) {
    this.#store = store;

    store.subscribe(({ servers, granted }, before) => {
      if (servers === before.servers) return;

      for (const key of granted.keys()) {
        const grants = this.#list(key);
        const valid = grants.filter((grant) => this.#isStillValid(grant));

        if (valid.length < grants.length) this.#replace(key, valid);
      }
    });
  }

  /** `askingRules` are the argument rules that ask about this call. */
  covers(server: ValidServer, { tool, args }: Call, askingRules: ArgumentLayer[]): boolean {
    return this.#list(getToolKey(server.name, tool)).some(
      ({ tool: grantedTool, answeredRules, limit }) =>
        hasSameCallContract(grantedTool, tool) &&
        askingRules.every((layer) => isAmong(answeredRules, layer)) &&
        (!limit || coversCall(limit.rule, tool, readCallFacts(server.config, args))),
    );
  }

  add(grant: Grant): void {
    const key = getToolKey(grant.server, grant.tool);

    if (this.#isStillValid(grant)) this.#replace(key, [...this.#list(key), grant]);
  }

  #list(key: string): Grant[] {
    return this.#store.getState().granted.has(key) ? (this.#byTool.get(key) ?? []) : [];
  }

  #replace(key: string, grants: Grant[]): void {
    const granted = new Map(this.#store.getState().granted);
    const isWholeTool = grants.some(({ limit }) => !limit);

    if (grants.length === 0) granted.delete(key);
    else granted.set(key, isWholeTool ? [] : grants.map(({ limit }) => limit?.label ?? ""));

    this.#byTool.set(key, grants);
    this.#store.setState({ granted });
  }

  /**
   * A grant ends when the server runs something else, or when the user adds a question.
   * It also ends when its question does, so that a later rule asks again.
   */
  #isStillValid(grant: Grant): boolean {
    const server = this.#store.getState().servers.get(grant.server);
    if (!server?.config) return false;

    const { config } = server;
    const now = createGrant({ ...server, config }, grant.tool, []);
    if (now.target !== grant.target || !now.questions.isSubsetOf(grant.questions)) return false;

    // `_meta` limits who may call the tool, which is not what the user was asked.
    const { access } = decide(config.policy, toServerTools(server), {
      ...grant.tool,
      _meta: undefined,
    });
    const rules = listArgumentLayers(config.policy);

    return (
      access === "ask" ||
      (access === "allow" && grant.answeredRules.some((layer) => isAmong(rules, layer)))
    );
  }
}
