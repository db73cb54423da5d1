// Applies a policy's argument rules to one call.
import type { Tool } from "../../shared/catalog.ts";
import type { JsonObject } from "../../shared/json.ts";
import type { ArgumentLayer, Policy, ServerTools } from "../types.ts";
import { JudgedCall } from "./call.ts";
import { createArgumentRuleFinder, isAllowRule, listArgumentLayers } from "./layers.ts";
import { compileRule, type RuleMatch, type RuleMatcher } from "./match.ts";
import type { CallFacts, RuleFolders } from "./types.ts";

export interface JudgedRule extends RuleMatch {
  layer: ArgumentLayer;
}

export interface ArgumentJudgement {
  /** The rules that ask or refuse, and that apply to the call. */
  restricting: JudgedRule[];
  /** The first of these allow rules that applies. Otherwise one that a value in doubt kept from applying, if any. */
  findException(allowRules: ArgumentLayer[] | undefined): JudgedRule | undefined;
}

export type ArgumentJudge = (tool: Tool, facts: CallFacts) => ArgumentJudgement;

interface ToolRules {
  schema: JsonObject;
  matchers: Map<ArgumentLayer, RuleMatcher>;
  restricting: { layer: ArgumentLayer; matcher: RuleMatcher }[];
}

/** Only the policy of a loaded config knows its folders. */
export const NO_FOLDERS: RuleFolders = { home: "/", cwd: "/" };

/** Undefined when the policy has no argument rules, so that its calls pay nothing. */
export function createArgumentJudge(
  policy: Policy,
  server: ServerTools,
): ArgumentJudge | undefined {
  const layers = listArgumentLayers(policy);
  if (layers.length === 0) return undefined;

  const findRules = createArgumentRuleFinder(layers, server);
  const compiled = new Map<string, ToolRules>();

  const compileFor = ({ name, inputSchema: schema }: Tool): ToolRules => {
    const known = compiled.get(name);
    if (known?.schema === schema) return known;

    const rules = findRules(name);
    const matchers = new Map(
      rules.map((layer) => [
        layer,
        compileRule(layer.rule, schema, policy.folders ?? NO_FOLDERS, layer.project),
      ]),
    );
    const toolRules = {
      schema,
      matchers,
      restricting: [...matchers]
        .filter(([layer]) => !isAllowRule(layer))
        .map(([layer, matcher]) => ({ layer, matcher })),
    };

    compiled.set(name, toolRules);

    return toolRules;
  };

  return (tool, facts) => {
    const { matchers, restricting } = compileFor(tool);
    const call = new JudgedCall(tool, facts);
    const applying: JudgedRule[] = [];

    for (const { layer, matcher } of restricting) {
      const match = matcher(call);
      if (match.applies) applying.push({ layer, ...match });
    }

    const findException = (allowRules: ArgumentLayer[] = []): JudgedRule | undefined => {
      let inDoubt: JudgedRule | undefined;

      for (const layer of allowRules) {
        const match = matchers.get(layer)?.(call);

        if (match?.applies) return { layer, ...match };
        if (match?.doubt) inDoubt ??= { layer, ...match };
      }

      return inDoubt;
    };

    return { restricting: applying, findException };
  };
}
