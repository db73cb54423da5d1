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

const TOOLS_AT_ONCE = 250;

/** Why a listed tool can't be used at all. */
function defectOf(raw: JsonObject, names: Set<string>): string | undefined {
  if (typeof raw.name !== "string" || raw.name === "") return "it has no name";
  if (names.has(raw.name)) return "it is listed twice";
  const schema = raw.inputSchema ?? {};
  if (!isObject(schema) || ![schema.type ?? "object"].flat().includes("object"))
    return "its inputSchema is not an object schema";
  return isDeeperThan(LIMITS.nesting, raw)
    ? `it is nested more than ${LIMITS.nesting} deep`
    : undefined;
}

const optionalObject = (value: unknown): JsonObject | undefined =>
  isObject(value) ? value : undefined;

/** Keeps every tool that can be used, so that one bad tool doesn't cost the server. `known` spares estimating a tool again. */
export async function readTools(
  server: string,
  listed: unknown[],
  warnings: string[],
  known: Tool[],
): Promise<Tool[]> {
  const unchanged = new Map(known.map((tool) => [tool.fingerprint, tool]));
  const names = new Set<string>();
  const read = (raw: JsonObject): Tool[] => {
    const defect = defectOf(raw, names);
    if (defect) {
      if (warnings.length < 20)
        warnings.push(`The tool "${shorten(stringOr(raw.name) ?? "", 80)}" is left out: ${defect}`);
      return [];
    }
    const listed = objectOr(raw.inputSchema);
    const inputSchema = Array.isArray(listed.type) ? { ...listed, type: "object" } : listed;
    const { properties, required, ...schema } = inputSchema;
    const isSound =
      isObject(properties ?? {}) &&
      properties !== null &&
      (required === undefined || Array.isArray(required));
    const tool = {
      name: raw.name as string,
      title: stringOr(raw.title),
      description: stringOr(raw.description),
      inputSchema: isSound ? inputSchema : { ...schema, properties: objectOr(properties) },
      outputSchema: optionalObject(raw.outputSchema),
      annotations: optionalObject(raw.annotations),
      _meta: optionalObject(raw._meta),
    };
    names.add(tool.name);
    const hash = fingerprint(tool);
    const same = unchanged.get(hash);
    if (same) return [same];
    const declarable = isMcpInputSchemaDeclarable(tool.inputSchema);
    return [{ ...tool, declarable, tokens: estimateTokens(server, tool), fingerprint: hash }];
  };
  const tools: Tool[] = [];
  for (let at = 0; at < listed.length; at += TOOLS_AT_ONCE) {
    // Other servers' calls, and the user's keys, go on meanwhile.
    if (at > 0) await setImmediate();
    tools.push(
      ...listed
        .slice(at, at + TOOLS_AT_ONCE)
        .map(objectOr)
        .flatMap(read),
    );
  }
  return tools;
}

export function readPrompts(listed: unknown[]): Prompt[] {
  const named = (
    items: unknown[],
  ): (JsonObject & { name: string; description: string | undefined })[] =>
    items
      .map(objectOr)
      .filter(({ name }) => typeof name === "string" && name !== "")
      .map((item) => ({
        ...item,
        name: String(item.name),
        description: stringOr(item.description) ?? "",
      }));
  return named(listed).map((prompt) => ({
    name: prompt.name,
    description: prompt.description,
    arguments: named(arrayOr(prompt.arguments)).map(({ name, description, required }) => ({
      name,
      description,
      required: required === true,
    })),
  }));
}
