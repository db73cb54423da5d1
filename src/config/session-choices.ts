// Applies the session's profile and paused servers to the config. Both can only restrict, and neither is saved.

import { intersect } from "../policy/combine.ts";
import { createListLayer, createPolicy } from "../policy/layers.ts";
import type { Environment } from "../shared/files/places.ts";
import { isSameServerName, toNamespace } from "../shared/naming.ts";
import { matchesPattern } from "../shared/patterns.ts";
import type { Problem } from "../shared/problem.ts";
import { didYouMean } from "../shared/text.ts";
import type { Config } from "./loader.ts";
import { ALL_SERVERS_PROFILE, type Profile, type ProfileState } from "./profile.ts";
import type { Definition } from "./server.ts";
import { PAUSED_VARIABLE, PROFILE_VARIABLE } from "./session-variables.ts";

type SessionConfig = Config & { profile: ProfileState };

export const listPausedServers = (env: Environment): string[] =>
  (env[PAUSED_VARIABLE] ?? "")
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);

/** A server's name as it is written in MCP_PAUSED. */
export const toPausedName = (name: string): string => toNamespace(name).slice("mcp__".length);

const matchesServer = (pattern: string, server: string): boolean =>
  matchesPattern(pattern, server) || (!pattern.includes("*") && isSameServerName(pattern, server));

/**
 * The tool pattern that a profile's item selects on this server, or undefined if the item is for other servers.
 * On the server `db`, the item `db/get_*` gives `get_*`, and the item `db` gives `*`.
 */
export function getItemToolPattern(item: string, server: string): string | undefined {
  if (item === server) return "*";

  const [, pattern = "", tools = "*"] = /^([^/]*)(?:\/(.*))?$/s.exec(item) ?? [];

  return matchesServer(pattern.trim(), server) ? tools.trim() : undefined;
}

function applyProfile({ name, items, file }: Profile, server: Definition): Definition {
  const tools = items.flatMap((item) => getItemToolPattern(item, server.name) ?? []);
  if (tools.length === 0) return { ...server, leftOut: { kind: "outside", profile: name } };
  if (!server.config || tools.includes("*")) return server;

  const { policy } = server.config;
  const layer = createListLayer(`profile ${name}`, tools, true, { file, scope: "outside" });

  return {
    ...server,
    config: { ...server.config, policy: intersect(policy, createPolicy(layer, [layer])) },
  };
}

/** Finds why this profile can't be used: it doesn't exist, or it can't be read. */
export function findProfileProblem(name: string, profiles: Profile[]): Problem | undefined {
  const profile = profiles.find((candidate) => candidate.name === name);
  if (profile || name === ALL_SERVERS_PROFILE) return profile?.problem;

  const names = profiles.map((candidate) => candidate.name);

  return {
    summary: `There is no profile "${name}"`,
    next:
      didYouMean(name, names) ??
      `Choose ${[...names, ALL_SERVERS_PROFILE].join(" or ")}, or define it under "profiles".`,
  };
}

function listItemMatches({ items }: Profile, servers: Definition[]): ProfileState["itemMatches"] {
  return items.map((item) => ({
    item,
    servers: servers.flatMap(({ name: server }) => {
      const tools = getItemToolPattern(item, server);

      return tools === undefined ? [] : { server, tools };
    }),
  }));
}

/** Without its profile we can't tell which servers the user wanted, so none runs. */
function leaveOutAllServers(config: Config, name: string, cause: Problem): SessionConfig {
  const problem = { ...cause, summary: `${cause.summary}, so no server runs` };

  return {
    ...config,
    servers: config.servers.map((server) => ({
      ...server,
      leftOut: { kind: "outside", profile: name },
    })),
    errors: [problem, ...config.errors],
    profile: { name, problem, itemMatches: [] },
  };
}

/** The config as this session uses it. A profile in the environment replaces those that the files choose. */
export function applySessionChoices(config: Config, env: Environment): SessionConfig {
  const sessionChoice = env[PROFILE_VARIABLE]?.trim();
  const name = sessionChoice || config.chosenProfile;

  const settingProblem = sessionChoice ? undefined : config.unreadProfile;
  const problem = settingProblem ?? findProfileProblem(name, config.profiles);
  if (problem) return leaveOutAllServers(config, name, problem);

  const profile = config.profiles.find((candidate) => candidate.name === name);
  const activeProfiles = [
    ...(profile ? [profile] : []),
    ...(sessionChoice ? [] : config.alsoChosen),
  ];
  const paused = new Set(listPausedServers(env).map(toPausedName));

  const servers = config.servers.map((server): Definition => {
    const restricted = activeProfiles.reduce((result, next) => applyProfile(next, result), server);
    if (!paused.has(toPausedName(server.name))) return restricted;

    return { ...restricted, leftOut: restricted.leftOut ?? { kind: "paused" } };
  });
  const uses = profile ? listItemMatches(profile, config.servers) : [];

  return { ...config, servers, profile: { name, problem: undefined, itemMatches: uses } };
}
