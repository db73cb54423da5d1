import {
  describeForReview,
  describeRoots,
  describeTarget,
  needsReview,
} from "../../config/describe.ts";
import { ALL_SERVERS_PROFILE } from "../../config/profile.ts";
import {
  formatOrigin,
  isActive,
  isTurnedOn,
  type Roots,
  type Server,
} from "../../config/server.ts";
import {
  describeLeftOut,
  getStateProblem,
  getStateWord,
  type ServerState,
} from "../../config/state.ts";
import { findServerExposure, isAllowList } from "../../policy/exposure.ts";
import { describeAccess } from "../../policy/inspect.ts";
import { listConfigNotices } from "../../runtime/store/notices.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { getServerCost, getToolRows, getTotalCost } from "../../runtime/store/tools.ts";
import { hasResources } from "../../shared/catalog.ts";
import type { JsonObject } from "../../shared/json.ts";
import { describeProblem, type Problem } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { formatTokens, plural } from "../../shared/text.ts";

const NO_SERVERS =
  "No MCP servers configured. Add one with `mcp-manager add`, or bring yours in with `mcp-manager import`.";

const getServerExposure = ({ config }: Server): string =>
  config ? findServerExposure(config.policy) : "codemode";

export function describeWaitingReview({ name, review }: Server): Problem[] {
  if (!review) return [];

  const subject = `${plural(review.length, "change")} from outside`;

  return [
    {
      summary: `${subject} ${review.length === 1 ? "waits" : "wait"} for your review`,
      next: `Press I in the manager, or run \`mcp-manager review ${quoteShellWord(name)}\`.`,
    },
  ];
}

function listWarnings(server: Server): string[] {
  const { warnings, catalog } = server;

  return [
    ...[...describeWaitingReview(server), ...warnings].map(describeProblem),
    ...(catalog?.warnings ?? []),
  ];
}

export function describeUntrustedProject({
  trust,
  projectEntries,
}: ManagerState): string | undefined {
  if (trust.trusted || projectEntries.length === 0) return undefined;

  const files = [...new Set(projectEntries.map(({ origin }) => origin.source.path))];
  const verb = files.length > 1 ? "are" : "is";

  const hasOverrides = projectEntries.some(({ config, problem }) => !config && !problem);
  const effect = hasOverrides ? "can only restrict your servers" : `${verb} not in use`;

  return `${files.join(" and ")} ${effect}, because the project is not trusted. Review it with \`mcp-manager trust\`, or press T in the manager.`;
}

function describeState(state: ServerState): string {
  if (state.kind === "outside" || state.kind === "paused") return describeLeftOut(state);

  if ("missing" in state) return getStateWord(state);

  return state.kind === "needs-auth" ? "needs sign-in" : state.kind;
}

const isUsable = (server: Server): boolean => isActive(server) && !getStateProblem(server.state);

/** A tool's exposure is shown only where it differs from the server's. */
function describeOfferings(server: Server): string[] {
  const serverExposure = getServerExposure(server);
  const tools = getToolRows(server).map(({ tool, exposure }) =>
    exposure === serverExposure ? tool.name : `${tool.name} [${exposure}]`,
  );
  const lines: string[] = [];

  if (tools.length > 0) lines.push(`tools: ${tools.join(", ")}`);
  if (hasResources(server.catalog)) lines.push("offers resources");

  return lines;
}

function listServerDetails(server: Server): string[] {
  const { state, origin, override, shadows, config, roots } = server;
  const problem = getStateProblem(state);
  const lines = needsReview(server) ? [...describeForReview(server)] : [describeTarget(server)];

  if (override) lines.push(`project override: ${override.source.path}`);

  for (const shadowed of shadows) lines.push(`shadows: ${formatOrigin(shadowed)}`);

  if (config) lines.push(...describeAccess(config.policy));
  if (roots && roots.kind !== "host") lines.push(`roots: ${describeRoots(roots)}`);
  if (isUsable(server)) lines.push(...describeOfferings(server));

  if (problem) lines.push(describeProblem(problem));
  if (state.kind === "invalid") lines.push(`in ${formatOrigin(origin)}`);

  for (const warning of listWarnings(server)) lines.push(`warning: ${warning}`);

  return lines.filter(Boolean);
}

function formatServer(server: Server): string[] {
  const { name, state, origin, catalog } = server;
  const toolCount =
    isUsable(server) && catalog ? `, ${plural(getToolRows(server).length, "tool")}` : "";

  return [
    `${name}: ${describeState(state)}${toolCount} (${getServerExposure(server)}, ${origin.source.scope})`,
    ...listServerDetails(server).map((line) => `  ${line}`),
  ];
}

/** The status as `pi mcp list` prints it, with secrets masked. */
export function formatStatusReport(
  state: ManagerState,
  servers: Server[] = [...state.servers.values()],
): string {
  const { profile, errors } = state;
  const isEmpty = servers.length === 0 && errors.length === 0;
  const lines = isEmpty ? [NO_SERVERS] : servers.flatMap(formatServer);

  if (profile.name !== ALL_SERVERS_PROFILE && !profile.problem)
    lines.push(`profile: ${profile.name}`);

  for (const error of errors) lines.push(`config error: ${describeProblem(error)}`);

  for (const notice of listConfigNotices(state)) lines.push(`notice: ${describeProblem(notice)}`);

  const trustNote = describeUntrustedProject(state);
  if (trustNote) lines.push(trustNote);

  return lines.join("\n");
}

function listRootFolders(roots: Roots): string[] {
  if (roots.kind === "none") return [];

  return roots.kind === "host" ? [roots.folder] : roots.folders;
}

function toServerJson(server: Server): JsonObject {
  const { name, origin, override, config, state, catalog, roots } = server;
  const exposure = getServerExposure(server);
  const problem = getStateProblem(state);
  const rows = isUsable(server) ? getToolRows(server) : [];
  const exceptions = rows
    .filter((row) => row.exposure !== exposure)
    .map((row) => [row.tool.name, row.exposure]);
  const auth = config?.target.kind === "stdio" ? undefined : config?.target.auth;

  return {
    name,
    scope: origin.source.scope,
    source: origin.source.path,
    override: override?.source.path,
    enabled: isTurnedOn(server),
    exposure,
    allowList: (config && isAllowList(config.policy)) || undefined,
    turnedOffBy: config?.policy.turnedOffBy?.file,
    transport: describeTarget(server),
    roots: roots && listRootFolders(roots),
    authProvider: auth?.kind === "provider" ? auth.provider : undefined,
    state: state.kind,
    version: catalog?.version,
    tools: rows.map((row) => row.tool.name),
    toolExposure: exceptions.length > 0 ? Object.fromEntries(exceptions) : undefined,
    resources: (isActive(server) && hasResources(catalog)) || undefined,
    error: problem && describeProblem(problem),
    line: origin.line,
    lock: server.lock?.path,
    waitingForReview: server.review?.length,
    tokens: getServerCost(server),
    shadows: server.shadows.map(formatOrigin),
    warnings: listWarnings(server),
  };
}

/** A superset of `pi mcp list --json`. */
export function toStatusJson(state: ManagerState, servers: Server[]): JsonObject {
  const entryErrors = servers.flatMap((server) => {
    if (server.state.kind !== "invalid") return [];

    return `${formatOrigin(server.origin)}: server "${server.name}": ${describeProblem(server.state.problem)}`;
  });

  return {
    servers: servers.map(toServerJson),
    errors: [...state.errors.map(describeProblem), ...entryErrors],
    notices: listConfigNotices(state).map(describeProblem),
    profile: state.profile.name === ALL_SERVERS_PROFILE ? undefined : state.profile.name,
    note: describeUntrustedProject(state),
  };
}

export const isHealthy = ({ errors }: ManagerState, servers: Server[]): boolean =>
  errors.length === 0 && servers.every(({ state }) => !getStateProblem(state));

/** Says what is active after the user has switched to another profile. */
export function describeProfileSwitch(state: ManagerState): string {
  const { name } = state.profile;
  const serverCount = plural([...state.servers.values()].filter(isActive).length, "server");
  const subject = name === ALL_SERVERS_PROFILE ? "No profile" : `Profile ${name}`;

  return `${subject} in this session: ${serverCount}, ${formatTokens(getTotalCost(state))} tokens in each request`;
}
