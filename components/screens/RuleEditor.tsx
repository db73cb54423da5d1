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

const MOST_NAMED = 40;

/** A server's `*` rules in order. Each change is saved at once, and leaves alone what others wrote meanwhile. */
export function RuleEditor({ server: name }: ScreenRoute<"rules">): ReactElement {
  const server = useServer(name);
  const rules = useMemo(() => server?.config && selectPatternRules(server), [server]);
  if (!rules) return <MissingPanel name={name} />;

  const move = (label: string, step: -1 | 1): ScreenKey<Picked> => ({
    label,
    run(context, { value }) {
      context.screen?.moveCursor(value);
      return (
        value &&
        saveServerEdits(context, [name], (editor, _, to) =>
          editor.changePattern(name, value, { step }, to),
        )
      );
    },
  });
  const edit = async ({ ask, screen }: CommandContext, pattern?: string): Promise<void> => {
    const saved = await ask({ kind: "rule", server: name, pattern });
    if (saved) screen?.moveCursor(saved.value);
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
      preview={(value) => [
        rules
          .find(({ pattern }) => pattern === value)
          ?.tools.slice(0, MOST_NAMED)
          .join(", ") ?? "",
      ]}
      enter="edit"
      staysOpen
      onPick={(context, { value }) => edit(context, value || undefined)}
      keys={{
        a: { label: "add", run: (context) => edit(context) },
        K: move("move up", -1),
        J: move("move down", 1),
        backspace: {
          label: "delete",
          async run(context, { value }) {
            const at = rules.findIndex(({ pattern }) => pattern === value);
            const isSaved =
              value &&
              (await saveServerEdits(context, [name], (editor, _, to) =>
                editor.setToolExposure(name, [value], undefined, to),
              ));
            if (isSaved)
              context.screen?.moveCursor((rules[at + 1] ?? rules[at - 1])?.pattern ?? value);
          },
        },
      }}
    />
  );
}

/** Adds a pattern rule, or changes the one for `pattern`. */
export function RuleForm({ server: name, pattern }: ScreenRoute<"rule">): ReactElement {
  const server = useServer(name);
  if (!server?.config) return <MissingPanel name={name} />;
  const rules = new Map(selectPatternRules(server).map((rule) => [rule.pattern, rule.exposure]));
  const readRule = (values: Values): Rule => [
    values.pattern?.trim() ?? "",
    values.exposure as Exposure,
  ];
  const onSubmit = async (
    context: CommandContext,
    values: Values,
    stale: Field[],
  ): Promise<void> => {
    const rule = readRule(values);
    if (!isPattern(rule[0]))
      throw new Failure("A pattern needs a *", "For one tool, set its exposure in the list.");
    if (rule[0] !== pattern && rules.has(rule[0]))
      throw new Failure("There is a rule with this pattern already", "Edit that one.");
    if (stale.length > 0)
      throw new Failure(
        "This rule was changed in the file meanwhile",
        "Go back, and start again from that.",
      );
    const isSaved = await saveServerEdits(context, [name], (editor, _, to) =>
      pattern && rules.has(pattern)
        ? editor.changePattern(name, pattern, { rule }, to)
        : editor.setToolExposure(name, [rule[0]], rule[1], to),
    );
    if (isSaved) context.screen?.close({ key: "enter", value: rule[0], values });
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
          matches.slice(0, MOST_NAMED).join(", "),
        ];
      }}
      onSubmit={onSubmit}
    />
  );
}
