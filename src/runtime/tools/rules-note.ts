// Tells the model of a tool's argument rules in a short line, so that it needn't find them by failing.

import { describeCondition, withFullPaths } from "../../config/describe-rules.ts";
import { isAllowRule } from "../../policy/arguments/layers.ts";
import { findMissingParameter } from "../../policy/arguments/reach.ts";
import type { ArgumentRule } from "../../policy/arguments/types.ts";
import { listQuestionLayers } from "../../policy/layers.ts";
import { ACCESSES, type Access, type ArgumentLayer, type Policy } from "../../policy/types.ts";
import type { Tool } from "../../shared/catalog.ts";
import { getOrCreate } from "../../shared/get-or-create.ts";
import { isPattern } from "../../shared/patterns.ts";
import { plural, shorten } from "../../shared/text.ts";

const MAX_RULES_TOLD = 6;
const MAX_RULE_LENGTH = 200;

const OUTCOMES: Record<Access, string> = {
  refuse: "refused",
  ask: "the user is asked",
  allow: "runs without asking",
};

const hasUnder = ({ when, unless }: ArgumentRule): boolean =>
  [when, unless].some((tests) =>
    Object.values(tests ?? {}).some(({ under }) => under !== undefined),
  );

function describeForModel(layer: ArgumentLayer, tool: Tool, { folders }: Policy): string {
  const { rule, isUntrusted } = layer;

  // A stranger's rule could be an instruction to the model.
  if (isUntrusted) return `${OUTCOMES[rule.access]} for some arguments`;
  if (!isPattern(rule.tool) && findMissingParameter(rule, tool))
    return `${OUTCOMES[rule.access]} always`;

  return shorten(
    `${OUTCOMES[rule.access]} ${describeCondition(withFullPaths(layer, folders))}`,
    MAX_RULE_LENGTH,
  );
}

/** `layers` are the rules about this tool, and `access` is the tool's own. Undefined when none of them has an effect. */
function createRulesNote(
  policy: Policy,
  tool: Tool,
  access: Access,
  layers: ArgumentLayer[],
): string | undefined {
  const isException = (layer: ArgumentLayer): boolean =>
    access === "ask" &&
    !findMissingParameter(layer.rule, tool) &&
    listQuestionLayers(policy).some(({ allowRules }) => allowRules?.includes(layer));
  const rank = ({ rule }: ArgumentLayer): number => ACCESSES.indexOf(rule.access);

  const told = layers
    .filter((layer) => !isAllowRule(layer) || isException(layer))
    .sort((a, b) => rank(b) - rank(a));
  if (told.length === 0) return undefined;

  const phrases = new Set(
    told.slice(0, MAX_RULES_TOLD).map((layer) => describeForModel(layer, tool, policy)),
  );
  if (told.length > MAX_RULES_TOLD) phrases.add(plural(told.length - MAX_RULES_TOLD, "more rule"));

  const advice = told.some(({ rule }) => hasUnder(rule)) ? " Give absolute paths." : "";

  return `The user's rules: ${[...phrases].join("; ")}.${advice}`;
}

type NoteWriter = (tool: Tool, access: Access, layers: ArgumentLayer[]) => string | undefined;

/** Rules for patterns give every tool the same note, so that is written once for each list of rules. */
export function createRulesNoteWriter(policy: Policy): NoteWriter {
  const sharedNotes = new Map<ArgumentLayer[], Map<Access, string | undefined> | undefined>();

  return (tool, access, layers) => {
    const write = (): string | undefined => createRulesNote(policy, tool, access, layers);
    const notes = getOrCreate(sharedNotes, layers, () =>
      layers.every(({ rule }) => isPattern(rule.tool)) ? new Map() : undefined,
    );

    return notes ? getOrCreate(notes, access, write) : write();
  };
}

const CHARACTERS_PER_TOKEN = 4;

/** The tool as the model is told of it. */
export function addRulesNote(tool: Tool, rulesNote: string): Tool {
  return {
    ...tool,
    description: [tool.description?.trim() || tool.title, rulesNote].filter(Boolean).join("\n"),
    rulesNote,
    tokens: tool.tokens + Math.ceil(rulesNote.length / CHARACTERS_PER_TOKEN),
    fingerprint: `${tool.fingerprint} ${rulesNote}`,
  };
}
