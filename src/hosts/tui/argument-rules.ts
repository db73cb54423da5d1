// What the keys of the editor for argument rules do.
import { describeRule } from "../../config/describe-rules.ts";
import type { Server } from "../../config/server.ts";
import { previewArgumentRule } from "../../features/rules/argument-rules.ts";
import { buildRule } from "../../features/rules/typed-tests.ts";
import type { ArgumentLayer } from "../../policy/types.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import type { CallRow } from "../../runtime/usage/tallies.ts";
import type { Values } from "../../shared/form.ts";
import { Failure, getErrorMessage } from "../../shared/problem.ts";
import { abbreviateHome, type Line, withTone } from "../../shared/text.ts";
import type { CommandContext, ScreenHandle } from "./context.ts";
import { save, saveServerEdits } from "./save.ts";
import { listFieldNames, readRuleForm, toRuleDraft } from "./selectors/argument-rule-form.ts";
import { selectArgumentRules, selectJudgedCalls } from "./selectors/argument-rules.ts";
import type { RuleDraft, ScreenRoute } from "./store/routes.ts";

type ListRoute = ScreenRoute<"argument-rules">;
type FormRoute = ScreenRoute<"argument-rule">;

function requireRule(server: Server, id: string): ArgumentLayer {
  const layer = selectArgumentRules(server).get(id);
  if (layer) return layer;

  throw new Failure("This rule was changed in its file meanwhile", "Go back, and choose it again.");
}

const findReplacedRule = (server: Server, { replaces }: FormRoute): ArgumentLayer | undefined =>
  replaces === undefined ? undefined : requireRule(server, replaces);

/** With no `id`, the form is for a new rule. */
export function openRuleForm(
  { manager, open }: CommandContext,
  { server, tool = "*" }: ListRoute,
  id: string | undefined,
): void {
  const draft: RuleDraft =
    id === undefined
      ? { tool, access: "refuse", tests: [{ clause: "when" }] }
      : toRuleDraft(requireRule(manager.server(server), id).rule);

  open({ kind: "argument-rule", server, draft, replaces: id });
}

export async function deleteRule(
  context: CommandContext,
  server: string,
  id: string,
): Promise<void> {
  const rules = [...selectArgumentRules(context.manager.server(server)).keys()];
  const layer = requireRule(context.manager.server(server), id);
  const neighbour = rules[rules.indexOf(id) + 1] ?? rules[rules.indexOf(id) - 1];

  if (await save(context, (editor) => editor.removeArgumentRule(server, layer)))
    context.screen?.moveCursor(neighbour ?? id);
}

export function addTest({ screen }: CommandContext, { draft }: FormRoute): void {
  const form = screen as ScreenHandle<FormRoute>;
  const [firstField] = listFieldNames(draft.tests.length);

  form.update({ draft: { ...draft, tests: [...draft.tests, { clause: "when" }] } });
  form.moveCursor(firstField);
}

export async function saveRule(
  context: CommandContext,
  route: FormRoute,
  values: Values,
): Promise<void> {
  const server = context.manager.server(route.server);
  const rule = buildRule(server, readRuleForm(route.draft, values));
  const replaces = findReplacedRule(server, route);

  // A changed rule stays in its file, and an allow rule must go to the file that asks.
  const hasFixedFile = replaces !== undefined || rule.access === "allow";
  const isSaved = hasFixedFile
    ? await save(context, (editor) => editor.addArgumentRule(server.name, rule, { replaces }))
    : await saveServerEdits(context, [server.name], (editor, { name }, options) =>
        editor.addArgumentRule(name, rule, options),
      );

  if (isSaved) context.screen?.close();
}

/** The rule in words and how it would judge these calls, or else why it can't be saved. */
export function describeTypedRule(
  manager: ConfigContext,
  route: FormRoute,
  values: Values,
  calls: CallRow[],
): Line[] {
  const { home } = manager.places;

  try {
    const server = manager.server(route.server);
    const replaces = findReplacedRule(server, route);
    const rule = buildRule(server, readRuleForm(route.draft, values));
    if (!rule.when && !rule.unless) return selectJudgedCalls(calls, server, server, home);

    const edited = previewArgumentRule(manager, server.name, rule, { replaces });

    return [
      [withTone("accent", abbreviateHome(describeRule(rule), home))],
      ...selectJudgedCalls(calls, server, edited, home),
    ];
  } catch (error) {
    return [[withTone("warn", abbreviateHome(getErrorMessage(error), home))]];
  }
}
