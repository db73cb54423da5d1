import { isActive, type Server, type ServerConfig } from "../../config/server.ts";
import { createToolRuleFinder } from "../../policy/arguments/reach.ts";
import {
  createStatusJudge,
  findServerExposure,
  imagineExposure,
  type ToolStatus,
} from "../../policy/exposure.ts";
import type { ArgumentLayer, Exposure } from "../../policy/types.ts";
import type { Tool } from "../../shared/catalog.ts";
import { areAllToolsUnlabelled } from "../../shared/guess-effect.ts";
import { addRulesNote, createRulesNoteWriter } from "../tools/rules-note.ts";
import type { ManagerState } from "./store.ts";

export interface ToolRow extends ToolStatus {
  /** Unique across servers. */
  key: string;
  server: string;
  tool: Tool;
  /** The same, with a line about its argument rules if it has any. */
  offered: Tool;
  argumentRules: ArgumentLayer[];
  /** Its server marks none of its tools as read-only, writing or destructive. */
  isUnlabelled: boolean;
}

export const getToolKey = (server: string, tool: Pick<Tool, "name">): string =>
  `${server}\0${tool.name}`;

interface ToolSummary {
  rows: ToolRow[];
  directTokens: number;
  allTokens: number;
  hasExceptions: boolean;
}

const EMPTY_SUMMARY: ToolSummary = {
  rows: [],
  directTokens: 0,
  allTokens: 0,
  hasExceptions: false,
};

/** A server may have thousands of tools, which is too many to decide on again for each frame. */
const summaryCache = new WeakMap<
  Tool[],
  { name: string; config: ServerConfig; summary: ToolSummary }
>();

const NO_RULES: ArgumentLayer[] = [];

const sumTokens = (rows: ToolRow[]): number =>
  rows.reduce((sum, { offered }) => sum + offered.tokens, 0);

function summarizeTools(name: string, { policy }: ServerConfig, tools: Tool[]): ToolSummary {
  const judgeTool = createStatusJudge(policy, { name, tools });
  const findRules = createToolRuleFinder(policy, { name, tools });
  const writeNote = createRulesNoteWriter(policy);
  const isUnlabelled = areAllToolsUnlabelled(tools);
  const serverExposure = findServerExposure(policy);

  const rows = tools.map((tool): ToolRow => {
    const { access, exposure, because, isDemoted } = judgeTool(tool);
    const argumentRules = findRules && access !== "refuse" ? findRules(tool) : NO_RULES;
    const note = argumentRules.length > 0 && writeNote(tool, access, argumentRules);

    return {
      key: getToolKey(name, tool),
      server: name,
      tool,
      offered: note ? addRulesNote(tool, note) : tool,
      argumentRules,
      isUnlabelled,
      access,
      exposure,
      because,
      isDemoted,
    };
  });

  return {
    rows,
    directTokens: sumTokens(rows.filter(({ exposure }) => exposure === "direct")),
    allTokens: sumTokens(rows),
    hasExceptions: rows.some(({ exposure }) => exposure !== serverExposure),
  };
}

function getToolSummary({ name, config, catalog }: Server): ToolSummary {
  if (!config || !catalog) return EMPTY_SUMMARY;

  const cached = summaryCache.get(catalog.tools);
  if (cached?.config === config && cached.name === name) return cached.summary;

  const summary = summarizeTools(name, config, catalog.tools);
  summaryCache.set(catalog.tools, { name, config, summary });

  return summary;
}

/** The server's tools with their exposure. The list is the same object until its tools or config change. */
export const getToolRows = (server: Server): ToolRow[] => getToolSummary(server).rows;

/** Some of its tools have another exposure than the server. */
export const hasExceptions = (server: Server): boolean => getToolSummary(server).hasExceptions;

/** Estimated tokens in each request: as things are, and with every tool direct. */
export function getServerCost(server: Server): { now: number; ifDirect: number } {
  const { directTokens, allTokens } = getToolSummary(server);

  return { now: isActive(server) ? directTokens : 0, ifDirect: allTokens };
}

export function getTotalCost({ servers }: ManagerState): number {
  return [...servers.values()].reduce((sum, server) => sum + getServerCost(server).now, 0);
}

/** How an edit changed the total cost. Zero until each server that it restarted has listed its tools. */
export function computeCostChange(before: ManagerState, after: ManagerState): number {
  const isCostUnknown = (server: Server): boolean =>
    isActive(server) &&
    !server.catalog &&
    server.attempt !== before.servers.get(server.name)?.attempt;

  return [...after.servers.values()].some(isCostUnknown)
    ? 0
    : getTotalCost(after) - getTotalCost(before);
}

export function findToolRow(
  { servers }: ManagerState,
  server: string,
  tool: string,
): ToolRow | undefined {
  const owner = servers.get(server);

  return owner && getToolRows(owner).find((row) => row.tool.name === tool);
}

/** The tokens that the server would add to each request with this exposure. Its tool rules still apply. */
export function estimateExposureCost(server: Server, exposure: Exposure): number {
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
