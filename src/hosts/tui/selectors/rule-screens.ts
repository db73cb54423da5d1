// What the screens that edit rules show.

import { formatOrigin, type Server, toServerTools } from "../../../config/server.ts";
import { findListedExposure, findServerExposure, isAllowList } from "../../../policy/exposure.ts";
import { EXPOSURE_HELP } from "../../../policy/exposure-help.ts";
import {
  asksForEveryTool,
  describeAccess,
  filterMatchingTools,
  listPatterns,
  type PatternRule,
} from "../../../policy/inspect.ts";
import type { TableRule } from "../../../policy/table.ts";
import { EXPOSURES, type Exposure, WRITES } from "../../../policy/types.ts";
import { estimateExposureCost, getToolRows, type ToolRow } from "../../../runtime/store/tools.ts";
import { getToolEffect } from "../../../shared/catalog.ts";
import type { Option } from "../../../shared/dialog.ts";
import { guessEffect } from "../../../shared/guess-effect.ts";
import { formatTokens, plural } from "../../../shared/text.ts";
import { listUnlistedRows } from "../read-only.ts";
import { EXPOSURE_KEYS } from "../tools.ts";

export const EXPOSURE_CHOICES = EXPOSURES.map((value) => ({ value, label: value }));

export const selectMatchingTools = (server: Server, rule: TableRule): string[] =>
  filterMatchingTools(toServerTools(server), rule);

export const countTools = (server: Server): number => getToolRows(server).length;

export function selectPatternRules(server: Server): (PatternRule & { matched: number })[] {
  const rules = server.config ? listPatterns(server.config.policy, toServerTools(server)) : [];

  return rules.map((rule) => ({
    ...rule,
    matched: selectMatchingTools(server, [rule.pattern, rule.exposure]).length,
  }));
}

export const hasAllowList = ({ config }: Server): boolean =>
  config !== undefined && isAllowList(config.policy);

/** For an allow-list, that of its listed tools. */
export function selectCurrentExposure({ config }: Server): Exposure {
  if (!config) return "codemode";

  return isAllowList(config.policy)
    ? findListedExposure(config.policy)
    : findServerExposure(config.policy);
}

/** Each exposure, with the tokens that it would add to a request. */
export function selectExposureOptions(servers: Server[]): Option[] {
  const areToolsKnown = servers.every(({ catalog }) => catalog);

  return EXPOSURES.map((value) => {
    const tokens = servers.reduce((sum, server) => sum + estimateExposureCost(server, value), 0);
    const figure = areToolsKnown ? formatTokens(tokens) : "?";

    return {
      value,
      key: EXPOSURE_KEYS[value],
      label: `${value.padEnd(8)} ${figure.padStart(5)}`,
      detail: EXPOSURE_HELP[value],
    };
  });
}

const listOpenRows = (server: Server): ToolRow[] =>
  getToolRows(server).filter(({ access }) => access !== "refuse");

export function selectAskingMenu(servers: Server[]): {
  options: Option[];
  initial: string;
  now: string[];
} {
  const policy = servers[0]?.config?.policy;
  const open = servers.flatMap(listOpenRows);
  const writing = open.filter(({ tool }) => getToolEffect(tool) !== "read-only");

  const count = (rows: ToolRow[]): string =>
    servers.every(({ catalog }) => catalog) ? `: ${plural(rows.length, "tool")} now` : "";

  return {
    options: [
      {
        value: WRITES,
        key: "w",
        label: "writes",
        detail: `any that isn't marked read-only${count(writing)}`,
      },
      { value: "all", key: "a", label: "all", detail: `every call${count(open)}` },
      { value: "never", key: "n", label: "never", detail: "calls run without a question" },
    ],
    initial: policy && asksForEveryTool(policy) ? "all" : WRITES,
    now: policy && servers.length === 1 ? describeAccess(policy) : [],
  };
}

const seemsToRead = ({ tool }: ToolRow): boolean =>
  getToolEffect(tool) === "unlabelled" && guessEffect(tool.name) === "read-only";

function describeGuess({ tool }: ToolRow): string {
  if (getToolEffect(tool) !== "unlabelled") return getToolEffect(tool);

  const guess = guessEffect(tool.name);

  return guess === "unlabelled" ? "no guess" : `guess: ${guess}`;
}

/** The tools that seem to only read come first, and are ticked. */
export function selectReadOnlyGuess(server: Server): { options: Option[]; ticked: string[] } {
  const { reading = [], other = [] } = Object.groupBy(listOpenRows(server), (row) =>
    seemsToRead(row) ? "reading" : "other",
  );

  return {
    options: [...reading, ...other].map((row) => ({
      value: row.tool.name,
      label: row.tool.name,
      detail: describeGuess(row),
    })),
    ticked: reading.map(({ tool }) => tool.name),
  };
}

export const countUnlistedTools = (server: Server): number => listUnlistedRows(server).length;

export function describeRemoval(server: Server): string[] {
  const [successor] = server.shadows;
  const lines = [`Its entry is deleted from ${formatOrigin(server.origin)}. You can undo this.`];

  return successor
    ? [...lines, `The ${server.name} in ${formatOrigin(successor)} takes its place.`]
    : lines;
}
