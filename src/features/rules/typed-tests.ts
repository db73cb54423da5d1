// Reads a test as a user types it, such as `path under ./out`. The shell and the manager's form both use this.
import type { Server } from "../../config/server.ts";
import { findParameter, listDeclaredTypes } from "../../policy/arguments/parameters.ts";
import {
  type ArgumentRule,
  type ArgumentTests,
  listAlternatives,
  TEST_KINDS,
  type TestKind,
} from "../../policy/arguments/types.ts";
import type { Tool } from "../../shared/catalog.ts";
import { omitEmptyValues } from "../../shared/json.ts";
import { isExactNumber, parseExactJson } from "../../shared/long-integers.ts";
import { UsageFailure } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import { listMatchingTools } from "./check-rule.ts";

export interface TypedTest {
  parameter: string;
  kind: TestKind;
  text: string;
}

export interface TypedRule extends Pick<ArgumentRule, "tool" | "access"> {
  when: TypedTest[];
  unless: TypedTest[];
}

const isTestKind = (word: string): word is TestKind => TEST_KINDS.includes(word as TestKind);

export function parseTypedTest(typed: string): TypedTest {
  const [, parameter = "", word = "", text = ""] =
    /^\s*(\S+)\s+(\S+)\s+(.*\S)\s*$/s.exec(typed) ?? [];
  const kind = word.toLowerCase();
  if (isTestKind(kind)) return { parameter, kind, text };

  throw new UsageFailure(
    `"${typed}" is not a test`,
    didYouMean(kind, TEST_KINDS) ??
      `Write a parameter, one of ${TEST_KINDS.join(", ")}, and a value, all in quotes: 'path under ./out'.`,
  );
}

/** `is 8080` is a number, unless the parameter takes only text. Words that aren't JSON are text. */
function readExactValue({ parameter, text }: TypedTest, tools: readonly Tool[]): unknown {
  const types = tools.flatMap(({ inputSchema }) =>
    listDeclaredTypes(findParameter(inputSchema, parameter).schemas),
  );
  const takesOnlyText =
    types.includes("string") &&
    types.every((type) => type === "string" || type === "array" || !type);
  const json = parseExactJson(text);

  if (json === undefined || (takesOnlyText && typeof json !== "string" && !Array.isArray(json)))
    return text;

  return isExactNumber(json) ? json.rawJSON : json;
}

/** The same test twice gives alternatives. `tools` are those that the rule is about. */
function buildTests(typed: TypedTest[], tools: readonly Tool[]): ArgumentTests | undefined {
  const tests = new Map<string, ArgumentTests[string]>();

  for (const each of typed) {
    const { parameter, kind, text } = each;
    const test = tests.get(parameter) ?? {};
    const value =
      kind === "is" ? readExactValue(each, tools) : text.replace(/^(["'])(.*)\1$/s, "$2");
    const earlier = test[kind];

    const all =
      earlier === undefined ? value : [...listAlternatives(earlier), ...listAlternatives(value)];

    tests.set(parameter, { ...test, [kind]: all });
  }

  return tests.size > 0 ? Object.fromEntries(tests) : undefined;
}

export function buildRule(server: Server, { tool, access, when, unless }: TypedRule): ArgumentRule {
  const tools = listMatchingTools(server, tool);
  const condition = omitEmptyValues({
    when: buildTests(when, tools),
    unless: buildTests(unless, tools),
  });

  return { tool, ...condition, access };
}

/** The tests as the user would type them. */
export function listTypedTests(tests: ArgumentTests = {}): TypedTest[] {
  return Object.entries(tests).flatMap(([parameter, test]) =>
    TEST_KINDS.filter((kind) => test[kind] !== undefined).flatMap((kind) => {
      const texts = kind === "is" ? [JSON.stringify(test.is)] : listAlternatives(test[kind]);

      return texts.map((text) => ({ parameter, kind, text }));
    }),
  );
}
