// Other clients keep one ordered list of rules, in which the first match wins.
import { matchesPattern } from "../shared/patterns.ts";
import { createPolicy, createQuestionLayer, withExposure } from "./layers.ts";
import { mayOverlap } from "./spelling.ts";
import type { TableRule } from "./table.ts";
import type { Access, LayerOrigin, Policy } from "./types.ts";

export interface OrderedRule {
  /** A name or a pattern, without the server's name, which an import may change. */
  tool: string;
  access: Access;
}

/** The policy that comes to the same as these rules, or else to something stricter. */
export function readOrderedRules(server: string, all: OrderedRule[], origin: LayerOrigin): Policy {
  const rules = all.filter(
    ({ tool }, at) => !all.slice(0, at).some((earlier) => matchesPattern(earlier.tool, tool)),
  );
  const meets = (others: OrderedRule[], access: Access, tool: string): boolean =>
    others.some((other) => other.access === access && mayOverlap(server, other.tool, tool));

  const table: TableRule[] = [];
  const questions: string[] = [];

  for (const [at, { tool, access }] of rules.entries()) {
    const [earlier, later] = [rules.slice(0, at), rules.slice(at + 1)];

    if (access === "refuse") table.push([tool, "hidden"]);
    else if (meets(later, "refuse", tool)) table.push([tool, "codemode"]);

    if (access === "ask") questions.push(tool);

    // An exception outranks every question, also one that outranked its rule.
    if (access === "allow" && meets(later, "ask", tool) && !meets(earlier, "ask", tool))
      questions.push(`!${tool}`);
  }

  const layers = questions.length > 0 ? [createQuestionLayer(questions, origin)] : [];

  return withExposure(createPolicy(origin, layers), { toolExposure: Object.fromEntries(table) });
}
