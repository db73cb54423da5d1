// Argument rules in words, for the user and for the model. A value that looks like a secret is masked.
import { expandPath, mapRulePaths } from "../policy/arguments/folders.ts";
import {
  type ArgumentRule,
  type ArgumentTests,
  type Condition,
  type Doubt,
  listAlternatives,
  type RuleFolders,
  TEST_KINDS,
  type TestKind,
} from "../policy/arguments/types.ts";
import { describeReason, type Reason } from "../policy/reason.ts";
import type { ArgumentLayer } from "../policy/types.ts";
import { maskJson } from "../secrets/mask.ts";
import { escapeControls } from "../shared/text.ts";

function describeValue(parameter: string, kind: TestKind, value: unknown): string {
  if (kind === "under") return String(value);

  const masked = maskJson(value, undefined, [parameter]);

  return kind === "is" ? JSON.stringify(masked) : String(masked);
}

function describeTests(tests: ArgumentTests): string {
  const phrases = Object.entries(tests).flatMap(([parameter, test]) =>
    TEST_KINDS.filter((kind) => test[kind] !== undefined).map((kind) => {
      const values = listAlternatives(test[kind]).map((value) =>
        describeValue(parameter, kind, value),
      );

      return `${parameter} ${kind} ${values.join(" or ")}`;
    }),
  );

  return phrases.join(" and ");
}

/** Such as `when path under ~/out unless path glob *.key`, in the words that `mcp-manager rule` takes. */
export function describeCondition({ when, unless }: Condition): string {
  const parts = [
    when && `when ${describeTests(when)}`,
    unless && `unless ${describeTests(unless)}`,
  ];

  return escapeControls(parts.filter(Boolean).join(" "));
}

export const describeRule = (rule: ArgumentRule): string =>
  `${rule.access} ${escapeControls(rule.tool)} ${describeCondition(rule)}`;

/** The model doesn't know what `~` or `./` stands for in a rule, so it is told full paths. */
export function withFullPaths(
  { rule, project }: ArgumentLayer,
  folders: RuleFolders | undefined,
): ArgumentRule {
  return folders
    ? mapRulePaths(rule, (kind, path) => expandPath(kind, path, folders, project).path)
    : rule;
}

/** The rule or the field that decides a call, with its file. */
export function describeCallReason(reason: Reason, folders?: RuleFolders): string {
  if (reason.kind !== "argument") return describeReason(reason);

  return `the rule "${describeRule(withFullPaths(reason.layer, folders))}" in ${reason.file}`;
}

/** Why an argument got the stricter outcome, and what the caller can do about it. */
export function describeDoubt({ kind, parameter }: Doubt): string {
  const name = `"${escapeControls(parameter)}"`;

  switch (kind) {
    case "relative":
      return `A rule can't tell where the path in ${name} leads. Give an absolute path.`;
    case "ambiguous":
      return `${name} can be read in more than one way. If it is a path, give an absolute one, with no link or "..".`;
    case "type":
      return `A rule can't judge ${name}, which has another type than it expects.`;
    case "address":
      return `A rule can't judge the address in ${name}. Give a whole one, such as https://example.com/page.`;
    case "no-parameter":
      return `A rule is about ${name}, and this tool has no such parameter. \`mcp-manager doctor\` says more.`;
  }
}
