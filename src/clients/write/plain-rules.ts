import { createProbeTool } from "../../policy/compare.ts";
import { createDecider } from "../../policy/decide.ts";
import { summarizeRules } from "../../policy/inspect.ts";
import {
  isForAnotherServer,
  removeServerPrefix,
  removeServerSlash,
} from "../../policy/spelling.ts";
import {
  type Access,
  isEnabled,
  isException,
  type Policy,
  type ServerTools,
  WRITES,
} from "../../policy/types.ts";
import { isPattern } from "../../shared/patterns.ts";
import type { PlainRules } from "./export-format.ts";

/** The lists hold what the policy decides for each tool that is known, or that a rule names. */
export function toPlainRules(policy: Policy, server: ServerTools): PlainRules {
  const { hidden, asked, kept } = summarizeRules(policy);
  const decide = createDecider(policy, server);

  const toBareNames = (items: string[]): string[] =>
    items
      .filter((item) => item !== WRITES && !isForAnotherServer(server.name, item))
      .map((item) => removeServerPrefix(server.name, removeServerSlash(server.name, item)));

  const exceptions = toBareNames(asked.filter(isException).map((item) => item.slice(1)));
  const questions = toBareNames(asked.filter((item) => !isException(item)));
  const named = [...toBareNames([...hidden, ...(kept ?? [])]), ...questions, ...exceptions];

  // Only the rules count here. Whether a tool is for the server's app is for the client to see.
  const tools = new Map([
    ...named
      .filter((name) => !isPattern(name))
      .map((name) => [name, createProbeTool(name, false)] as const),
    ...server.tools.map((tool) => [tool.name, { ...tool, _meta: undefined }] as const),
  ]);

  const listNames = (...accesses: Access[]): string[] =>
    [...tools.values()]
      .filter((tool) => accesses.includes(decide(tool).access))
      .map(({ name }) => name);

  const hidesAll = kept?.length === 0;

  return {
    isOn: isEnabled(policy),
    hidden: {
      names: listNames("refuse"),
      patterns: hidesAll ? ["*"] : toBareNames(hidden).filter(isPattern),
    },
    asked: { names: listNames("ask"), patterns: questions.filter(isPattern) },
    kept: kept && listNames("allow", "ask"),
    asksForWrites: asked.includes(WRITES),
    notAsked: listNames("allow").filter((name) => exceptions.includes(name)),
  };
}
