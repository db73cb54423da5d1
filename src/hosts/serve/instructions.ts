// The instructions that a client gets when it connects, and the way to those that don't fit there.
import type { ActiveServer } from "../../config/server.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { listServersVisibleToModel } from "../../runtime/tools/offer.ts";
import type { JsonObject } from "../../shared/json.ts";
import { summarizeServer } from "../../shared/naming.ts";
import { shorten } from "../../shared/text.ts";
import { describeConfigProblems } from "./declarations.ts";

/** Claude Code drops the rest. */
const MAX_LENGTH = 4096;
const MAX_NAMES_LENGTH = 300;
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

export const INSTRUCTIONS_TOOL = "read_instructions";

const shortenNames = (servers: ActiveServer[]): string =>
  shorten(joinNames(servers), MAX_NAMES_LENGTH);

const pointToInstructions = (servers: ActiveServer[]): string =>
  `Call ${INSTRUCTIONS_TOOL} before you first use the tools of: ${shortenNames(servers)}.`;

/** Servers that have the same instructions share a quotation. */
export function quoteInstructions(servers: ActiveServer[]): Map<string, ActiveServer[]> {
  const groups = Map.groupBy(servers, ({ catalog }) => catalog?.instructions);

  return new Map(
    [...groups].flatMap(([instructions, group]) =>
      instructions ? [[`Instructions of ${joinNames(group)}:\n${instructions}`, group]] : [],
    ),
  );
}

export interface Instructions {
  text: string;
  /** The servers' own instructions that are in it. */
  quoted: Set<string | undefined>;
}

/** Quotes the instructions of servers that have direct tools, as far as they fit. The model gets the others from `find_tools`. */
export function buildInstructions(
  state: ManagerState,
  hasDirectTools: (server: ActiveServer) => boolean,
): Instructions {
  const { direct = [], gateway } = Object.groupBy(listServersVisibleToModel(state), (server) =>
    hasDirectTools(server) ? "direct" : "gateway",
  );
  const ownParts = [
    ...(gateway ? [describeGatewayServers(gateway)] : []),
    ...describeConfigProblems(state),
  ];

  const quotations: string[] = [];
  const quoted = new Set<string | undefined>();
  const leftOut: ActiveServer[] = [];
  const fits = (quotation: string): boolean =>
    [pointToInstructions(direct), ...ownParts, ...quotations, quotation].join("\n\n").length <=
    MAX_LENGTH;

  for (const [quotation, group] of quoteInstructions(direct)) {
    if (fits(quotation)) {
      quotations.push(quotation);
      quoted.add(group[0]?.catalog?.instructions);
    } else {
      leftOut.push(...group);
    }
  }

  const pointer = leftOut.length > 0 ? [pointToInstructions(leftOut)] : [];

  return { text: [...pointer, ...ownParts, ...quotations].join("\n\n"), quoted };
}

/** For servers whose instructions didn't fit, or weren't known yet when the client connected. */
export const declareInstructionsTool = (
  servers: ActiveServer[],
): JsonObject & { name: string } => ({
  name: INSTRUCTIONS_TOOL,
  description: `Gives the instructions of these servers. Read them before you first use their tools: ${shortenNames(servers)}.`,
  inputSchema: { type: "object", properties: {} },
  annotations: { readOnlyHint: true },
});
