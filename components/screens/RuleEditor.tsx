import { type ReactElement, useMemo } from "react";
import type { CommandContext } from "../../src/hosts/tui/context.ts";
import type { Picked, ScreenKey } from "../../src/hosts/tui/controls.ts";
import { saveServerEdits } from "../../src/hosts/tui/save.ts";
import {
  countTools,
  EXPOSURE_CHOICES,
  selectMatchingTools,
  selectPatternRules,
} from "../../src/hosts/tui/selectors/rule-screens.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import type { Exposure } from "../../src/policy/types.ts";
import type { Field, Values } from "../../src/shared/form.ts";
import { isPattern } from "../../src/shared/patterns.ts";
import { Failure } from "../../src/shared/problem.ts";
import { plural, withTone } from "../../src/shared/text.ts";
import { useServer } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { MenuPanel } from "../parts/MenuPanel.tsx";
import { MissingPanel } from "../parts/PagePanel.tsx";

type Rule = [pattern: string, exposure: Exposure];

const MAX_PREVIEWED_TOOLS = 40;

/**
 * Lists a server's pattern rules in order. Each change is saved at once and touches only its own
 * rule, so that edits which were made elsewhere meanwhile are kept.
 */
export function RuleEditor({ server: name }: ScreenRoute<"rules">): ReactElement {
  const server = useServer(name);
  const rules = useMemo(() => server?.config && selectPatternRules(server), [server]);
  if (!rules) return <MissingPanel name={name} />;

  const createMoveKey = (label: string, step: -1 | 1): ScreenKey<Picked> => ({
    label,
    async run(context, { value: pattern }) {
      context.screen?.moveCursor(pattern);
      if (!pattern) return;

      await saveServerEdits(context, [name], (editor, _, options) =>
        editor.changePattern(name, pattern, { step }, options),
      );
    },
  });

  const editRule = async ({ ask, screen }: CommandContext, pattern?: string): Promise<void> => {
    const saved = await ask({ kind: "rule", server: name, pattern });
    if (saved) screen?.moveCursor(saved.value);
  };

  const deleteRule = async (context: CommandContext, { value: pattern }: Picked): Promise<void> => {
    if (!pattern) return;

    const index = rules.findIndex((rule) => rule.pattern === pattern);
    const neighbour = rules[index + 1] ?? rules[index - 1];

    const isSaved = await saveServerEdits(context, [name], (editor, _, options) =>
      editor.setToolExposure(name, [pattern], undefined, options),
    );
    if (isSaved) context.screen?.moveCursor(neighbour?.pattern ?? pattern);
  };

  const previewRule = (pattern: string): string[] => {
    const tools = rules.find((rule) => rule.pattern === pattern)?.tools ?? [];

    return [tools.slice(0, MAX_PREVIEWED_TOOLS).join(", ")];
  };

  return (
    <MenuPanel
      title={`Pattern rules of ${name}`}
      body={[
        rules.length > 0
          ? "A tool's own rule wins; then the first pattern that matches."
          : "No pattern rules yet. Enter adds one.",
      ]}
      options={rules.map(({ pattern, exposure, matched, tools }) => ({
        value: pattern,
        label: pattern,
        detail: `${exposure.padEnd(8)}  matches ${matched}, decides ${tools.length}`,
      }))}
      preview={previewRule}
      enter="edit"
      staysOpen
      onPick={(context, { value }) => editRule(context, value || undefined)}
      keys={{
        a: { label: "add", run: (context) => editRule(context) },
        K: createMoveKey("move up", -1),
        J: createMoveKey("move down", 1),
        backspace: { label: "delete", run: deleteRule },
      }}
    />
  );
}

const readRule = (values: Values): Rule => [
  values.pattern?.trim() ?? "",
  values.exposure as Exposure,
];

/** Adds a pattern rule, or changes the one for `pattern`. */
export function RuleForm({ server: name, pattern }: ScreenRoute<"rule">): ReactElement {
  const server = useServer(name);
  if (!server?.config) return <MissingPanel name={name} />;

  const rules = new Map(selectPatternRules(server).map((rule) => [rule.pattern, rule.exposure]));

  const onSubmit = async (
    context: CommandContext,
    values: Values,
    staleFields: Field[],
  ): Promise<void> => {
    const rule = readRule(values);
    const [newPattern, exposure] = rule;

    if (!isPattern(newPattern))
      throw new Failure("A pattern needs a *", "For one tool, set its exposure in the list.");

    if (newPattern !== pattern && rules.has(newPattern))
      throw new Failure(
        "There is a rule with this pattern already",
        "Press Esc, and edit that rule.",
      );

    if (staleFields.length > 0)
      throw new Failure(
        "This rule was changed in the file meanwhile",
        "Press Esc, and open the rule again.",
      );

    const isSaved = await saveServerEdits(context, [name], (editor, _, options) =>
      pattern && rules.has(pattern)
        ? editor.changePattern(name, pattern, { rule }, options)
        : editor.setToolExposure(name, [newPattern], exposure, options),
    );
    if (isSaved) context.screen?.close({ key: "enter", value: newPattern, values });
  };

  return (
    <FormPanel
      title={pattern ? "Edit the rule" : "Add a rule"}
      enter="save"
      fields={[
        {
          name: "pattern",
          label: "Pattern",
          kind: "text",
          required: true,
          initial: pattern,
          help: "* matches any characters, as in delete_*",
        },
        {
          name: "exposure",
          label: "Exposure",
          kind: "choice",
          required: true,
          initial: rules.get(pattern ?? "") ?? "hidden",
          options: EXPOSURE_CHOICES,
        },
      ]}
      preview={(values) => {
        const matches = selectMatchingTools(server, readRule(values));

        return [
          [withTone("bold", `Matches ${matches.length} of ${plural(countTools(server), "tool")}`)],
          matches.slice(0, MAX_PREVIEWED_TOOLS).join(", "),
        ];
      }}
      onSubmit={onSubmit}
    />
  );
}
