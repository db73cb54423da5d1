import { isActive, type Server } from "../../config/server.ts";
import { isForcedDirect } from "../../policy/exposure.ts";
import { fingerprint } from "../../shared/json.ts";
import { DAY_MS } from "../../shared/limits.ts";
import { formatTokens, plural } from "../../shared/text.ts";
import { formatTimeAgo, getUsageKey, type PastFailure, type Tally } from "../usage/tallies.ts";
import type { ManagerState } from "./store.ts";
import { getToolRows, type ToolRow } from "./tools.ts";

type UsageState = Pick<ManagerState, "usage" | "servers">;

export const getServerTally = ({ usage }: UsageState, server: Server): Tally | undefined =>
  usage.get(getUsageKey(server))?.total;

export function getToolTally({ usage, servers }: UsageState, row: ToolRow): Tally | undefined {
  const server = servers.get(row.server);

  return server && usage.get(getUsageKey(server))?.tools.get(row.tool.name);
}

const UNUSED_DAYS = 30;

/** Profile items for the tools that a model has called lately, such as `github/get_issue`. */
export function listToolsUsedByModels({ usage, servers }: UsageState): string[] {
  const periodStart = Date.now() - UNUSED_DAYS * DAY_MS;

  return [...servers.values()].flatMap((server) =>
    [...(usage.get(getUsageKey(server))?.tools ?? [])]
      // In a profile, a `*` would match other tools too.
      .filter(
        ([tool, { lastUsedByModel = 0 }]) => lastUsedByModel > periodStart && !tool.includes("*"),
      )
      .map(([tool]) => `${server.name}/${tool}`)
      .sort(),
  );
}

/** A tool that was offered on fewer days may be unused only because the user was away. */
const MIN_DAYS_OFFERED = 5;

export interface UnusedToolsAdvice {
  rows: ToolRow[];
  text: string;
}

function listUnusedDirectTools(state: ManagerState, server: Server): ToolRow[] {
  const usage = state.usage.get(getUsageKey(server));
  if (!usage?.directDays.size || !isActive(server) || isForcedDirect(server.config.policy))
    return [];

  const periodStart = Date.now() - UNUSED_DAYS * DAY_MS;

  return getToolRows(server).filter(({ tool, exposure }) => {
    if (exposure !== "direct") return false;

    const daysOffered = usage.directDays.get(tool.name) ?? [];
    const wasOfferedBefore = (daysOffered[0] ?? Infinity) <= periodStart;
    const recentDays = daysOffered.filter((day) => day > periodStart);
    const lastUsed = usage.tools.get(tool.name)?.lastUsed ?? 0;

    return wasOfferedBefore && recentDays.length >= MIN_DAYS_OFFERED && lastUsed < periodStart;
  });
}

function createAdvice(state: ManagerState): UnusedToolsAdvice | undefined {
  const { servers, settings } = state;

  // Without the gateway and codemode, the model can reach only the tools that are direct.
  const needsDirectTools = settings.disableProxyTool && settings.autoEnableCodemode === false;
  if (needsDirectTools || settings.usage === false) return undefined;

  const rows = [...servers.values()].flatMap((server) => listUnusedDirectTools(state, server));
  if (rows.length === 0) return undefined;

  const tokens = formatTokens(rows.reduce((sum, { tool }) => sum + tool.tokens, 0));
  const verb = rows.length > 1 ? "cost" : "costs";
  const text = `${plural(rows.length, "direct tool")} unused for ${UNUSED_DAYS} days ${verb} ${tokens} tokens in each request`;

  return { rows, text };
}

const adviceCache = new WeakMap<
  ManagerState["servers"],
  { usage: unknown; advice: UnusedToolsAdvice | undefined }
>();

/** The direct tools that cost tokens but are not used. Undefined when there is nothing to advise. */
export function getUnusedToolsAdvice(state: ManagerState): UnusedToolsAdvice | undefined {
  const { servers, usage } = state;
  const cached = adviceCache.get(servers);
  if (cached?.usage === usage) return cached.advice;

  const advice = createAdvice(state);
  adviceCache.set(servers, { usage, advice });

  return advice;
}

export interface EarlierFailure extends PastFailure {
  /** When and where, in words. */
  when: string;
  /** Its entry runs something else now. */
  isOutdated: boolean;
}

/** The last failure on record, unless that is the one which the server shows now. */
export function findEarlierFailure(
  { failures }: ManagerState,
  server: Server,
): EarlierFailure | undefined {
  const failure = failures.get(getUsageKey(server));
  if (!failure) return undefined;

  const { state } = server;
  if (state.kind === "failed" && state.problem.summary === failure.summary) return undefined;

  const isOutdated = failure.target !== fingerprint(server.config?.target ?? null);
  const where = `in ${failure.host}, in ${failure.cwd}`;

  return {
    ...failure,
    isOutdated,
    when: `${formatTimeAgo(failure.at)}, ${where}${isOutdated ? ", before its entry changed" : ""}`,
  };
}
