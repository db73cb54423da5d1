// Agents and skills are Markdown files, with their settings in a block of YAML at the top.
import { parseYaml } from "../../config/text/yaml.ts";
import { type JsonObject, objectOr } from "../../shared/json.ts";

const FRONT_MATTER = /^\uFEFF?\s*---[ \t]*\r?\n(.*?)\r?\n---/s;
const RULE_FIELD = /^["']?(tools|(?:dis)?allowed-?tools|permissions?|hooks)["']?\s*:(.*)/is;

/** Clients accept values that are not valid YAML, such as `tools: *`. Those stay text. */
function readField(block: string, path: string): JsonObject {
  const [, field, value = ""] = RULE_FIELD.exec(block) ?? [];
  if (!field) return {};

  try {
    return objectOr(parseYaml(block, path));
  } catch {
    return { [field]: value };
  }
}

/** Only the fields that can hold a rule. Each is parsed alone, so that a fault in a description hides no rule. */
export function readFrontMatterRules(text: string, path: string): JsonObject {
  const [, frontMatter = ""] = FRONT_MATTER.exec(text) ?? [];
  const blocks = frontMatter.split(/\r?\n(?=["'\w])/);

  return Object.assign({}, ...blocks.map((block) => readField(block, path)));
}
