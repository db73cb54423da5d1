// Turns the tools and prompts that a server lists into values that the rest of the code can rely on.
import { setImmediate } from "node:timers/promises";
import { isMcpInputSchemaDeclarable } from "@earendil-works/pi-mcp";
import type { Prompt, Tool } from "../../shared/catalog.ts";
import {
  arrayOr,
  fingerprint,
  isDeeperThan,
  isObject,
  type JsonObject,
  objectOr,
  stringOr,
} from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { shorten } from "../../shared/text.ts";
import { estimateTokens } from "./tokens.ts";

const TOOLS_PER_BATCH = 250;
const MAX_WARNINGS = 20;

/** Why a listed tool can't be used at all. */
function findDefect(raw: JsonObject, takenNames: Set<string>): string | undefined {
  if (typeof raw.name !== "string" || raw.name === "") return "it has no name";
  if (takenNames.has(raw.name)) return "it is listed twice";

  const schema = raw.inputSchema ?? {};
  if (!isObject(schema) || ![schema.type ?? "object"].flat().includes("object"))
    return "its inputSchema is not an object schema";
  if (isDeeperThan(LIMITS.nesting, raw)) return `it is nested more than ${LIMITS.nesting} deep`;

  return undefined;
}

const readOptionalObject = (value: unknown): JsonObject | undefined =>
  isObject(value) ? value : undefined;

const readIcons = ({ icons }: JsonObject): unknown[] | undefined =>
  Array.isArray(icons) ? icons : undefined;

/** Corrects a list of types, and a `properties` or `required` of the wrong type. */
function repairInputSchema(listed: JsonObject): JsonObject {
  const schema = Array.isArray(listed.type) ? { ...listed, type: "object" } : listed;
  const { properties, required, ...otherKeywords } = schema;

  const hasValidProperties = properties === undefined || isObject(properties);
  const hasValidRequired = required === undefined || Array.isArray(required);
  if (hasValidProperties && hasValidRequired) return schema;

  return { ...otherKeywords, properties: objectOr(properties) };
}

function readTool(server: string, raw: JsonObject, knownByFingerprint: Map<string, Tool>): Tool {
  const tool = {
    name: raw.name as string,
    title: stringOr(raw.title),
    description: stringOr(raw.description),
    inputSchema: repairInputSchema(objectOr(raw.inputSchema)),
    outputSchema: readOptionalObject(raw.outputSchema),
    annotations: readOptionalObject(raw.annotations),
    _meta: readOptionalObject(raw._meta),
  };

  const hash = fingerprint(tool);
  const unchanged = knownByFingerprint.get(hash);
  const icons = readIcons(raw);
  if (unchanged) return icons || unchanged.icons ? { ...unchanged, icons } : unchanged;

  const declarable = isMcpInputSchemaDeclarable(tool.inputSchema);
  return { ...tool, icons, declarable, tokens: estimateTokens(server, tool), fingerprint: hash };
}

/**
 * Leaves out each tool that can't be used, with a warning, so that one bad tool doesn't fail the server.
 * An unchanged tool is taken from `known`, which saves estimating its tokens again.
 */
export async function readTools(
  server: string,
  listed: unknown[],
  warnings: string[],
  known: Tool[],
): Promise<Tool[]> {
  const knownByFingerprint = new Map(known.map((tool) => [tool.fingerprint, tool]));
  const names = new Set<string>();
  const tools: Tool[] = [];

  for (const [at, item] of listed.entries()) {
    // Pause between batches, so that a long list doesn't block other calls and the keyboard.
    if (at > 0 && at % TOOLS_PER_BATCH === 0) await setImmediate();

    const raw = objectOr(item);
    const name = stringOr(raw.name) ?? "";
    const defect = findDefect(raw, names);

    if (!defect) {
      names.add(name);
      tools.push(readTool(server, raw, knownByFingerprint));
    } else if (warnings.length < MAX_WARNINGS) {
      warnings.push(`The tool "${shorten(name, 80)}" is left out: ${defect}`);
    }
  }

  return tools;
}

const listNamedItems = (items: unknown[]): JsonObject[] =>
  items.map(objectOr).filter(({ name }) => typeof name === "string" && name !== "");

export function readPrompts(listed: unknown[]): Prompt[] {
  return listNamedItems(listed).map((prompt) => ({
    name: String(prompt.name),
    title: stringOr(prompt.title),
    icons: readIcons(prompt),
    _meta: readOptionalObject(prompt._meta),
    description: stringOr(prompt.description) ?? "",
    arguments: listNamedItems(arrayOr(prompt.arguments)).map((argument) => ({
      name: String(argument.name),
      title: stringOr(argument.title),
      description: stringOr(argument.description) ?? "",
      required: argument.required === true,
    })),
  }));
}
