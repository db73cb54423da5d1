import { isActive, type Server, type ServerConfig } from "../../config/server.ts";
import {
  createStatusJudge,
  findServerExposure,
  imagineExposure,
  type ToolStatus,
} from "../../policy/exposure.ts";
import type { Exposure } from "../../policy/types.ts";
import type { Tool } from "../../shared/catalog.ts";
import { areAllToolsUnlabelled } from "../../shared/guess-effect.ts";
import type { ManagerState } from "./store.ts";

export interface ToolRow extends ToolStatus {
  /** Unique across servers. */
  key: string;
  server: string;
  tool: Tool;
  /** Its server says of none of its tools what it does. */
  isUnlabelled: boolean;
}

export const toolKey = (server: string, tool: Pick<Tool, "name">): string =>
  `${server}\0${tool.name}`;

interface Judged {
  config: ServerConfig;
  name: string;
  rows: ToolRow[];
  directTokens: number;
  allTokens: number;
  hasExceptions: boolean;
}

const NOTHING: Omit<Judged, "config" | "name"> = {
  rows: [],
  directTokens: 0,
  allTokens: 0,
  hasExceptions: false,
};

/** Thousands of tools are judged once for each list and config, not once for each frame. */
const judged = new WeakMap<Tool[], Judged>();

function judge({ name, config, catalog }: Server): typeof NOTHING {
  if (!config || !catalog) return NOTHING;
  const known = judged.get(catalog.tools);
  if (known?.config === config && known.name === name) return known;
  const judgeTool = createStatusJudge(config.policy, { name, tools: catalog.tools });
  const isUnlabelled = areAllToolsUnlabelled(catalog.tools);
  const rows = catalog.tools.map((tool): ToolRow => {
    const { access, exposure, because, isDemoted } = judgeTool(tool);
    return {
      key: toolKey(name, tool),
      server: name,
      tool,
      isUnlabelled,
      access,
      exposure,
      because,
      isDemoted,
    };
  });
  const directTokens = tokensOf(rows.filter(({ exposure }) => exposure === "direct"));
  const usual = findServerExposure(config.policy);
  const hasExceptions = rows.some(({ exposure }) => exposure !== usual);
  const result = { name, config, rows, directTokens, allTokens: tokensOf(rows), hasExceptions };
  judged.set(catalog.tools, result);
  return result;
}

const tokensOf = (rows: ToolRow[]): number => rows.reduce((sum, { tool }) => sum + tool.tokens, 0);

/** The server's tools with their exposure. The list is the same object until its tools or config change. */
export const toolRows = (server: Server): ToolRow[] => judge(server).rows;

/** Some of its tools have another exposure than the server. */
export const hasExceptions = (server: Server): boolean => judge(server).hasExceptions;

/** Estimated tokens in each request: as things are, and with every tool direct. */
export function costOf(server: Server): { now: number; ifDirect: number } {
  const { directTokens, allTokens } = judge(server);
  return { now: isActive(server) ? directTokens : 0, ifDirect: allTokens };
}

export function totalCost({ servers }: ManagerState): number {
  return [...servers.values()].reduce((sum, server) => sum + costOf(server).now, 0);
}

/** Zero while a server that the edit restarted has not listed its tools, since its cost is not known. */
export function costChange(before: ManagerState, after: ManagerState): number {
  const isPending = (server: Server): boolean =>
    isActive(server) &&
    !server.catalog &&
    server.attempt !== before.servers.get(server.name)?.attempt;
  return [...after.servers.values()].some(isPending) ? 0 : totalCost(after) - totalCost(before);
}

export function toolRow(
  { servers }: ManagerState,
  server: string,
  tool: string,
): ToolRow | undefined {
  const owner = servers.get(server);
  return owner && toolRows(owner).find((row) => row.tool.name === tool);
}

/** What the server would add to each request with this exposure. Rules keep their say, and an allow-list its limit. */
export function costWith(server: Server, exposure: Exposure): number {
  const { name, config, catalog } = server;
  if (!config || !catalog) return 0;

  const judgeTool = createStatusJudge(imagineExposure(config.policy, exposure), {
    name,
    tools: catalog.tools,
  });

  return catalog.tools.reduce(
    (sum, tool) => sum + (judgeTool(tool).exposure === "direct" ? tool.tokens : 0),
    0,
  );
}
