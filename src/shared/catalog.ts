import { isDeepStrictEqual } from "node:util";
import { getOrCreate } from "./get-or-create.ts";
import { arrayOr, getOwn, isObject, type JsonObject, objectOr, stringOr } from "./json.ts";
import type { Skill } from "./skills.ts";

export interface Tool {
  name: string;
  title?: string | undefined;
  description?: string | undefined;
  inputSchema: JsonObject;
  outputSchema?: JsonObject | undefined;
  annotations?: JsonObject | undefined;
  _meta?: JsonObject | undefined;
  /** Only a served client shows these, so they are no part of the fingerprint. */
  icons?: unknown[] | undefined;
  /** An estimate of what declaring it adds to each request. */
  tokens: number;
  /** Changes when anything the server says about the tool does. */
  fingerprint: string;
  /** True if every model provider accepts its parameter names. */
  declarable: boolean;
  /** Only on the copy that the model is offered: the last line of its description, about the user's rules. */
  rulesNote?: string | undefined;
}

interface PromptArgument {
  name: string;
  title?: string | undefined;
  description?: string | undefined;
  required: boolean;
}

export interface Prompt extends Pick<Tool, "name" | "title" | "description" | "icons" | "_meta"> {
  arguments: PromptArgument[];
}

/** Everything a server offers. */
export interface Catalog {
  tools: Tool[];
  prompts: Prompt[];
  skills?: Skill[] | undefined;
  capabilities: JsonObject;
  instructions?: string | undefined;
  protocol: string;
  /** The server's own version. */
  version?: string | undefined;
  /** What was repaired or left out, and why. */
  warnings: string[];
  /** A hash of the list as the server sent it, so that an unchanged list is not processed again. */
  listedAs?: string | undefined;
  /** It was listed while the user was signed in, so signing out removes it. */
  signedIn?: boolean | undefined;
}

export interface ToolResult extends JsonObject {
  content: JsonObject[];
  structuredContent?: unknown;
  isError?: boolean;
}

/**
 * A text, image or resource block that lacks its data would make the model's request fail.
 * Such a block is turned into text. Blocks of other types are left as they are.
 */
function repairBlock(block: JsonObject): JsonObject {
  const resource = objectOr(block.resource);
  const requiredByType: Record<string, unknown[]> = {
    text: [block.text],
    image: [block.data, block.mimeType],
    resource: [resource.text ?? resource.blob, resource.uri],
  };
  const required = getOwn(requiredByType, String(block.type)) ?? [];
  const isComplete = required.every((value) => typeof value === "string");

  return isComplete ? block : { type: "text", text: JSON.stringify(block) };
}

export const toToolResult = (raw: JsonObject): ToolResult => ({
  ...raw,
  content: arrayOr(raw.content).filter(isObject).map(repairBlock),
});

export interface Progress {
  progress: number;
  total?: number | undefined;
  message?: string | undefined;
}

export function describeProgress({ progress, total, message }: Progress): string {
  return message ?? `Progress ${progress}${total === undefined ? "" : `/${total}`}`;
}

export type Effect = "read-only" | "writes" | "destructive" | "unlabelled";

/** What the server says a tool does. In MCP, a tool that writes is destructive unless it says otherwise. */
export function getToolEffect({ annotations }: Pick<Tool, "annotations">): Effect {
  if (annotations?.readOnlyHint === true) return "read-only";
  if (annotations?.destructiveHint === false) return "writes";
  if (annotations?.destructiveHint === true) return "destructive";
  if (annotations?.readOnlyHint === false) return "destructive";

  return "unlabelled";
}

/** Claude Code asks its user before each call of such a tool, whatever its own settings allow. */
export const requiresUserInteraction = ({ _meta }: Tool): boolean =>
  Boolean(_meta?.["anthropic/requiresUserInteraction"]);

export type IsSameTool = (known: Tool, listed: Tool) => boolean;

export const getCallContract = (tool: Tool): unknown[] => [
  tool.inputSchema,
  tool.annotations,
  requiresUserInteraction(tool),
];

/** Whether a call that was checked against one version of a tool is still valid for the other version. */
export const hasSameCallContract = (a: Tool, b: Tool): boolean =>
  a.fingerprint === b.fingerprint || isDeepStrictEqual(getCallContract(a), getCallContract(b));

/** Everything that a model needs to call the tool. */
export function describeToolForModel(
  name: string,
  { description, inputSchema, outputSchema, annotations }: Tool,
): string {
  return [
    name,
    description?.trim(),
    `Parameters: ${JSON.stringify(inputSchema)}`,
    outputSchema && `Returns: ${JSON.stringify(outputSchema)}`,
    annotations && `Annotations: ${JSON.stringify(annotations)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export const hasResources = (catalog: Catalog | undefined): boolean =>
  isObject(catalog?.capabilities.resources);

/** The MCP App that shows this tool's result. */
export function getAppUri({ _meta }: Tool): string | undefined {
  const uri = stringOr(objectOr(_meta?.ui).resourceUri ?? _meta?.["ui/resourceUri"]);

  return uri?.startsWith("ui://") ? uri : undefined;
}

export function isVisibleTo(caller: "model" | "app", { _meta }: Tool): boolean {
  const { visibility } = objectOr(_meta?.ui);

  return !Array.isArray(visibility) || visibility.includes(caller);
}

/** Such as `purge(id: string, limit?: integer = 20)`. */
export function formatToolSignature({ name, inputSchema }: Tool): string {
  const required = Array.isArray(inputSchema.required) ? inputSchema.required : [];
  const parameters = Object.entries(objectOr(inputSchema.properties)).map(([key, value]) => {
    const schema = objectOr(value);
    const type = [schema.type ?? "any"].flat().join(" | ");
    const defaultText = schema.default === undefined ? "" : ` = ${JSON.stringify(schema.default)}`;

    return `${key}${required.includes(key) ? "" : "?"}: ${type}${defaultText}`;
  });

  return `${name}(${parameters.join(", ")})`;
}

const toolIndexes = new WeakMap<Tool[], Map<string, Tool>>();

/** A call looks its tool up several times, and a server may have thousands. */
export function findToolByName(tools: Tool[] | undefined, name: unknown): Tool | undefined {
  if (!tools) return undefined;

  const index = getOrCreate(
    toolIndexes,
    tools,
    () => new Map(tools.map((tool) => [tool.name, tool])),
  );

  return index.get(name as string);
}
