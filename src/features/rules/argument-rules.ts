// Adds and removes the rules that judge a call by its arguments.

import { addNotes, type ChangeSet } from "../../changes/change-set.ts";
import { preview } from "../../changes/preview.ts";
import { describeRule } from "../../config/describe-rules.ts";
import { filterPiNotes } from "../../config/pi-built-in.ts";
import { type Server, type Source, toLayerOrigin } from "../../config/server.ts";
import { makeFoldersAbsolute, makeFoldersRelative } from "../../policy/arguments/folders.ts";
import { listArgumentLayers } from "../../policy/arguments/layers.ts";
import type { ArgumentRule } from "../../policy/arguments/types.ts";
import type { Intent } from "../../policy/intents/intent.ts";
import type { ArgumentLayer } from "../../policy/types.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { realPath } from "../../shared/files/read.ts";
import { Failure } from "../../shared/problem.ts";
import { chooseAllowTargets } from "./allow-targets.ts";
import { checkRule, checkRuleAgainstKnownTools } from "./check-rule.ts";
import { editRules, findEditableSource, findScope, getPolicy } from "./edit-rules.ts";
import { createLoosening } from "./plan-intent.ts";
import { type EditOptions, findRuleTargets } from "./targets.ts";

export interface RuleOptions extends EditOptions {
  /** The rule that the new one takes the place of, in the same file. */
  replaces?: ArgumentLayer | undefined;
}

/** A rule for one project must follow that folder. So a path inside it is written from there, and any other in full. */
function adaptToFile(rule: ArgumentRule, source: Source, cwd: string): ArgumentRule {
  const { project } = toLayerOrigin(source, "entry");

  return project ? makeFoldersRelative(rule, realPath(project)) : makeFoldersAbsolute(rule, cwd);
}

function listPiNotes({ places }: ConfigContext, server: Server, sources: Source[]): string[] {
  const isFirstRule = ({ path }: Source): boolean =>
    !listArgumentLayers(getPolicy(server)).some(({ file }) => file === path);

  const notes = sources
    .filter((source) => source.isReadByPi && isFirstRule(source))
    .map((source) =>
      findScope(source, server) === "override"
        ? "would reject this override"
        : "would not apply this rule",
    );

  return filterPiNotes(places, notes);
}

/** One edit for each file, each with the rule as that file must have it. */
function planAddition(
  context: ConfigContext,
  name: string,
  rule: ArgumentRule,
  sources: Source[],
  replaces: ArgumentRule | undefined = undefined,
): ChangeSet {
  const server = context.server(name);
  const notes = listPiNotes(context, server, sources);
  const edits = sources.map((source) => ({
    source,
    rule: adaptToFile(rule, source, context.places.cwd),
  }));
  const toIntent = (written: ArgumentRule): Intent => ({
    kind: "add-argument-rule",
    rule: written,
    replaces,
  });
  const action = replaces ? `Changed a rule of ${name} to` : `Gave ${name} the rule`;

  return [
    {
      summary: `${action} "${describeRule(edits[0]?.rule ?? rule)}"`,
      files: edits.map((edit) => editRules(context, name, edit.source, toIntent(edit.rule))),
      mayLoosen: edits.map((edit) => createLoosening(name, toIntent(edit.rule))),
      notes: ({ changed }) => (changed ? notes : []),
    },
  ];
}

function planNewRule(
  context: ConfigContext,
  name: string,
  rule: ArgumentRule,
  options: EditOptions,
): ChangeSet {
  if (rule.access === "allow") {
    const { sources, warnings } = chooseAllowTargets(context, name, rule.tool, options);

    return addNotes(planAddition(context, name, rule, sources), () => warnings);
  }

  const intent: Intent = { kind: "add-argument-rule", rule };
  const { main } = findRuleTargets(context.targets, context.server(name), intent, options);

  return planAddition(context, name, rule, [main]);
}

function requireSource(context: ConfigContext, name: string, layer: ArgumentLayer): Source {
  const source = findEditableSource(context, context.server(name), layer);
  if (source) return source;

  throw new Failure(
    `That rule is in ${layer.file}, which can't be changed from here`,
    "Take it out of that file.",
  );
}

/** `layer` is one of the rules that the user was shown. */
export function planArgumentRuleRemoval(
  context: ConfigContext,
  name: string,
  layer: ArgumentLayer,
): ChangeSet {
  const intent: Intent = { kind: "remove-argument-rule", rule: layer.rule };

  return [
    {
      summary: `Removed from ${name} the rule "${describeRule(layer.rule)}"`,
      files: [editRules(context, name, requireSource(context, name, layer), intent)],
      mayLoosen: [createLoosening(name, intent)],
    },
  ];
}

function planCheckedRules(
  context: ConfigContext,
  name: string,
  rules: ArgumentRule[],
  { replaces, ...options }: RuleOptions,
): ChangeSet {
  if (!replaces) return rules.flatMap((rule) => planNewRule(context, name, rule, options));

  const source = requireSource(context, name, replaces);

  return rules.flatMap((rule) => planAddition(context, name, rule, [source], replaces.rule));
}

export async function planArgumentRule(
  context: ConfigContext,
  name: string,
  typed: ArgumentRule,
  options: RuleOptions,
): Promise<ChangeSet> {
  const { rules, notes } = await checkRule(context, name, typed);

  return addNotes(planCheckedRules(context, name, rules, options), () => notes);
}

/** The server as it would be with the rule. It goes by the tools that are known, and throws what would stop the save. */
export function previewArgumentRule(
  context: ConfigContext,
  name: string,
  rule: ArgumentRule,
  options: RuleOptions,
): Server {
  const server = context.server(name);

  checkRuleAgainstKnownTools(server, rule);

  const { servers } = preview(
    context,
    planCheckedRules(context, name, [rule], options),
  ).loadConfig();

  return { ...server, config: servers.find((each) => each.name === name)?.config };
}
