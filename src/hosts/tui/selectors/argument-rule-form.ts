// The form for one argument rule. Each of its tests has four fields.

import type { Server } from "../../../config/server.ts";
import { listMatchingTools } from "../../../features/rules/check-rule.ts";
import { listTypedTests, type TypedRule } from "../../../features/rules/typed-tests.ts";
import { listLocations } from "../../../policy/arguments/locations.ts";
import { listParameters } from "../../../policy/arguments/parameters.ts";
import { type ArgumentRule, TEST_KINDS, type TestKind } from "../../../policy/arguments/types.ts";
import { ACCESSES, type Access } from "../../../policy/types.ts";
import { maskJson } from "../../../secrets/mask.ts";
import type { Field, Values } from "../../../shared/form.ts";
import type { DraftTest, RuleDraft } from "../store/routes.ts";

const CLAUSES = ["when", "unless"] as const;

const VALUE_HELP: Record<TestKind, string> = {
  under: "A folder, such as ./out or ~/notes",
  glob: "A pattern, such as **/.env*",
  origin: "Such as https://example.com or http://localhost:*",
  is: "An exact value, such as main, 8080 or true",
};

const toChoice = (name: string, label: string, values: readonly string[]): Field => ({
  name,
  label,
  kind: "choice",
  required: true,
  options: values.map((value) => ({ value, label: value })),
});

/** Paths and addresses come first, since most rules are about them. */
function listParameterNames(server: Server, tool: string): string[] {
  const tools = listMatchingTools(server, tool);
  const locations = tools.flatMap((each) => listLocations(each, {}));
  const all = tools.flatMap(({ inputSchema }) => listParameters(inputSchema));

  return [...new Set([...locations, ...all].map(({ name }) => name))];
}

const guessKind = (parameter: string): TestKind => (/ur[li]/i.test(parameter) ? "origin" : "under");

function listTestFields(test: DraftTest, at: number, parameters: string[], typed: Values): Field[] {
  const [clauseName, parameterName, kindName, valueName] = listFieldNames(at);
  const initialParameter = test.parameter ?? parameters[0];
  const parameter = typed[parameterName] ?? initialParameter ?? "";
  const initialKind = test.kind ?? guessKind(parameter);
  const kind = (typed[kindName] ?? initialKind) as TestKind;
  const help = VALUE_HELP[kind];

  // A schema that names no parameter leaves the user to type one.
  const parameterField: Field =
    parameters.length > 0
      ? toChoice(parameterName, "Parameter", [...new Set([...parameters, parameter])])
      : { name: parameterName, label: "Parameter", kind: "text", required: true };

  return [
    { ...toChoice(clauseName, at === 0 ? "Applies" : "And", CLAUSES), initial: test.clause },
    { ...parameterField, initial: initialParameter },
    { ...toChoice(kindName, "Test", TEST_KINDS), initial: initialKind },
    {
      name: valueName,
      label: "Value",
      kind: "text",
      required: at === 0,
      initial: test.text,
      secret: test.kind !== "under" && maskJson(test.text, undefined, [parameter]) !== test.text,
      help: at === 0 ? help : `${help}. Leave it empty to drop this test`,
    },
  ];
}

export const listFieldNames = (at: number): [string, string, string, string] => [
  `clause-${at}`,
  `parameter-${at}`,
  `kind-${at}`,
  `value-${at}`,
];

export const toRuleDraft = (rule: ArgumentRule): RuleDraft => ({
  tool: rule.tool,
  access: rule.access,
  tests: CLAUSES.flatMap((clause) =>
    listTypedTests(rule[clause]).map((test) => ({ clause, ...test })),
  ),
});

/** `typed` has the fields that the user has changed. The choice of parameters follows the typed tool. */
export function selectRuleFields(server: Server, draft: RuleDraft, typed: Values): Field[] {
  const parameters = listParameterNames(server, (typed.tool ?? draft.tool).trim());

  return [
    { ...toChoice("access", "Access", ACCESSES), initial: draft.access },
    {
      name: "tool",
      label: "Tool",
      kind: "text",
      required: true,
      initial: draft.tool,
      help: "A tool's name, or a pattern with *",
    },
    ...draft.tests.flatMap((test, at) => listTestFields(test, at, parameters, typed)),
  ];
}

export function readRuleForm({ tests }: RuleDraft, values: Values): TypedRule {
  const filled = tests.flatMap((_, at) => {
    const [clause, parameter = "", kind, text = ""] = listFieldNames(at).map((name) =>
      values[name]?.trim(),
    );

    return text === "" ? [] : [{ clause, parameter, kind: kind as TestKind, text }];
  });

  return {
    tool: values.tool?.trim() ?? "",
    access: values.access as Access,
    when: filled.filter(({ clause }) => clause === "when"),
    unless: filled.filter(({ clause }) => clause === "unless"),
  };
}
