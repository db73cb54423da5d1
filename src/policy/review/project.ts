// A project's files may loosen what the user's own files restrict, but only in ways that the user has accepted.
import type { Tool } from "../../shared/catalog.ts";
import { fingerprint } from "../../shared/json.ts";
import { intersect } from "../combine.ts";
import { comparePolicies, type PolicyDifference } from "../compare.ts";
import { isEnabled, type Layer, type Policy, type Rule } from "../types.ts";

/** One server's policy in three states of the project's files. */
export interface ProjectPolicies {
  /** As if the project restricted and loosened nothing. */
  users: Policy;
  accepted: Policy;
  now: Policy;
}

const getKey = (difference: PolicyDifference): unknown =>
  "tool" in difference ? difference.tool : difference.kind;

const listTools = (differences: PolicyDifference[]): Tool[] => [
  ...new Set(differences.flatMap((difference) => ("tool" in difference ? difference.tool : []))),
];

/** What is freer now than both the user's own files and the accepted project had it. */
export function findUnacceptedLoosenings(
  name: string,
  { users, accepted, now }: ProjectPolicies,
): PolicyDifference[] {
  const findLooser = (before: Policy, known: PolicyDifference[]): PolicyDifference[] =>
    comparePolicies(before, now, { name, tools: listTools(known) }).looser;

  // Each comparison makes up names from its own rules, and the next one tries those names too.
  const thanUsers = findLooser(users, []);
  if (thanUsers.length === 0) return [];

  const thanAccepted = findLooser(accepted, thanUsers);
  const keys = new Set(thanAccepted.map(getKey));

  return findLooser(users, thanAccepted).filter((difference) => keys.has(getKey(difference)));
}

function allowToolsInLayer(layer: Layer, tools: string[]): Layer {
  if (layer.kind === "argument") return layer;

  const exceptions = tools.map((tool): Rule => ({ tool, spelling: "any", access: "allow" }));
  const rules = [...exceptions, ...layer.rules];
  if (layer.kind !== "table") return { ...layer, rules };

  const opened = Object.fromEntries(tools.map((tool) => [tool, "codemode" as const]));
  const toolExposure = { ...layer.table.toolExposure, ...opened };

  return { ...layer, rules, table: { ...layer.table, toolExposure } };
}

/** The policy with no restriction on these tools and patterns, apart from its argument rules. */
export const allowTools = (policy: Policy, tools: string[]): Policy => ({
  ...policy,
  layers: policy.layers.map((layer) => allowToolsInLayer(layer, tools)),
});

const fingerprintRules = (layer: Layer): string =>
  fingerprint([
    layer.kind,
    layer.rules,
    layer.kind === "argument" && layer.rule,
    layer.kind === "questions" && layer.allowRules?.map(({ rule }) => rule),
  ]);

/** The policy that holds while a change waits. It has the old restrictions as well as the new ones. */
export function keepAcceptedRestrictions({ users, accepted, now }: ProjectPolicies): Policy {
  const current = new Set(now.layers.map(fingerprintRules));
  const layers = accepted.layers
    .filter((layer) => !current.has(fingerprintRules(layer)))
    .map((layer): Layer => ({ ...layer, scope: "outside", awaitsReview: true }));

  const enabled = isEnabled(accepted) || isEnabled(users);
  const turnedOffBy = { ...(users.turnedOffBy ?? users.origin), awaitsReview: true };
  const joined = intersect(now, { ...accepted, layers, enabled, turnedOffBy });

  return {
    ...joined,
    resources: accepted.resources ? joined.resources : joined.resources && accepted.resources,
  };
}
