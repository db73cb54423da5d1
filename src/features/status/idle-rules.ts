import { hidingKeys, isException, WRITES } from "../../config/rules.ts";
import { isActive, type Server, type ServerConfig } from "../../config/server.ts";
import { ruleFinder, withoutServer } from "../../config/spelling.ts";
import type { Problem } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";

interface Restriction {
  field: string;
  rule: string;
  file?: string | undefined;
  isSetting?: boolean;
  /** Set for a list such as `excludeTools`. */
  keeps?: boolean;
}

function restrictionsOf(config: ServerConfig): Restriction[] {
  const exposures = [
    { ...config, file: undefined },
    config.replaced ?? [],
    ...config.fromAbove,
  ].flat();
  const lists = [
    ...exposures.map(({ toolExposure, file }) => ({
      field: "toolExposure",
      names: hidingKeys(toolExposure),
      file,
    })),
    ...config.filters.filter(({ keeps }) => !keeps),
    ...config.asking.map((asking) => ({
      ...asking,
      names: asking.names.filter((name) => name !== WRITES && !isException(name)),
    })),
  ];
  const all = lists.flatMap(({ names, ...list }) =>
    names.filter((rule) => rule !== "*").map((rule) => ({ ...list, rule })),
  );
  return [...new Map(all.map((each) => [`${each.field} ${each.rule}`, each])).values()];
}

const toolNames = ({ catalog }: Server): string[] => catalog?.tools.map(({ name }) => name) ?? [];

function matchingNothing(server: Server, restrictions: Restriction[]): Restriction[] {
  const names = toolNames(server);
  const real = new Set(names);
  return restrictions.filter(({ rule, keeps }) => {
    if (real.has(rule)) return false;
    const finds = ruleFinder(server.name, [rule], { wide: keeps === false });
    return names.every((name) => finds(name) === undefined);
  });
}

function problemWith({ field, rule, file }: Restriction, servers: Server[]): Problem {
  const hints = servers.map((server) =>
    didYouMean(withoutServer(server.name, rule), [
      ...toolNames(server),
      ...(field.endsWith("approveTools") ? [WRITES] : []),
    ]),
  );
  return {
    summary: `"${rule}" in ${field}${file ? ` (${file})` : ""} matches no tool, so it restricts nothing`,
    next: hints.find(Boolean) ?? "Correct it, unless it is for a tool that may come later.",
  };
}

/** The server's own hiding and asking rules that match none of its tools. */
export function idleRules(server: Server): Problem[] {
  if (!server.config || !server.catalog) return [];
  const own = restrictionsOf(server.config).filter(({ isSetting }) => !isSetting);
  return matchingNothing(server, own).map((each) => problemWith(each, [server]));
}

/** The same for settings, whose rules need match a tool of only one server. */
export function idleSettings(servers: Server[]): Problem[] {
  const active = servers.filter(isActive);
  if (active.some(({ catalog }) => !catalog)) return [];
  const rules = active
    .flatMap(({ config }) => restrictionsOf(config))
    .filter(({ isSetting }) => isSetting);
  const distinct = [...new Map(rules.map((each) => [each.rule, each])).values()];
  return servers
    .reduce((left, server) => matchingNothing(server, left), distinct)
    .map((each) => problemWith(each, active));
}
