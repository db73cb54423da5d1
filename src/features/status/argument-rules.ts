// Finds the argument rules that don't fit a server's tools, such as after an upgrade has renamed a parameter.
import { describeRule } from "../../config/describe-rules.ts";
import { type Server, toServerTools } from "../../config/server.ts";
import {
  createArgumentRuleFinder,
  isAllowRule,
  listArgumentLayers,
} from "../../policy/arguments/layers.ts";
import { listParameters } from "../../policy/arguments/parameters.ts";
import { findMissingParameter, isAboutTool } from "../../policy/arguments/reach.ts";
import type { Access, ArgumentLayer } from "../../policy/types.ts";
import type { Tool } from "../../shared/catalog.ts";
import { isPattern } from "../../shared/patterns.ts";
import type { Problem } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { didYouMean } from "../../shared/text.ts";

const STRICTER_OUTCOMES: Record<Access, string> = {
  allow: "it allows no call",
  ask: "every call asks",
  refuse: "every call is refused",
};

/** `tools` are those that the rule names. */
function describeMisfit(layer: ArgumentLayer, tools: Tool[]): string | undefined {
  const { rule } = layer;
  const [first] = tools;

  // `listIdleRules` reports a restriction that names no tool.
  if (!first) return isAllowRule(layer) ? "it matches no tool" : undefined;

  if (isPattern(rule.tool))
    return tools.some((tool) => isAboutTool(rule, tool))
      ? undefined
      : "no such tool has its parameters, so it judges no call";

  const missing = findMissingParameter(rule, first);

  return (
    missing && `${first.name} has no parameter "${missing}", so ${STRICTER_OUTCOMES[rule.access]}`
  );
}

function suggestParameter({ rule }: ArgumentLayer, tools: Tool[]): string | undefined {
  const missing = tools.map((tool) => findMissingParameter(rule, tool)).find(Boolean);
  const names = tools.flatMap(({ inputSchema }) =>
    listParameters(inputSchema).map(({ name }) => name),
  );

  return missing && didYouMean(missing, new Set(names));
}

export function listMisfitRules(server: Server): Problem[] {
  if (!server.config || !server.catalog) return [];

  const layers = listArgumentLayers(server.config.policy);
  if (layers.length === 0) return [];

  const findRules = createArgumentRuleFinder(layers, toServerTools(server));

  // Tools with the same rules form one group, so that memory doesn't grow with rules × tools.
  const groups = [...Map.groupBy(toServerTools(server).tools, ({ name }) => findRules(name))].map(
    ([rules, tools]) => ({ rules: new Set(rules), tools }),
  );

  return layers.flatMap((layer, at) => {
    const named = groups.filter(({ rules }) => rules.has(layer)).map(({ tools }) => tools);
    const tools = ([] as Tool[]).concat(...named);
    const misfit = layer.isUntrusted ? undefined : describeMisfit(layer, tools);
    if (!misfit) return [];

    const removal = `Correct the rule, or run \`mcp-manager rule ${quoteShellWord(server.name)} --remove ${at + 1}\`.`;

    return {
      summary: `The rule "${describeRule(layer.rule)}" (${layer.file}) doesn't fit: ${misfit}`,
      next: [suggestParameter(layer, tools), removal].filter(Boolean).join(" "),
    };
  });
}
