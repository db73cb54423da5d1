import type { ActiveServer } from "../../config/server.ts";
import { listPossibleExposures } from "../../policy/exposure.ts";
import { namespaceOf, promptSummaryOf } from "../../shared/naming.ts";
import { shorten } from "../../shared/text.ts";

const MOST_CHARACTERS = 4096;
/** With only the gateway, the point is the smallest prompt; `mcp({})` gives each summary whole. */
const GATEWAY_SUMMARY = 60;

const WAYS = {
  codemode: "from codemode scripts",
  tool_search: "after loading them with tool_search",
  mcp: "through the mcp tool",
};

type Way = keyof typeof WAYS;

/** The `mcp_servers` section of the system prompt: servers whose tools the model would otherwise not know of. */
export function serversSection(servers: ActiveServer[], activeTools: string[]): string | undefined {
  const rows = servers
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((server) => {
      const preferred: Way[] = listPossibleExposures(server.config.policy).has("codemode")
        ? ["codemode", "mcp", "tool_search"]
        : ["tool_search", "codemode", "mcp"];
      const way = preferred.find((tool) => activeTools.includes(tool));
      const head = way === "mcp" ? `- ${server.name}` : `- ${namespaceOf(server.name)} (${way})`;
      return way ? { way, head, summary: promptSummaryOf(server.config, server.catalog) } : [];
    });
  if (rows.length === 0) return undefined;
  const intro = `These MCP servers have more tools. Call them ${[...new Set(rows.map(({ way }) => WAYS[way]))].join(", or ")}.`;

  // Names come first. Summaries share what is left, and 40 characters are kept for the count of those left out.
  let room = MOST_CHARACTERS - intro.length - 40;
  const kept = [];
  for (const row of rows) {
    if (row.head.length + 1 > room) break;
    room -= row.head.length + 1;
    kept.push(row);
  }
  const share = Math.floor(room / kept.length) - 2;
  const lines = kept.map(({ way, head, summary }) => {
    const text = shorten(summary, way === "mcp" ? Math.min(share, GATEWAY_SUMMARY) : share);
    return text ? `${head}: ${text}` : head;
  });
  return [
    intro,
    ...lines,
    ...(kept.length < rows.length ? [`- and ${rows.length - kept.length} more`] : []),
  ].join("\n");
}
