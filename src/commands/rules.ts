import type { EditOptions } from "../manager/adjust.ts";
import type { Editor } from "../manager/editor.ts";
import type { Saved } from "../manager/saver.ts";
import { messageOf } from "../model/problem.ts";
import { exposureRuleFinder, patternRules } from "../model/rules.ts";
import { EXPOSURES, type Exposure } from "../model/schema.ts";
import { type Line, plural, toned } from "../model/text.ts";
import { toolRows } from "../store/tools.ts";
import type { Context } from "./context.ts";
import { saveOverridable } from "./save.ts";

type Rule = [pattern: string, exposure: Exposure];

const KEYS = { a: "add", K: "move up", J: "move down", backspace: "delete" };

function matching(server: string, [pattern, exposure]: Rule, tools: string[]): string[] {
  const finds = exposureRuleFinder(server, { [pattern]: exposure });
  return tools.filter((tool) => finds(tool) !== undefined);
}

async function askRule(
  { ask }: Context,
  server: string,
  tools: string[],
  others: Rule[],
  rule?: Rule,
): Promise<Rule | undefined> {
  const answer = await ask({
    kind: "form",
    title: rule ? "Edit the rule" : "Add a rule",
    enter: "save",
    fields: [
      {
        name: "pattern",
        label: "Pattern",
        kind: "text",
        required: true,
        initial: rule?.[0],
        help: "* matches any characters, as in delete_*",
      },
      {
        name: "exposure",
        label: "Exposure",
        kind: "choice",
        required: true,
        initial: rule?.[1] ?? "hidden",
        options: EXPOSURES.map((value) => ({ value, label: value })),
      },
    ],
    check({ pattern = "" }) {
      if (!pattern.includes("*"))
        return "A pattern needs a *. For one tool, use d, c, f or h in the list.";
      return others.some(([taken]) => taken === pattern.trim())
        ? "There is a rule with this pattern already"
        : undefined;
    },
    preview({ pattern = "", exposure }): Line[] {
      const matches = matching(server, [pattern.trim(), exposure as Exposure], tools);
      return [
        [toned("bold", `Matches ${matches.length} of ${plural(tools.length, "tool")}`)],
        matches.slice(0, 40).join(", "),
      ];
    },
  });
  return answer && [answer.values.pattern?.trim() ?? "", answer.values.exposure as Exposure];
}

/** Lists a server's `*` rules in order, and saves each change at once. */
export async function editRules(context: Context, name: string, cursor?: string): Promise<void> {
  const server = context.manager.server(name);
  const rows = toolRows(server);
  const tools = rows.map(({ tool }) => tool.name);
  const rules = patternRules(server.config?.toolExposure ?? {});
  const ruleFor = exposureRuleFinder(name, server.config?.toolExposure ?? {});
  const options = rules.map(([pattern, exposure]) => {
    const matched = matching(name, [pattern, exposure], tools);
    const decided = rows.filter(({ tool }) => ruleFor(tool.name) === pattern);
    const detail = `${exposure.padEnd(8)}  matches ${matched.length}, decides ${decided.length}`;
    return {
      value: pattern,
      label: pattern,
      detail,
      preview: [
        decided
          .slice(0, 40)
          .map(({ tool }) => tool.name)
          .join(", "),
      ],
    };
  });
  const body = [
    rules.length > 0
      ? "A tool's own rule wins; then the first pattern that matches."
      : "No pattern rules yet. Press a to add one.",
  ];
  const answer = await context.ask({
    kind: "menu",
    title: `Pattern rules of ${name}`,
    body,
    options,
    initial: cursor,
    enter: "edit",
    keys: KEYS,
  });
  if (!answer) return;

  const chosen = rules.find(([pattern]) => pattern === answer.value);
  // Each change is an intent, so a rule that was added elsewhere meanwhile stays.
  const change = (
    edit: (editor: Editor, options: EditOptions) => Promise<Saved>,
  ): Promise<boolean> =>
    saveOverridable(context, [server], (editor, optionsFor) =>
      edit(editor, optionsFor(server)),
    ).catch((error: unknown) => {
      context.say(messageOf(error), "bad");
      return false;
    });
  if (answer.key === "a" || (answer.key === "enter" && !chosen)) {
    const rule = await askRule(context, name, tools, rules);
    if (rule)
      await change((editor, options) => editor.setToolExposure(name, [rule[0]], rule[1], options));
    return editRules(context, name, rule?.[0] ?? chosen?.[0]);
  }
  if (!chosen) return editRules(context, name);
  const [pattern] = chosen;
  if (answer.key === "enter") {
    const rule = await askRule(
      context,
      name,
      tools,
      rules.filter((each) => each !== chosen),
      chosen,
    );
    if (rule)
      await change((editor, options) => editor.changePattern(name, pattern, { rule }, options));
    return editRules(context, name, rule?.[0] ?? pattern);
  }
  await change((editor, options) =>
    answer.key === "backspace"
      ? editor.setToolExposure(name, [pattern], undefined, options)
      : editor.changePattern(name, pattern, { step: answer.key === "K" ? -1 : 1 }, options),
  );
  return editRules(context, name, pattern);
}
