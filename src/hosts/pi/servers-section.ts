import type { ActiveServer } from "../../config/server.ts";
import { listPossibleExposures } from "../../policy/exposure.ts";
import { summarizeServerForPrompt, toNamespace } from "../../shared/naming.ts";
import { shorten } from "../../shared/text.ts";

const MAX_SECTION_LENGTH = 4096;
/** Room for the last line, which counts the servers that didn't fit. */
const OVERFLOW_LINE_LENGTH = 40;
/** People use only the gateway to get the smallest prompt. The model can read whole summaries with `mcp({})`. */
const MAX_GATEWAY_SUMMARY_LENGTH = 60;

/** The tools through which the model can call an undeclared tool, and how the prompt describes each. */
const ROUTES = {
  codemode: "from codemode scripts",
  tool_search: "after loading them with tool_search",
  mcp: "through the mcp tool",
};

type Route = keyof typeof ROUTES;

interface ServerRow {
  route: Route;
  heading: string;
  summary: string;
}

/** Returns undefined if no active tool can reach the server's tools. */
function createRow(server: ActiveServer, activeTools: string[]): ServerRow | undefined {
  const preferred: Route[] = listPossibleExposures(server.config.policy).has("codemode")
    ? ["codemode", "mcp", "tool_search"]
    : ["tool_search", "codemode", "mcp"];
  const route = preferred.find((tool) => activeTools.includes(tool));
  if (!route) return undefined;

  return {
    route,
    heading: route === "mcp" ? `- ${server.name}` : `- ${toNamespace(server.name)} (${route})`,
    summary: summarizeServerForPrompt(server.config, server.catalog),
  };
}

/** Fits as many server names as possible in `maxLength`. Their summaries share the remaining room equally. */
function fitRows(rows: ServerRow[], maxLength: number): string[] {
  let room = maxLength;
  const fitting: ServerRow[] = [];

  for (const row of rows) {
    if (row.heading.length + 1 > room) break;
    room -= row.heading.length + 1;
    fitting.push(row);
  }

  const roomPerSummary = Math.floor(room / fitting.length) - ": ".length;

  return fitting.map(({ route, heading, summary }) => {
    const limit = route === "mcp" ? MAX_GATEWAY_SUMMARY_LENGTH : Infinity;
    const text = shorten(summary, Math.min(roomPerSummary, limit));
    return text ? `${heading}: ${text}` : heading;
  });
}

/** Writes the `mcp_servers` section of the system prompt. It names the servers whose tools are not declared. */
export function buildServersSection(
  servers: ActiveServer[],
  activeTools: string[],
): string | undefined {
  const rows = servers
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((server) => createRow(server, activeTools) ?? []);
  if (rows.length === 0) return undefined;

  const routes = new Set(rows.map(({ route }) => ROUTES[route]));
  const intro = `These MCP servers have more tools. Call them ${[...routes].join(", or ")}.`;

  const lines = fitRows(rows, MAX_SECTION_LENGTH - intro.length - OVERFLOW_LINE_LENGTH);
  const omitted = rows.length - lines.length;
  if (omitted > 0) lines.push(`- and ${omitted} more`);

  return [intro, ...lines].join("\n");
}
