// A rule that names a tool stops holding when the server gives that tool another name.
import type { Tool } from "../../shared/catalog.ts";
import { createToolRuleFinder } from "../arguments/reach.ts";
import { intersect } from "../combine.ts";
import { createDecider } from "../decide.ts";
import { createPolicy, restrictsSomething } from "../layers.ts";
import {
  type Access,
  type ArgumentLayer,
  isStricter,
  type Layer,
  type Policy,
  type QuestionLayer,
  type ServerTools,
} from "../types.ts";

/** An earlier tool, and the file whose rules restricted it. */
export interface RestrictedTool {
  tool: Tool;
  file: string;
}

/** A tool, and the earlier tools that it may stand for and that were held more strictly. */
export interface Succession {
  tool: Tool;
  earlier: RestrictedTool[];
}

interface Restrictions {
  access: Access;
  argumentRules: ArgumentLayer[];
}

/** A rule for `*` holds for the new name too, so a rename can't escape it. */
function keepNamingRules(policy: Policy): Policy {
  const keepInLayer = (layer: Layer): Layer =>
    layer.kind === "argument"
      ? layer
      : {
          ...layer,
          rules: layer.rules.filter(({ tool, access }) => access === "allow" || tool !== "*"),
        };

  return { ...policy, layers: policy.layers.map(keepInLayer) };
}

function createRestrictionReader(
  policy: Policy,
  server: ServerTools,
): (tool: Tool) => Restrictions {
  const decide = createDecider(policy, server);
  const findRules = createToolRuleFinder(policy, server);

  return (tool) => ({
    access: decide(tool).access,
    argumentRules: findRules?.(tool).filter(restrictsSomething) ?? [],
  });
}

const isFreer = (before: Restrictions, after: Restrictions): boolean =>
  after.access !== "refuse" &&
  (isStricter(before.access, after.access) ||
    before.argumentRules.some((layer) => !after.argumentRules.includes(layer)));

/** Each file is judged by itself, because a review in one project must not end another project's rule. */
function listRestrictedTools(
  policy: Policy,
  server: ServerTools,
  tools: Tool[],
): (RestrictedTool & { before: Restrictions })[] {
  const layersByFile = Map.groupBy(policy.layers, ({ file }) => file);

  return [...layersByFile].flatMap(([file, layers]) => {
    const readBefore = createRestrictionReader(keepNamingRules({ ...policy, layers }), server);

    return tools
      .map((tool) => ({ tool, file, before: readBefore(tool) }))
      .filter(({ before }) => before.access !== "allow" || before.argumentRules.length > 0);
  });
}

/** `earlier` are tools that the server no longer lists, at least not with those parameters. */
export function findFreedSuccessors(
  policy: Policy,
  server: ServerTools,
  earlier: Tool[],
  maySucceed: (earlier: RestrictedTool, tool: Tool) => boolean,
): Succession[] {
  if (earlier.length === 0) return [];

  const restricted = listRestrictedTools(policy, server, earlier);
  if (restricted.length === 0) return [];

  const readAfter = createRestrictionReader(policy, server);

  return server.tools.flatMap((tool) => {
    const after = readAfter(tool);
    const freed = restricted.filter((old) => isFreer(old.before, after) && maySucceed(old, tool));

    return freed.length > 0 ? { tool, earlier: freed } : [];
  });
}

export function askUntilReviewed(policy: Policy, waiting: { tool: string }[]): Policy {
  if (waiting.length === 0) return policy;

  const tools = waiting.map(({ tool }) => tool);
  const layer: QuestionLayer = {
    kind: "questions",
    file: "",
    field: "review",
    scope: "outside",
    awaitsReview: true,
    items: tools,
    rules: tools.map((tool) => ({ tool, spelling: "exact", access: "ask" })),
  };

  return intersect(policy, createPolicy(layer, [layer]));
}
