import { matchesPattern, patternRules } from "../model/exposure.ts";
import { EXPOSURES, type Exposure } from "../model/schema.ts";
import { type Line, plural, toned } from "../model/text.ts";
import { toolRows } from "../store/tools.ts";
import type { Context } from "./context.ts";
import { save } from "./save.ts";

type Rule = [pattern: string, exposure: Exposure];

const KEYS = { a: "add", K: "move up", J: "move down", backspace: "delete" };

async function askRule(
  { ask }: Context,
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
    preview({ pattern = "" }): Line[] {
      const matches = tools.filter((tool) => matchesPattern(pattern.trim(), tool));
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
  const options = rules.map(([pattern, exposure]) => {
    const matched = rows.filter(({ tool }) => matchesPattern(pattern, tool.name));
    const decided = matched.filter(({ because }) => because === `rule ${pattern}`);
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

  const at = rules.findIndex(([pattern]) => pattern === answer.value);
  const others = rules.filter((_, index) => index !== at);
  let rule: Rule | undefined = rules[at];
  let next: Rule[] | undefined;
  if (answer.key === "a" || (answer.key === "enter" && !rule)) {
    rule = await askRule(context, tools, rules);
    next = rule && [...rules, rule];
  } else if (answer.key === "enter") {
    rule = await askRule(context, tools, others, rule);
    next = rule && others.toSpliced(at, 0, rule);
  } else if (rule) {
    next =
      answer.key === "backspace"
        ? others
        : others.toSpliced(Math.max(0, at + (answer.key === "K" ? -1 : 1)), 0, rule);
  }
  if (next) await save(context, (editor) => editor.setPatterns(name, next));
  return editRules(context, name, rule?.[0]);
}
