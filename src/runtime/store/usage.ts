import { isActive, type Server } from "../../config/server.ts";
import { isForcedDirect } from "../../policy/exposure.ts";
import { fingerprint } from "../../shared/json.ts";
import { DAY_MS } from "../../shared/limits.ts";
import { formatTokens, plural } from "../../shared/text.ts";
import { formatTimeAgo, getUsageKey, type PastFailure, type Tally } from "../usage/tallies.ts";
import type { ManagerState } from "./store.ts";
import { type ToolRow, toolRows } from "./tools.ts";

type Usage = Pick<ManagerState, "usage" | "servers">;

export const serverTally = ({ usage }: Usage, server: Server): Tally | undefined =>
  usage.get(getUsageKey(server))?.total;

export function toolTally({ usage, servers }: Usage, row: ToolRow): Tally | undefined {
  const server = servers.get(row.server);
  return server && usage.get(getUsageKey(server))?.tools.get(row.tool.name);
}

const UNUSED_DAYS = 30;
/** With fewer, the user may only have been away. */
const DAYS_OF_WORK = 5;

export interface Advice {
  rows: ToolRow[];
  text: string;
}

function idleDirectTools(state: ManagerState, server: Server): ToolRow[] {
  const usage = state.usage.get(getUsageKey(server));
  const since = Date.now() - UNUSED_DAYS * DAY_MS;
  if (!usage?.directDays.size || !isActive(server) || isForcedDirect(server.config.policy))
    return [];
  return toolRows(server).filter(({ tool: { name }, exposure }) => {
    const days = (exposure === "direct" && usage.directDays.get(name)) || [];
    const isKnown =
      (days[0] ?? Infinity) <= since && days.filter((day) => day > since).length >= DAYS_OF_WORK;
    return isKnown && (usage.tools.get(name)?.lastUsed ?? 0) < since;
  });
}

const advised = new WeakMap<
  ManagerState["servers"],
  { usage: unknown; advice: Advice | undefined }
>();

/** Direct tools that cost tokens for nothing. Undefined when there are none, or they could not be reached otherwise. */
export function adviceOf(state: ManagerState): Advice | undefined {
  const { servers, usage, settings } = state;
  const known = advised.get(servers);
  if (known?.usage === usage) return known.advice;
  const isStranding = settings.disableProxyTool && settings.autoEnableCodemode === false;
  const rows =
    isStranding || settings.usage === false
      ? []
      : [...servers.values()].flatMap((server) => idleDirectTools(state, server));
  const tokens = formatTokens(rows.reduce((sum, { tool }) => sum + tool.tokens, 0));
  const text = `${plural(rows.length, "direct tool")} unused for ${UNUSED_DAYS} days ${rows.length > 1 ? "cost" : "costs"} ${tokens} tokens in each request`;
  const advice = rows.length > 0 ? { rows, text } : undefined;
  advised.set(servers, { usage, advice });
  return advice;
}

export interface EarlierFailure extends PastFailure {
  /** When and where, in words. */
  when: string;
  /** Its entry runs something else now. */
  isOutdated: boolean;
}

/** The last failure on record, unless that is the one which the server shows now. */
export function earlierFailure(
  { failures }: ManagerState,
  server: Server,
): EarlierFailure | undefined {
  const failure = failures.get(getUsageKey(server));
  if (
    !failure ||
    (server.state.kind === "failed" && server.state.problem.summary === failure.summary)
  )
    return undefined;
  const isOutdated = failure.target !== fingerprint(server.config?.target ?? null);
  const where = `in ${failure.host}, in ${failure.cwd}`;
  return {
    ...failure,
    isOutdated,
    when: `${formatTimeAgo(failure.at)}, ${where}${isOutdated ? ", before its entry changed" : ""}`,
  };
}
