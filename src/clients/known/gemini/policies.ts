// Reads the rules in Gemini CLI's policies/*.toml.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Access } from "../../../policy/types.ts";
import { arrayOr, type JsonObject, objectOr } from "../../../shared/json.ts";
import { matchesPattern } from "../../../shared/patterns.ts";
import { errorCode } from "../../../shared/problem.ts";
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

/** Priorities in a file are below 1000, so adding this puts each of the user's rules above all of a project's. */
const USER_PRIORITY_OFFSET = 1000;

/** A folder that can't be listed is returned itself, so that reading it reports the fault. */
export function listPolicyFiles(folder: string): string[] {
  try {
    const names = readdirSync(folder).filter((name) => name.endsWith(".toml"));

    return names.sort().map((name) => join(folder, name));
  } catch (error) {
    return ["ENOENT", "ENOTDIR"].includes(String(errorCode(error))) ? [] : [folder];
  }
}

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

export const readGeminiPolicy: SettingsReader = (file, { name }) => {
  const rules = readSettingsList(file, "rule").map(objectOr).filter(appliesInDefaultMode);

  return rules.flatMap((rule) => {
    const access = readRuleAccess(rule);
    if (!access) return [];

    const priority = (Number(rule.priority) || 0) + (file.inProject ? 0 : USER_PRIORITY_OFFSET);

    return listRuleTools(rule, name).map((tool) => ({ tool, access, priority }));
  });
};
