// Everything that the other selectors know about exposure, access and asking comes through here.

import { getOutputLimit } from "../../../config/output-limit.ts";
import type { Server } from "../../../config/server.ts";
import { findServerExposure, isAllowList } from "../../../policy/exposure.ts";
import { describeAccess } from "../../../policy/inspect.ts";
import { describeReason, summarizeReason } from "../../../policy/reason.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import { getToolRows, hasExceptions, type ToolRow } from "../../../runtime/store/tools.ts";
import { abbreviateHome, formatCount } from "../../../shared/text.ts";

/** The server's exposure in one word. It is "mixed" when some tools have another one. */
export function selectExposureWord(server: Server): string {
  const { config } = server;

  if (!config) return "-";
  if (isAllowList(config.policy)) return "allow-list";

  return hasExceptions(server) ? "mixed" : findServerExposure(config.policy);
}

/** Such as "12 codemode, 2 direct". Undefined when every tool has the server's exposure. */
export function selectExposureCounts(server: Server): string | undefined {
  if (!hasExceptions(server)) return undefined;

  const groups = Map.groupBy(getToolRows(server), ({ exposure }) => exposure);

  return [...groups].map(([exposure, rows]) => `${rows.length} ${exposure}`).join(", ");
}

/** What restricts the server as a whole, a line for each rule. */
export const selectServerRules = (server: Server, home: string): string[] =>
  (server.config ? describeAccess(server.config.policy) : []).map((line) =>
    abbreviateHome(line, home),
  );

/** True when a file that we never edit turns the server off. */
export const isTurnedOffByOtherFile = ({ config }: Server): boolean =>
  Boolean(config?.policy.turnedOffBy?.file) && !config?.policy.turnedOffBy?.awaitsReview;

export interface ToolRule {
  access: ToolRow["access"];
  exposure: ToolRow["exposure"];
}

export const selectToolRule = ({ access, exposure }: ToolRow): ToolRule => ({ access, exposure });

/** The rule that decides for a tool, short enough for a column. */
export const selectShortReason = ({ because }: ToolRow): string =>
  because.kind === "review" ? "waits for review" : summarizeReason(because);

/** The rule that decides for a tool, with its file. */
export const selectFullReason = ({ because }: ToolRow, home: string): string =>
  abbreviateHome(describeReason(because), home);

export function selectOutputLimit({ settings, servers }: ManagerState, row: ToolRow): string {
  const limit = getOutputLimit(settings, servers.get(row.server)?.config, row.tool);

  return `${formatCount(limit.bytes)} bytes of output, from ${limit.from}`;
}
