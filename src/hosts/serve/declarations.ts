// What a client is told at the start. It goes into every request of its model's, so every word counts.

import type { ActiveServer } from "../../config/server.ts";
import { untrustedNote } from "../../features/status/status.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { type NamedTool, visibleServers } from "../../runtime/tools/offer.ts";
import { toParameters } from "../../runtime/tools/parameters.ts";
import type { JsonObject } from "../../shared/json.ts";
import { summaryOf } from "../../shared/naming.ts";
import { describeProblem, type Problem } from "../../shared/problem.ts";
import { shorten } from "../../shared/text.ts";

const text = { type: "string" };
const CALL = {
  type: "object",
  properties: { tool: text, args: { description: "An object, or its JSON text" } },
  required: ["tool"],
};

/** Three, so that a client's own permissions can tell reading from writing. */
export const GATEWAY_TOOLS = [
  {
    name: "find_tools",
    description:
      "Find more tools. {search} by words; {server} lists one's tools and instructions; {describe} gives a tool's schema; {} lists servers.",
    inputSchema: {
      type: "object",
      properties: { search: text, server: text, describe: text, limit: { type: "integer" } },
    },
    annotations: { readOnlyHint: true },
  },
  {
    name: "call_read_only_tool",
    description: "Call a tool that find_tools marks read-only.",
    inputSchema: CALL,
    annotations: { readOnlyHint: true },
  },
  {
    name: "call_tool",
    description: "Call any tool from find_tools.",
    inputSchema: CALL,
    annotations: { readOnlyHint: false, destructiveHint: true },
  },
];

/** It has no `outputSchema`, since a result that is over the limit loses its structured part. */
export function declarationOf({ name, tool }: NamedTool): JsonObject {
  const { title, description, inputSchema, annotations } = tool;
  return { name, title, description, inputSchema: toParameters(inputSchema), annotations };
}

export type UnavailableTool = JsonObject & { name: string };

/** In place of a server's tools. A call to it is one to an unknown tool, which tries the server again. */
export const unavailableTool = (name: string, problem: Problem): UnavailableTool => ({
  name,
  description: `This server's tools are missing, so tell the user if they are needed: ${describeProblem(problem)}`,
  inputSchema: { type: "object" },
  annotations: { readOnlyHint: true },
});

/** What keeps servers from running, which no tool could say. */
export function obstaclesIn(state: ManagerState): string[] {
  return [...state.errors.map(describeProblem), untrustedNote(state) ?? []].flat();
}

const MOST_LISTED = 40;

/** A server's own instructions come along with its direct tools. The others' come from `find_tools`. */
export function instructionsFor(
  state: ManagerState,
  isDirect: (server: ActiveServer) => boolean,
): string {
  const { direct = [], behind = [] } = Object.groupBy(visibleServers(state), (server) =>
    isDirect(server) ? "direct" : "behind",
  );
  const about = Map.groupBy(behind.slice(0, MOST_LISTED), ({ config, catalog }) =>
    shorten(summaryOf(config, catalog).replace(/^#+ /, ""), 100),
  );
  const names = (servers: ActiveServer[]): string => servers.map(({ name }) => name).join(", ");
  const more = behind.length > MOST_LISTED ? [`- ${behind.length - MOST_LISTED} more`] : [];
  const listed = [...about].map(
    ([summary, servers]) => `- ${names(servers)}${summary && `: ${summary}`}`,
  );
  const own = [...Map.groupBy(direct, ({ catalog }) => catalog?.instructions)].flatMap(
    ([text, servers]) => (text ? `Instructions of ${names(servers)}:\n${text}` : []),
  );
  const lead =
    "These MCP servers have more tools. Use find_tools, then call_read_only_tool or call_tool.";
  const gateway = behind.length > 0 ? [[lead, ...listed, ...more].join("\n")] : [];
  return [...gateway, ...own, ...obstaclesIn(state)].join("\n\n");
}
