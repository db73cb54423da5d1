// Makes tools ask before they run.

import { addNotes, type ChangeSet } from "../../changes/change-set.ts";
import { filterPiNotes } from "../../config/pi-built-in.ts";
import type { Server } from "../../config/server.ts";
import { listArgumentLayers } from "../../policy/arguments/layers.ts";
import { listQuestions } from "../../policy/inspect.ts";
import type { Intent, QuestionScope } from "../../policy/intents/intent.ts";
import { mayOverlap } from "../../policy/spelling.ts";
import { WRITES } from "../../policy/types.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { findScope, getPolicy } from "./edit-rules.ts";
import { planIntent } from "./plan-intent.ts";
import { type EditOptions, findRuleTargets } from "./targets.ts";
import { describeKeys, resolveToolNames } from "./tool-names.ts";

export interface AskingOptions extends EditOptions {
  /** Beside named tools, those that aren't marked read-only start to ask too. */
  withWrites?: boolean | undefined;
}

export function describeScope(name: string, scope: QuestionScope): string {
  if (scope === "all") return `any tool of ${name}`;

  return scope === WRITES ? `the tools of ${name} that write` : describeKeys(name, scope);
}

/** Starting or ending a question leaves the argument rules as they are, which the user may not expect. */
export function noteArgumentRules(
  server: Server,
  scope: QuestionScope,
  access: "allow" | "ask",
): string[] {
  const isInScope = (tool: string): boolean =>
    !Array.isArray(scope) || scope.some((key) => mayOverlap(server.name, key, tool));
  const rules = listArgumentLayers(getPolicy(server)).filter(
    ({ rule }) => rule.access === access && isInScope(rule.tool),
  );
  if (rules.length === 0) return [];

  const effect =
    access === "ask" ? "still ask about some calls" : "still let some calls run unasked";

  return [
    `Argument rules ${effect}. \`mcp-manager rule ${quoteShellWord(server.name)}\` lists them.`,
  ];
}

export async function planAsking(
  context: ConfigContext,
  name: string,
  typed: QuestionScope,
  options: AskingOptions,
): Promise<ChangeSet> {
  const { withWrites } = options;
  const resolved = Array.isArray(typed) ? await resolveToolNames(context, name, typed) : undefined;
  const scope = resolved?.keys ?? typed;
  const intent: Intent = { kind: "ask", scope, withWrites };

  const server = context.server(name);
  const { main } = findRuleTargets(context.targets, server, intent, options);
  const askedThere = listQuestions(getPolicy(server), main.path);

  const isOverride = findScope(main, server) === "override";
  const notes: string[] = [];

  if ((scope === WRITES || withWrites) && askedThere.includes("*"))
    notes.push(`Its ${withWrites ? "other " : ""}read-only tools no longer ask.`);

  if (main.isReadByPi && askedThere.length === 0)
    notes.push(
      ...filterPiNotes(context.places, [
        isOverride ? "would reject this override" : "would not ask",
      ]),
    );

  const summary = `Now asks before ${describeScope(name, scope)}${resolved?.caveat ?? ""}`;
  const changeSet = planIntent(
    context,
    name,
    withWrites ? `${summary}, and before its writes` : summary,
    intent,
    options,
  );

  return addNotes(changeSet, ({ changed }) => [
    ...(resolved?.notes ?? []),
    ...(changed ? notes : []),
    ...noteArgumentRules(server, scope, "allow"),
  ]);
}
