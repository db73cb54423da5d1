// A profile, and pausing, are one more layer over the files. It is this session's alone, and only restricts.
import { intersect } from "../policy/combine.ts";
import { createListLayer, createPolicy } from "../policy/layers.ts";
import type { Environment } from "../shared/files/places.ts";
import { toNamespace } from "../shared/naming.ts";
import { matchesPattern } from "../shared/patterns.ts";
import type { Problem } from "../shared/problem.ts";
import { didYouMean } from "../shared/text.ts";
import type { Config } from "./loader.ts";
import { ALL, type Profile, type ProfileState } from "./profile.ts";
import type { Definition } from "./server.ts";

/** The choice is kept in the environment, so that it outlasts Pi's /reload, and binds subagents and shells too. */
export const [PROFILE_VARIABLE, PAUSED_VARIABLE] = ["MCP_PROFILE", "MCP_PAUSED"];

export const pausedIn = (env: Environment): string[] =>
  (env[PAUSED_VARIABLE] ?? "").split(",").flatMap((name) => name.trim() || []);

/** How a name is written in that list. */
export const asPaused = (name: string): string => toNamespace(name).slice("mcp__".length);

const names = (pattern: string, server: string): boolean =>
  matchesPattern(pattern, server) ||
  (!pattern.includes("*") && toNamespace(pattern) === toNamespace(server));

/** The pattern of this server's tools that an item stands for. */
export function toolsIn(item: string, server: string): string | undefined {
  if (item === server) return "*";
  const [, pattern = "", tools = "*"] = /^([^/]*)(?:\/(.*))?$/s.exec(item) ?? [];
  return names(pattern.trim(), server) ? tools.trim() : undefined;
}

function within({ name, items, file }: Profile, server: Definition): Definition {
  const tools = items.flatMap((item) => toolsIn(item, server.name) ?? []);
  if (tools.length === 0) return { ...server, leftOut: { kind: "outside", profile: name } };
  if (!server.config || tools.includes("*")) return server;

  const { policy } = server.config;
  const layer = createListLayer(`profile ${name}`, tools, true, { file, scope: "outside" });

  return {
    ...server,
    config: { ...server.config, policy: intersect(policy, createPolicy(layer, [layer])) },
  };
}

/** Why no server may run under that name, if none may. */
export function problemWithProfile(name: string, profiles: Profile[]): Problem | undefined {
  const profile = profiles.find((each) => each.name === name);
  if (profile || name === ALL) return profile?.problem;
  const known = profiles.map((each) => each.name);
  return {
    summary: `There is no profile "${name}"`,
    next:
      didYouMean(name, known) ??
      `Choose ${[...known, ALL].join(" or ")}, or define it under "profiles".`,
  };
}

/** The config as this session uses it. */
export function forSession(config: Config, env: Environment): Config & { profile: ProfileState } {
  const chosen = env[PROFILE_VARIABLE]?.trim();
  const name = chosen || config.chosenProfile;
  const problem =
    (chosen ? undefined : config.unreadProfile) ?? problemWithProfile(name, config.profiles);
  const profile = config.profiles.find((each) => each.name === name);
  const applying = [...(profile ? [profile] : []), ...(chosen ? [] : config.alsoChosen)];
  const paused = new Set(pausedIn(env).map(asPaused));
  const narrowed = (server: Definition): Definition => {
    if (problem) return { ...server, leftOut: { kind: "outside", profile: name } };
    const kept = applying.reduce((rest, each) => within(each, rest), server);
    return paused.has(asPaused(server.name))
      ? { ...kept, leftOut: kept.leftOut ?? { kind: "paused" } }
      : kept;
  };
  const uses = (problem ? [] : (profile?.items ?? [])).map((item) => ({
    item,
    servers: config.servers.flatMap(({ name: server }) => {
      const tools = toolsIn(item, server);
      return tools === undefined ? [] : { server, tools };
    }),
  }));
  const stopped = problem && { ...problem, summary: `${problem.summary}, so no server runs` };
  return {
    ...config,
    servers: config.servers.map(narrowed),
    errors: stopped ? [stopped, ...config.errors] : config.errors,
    profile: { name, problem: stopped, uses },
  };
}
