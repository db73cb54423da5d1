// What `tools SERVER TOOL` says about a tool's parameters.

import { ValueSchema } from "../../runtime/tools/schema-types.ts";
import type { Tool } from "../../shared/catalog.ts";
import { getOwn } from "../../shared/json.ts";
import { joinCommandLine, SHELL_SPECIAL_CHARACTER } from "../../shared/shell-quote.ts";

/** A schema may refer to itself. */
const MAX_DEPTH = 3;
const MAX_PARAMETERS = 500;

export interface Parameter {
  /** With dots, if it is nested. */
  key: string;
  schema: ValueSchema;
  isRequired: boolean;
}

/** Breadth first, so that the limit cuts nested fields before others. */
export function listParameters({ inputSchema }: Tool): Parameter[] {
  const parameters: Parameter[] = [
    { key: "", schema: new ValueSchema(inputSchema), isRequired: true },
  ];

  for (const parent of parameters) {
    if (parent.key.split(".").length >= MAX_DEPTH || parameters.length > MAX_PARAMETERS) break;

    for (const name of parent.schema.propertyNames)
      parameters.push({
        key: parent.key ? `${parent.key}.${name}` : name,
        schema: parent.schema.getProperty(name) as ValueSchema,
        isRequired: parent.isRequired && parent.schema.requiredNames.includes(name),
      });
  }

  return parameters.slice(1);
}

const SAMPLES: Record<string, unknown> = { number: 1, integer: 1, boolean: true };

function createSample(schema: ValueSchema, depth: number = 0): unknown {
  const type = schema.types.find((name) => name !== "null") ?? "string";
  const known = schema.default ?? schema.choices[0];

  if (known !== undefined || depth > MAX_DEPTH) return known;
  if (type === "array") return [createSample(schema.items, depth + 1)];
  if (type !== "object") return getOwn(SAMPLES, type) ?? "TEXT";

  const required = schema.propertyNames.filter((name) => schema.requiredNames.includes(name));

  return Object.fromEntries(
    required.map((name) => [
      name,
      createSample(schema.getProperty(name) as ValueSchema, depth + 1),
    ]),
  );
}

function formatSamplePair({ key, schema }: Parameter): string {
  const sample = createSample(schema);
  const [item] = Array.isArray(sample) && sample.length === 1 ? sample : [sample];

  return typeof item === "object" ? `${key}:=${JSON.stringify(sample)}` : `${key}=${item}`;
}

function formatParameter({ key, schema, isRequired }: Parameter): string {
  const facts = [schema.describeType()];

  if (isRequired) facts.push("required");
  if (schema.default !== undefined) facts.push(`default ${JSON.stringify(schema.default)}`);

  const description = schema.description?.trim().split("\n") ?? [];

  return [`  ${key} (${facts.join(", ")})`, ...description].join("\n      ");
}

export function formatExampleCall(server: string, tool: Tool): string {
  const required = listParameters(tool).filter(
    ({ key, isRequired }) => isRequired && !key.includes("."),
  );

  return joinCommandLine(
    ["mcp-manager", "call", server, tool.name, ...required.map(formatSamplePair)],
    SHELL_SPECIAL_CHARACTER,
  );
}

export function formatParameterHelp(server: string, tool: Tool): string {
  const parameters = listParameters(tool).map(formatParameter);
  const list = parameters.length > 0 ? ["Parameters:", ...parameters] : ["It has no parameters."];

  return [...list, "", "Example:", `  ${formatExampleCall(server, tool)}`].join("\n");
}
