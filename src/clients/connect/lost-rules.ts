// Finds the hooks and agents' rules that name a server's tools, and that miss those tools behind our entry.
import { matchesPattern } from "../../shared/patterns.ts";
import type { Client } from "../client.ts";
import { listMatchedTools, listNamesInCode, type ScopedRule } from "../read/scoped-rules.ts";
import { GATEWAY_TOOLS } from "./entry.ts";
import { ENTRY_NAME } from "./entry-format.ts";

export interface LostRule extends Pick<ScopedRule, "owner" | "path" | "canRefuse"> {
  /** Names and patterns, without the server's name. */
  tools: string[];
}

export class LostRules {
  readonly #client: Client;
  readonly #writtenRules: ScopedRule[];
  readonly #rules: ScopedRule[];

  constructor(client: Client, rules: ScopedRule[]) {
    this.#client = client;
    this.#writtenRules = rules;
    this.#rules = rules.flatMap((rule) => this.#keepUnlessGeneral(rule));
  }

  #matchesGateway(pattern: string): boolean {
    const tools = listMatchedTools(this.#client, ENTRY_NAME, pattern);

    return GATEWAY_TOOLS.every((name) => tools.some((tool) => matchesPattern(tool, name)));
  }

  /** A hook for every tool still runs. But its script gets other names, so the names in the script are lost. */
  #keepUnlessGeneral(rule: ScopedRule): ScopedRule[] {
    if (!this.#matchesGateway(rule.pattern)) return [rule];

    const named = listNamesInCode(rule.readCode?.() ?? "")
      .filter((pattern) => !this.#matchesGateway(pattern))
      .map((pattern) => ({ ...rule, pattern }));

    return rule.isForEveryServer ? [...named, { ...rule, canRefuse: false }] : named;
  }

  /** Whether it matches the same tools when they are declared under our entry, as `mcp__*__drop` does. */
  #stillMatches(server: string, pattern: string, tools: string[]): boolean {
    const underOurEntry = listMatchedTools(this.#client, ENTRY_NAME, pattern);

    return tools.every((tool) =>
      underOurEntry.some((other) => matchesPattern(other, `${server}__${tool}`)),
    );
  }

  /** The tools of our own entry that a hook or an agent names, and that it wouldn't match on other servers. */
  listOurTools(): string[] {
    const namesOurEntry = ({ pattern }: ScopedRule): boolean =>
      new RegExp(`(?<![a-z])${ENTRY_NAME}(?![a-z])`).test(pattern);

    return [...this.#writtenRules, ...this.#rules]
      .filter((rule) => rule.canRefuse && namesOurEntry(rule))
      .flatMap(({ pattern }) => listMatchedTools(this.#client, ENTRY_NAME, pattern));
  }

  /** `isDirect` says that our entry declares each tool, and has no gateway. */
  list(server: string, isDirect: boolean): LostRule[] {
    return this.#rules.flatMap((rule) => {
      const tools = listMatchedTools(this.#client, server, rule.pattern);
      const isKept =
        isDirect && !rule.isForEveryServer && this.#stillMatches(server, rule.pattern, tools);

      return tools.length === 0 || isKept ? [] : { ...rule, tools };
    });
  }
}
