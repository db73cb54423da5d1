import {
  describeForReview,
  describeRoots,
  describeTarget,
  needsReview,
} from "../../config/describe.ts";
import { ALL } from "../../config/profile.ts";
import { isActive, isTurnedOn, locate, type Server } from "../../config/server.ts";
import { describeLeftOut, getStateProblem } from "../../config/state.ts";
import { findServerExposure, isAllowList } from "../../policy/exposure.ts";
import { describeAccess } from "../../policy/inspect.ts";
import { listConfigNotices } from "../../runtime/store/notices.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { costOf, toolRows, totalCost } from "../../runtime/store/tools.ts";
import { hasResources } from "../../shared/catalog.ts";
import type { JsonObject } from "../../shared/json.ts";
import { describeProblem } from "../../shared/problem.ts";
import { formatTokens, plural } from "../../shared/text.ts";

const NO_SERVERS =
  "No MCP servers configured. Add one with `mcp-manager add`, or bring yours in with `mcp-manager import`.";

const exposureOf = ({ config }: Server): string =>
  config ? findServerExposure(config.policy) : "codemode";

function warningsOf({ warnings, catalog }: Server): string[] {
  return [...warnings.map(describeProblem), ...(catalog?.warnings ?? [])];
}

export function untrustedNote({ trust, projectEntries }: ManagerState): string | undefined {
  if (trust.trusted || projectEntries.length === 0) return undefined;

  const files = [...new Set(projectEntries.map(({ origin }) => origin.source.path))];
  const verb = files.length > 1 ? "are" : "is";

  const hasOverrides = projectEntries.some(({ config, problem }) => !config && !problem);
  const state = hasOverrides ? "can only restrict your servers" : `${verb} not in use`;

  return `${files.join(" and ")} ${state}, because the project is not trusted. Review it with \`mcp-manager trust\`, or T in /mcp.`;
}

function serverLines(server: Server): string[] {
  const { name, state, origin, override, catalog } = server;
  const exposure = exposureOf(server);
  const problem = getStateProblem(state);
  const rows = isActive(server) && !problem ? toolRows(server) : undefined;
  const count = rows && catalog ? `, ${plural(rows.length, "tool")}` : "";
  const tools = (rows ?? []).map((row) =>
    row.exposure === exposure ? row.tool.name : `${row.tool.name} [${row.exposure}]`,
  );
  const details = [
    ...(needsReview(server) ? describeForReview(server) : [describeTarget(server)]),
    override && `project override: ${override.source.path}`,
    ...server.shadows.map((shadowed) => `shadows: ${locate(shadowed)}`),
    ...(server.config ? describeAccess(server.config.policy) : []),
    server.roots && server.roots.kind !== "host" && `roots: ${describeRoots(server.roots)}`,
    tools.length > 0 && `tools: ${tools.join(", ")}`,
    rows && hasResources(catalog) && "offers resources",
    problem && describeProblem(problem),
    state.kind === "invalid" && `in ${locate(origin)}`,
    ...warningsOf(server).map((warning) => `warning: ${warning}`),
  ];
  const isLeftOut = state.kind === "outside" || state.kind === "paused";
  const word = isLeftOut
    ? describeLeftOut(state)
    : state.kind.replace("needs-auth", "needs sign-in");
  return [
    `${name}: ${word}${count} (${exposure}, ${origin.source.scope})`,
    ...details.filter(Boolean).map((line) => `  ${line}`),
  ];
}

/** The status as `pi mcp list` prints it, with secrets masked. */
export function statusText(
  state: ManagerState,
  servers: Server[] = [...state.servers.values()],
): string {
  const lines = [
    ...(servers.length === 0 && state.errors.length === 0
      ? [NO_SERVERS]
      : servers.flatMap(serverLines)),
    state.profile.name !== ALL && !state.profile.problem && `profile: ${state.profile.name}`,
    ...state.errors.map((problem) => `config error: ${describeProblem(problem)}`),
    ...listConfigNotices(state).map((problem) => `notice: ${describeProblem(problem)}`),
    untrustedNote(state),
  ];
  return lines.filter(Boolean).join("\n");
}

function serverJson(server: Server): JsonObject {
  const { name, origin, override, config, state, catalog, roots } = server;
  const exposure = exposureOf(server);
  const problem = getStateProblem(state);
  const rows = isActive(server) && !problem ? toolRows(server) : [];
  const differing = rows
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
    roots:
      roots &&
      (roots.kind === "none" ? [] : roots.kind === "host" ? [roots.folder] : roots.folders),
    authProvider: auth?.kind === "provider" ? auth.provider : undefined,
    state: state.kind,
    version: catalog?.version,
    tools: rows.map((row) => row.tool.name),
    toolExposure: differing.length > 0 ? Object.fromEntries(differing) : undefined,
    resources: (isActive(server) && hasResources(catalog)) || undefined,
    error: problem && describeProblem(problem),
    line: origin.line,
    tokens: costOf(server),
    shadows: server.shadows.map(locate),
    warnings: warningsOf(server),
  };
}

/** A superset of `pi mcp list --json`. */
export function statusJson(state: ManagerState, servers: Server[]): JsonObject {
  const invalid = servers.flatMap(({ name, origin, state: now }) =>
    now.kind === "invalid"
      ? `${locate(origin)}: server "${name}": ${describeProblem(now.problem)}`
      : [],
  );
  return {
    servers: servers.map(serverJson),
    errors: [...state.errors.map(describeProblem), ...invalid],
    notices: listConfigNotices(state).map(describeProblem),
    profile: state.profile.name === ALL ? undefined : state.profile.name,
    note: untrustedNote(state),
  };
}

export const isHealthy = ({ errors }: ManagerState, servers: Server[]): boolean =>
  errors.length === 0 && servers.every(({ state }) => !getStateProblem(state));

/** What a switch of profile has left running. */
export function describeSwitch(state: ManagerState): string {
  const { name } = state.profile;
  const active = plural([...state.servers.values()].filter(isActive).length, "server");
  const what = name === ALL ? "No profile" : `Profile ${name}`;
  return `${what} in this session: ${active}, ${formatTokens(totalCost(state))} tokens in each request`;
}
