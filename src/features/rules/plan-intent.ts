// Every change to whether a server runs, to its access or to its exposure is planned here.

import type { ChangeSet, Loosening, Outcome } from "../../changes/change-set.ts";
import { editConfigText, toEditedConfigFile } from "../../changes/context.ts";
import { filterPiNotes } from "../../config/pi-built-in.ts";
import type { Definition } from "../../config/server.ts";
import { readOverridePolicy } from "../../config/stack/restrictions.ts";
import { inheritsTheRest } from "../../policy/inspect.ts";
import { findAllowedLoosening, isRestricting } from "../../policy/intents/apply.ts";
import type { Intent } from "../../policy/intents/intent.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { editRules, findDefinition, findScope, getDefinition } from "./edit-rules.ts";
import { type EditOptions, findRuleTargets } from "./targets.ts";

export function createLoosening(server: string, intent: Intent): Loosening {
  return {
    server,
    name: (before) =>
      findAllowedLoosening(intent, server, getDefinition(before, server).config?.policy),
  };
}

function hasInheritingOverride(server: Definition | undefined): boolean {
  if (!server?.override) return false;

  return inheritsTheRest(readOverridePolicy(server.override));
}

function listOverrideNotes(
  { places }: ConfigContext,
  shown: Definition,
  options: EditOptions,
  outcome: Outcome,
): string[] {
  const { name, origin, override } = shown;
  const inPi: string[] = [];

  if (!override && !origin.source.isReadByPi)
    inPi.push("would skip this override, since the server is not in your mcp.json");
  if (
    hasInheritingOverride(findDefinition(outcome.loadConfig(), name)) &&
    !hasInheritingOverride(shown)
  )
    inPi.push("would use only the override's rules");

  const notes = filterPiNotes(places, inPi);

  if (!options.to && !origin.source.project)
    notes.push(
      "The change goes into this project's rules for the server, so it applies only here. To change other projects, run the command in another folder.",
    );

  return notes;
}

/** `intentHere` is for the entries that hold in this project alone, where that must differ. */
export function planIntent(
  context: ConfigContext,
  name: string,
  summary: string,
  intent: Intent,
  options: EditOptions,
  intentHere: Intent = intent,
): ChangeSet {
  const shown = context.server(name);
  const { main, others } = findRuleTargets(context.targets, shown, intent, options);
  const isOverride = findScope(main, shown) === "override";

  // An override that agrees with its server needs no switch of its own.
  const forOthers = intent.kind === "switch" ? { ...intent, mayInherit: true } : intentHere;

  // A restriction reaches the override's file first, so that a crash between two files frees nothing.
  const writeFirst = (isRestricting(intent) ? others : []).map((source) =>
    editConfigText(toEditedConfigFile(context, source), (text) => text),
  );

  return [
    {
      summary: isOverride ? `${summary} in this project` : summary,
      files: [
        ...writeFirst,
        editRules(context, name, main, isOverride ? intentHere : intent),
        ...others.map((source) => editRules(context, name, source, forOthers, true)),
      ],
      mayLoosen: [createLoosening(name, intent)],
      notes: (outcome) => (isOverride ? listOverrideNotes(context, shown, options, outcome) : []),
    },
  ];
}
