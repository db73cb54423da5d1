// The tools and instructions that a client gets. It sends them in every request to its model, so keep them short.

import type { ActiveServer } from "../../config/server.ts";
import { describeUntrustedProject } from "../../features/status/status.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { listServersVisibleToModel, type NamedTool } from "../../runtime/tools/offer.ts";
import { toParameters } from "../../runtime/tools/parameters.ts";
import type { JsonObject } from "../../shared/json.ts";
import { summarizeServer } from "../../shared/naming.ts";
import { describeProblem, type Problem } from "../../shared/problem.ts";
import { shorten } from "../../shared/text.ts";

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

/** The declaration has no `outputSchema`, because a result that is over the output limit loses its structured part. */
export function declareTool({ name, tool }: NamedTool): JsonObject {
  const { title, description, inputSchema, annotations } = tool;
  return { name, title, description, inputSchema: toParameters(inputSchema), annotations };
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

const MAX_LISTED_SERVERS = 40;
const GATEWAY_INTRO =
  "These MCP servers have more tools. Use find_tools, then call_read_only_tool or call_tool.";

const joinNames = (servers: ActiveServer[]): string => servers.map(({ name }) => name).join(", ");

/** Servers that have the same summary share a line. */
function describeGatewayServers(servers: ActiveServer[]): string {
  const bySummary = Map.groupBy(servers.slice(0, MAX_LISTED_SERVERS), ({ config, catalog }) =>
    shorten(summarizeServer(config, catalog).replace(/^#+ /, ""), 100),
  );
  const lines = [...bySummary].map(([summary, group]) =>
    summary ? `- ${joinNames(group)}: ${summary}` : `- ${joinNames(group)}`,
  );

  if (servers.length > MAX_LISTED_SERVERS)
    lines.push(`- ${servers.length - MAX_LISTED_SERVERS} more`);

  return [GATEWAY_INTRO, ...lines].join("\n");
}

function quoteServerInstructions(servers: ActiveServer[]): string[] {
  const byInstructions = Map.groupBy(servers, ({ catalog }) => catalog?.instructions);

  return [...byInstructions].flatMap(([instructions, group]) =>
    instructions ? `Instructions of ${joinNames(group)}:\n${instructions}` : [],
  );
}

/** Includes the instructions of servers that have direct tools. The model gets the others from `find_tools`. */
export function buildInstructions(
  state: ManagerState,
  hasDirectTools: (server: ActiveServer) => boolean,
): string {
  const { direct = [], gateway } = Object.groupBy(listServersVisibleToModel(state), (server) =>
    hasDirectTools(server) ? "direct" : "gateway",
  );

  return [
    ...(gateway ? [describeGatewayServers(gateway)] : []),
    ...quoteServerInstructions(direct),
    ...describeConfigProblems(state),
  ].join("\n\n");
}
