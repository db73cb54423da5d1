// Keeps the user's restrictions in force while a project's files would lift them, until the user accepts that.
import type { PolicyDifference } from "../../policy/compare.ts";
import { describeLoosening, showName } from "../../policy/differences.ts";
import {
  allowTools,
  findUnacceptedLoosenings,
  keepAcceptedRestrictions,
  type ProjectPolicies,
} from "../../policy/review/project.ts";
import type { Policy } from "../../policy/types.ts";
import { fingerprint } from "../../shared/json.ts";
import { toNamespace } from "../../shared/naming.ts";
import { isPattern } from "../../shared/patterns.ts";
import { isOverride } from "../entry.ts";
import type { ConfigFile } from "../file.ts";
import { mergeFiles, type Stack } from "../merge.ts";
import type { Definition } from "../server.ts";
import { type AcceptedServers, isProjectFile } from "./accepted-project.ts";
import type { ProjectEntry, ProjectItem } from "./items.ts";

export interface ProjectChange {
  items: ProjectItem[];
  /** The policy that holds meanwhile. */
  policy: Policy;
}

/** Only rules are compared, so any command will do. */
const toFileEntry = ({ name, isOverride, rules }: ProjectEntry): ConfigFile["servers"][number] => ({
  name,
  line: 1,
  raw: isOverride ? rules : { command: "accepted", ...rules },
});

/** The policies of these servers, if the project's files had other entries. */
function imaginePolicies(
  stack: Stack,
  keys: Set<string>,
  entries: ProjectEntry[],
  keepsFoldersAbove: boolean,
): Map<string, Policy | undefined> {
  const listEntries = ({ source, servers }: ConfigFile): ConfigFile["servers"] => {
    if (isProjectFile(source))
      return entries.filter((entry) => entry.source === source.id).map(toFileEntry);
    if (source.project && !keepsFoldersAbove) return [];

    return servers.filter(({ name }) => keys.has(toNamespace(name)));
  };

  const files = stack.files.map((file) => ({ ...file, servers: listEntries(file) }));
  const { servers } = mergeFiles({ ...stack, files });

  return new Map(servers.map(({ name, config }) => [toNamespace(name), config?.policy]));
}

/** A server that only the project defines can still be restricted by the user's settings, so it stays, without its rules. */
function listEntriesWithoutSay({ files }: Stack, entries: ProjectEntry[]): ProjectEntry[] {
  const usersKeys = new Set(
    files
      .filter(({ source }) => source.defines && !source.project)
      .flatMap(({ servers }) => servers.filter(({ raw }) => !isOverride(raw)))
      .map(({ name }) => toNamespace(name)),
  );

  return entries
    .filter((entry) => !entry.isOverride && !usersKeys.has(toNamespace(entry.name)))
    .map((entry) => ({ ...entry, rules: {} }));
}

/** Many made-up names match one pattern. The first of them speaks for that rule. */
function describeDifferences(
  server: string,
  differences: PolicyDifference[],
): Pick<ProjectItem, "tool" | "effect">[] {
  const groups = Map.groupBy(differences, (difference) => {
    if (difference.kind === "calls") return difference.layer;
    if (difference.kind !== "tool") return difference.kind;

    const name = showName(difference.tool.name);

    return isPattern(name) ? fingerprint(difference.before.because) : name;
  });

  return [...groups.values()].flatMap(([first]) =>
    first
      ? {
          tool: first.kind === "tool" ? showName(first.tool.name) : undefined,
          effect: describeLoosening(server, first),
        }
      : [],
  );
}

/** The keys of the result are the servers' namespaces. `isExempt` names the servers that need no review. */
export function findProjectChanges(
  stack: Stack,
  servers: Definition[],
  { accepted, current }: { accepted: AcceptedServers; current: AcceptedServers },
  isExempt: (key: string) => boolean = () => false,
): Map<string, ProjectChange> {
  const hasChanged = (key: string): boolean =>
    fingerprint(accepted[key]?.entries ?? []) !== fingerprint(current[key]?.entries);
  const keys = new Set(Object.keys(current).filter((key) => !isExempt(key) && hasChanged(key)));
  const changes = new Map<string, ProjectChange>();
  if (keys.size === 0) return changes;

  const listEntries = (from: AcceptedServers): ProjectEntry[] =>
    [...keys].flatMap((key) => from[key]?.entries ?? []);
  const usersPolicies = imaginePolicies(
    stack,
    keys,
    listEntriesWithoutSay(stack, listEntries(current)),
    false,
  );
  const acceptedPolicies = imaginePolicies(stack, keys, listEntries(accepted), true);

  for (const { name, config } of servers) {
    const key = toNamespace(name);
    const users = usersPolicies.get(key);
    if (!config || !users) continue;

    const policies: ProjectPolicies = {
      users,
      accepted: allowTools(acceptedPolicies.get(key) ?? users, accepted[key]?.tools ?? []),
      now: config.policy,
    };
    const entries = { before: accepted[key]?.entries ?? [], after: current[key]?.entries ?? [] };
    const items = describeDifferences(name, findUnacceptedLoosenings(name, policies)).map(
      (item): ProjectItem => ({ cause: "project", ...item, ...entries }),
    );

    if (items.length > 0) changes.set(key, { items, policy: keepAcceptedRestrictions(policies) });
  }

  return changes;
}
