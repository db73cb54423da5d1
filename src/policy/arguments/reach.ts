// Which of a server's tools an argument rule can judge, by their schemas.

import type { Tool } from "../../shared/catalog.ts";
import { getOrCreate } from "../../shared/get-or-create.ts";
import { isPattern } from "../../shared/patterns.ts";
import type { ArgumentLayer, Policy, ServerTools } from "../types.ts";
import { createArgumentRuleFinder, listArgumentLayers } from "./layers.ts";
import { findParameter } from "./parameters.ts";
import { type ArgumentRule, listTestedParameters } from "./types.ts";

/** A parameter of the rule that the tool can't have. */
export const findMissingParameter = (
  rule: ArgumentRule,
  { inputSchema }: Tool,
): string | undefined =>
  listTestedParameters(rule).find(
    (name) => findParameter(inputSchema, name).presence === "missing",
  );

/** A rule for a pattern of tools is about those that declare these parameters. */
export function listRequiredParameters(rule: ArgumentRule): string[] {
  const { when, unless, access } = rule;

  // A tool that lacks the parameter of an exception simply never gets that exception.
  return access === "allow" ? listTestedParameters(rule) : Object.keys(when ?? unless ?? {});
}

const isDeclared = ({ inputSchema }: Tool, name: string): boolean =>
  findParameter(inputSchema, name).presence === "declared";

export function isAboutTool(rule: ArgumentRule, tool: Tool): boolean {
  if (!isPattern(rule.tool)) return true;

  return listRequiredParameters(rule).every((name) => isDeclared(tool, name));
}

/** Finds the rules that judge a tool's calls. Undefined when the policy has none. */
export function createToolRuleFinder(
  policy: Policy,
  server: ServerTools,
): ((tool: Tool) => ArgumentLayer[]) | undefined {
  const layers = listArgumentLayers(policy);
  if (layers.length === 0) return undefined;

  const findByName = createArgumentRuleFinder(layers, server);

  const parameters = [...new Set(layers.flatMap(({ rule }) => listRequiredParameters(rule)))];
  const lists = new Map<ArgumentLayer[], Map<string, ArgumentLayer[]>>();

  // Thousands of tools differ in only a few ways that matter here, so each way is worked out once.
  return (tool) => {
    const named = findByName(tool.name);
    if (named.length === 0) return named;

    const declared = parameters.filter((name) => isDeclared(tool, name));
    const byParameters = getOrCreate(lists, named, () => new Map<string, ArgumentLayer[]>());

    return getOrCreate(byParameters, JSON.stringify(declared), () =>
      named.filter(({ rule }) => isAboutTool(rule, tool)),
    );
  };
}
