import { type ReactElement, useMemo } from "react";
import { exposureRuleFinder, patternRules } from "../../src/config/rules.ts";
import { EXPOSURES, type Exposure } from "../../src/config/schema.ts";
import type { Server } from "../../src/config/server.ts";
import type { Context } from "../../src/hosts/tui/context.ts";
import type { Picked, ScreenKey } from "../../src/hosts/tui/controls.ts";
import { saveForEach } from "../../src/hosts/tui/save.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { toolRows } from "../../src/runtime/store/tools.ts";
import type { Field, Values } from "../../src/shared/form.ts";
import { isPattern } from "../../src/shared/patterns.ts";
import { Failure } from "../../src/shared/problem.ts";
import { plural, toned } from "../../src/shared/text.ts";
import { useServer } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { MenuPanel } from "../parts/MenuPanel.tsx";
import { Gone } from "../parts/PagePanel.tsx";

type Rule = [pattern: string, exposure: Exposure];

const MOST_NAMED = 40;

function matching(server: Server, [pattern, exposure]: Rule): string[] {
  const finds = exposureRuleFinder(server.name, { [pattern]: exposure });
  return toolRows(server)
    .map(({ tool }) => tool.name)
    .filter((tool) => finds(tool) !== undefined);
}

/** A server's `*` rules in order. Each change is saved at once, as an intent, so rules from elsewhere stay. */
export function RuleEditor({ server: name }: RouteOf<"rules">): ReactElement {
  const server = useServer(name);
  const rules = useMemo(() => {
    if (!server?.config) return undefined;
    const ruleFor = exposureRuleFinder(name, server.config.toolExposure);
    return patternRules(server.config.toolExposure).map(([pattern, exposure]) => {
      const matched = matching(server, [pattern, exposure]);
      return {
        pattern,
        exposure,
        matched,
        decided: matched.filter((tool) => ruleFor(tool) === pattern),
      };
    });
  }, [server, name]);
  if (!rules) return <Gone name={name} />;

  const move = (label: string, step: -1 | 1): ScreenKey<Picked> => ({
    label,
    run(context, { value }) {
      context.screen?.point(value);
      return (
        value &&
        saveForEach(context, [name], (editor, _, to) =>
          editor.changePattern(name, value, { step }, to),
        )
      );
    },
  });
  const edit = async ({ ask, screen }: Context, pattern?: string): Promise<void> => {
    const saved = await ask({ kind: "rule", server: name, pattern });
    if (saved) screen?.point(saved.value);
  };
  return (
    <MenuPanel
      title={`Pattern rules of ${name}`}
      body={[
        rules.length > 0
          ? "A tool's own rule wins; then the first pattern that matches."
          : "No pattern rules yet. Enter adds one.",
      ]}
      options={rules.map(({ pattern, exposure, matched, decided }) => ({
        value: pattern,
        label: pattern,
        detail: `${exposure.padEnd(8)}  matches ${matched.length}, decides ${decided.length}`,
      }))}
      preview={(value) => [
        rules
          .find(({ pattern }) => pattern === value)
          ?.decided.slice(0, MOST_NAMED)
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
              (await saveForEach(context, [name], (editor, _, to) =>
                editor.setToolExposure(name, [value], undefined, to),
              ));
            if (isSaved) context.screen?.point((rules[at + 1] ?? rules[at - 1])?.pattern ?? value);
          },
        },
      }}
    />
  );
}

/** Adds a pattern rule, or changes the one for `pattern`. */
export function RuleForm({ server: name, pattern }: RouteOf<"rule">): ReactElement {
  const server = useServer(name);
  if (!server?.config) return <Gone name={name} />;
  const rules = new Map(patternRules(server.config.toolExposure));
  const ruleIn = (values: Values): Rule => [
    values.pattern?.trim() ?? "",
    values.exposure as Exposure,
  ];
  const onSubmit = async (context: Context, values: Values, stale: Field[]): Promise<void> => {
    const rule = ruleIn(values);
    if (!isPattern(rule[0]))
      throw new Failure("A pattern needs a *", "For one tool, set its exposure in the list.");
    if (rule[0] !== pattern && rules.has(rule[0]))
      throw new Failure("There is a rule with this pattern already", "Edit that one.");
    if (stale.length > 0)
      throw new Failure(
        "This rule was changed in the file meanwhile",
        "Go back, and start again from that.",
      );
    const isSaved = await saveForEach(context, [name], (editor, _, to) =>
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
          options: EXPOSURES.map((value) => ({ value, label: value })),
        },
      ]}
      preview={(values) => {
        const matches = matching(server, ruleIn(values));
        return [
          [
            toned(
              "bold",
              `Matches ${matches.length} of ${plural(toolRows(server).length, "tool")}`,
            ),
          ],
          matches.slice(0, MOST_NAMED).join(", "),
        ];
      }}
      onSubmit={onSubmit}
    />
  );
}
