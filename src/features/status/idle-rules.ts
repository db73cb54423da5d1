// Finds the rules that hide or ask, and that match none of a server's tools.

import { isActive, type Server, toServerTools } from "../../config/server.ts";
import { filterUnmatched, type LocatedRule, listNamingRules } from "../../policy/inspect.ts";
import { removeServerPrefix } from "../../policy/spelling.ts";
import { WRITES } from "../../policy/types.ts";
import type { Problem } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import { listMisfitRules } from "./argument-rules.ts";

function describeIdleRule({ rule, layer }: LocatedRule, servers: Server[]): Problem {
  const keywords = layer.kind === "questions" ? [WRITES] : [];
  const hints = servers
    .map(toServerTools)
    .map(({ name, tools }) =>
      didYouMean(removeServerPrefix(name, rule.tool), [
        ...tools.map((tool) => tool.name),
        ...keywords,
      ]),
    );

  return {
    summary: `"${rule.tool}" in ${layer.field} (${layer.file}) matches no tool, so it restricts nothing`,
    next: hints.find(Boolean) ?? "Correct it, unless it is for a tool that may come later.",
  };
}

const isSetting = ({ layer }: LocatedRule): boolean => layer.scope === "setting";

/** A rule for a tool that has gone isn't idle while it makes a new tool ask. */
const awaitsRenameReview = ({ review = [] }: Server): boolean =>
  review.some(({ cause }) => cause === "rename");

export function listIdleRules(server: Server): Problem[] {
  if (!server.config || !server.catalog || awaitsRenameReview(server)) return [];

  const own = listNamingRules(server.config.policy).filter((rule) => !isSetting(rule));

  const unmatched = filterUnmatched(own, toServerTools(server));

  return [...unmatched.map((rule) => describeIdleRule(rule, [server])), ...listMisfitRules(server)];
}

/** A setting's rule need match a tool of only one server. */
export function listIdleSettings(servers: Server[]): Problem[] {
  const active = servers.filter(isActive);
  if (active.some((server) => !server.catalog || awaitsRenameReview(server))) return [];

  const rules = active.flatMap(({ config }) => listNamingRules(config.policy)).filter(isSetting);
  const distinct = [...new Map(rules.map((each) => [each.rule.tool, each])).values()];

  return servers
    .reduce((unmatched, server) => filterUnmatched(unmatched, toServerTools(server)), distinct)
    .map((rule) => describeIdleRule(rule, active));
}
