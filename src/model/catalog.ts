import { isObject, type JsonObject, objectOr, stringOr } from "./json.ts";

export interface Tool {
  name: string;
  title?: string | undefined;
  description?: string | undefined;
  inputSchema: JsonObject;
  outputSchema?: JsonObject | undefined;
  annotations?: JsonObject | undefined;
  _meta?: JsonObject | undefined;
  /** An estimate of what declaring it adds to each request. */
  tokens: number;
  /** Changes when anything the server says about the tool does. */
  fingerprint: string;
  /** Every provider accepts its parameter names. */
  declarable: boolean;
}

export interface Prompt {
  name: string;
  description?: string | undefined;
  arguments: { name: string; description?: string | undefined; required: boolean }[];
}

/** Everything a server offers. */
export interface Catalog {
  tools: Tool[];
  prompts: Prompt[];
  capabilities: JsonObject;
  instructions?: string | undefined;
  protocol: string;
  /** What was repaired or left out, and why. */
  warnings: string[];
}

export interface ToolResult extends JsonObject {
  content: JsonObject[];
  structuredContent?: unknown;
  isError?: boolean;
}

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
export function effectOf({ annotations }: Tool): Effect {
  if (annotations?.readOnlyHint === true) return "read-only";
  if (annotations?.destructiveHint === false) return "writes";
  return annotations?.destructiveHint === true || annotations?.readOnlyHint === false
    ? "destructive"
    : "unlabelled";
}

export const hasResources = (catalog: Catalog | undefined): boolean =>
  isObject(catalog?.capabilities.resources);

/** The MCP App that shows this tool's result. */
export function appUriOf({ _meta }: Tool): string | undefined {
  const uri = stringOr(objectOr(_meta?.ui).resourceUri ?? _meta?.["ui/resourceUri"]);
  return uri?.startsWith("ui://") ? uri : undefined;
}

export function isVisibleTo(caller: "model" | "app", { _meta }: Tool): boolean {
  const { visibility } = objectOr(_meta?.ui);
  return !Array.isArray(visibility) || visibility.includes(caller);
}

/** Such as `purge(id: string, limit?: integer = 20)`. */
export function signatureOf({ name, inputSchema }: Tool): string {
  const required = Array.isArray(inputSchema.required) ? inputSchema.required : [];
  const parameters = Object.entries(objectOr(inputSchema.properties)).map(([key, value]) => {
    const schema = objectOr(value);
    const type = [schema.type ?? "any"].flat().join(" | ");
    const preset = schema.default === undefined ? "" : ` = ${JSON.stringify(schema.default)}`;
    return `${key}${required.includes(key) ? "" : "?"}: ${type}${preset}`;
  });
  return `${name}(${parameters.join(", ")})`;
}
