// How a tool that may run reaches the model. Access is decided first, and nothing here changes it.

import type { Tool } from "../shared/catalog.ts";
import { isPattern } from "../shared/patterns.ts";
import { createDecider } from "./decide.ts";
import { withExposure } from "./layers.ts";
import { explainKey, type Reason } from "./reason.ts";
import {
  createKeyFinder,
  hasListedTools,
  isAllowListTable,
  listOpeningKeys,
  moveOpenRules,
  type TableRule,
} from "./table.ts";
import type { Access, Exposure, ExposureRules, Layer, Policy, ServerTools } from "./types.ts";

export interface ToolStatus {
  access: Access;
  exposure: Exposure;
  /** Why it asks or is refused. For any other tool, why it has its exposure. */
  because: Reason;
  /** It would be direct, but providers reject its parameters. */
  isDemoted: boolean;
}

interface Choice {
  exposure: Exposure;
  because: Reason;
}

function isSelected(selection: boolean | string[] | undefined, tool: string): boolean {
  if (!Array.isArray(selection)) return selection === true;

  return selection.includes(tool) || selection.includes(tool.replaceAll("-", "_"));
}

function createExposureChooser(server: string, rules: ExposureRules): (tool: string) => Choice {
  const { exposure, toolExposure, directTools, forcedDirect } = rules;
  const findKey = createKeyFinder(server, toolExposure);

  const chooseByConfig = (tool: string): Choice => {
    const key = findKey(tool);

    if (key !== undefined)
      return { exposure: toolExposure[key] as Exposure, because: explainKey(key) };
    if (!exposure && isSelected(directTools, tool))
      return { exposure: "direct", because: { kind: "direct-tools" } };

    return { exposure: exposure ?? "codemode", because: { kind: "default" } };
  };

  return (tool) => {
    if (isSelected(forcedDirect, tool))
      return { exposure: "direct", because: { kind: "variable" } };

    const choice = chooseByConfig(tool);
    const isOverruled = forcedDirect && choice.exposure === "direct";

    return isOverruled ? { exposure: "codemode", because: { kind: "variable" } } : choice;
  };
}

const DEMOTED: Choice = { exposure: "codemode", because: { kind: "undeclarable" } };

/** Make one for a whole list of tools, since it indexes the rules first. */
export function createStatusJudge(policy: Policy, server: ServerTools): (tool: Tool) => ToolStatus {
  const decideAccess = createDecider(policy, server);
  const chooseExposure = createExposureChooser(server.name, policy.exposure);

  return (tool) => {
    const decision = decideAccess(tool);
    const { access } = decision;

    if (access === "refuse")
      return { access, exposure: "hidden", because: decision.because, isDemoted: false };

    const choice = chooseExposure(tool.name);
    const isDemoted = choice.exposure === "direct" && !tool.declarable;
    const { exposure, because } = isDemoted ? DEMOTED : choice;

    return { access, exposure, because: access === "ask" ? decision.because : because, isDemoted };
  };
}

/** A rule for each of these tools that isn't hidden, with the exposure that the files give it. */
export function listSavedExposures(
  policy: Policy,
  server: ServerTools,
  tools: Tool[],
): TableRule[] {
  // What MCP_DIRECT_TOOLS says holds for this run only, and must not be saved.
  const judge = createStatusJudge(
    { ...policy, exposure: { ...policy.exposure, forcedDirect: undefined } },
    server,
  );

  return tools
    .map((tool): TableRule => [tool.name, judge(tool).exposure])
    .filter(([name, exposure]) => exposure !== "hidden" && !isPattern(name));
}

/** MCP_DIRECT_TOOLS chooses its direct tools, so no edit would. */
export const isForcedDirect = ({ exposure }: Policy): boolean =>
  exposure.forcedDirect !== undefined;

/** The tables of other sources, which can only hide. The server's own table that an override replaced isn't one. */
const listOtherTables = ({ layers }: Policy): ExposureRules[] =>
  layers.flatMap((layer) =>
    layer.kind === "table" && !layer.isOwn && layer.scope !== "entry" ? layer.table : [],
  );

function findDefaultExposure({ exposure, directTools, forcedDirect }: ExposureRules): Exposure {
  const configured = exposure ?? (directTools === true ? "direct" : "codemode");

  if (configured === "hidden" || !forcedDirect) return configured;
  if (forcedDirect === true) return "direct";

  return configured === "direct" ? "codemode" : configured;
}

/** The exposure of the tools that no rule names. */
export function findServerExposure(policy: Policy): Exposure {
  const isHiddenByOthers = listOtherTables(policy).some(({ exposure }) => exposure === "hidden");

  return isHiddenByOthers ? "hidden" : findDefaultExposure(policy.exposure);
}

/** The exposures that a server's tools can have, known before it lists them. */
export function listPossibleExposures(policy: Policy): Set<Exposure> {
  const { exposure, toolExposure, directTools, forcedDirect } = policy.exposure;

  if (
    listOtherTables(policy).some((table) => table.exposure === "hidden" && !hasListedTools(table))
  )
    return new Set(["hidden"]);

  const exposures = new Set([findDefaultExposure(policy.exposure), ...Object.values(toolExposure)]);
  if (Array.isArray(forcedDirect) && exposures.delete("direct")) exposures.add("codemode");

  const selection = forcedDirect ?? (exposure ? undefined : directTools);
  const selectsSome = selection === true || (Array.isArray(selection) && selection.length > 0);
  if (selectsSome && [...exposures].some((each) => each !== "hidden")) exposures.add("direct");

  return exposures;
}

/** An allow-list that our own commands made, and can open again. */
export function isAllowList({ layers }: Policy): boolean {
  return layers.some(
    (layer) =>
      layer.kind === "table" &&
      (layer.isOwn || layer.scope === "private") &&
      isAllowListTable(layer.table),
  );
}

/** The exposure that most of an allow-list's tools have. */
export function findListedExposure({ exposure: { exposure, toolExposure } }: Policy): Exposure {
  if (exposure && exposure !== "hidden") return exposure;

  const groups = [...Map.groupBy(listOpeningKeys(toolExposure), (key) => toolExposure[key])];

  return groups.sort(([, a], [, b]) => b.length - a.length)[0]?.[0] ?? "codemode";
}

/** The policy as it would be with this exposure. Rules for single tools still apply, and unlisted tools stay hidden. */
export function imagineExposure(policy: Policy, exposure: Exposure): Policy {
  const rules = policy.exposure;

  return hasListedTools(rules)
    ? withExposure(policy, { ...rules, toolExposure: moveOpenRules(rules.toolExposure, exposure) })
    : withExposure(policy, { ...rules, exposure });
}

/** Whether a tool that no rule names is refused, as in any kind of allow-list. */
function refusesTheRest({ kind, rules }: Layer): boolean {
  return (
    kind !== "argument" &&
    rules.find(({ tool, writesOnly }) => /^\*+$/.test(tool) && !writesOnly)?.access === "refuse"
  );
}

/** How the model gets the server's resources. A user who limits a server to some tools doesn't mean to give it all its data. */
export function findResourceExposure(policy: Policy, server: ServerTools): Exposure {
  const exposure = findServerExposure(policy);

  if (policy.resources !== undefined) {
    if (!policy.resources) return "hidden";

    return exposure === "hidden" ? findListedExposure(policy) : exposure;
  }

  if (policy.layers.some(refusesTheRest)) return "hidden";

  const decideAccess = createDecider(policy, server);
  const isRefusedByRule = (tool: Tool): boolean =>
    decideAccess({ ...tool, _meta: undefined }).access === "refuse";

  return server.tools.length > 0 && server.tools.every(isRefusedByRule) ? "hidden" : exposure;
}
