// Whether an argument rule applies to a call.
//
// A test has three outcomes: it passes, it fails, or we can't tell. An allow rule needs its tests to pass for certain.
// For a rule that asks or refuses, it is enough that they may pass. `unless` is the other way round.

import { isDeepStrictEqual } from "node:util";
import { isObject, type JsonObject } from "../../shared/json.ts";
import { isExactNumber } from "../../shared/long-integers.ts";
import { isPattern } from "../../shared/patterns.ts";
import type { JudgedCall } from "./call.ts";
import { type ExpandedPath, expandInEveryWorkspace, expandPath } from "./folders.ts";
import { parseOriginPattern, testOrigin } from "./origin.ts";
import {
  ABSENT,
  findParameter,
  listDeclaredTypes,
  type Parameter,
  UNREACHABLE,
} from "./parameters.ts";
import { compileGlobs, compileUnder, type TextTest } from "./path-tests.ts";
import { listRequiredParameters } from "./reach.ts";
import {
  type ArgumentRule,
  type ArgumentTest,
  type ArgumentTests,
  type Doubt,
  listAlternatives,
  type Outcome,
  type RuleFolders,
} from "./types.ts";

export interface RuleMatch {
  applies: boolean;
  /** Set when a value that we can't judge decided that. */
  doubt?: Doubt | undefined;
}

const NO_MATCH: RuleMatch = { applies: false };

export type RuleMatcher = (call: JudgedCall) => RuleMatch;

type ValueTest = (value: unknown, call: JudgedCall) => Outcome;
type Expand = (kind: "under" | "glob", path: string) => ExpandedPath[];

interface Verdict {
  /** Every value passes, by every reading. */
  surely: boolean;
  /** Some value passes, or can't be judged. */
  possibly: boolean;
  doubt: Doubt | undefined;
}

interface TestedParameter extends Parameter {
  name: string;
  judge(call: JudgedCall): Verdict;
}

function getJsonType(value: unknown): string {
  if (value === null) return "null";
  if (isExactNumber(value)) return "number";

  return Array.isArray(value) ? "array" : typeof value;
}

/** A server may take `"true"` for `true`. So a value of another type is in doubt, unless the schema allows that type. */
function compileIs(alternatives: unknown[], schemas: JsonObject[]): ValueTest {
  const types = new Set([...alternatives.map(getJsonType), ...listDeclaredTypes(schemas)]);

  const exact = new Set(alternatives);
  const asText = new Set(alternatives.filter((each) => !isObject(each)).map(String));

  return (value) => {
    // A rule has a long integer as text.
    const plain = isExactNumber(value) ? value.rawJSON : value;
    const isPlain = typeof plain !== "object";

    if (isPlain ? exact.has(plain) : alternatives.some((each) => isDeepStrictEqual(each, plain)))
      return true;

    const mayBeConverted = isPlain && asText.has(String(plain));

    return (mayBeConverted || !types.has(getJsonType(value))) && "type";
  };
}

function compileValueTests(test: ArgumentTest, schemas: JsonObject[], expand: Expand): ValueTest[] {
  const textTests: TextTest[] = [];

  if (test.glob)
    textTests.push(
      compileGlobs(listAlternatives(test.glob).flatMap((glob) => expand("glob", glob))),
    );
  if (test.under)
    textTests.push(
      compileUnder(listAlternatives(test.under).flatMap((path) => expand("under", path))),
    );

  if (test.origin) {
    const patterns = listAlternatives(test.origin).flatMap(
      (origin) => parseOriginPattern(origin) ?? [],
    );

    textTests.push((text, call) => testOrigin(patterns, call.readAsAddress(text)));
  }

  const tests = textTests.map(
    (textTest): ValueTest =>
      (value, call) =>
        typeof value === "string" ? textTest(value, call) : "type",
  );

  return test.is === undefined ? tests : [compileIs(listAlternatives(test.is), schemas), ...tests];
}

/** All of a parameter's tests must pass on the same value. */
function testValue(tests: ValueTest[], value: unknown, call: JudgedCall): Outcome {
  if (value === ABSENT) return false;
  if (value === UNREACHABLE) return "type";

  let outcome: Outcome = true;

  for (const test of tests) {
    const next = test(value, call);

    if (next === false) return false;
    if (outcome === true) outcome = next;
  }

  return outcome;
}

function compileParameter(
  name: string,
  test: ArgumentTest,
  root: JsonObject,
  expand: Expand,
): TestedParameter {
  const parameter = findParameter(root, name);
  const tests = compileValueTests(test, parameter.schemas, expand);

  // A list is judged item by item, unless `is` names that very list.
  const wholeLists = listAlternatives(test.is).filter(Array.isArray);
  const isListOfItems = (value: unknown): value is unknown[] =>
    Array.isArray(value) && !wholeLists.some((list) => isDeepStrictEqual(list, value));

  const judge = (call: JudgedCall): Verdict => {
    let passed = 0;
    let failed = 0;
    let doubt: Doubt | undefined;

    for (const value of call.listValues(name)) {
      for (const item of isListOfItems(value) ? value : [value]) {
        const outcome = testValue(tests, item, call);

        if (outcome === true) passed++;
        else if (outcome === false) failed++;
        else doubt ??= { kind: outcome, parameter: name };
      }
    }

    // To some servers an empty list means "all", so it earns no exception.
    return {
      surely: passed > 0 && failed === 0 && !doubt,
      possibly: passed > 0 || Boolean(doubt),
      doubt,
    };
  };

  return { ...parameter, name, judge };
}

const isGiven = ({ name }: TestedParameter, call: JudgedCall): boolean =>
  call.listValues(name).some((value) => value !== ABSENT);

function judgeCondition(
  when: TestedParameter[],
  unless: TestedParameter[],
  isAllowing: boolean,
  call: JudgedCall,
): RuleMatch {
  const whenVerdicts: Verdict[] = [];

  for (const parameter of when) {
    const verdict = parameter.judge(call);
    if (!verdict.possibly) return NO_MATCH;

    whenVerdicts.push(verdict);
  }

  const unlessVerdicts = unless.map(({ judge }) => judge(call));
  const isExcepted = (certainty: "surely" | "possibly"): boolean =>
    unless.length > 0 && unlessVerdicts.every((verdict) => verdict[certainty]);

  const applies = isAllowing
    ? whenVerdicts.every(({ surely }) => surely) && !isExcepted("possibly")
    : !isExcepted("surely");

  return { applies, doubt: [...whenVerdicts, ...unlessVerdicts].find(({ doubt }) => doubt)?.doubt };
}

/** `schema` is that of a tool which the rule's `tool` matches. `base` is the project whose file has the rule. */
export function compileRule(
  rule: ArgumentRule,
  schema: JsonObject,
  folders: RuleFolders,
  base: string | undefined,
): RuleMatcher {
  const isAllowing = rule.access === "allow";
  const compileAll = (tests: ArgumentTests | undefined, restricts: boolean): TestedParameter[] => {
    const expand: Expand = (kind, path) =>
      restricts
        ? expandInEveryWorkspace(kind, path, folders, base)
        : [expandPath(kind, path, folders, base)];

    return Object.entries(tests ?? {}).map(([name, test]) =>
      compileParameter(name, test, schema, expand),
    );
  };

  const when = compileAll(rule.when, !isAllowing);
  const unless = compileAll(rule.unless, isAllowing);
  const missing = [...when, ...unless].find(({ presence }) => presence === "missing");

  // The parameter may have a new name, under which the rule would no longer see it.
  if (missing && !isPattern(rule.tool))
    return () => ({
      applies: !isAllowing,
      doubt: { kind: "no-parameter", parameter: missing.name },
    });
  if (missing && isAllowing) return () => NO_MATCH;

  // A pattern skips the tools that lack what it is about, unless a call has that argument all the same.
  const required = isPattern(rule.tool) ? listRequiredParameters(rule) : [];
  const undeclared = [...when, ...unless].filter(
    ({ name, presence }) => presence !== "declared" && required.includes(name),
  );

  return (call) =>
    undeclared.every((parameter) => isGiven(parameter, call))
      ? judgeCondition(when, unless, isAllowing, call)
      : NO_MATCH;
}
