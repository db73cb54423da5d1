// Which files a change to a server's rules is saved in.

import { type Definition, findEditedEntry, type Source } from "../../config/server.ts";
import type { Targets } from "../../config/sources.ts";
import { findRulesHolder } from "../../config/sources.ts";
import { readOverridePolicy } from "../../config/stack/restrictions.ts";
import { isRestricting } from "../../policy/intents/apply.ts";
import type { Intent } from "../../policy/intents/intent.ts";

export interface EditOptions {
  /** The file that the user chose, as with `-l`. */
  to?: Source | undefined;
}

export interface RuleTargets {
  main: Source;
  /** These have rules for the server too. Each is edited only if it would keep the change from its effect here. */
  others: Source[];
}

/** A restriction holds wherever the server runs, and outlasts Pi also if an extension registered the server. */
function findRestrictionTarget(targets: Targets, server: Definition): Source {
  const { source } = server.origin;

  // Whoever has an override for one of the team's servers has chosen not to edit the team's file.
  return source.isTeamFile ? findEditedEntry(server).source : findRulesHolder(source, targets);
}

function hasSwitchInOverride({ override }: Definition): boolean {
  if (!override) return false;

  return readOverridePolicy(override).enabled !== undefined;
}

function findUsualTarget(targets: Targets, server: Definition, intent: Intent): Source {
  if (isRestricting(intent)) return findRestrictionTarget(targets, server);

  // `enable` takes back a `disable`, so it goes where that went.
  const needsOverride =
    hasSwitchInOverride(server) || server.inherited?.turnedOffBy?.scope === "outside";

  return intent.kind === "switch" && !needsOverride
    ? server.origin.source
    : findEditedEntry(server).source;
}

export function findRuleTargets(
  targets: Targets,
  server: Definition,
  intent: Intent,
  { to }: EditOptions,
): RuleTargets {
  const { origin, override, privateEntries = [] } = server;

  // A private server is this project's alone already, and outranks its override.
  const chosen = to?.overrides && origin.source.privateTo ? origin.source : to;
  const main = chosen ?? findUsualTarget(targets, server, intent);

  const editable = to?.project ? [targets.private] : [targets.private, targets.restrictions];
  const inPrivate = editable.filter(({ path }) =>
    privateEntries.some(({ source }) => source.path === path),
  );

  // Questions and argument rules only add up, so no override can keep one from its effect.
  const addsUp = intent.kind === "ask" || intent.kind === "add-argument-rule";
  const inOverride = override && !to && !addsUp ? [override.source] : [];
  const others = isRestricting(intent) ? inOverride : inPrivate;

  return { main, others: others.filter(({ path }) => path !== main.path) };
}
