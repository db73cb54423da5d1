// The tools that a client gets. It sends them in every request to its model, so keep them short.

import { isSpecType } from "@modelcontextprotocol/server";
import { describeUntrustedProject } from "../../features/status/status.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import type { NamedTool } from "../../runtime/tools/offer.ts";
import type { Tool } from "../../shared/catalog.ts";
import type { JsonObject } from "../../shared/json.ts";
import { describeProblem, type Problem } from "../../shared/problem.ts";
import { toPrintable } from "../../shared/text.ts";
import { keepValidFields, toValidAnnotations, toValidInputSchema } from "./valid-items.ts";

const STRING = { type: "string" };
const CALL_SCHEMA = {
  type: "object",
  properties: { tool: STRING, args: { description: "An object, or its JSON text" } },
  required: ["tool"],
};

/** Reading and writing have separate tools, so that a client's own permissions can treat them differently. */
export const GATEWAY_TOOLS = [
  {
    name: "find_tools",
    description:
      "Find more tools. {search} by words; {server} lists one's tools and instructions; {describe} gives a tool's schema; {} lists servers.",
    inputSchema: {
      type: "object",
      properties: { search: STRING, server: STRING, describe: STRING, limit: { type: "integer" } },
    },
    annotations: { readOnlyHint: true },
  },
  {
    name: "call_read_only_tool",
    description: "Call a tool that find_tools marks read-only.",
    inputSchema: CALL_SCHEMA,
    annotations: { readOnlyHint: true },
  },
  {
    name: "call_tool",
    description: "Call any tool from find_tools.",
    inputSchema: CALL_SCHEMA,
    annotations: { readOnlyHint: false, destructiveHint: true },
  },
];

/** Checking a tool against the protocol's schema takes longer than sending it, so that is done once. */
const declarations = new WeakMap<Tool, JsonObject | undefined>();

function createDeclaration({
  server,
  tool,
}: Pick<NamedTool, "server" | "tool">): JsonObject | undefined {
  const { name, title, description, icons, _meta } = tool;
  const required = { name, inputSchema: toValidInputSchema(tool.inputSchema) };
  const optional = {
    title,
    description,
    annotations: toValidAnnotations(tool.annotations),
    icons,
    _meta,
  };

  const declaration = keepValidFields(required, optional, isSpecType.Tool);
  if (!declaration)
    process.stderr.write(
      `${toPrintable(`${server}/${name}`)} is left out of the list: its schema is not valid in MCP.\n`,
    );

  return declaration;
}

/**
 * Undefined for a tool that can't be made valid.
 * There is no `outputSchema`, because a result that is over the output limit loses its structured part.
 */
export function declareTool(
  named: Pick<NamedTool, "name" | "server" | "tool">,
): JsonObject | undefined {
  const { name, tool } = named;
  if (!declarations.has(tool)) declarations.set(tool, createDeclaration(named));

  const declaration = declarations.get(tool);

  return declaration && { ...declaration, name };
}

export type PlaceholderTool = JsonObject & { name: string };

/** A placeholder for a server that can't run. Calling it counts as calling an unknown tool, which retries the server. */
export const createPlaceholderTool = (name: string, problem: Problem): PlaceholderTool => ({
  name,
  description: `This server's tools are missing, so tell the user if they are needed: ${describeProblem(problem)}`,
  inputSchema: { type: "object" },
  annotations: { readOnlyHint: true },
});

/** Problems that belong to no single server, such as a broken config file or an untrusted project. */
export function describeConfigProblems(state: ManagerState): string[] {
  const errors = state.errors.filter(({ isUntrusted }) => !isUntrusted);

  return [...errors.map(describeProblem), describeUntrustedProject(state) ?? []].flat();
}
