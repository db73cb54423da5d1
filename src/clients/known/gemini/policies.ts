// Reads the rules in Gemini CLI's policies/*.toml.

import type { Access } from "../../../policy/types.ts";
import { arrayOr, type JsonObject, objectOr } from "../../../shared/json.ts";
import { matchesPattern } from "../../../shared/patterns.ts";
import { readSettingsList, type SettingsReader } from "../../read/settings.ts";
import { normalizeKeyword } from "../../read/tool-rules.ts";
import { listMatchedTools } from "./settings.ts";

/** A rule with one of these fields depends on more than the tool's name. */
const CONDITION_FIELDS = [
  "argsPattern",
  "toolAnnotations",
  "commandPrefix",
  "commandRegex",
  "subagent",
];

/**
 * Priorities in a file are below 1000, so each rule of one tier is above all rules of a lower one.
 * A project's `policyPaths` count only if Gemini CLI trusts it. We can't tell, so they only restrict.
 */
const TIERS = {
  extension: { offset: 0, mayAllow: false },
  project: { offset: 1000, mayAllow: true },
  user: { offset: 2000, mayAllow: true },
  "named-by-project": { offset: 3000, mayAllow: false },
  admin: { offset: 4000, mayAllow: true },
};

function listRuleTools({ mcpName, toolName }: JsonObject, server: string): string[] {
  const tools = [toolName ?? "*"].flat().map(String);
  if (mcpName === undefined) return tools.flatMap((tool) => listMatchedTools(server, tool));

  return matchesPattern(String(mcpName), server) ? tools : [];
}

/** We can't check a rule's conditions. So a conditional "allow" is ignored, and a conditional "deny" asks the user. */
function readRuleAccess(rule: JsonObject): Access | undefined {
  const decision = normalizeKeyword(rule.decision);
  const isConditional = CONDITION_FIELDS.some((key) => key in rule) || rule.interactive === false;

  if (decision === "allow") return isConditional ? undefined : "allow";

  return decision === "ask_user" || isConditional ? "ask" : "refuse";
}

const appliesInDefaultMode = ({ modes }: JsonObject): boolean =>
  arrayOr(modes).length === 0 || arrayOr(modes).includes("default");

export function createPolicyReader(tier: keyof typeof TIERS): SettingsReader {
  const { offset, mayAllow } = TIERS[tier];

  return (file, { name }) => {
    const rules = readSettingsList(file, "rule").map(objectOr).filter(appliesInDefaultMode);

    return rules.flatMap((rule) => {
      const access = readRuleAccess(rule);
      if (!access || (access === "allow" && !mayAllow)) return [];

      const priority = (Number(rule.priority) || 0) + offset;

      return listRuleTools(rule, name).map((tool) => ({ tool, access, priority }));
    });
  };
}
