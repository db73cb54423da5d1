// What `argumentRules` may hold. Every key must be known, since ignoring one could let a call through.

import * as z from "zod/mini";
import { expandBraces, MAX_GLOB_ALTERNATIVES } from "../../shared/glob.ts";
import { isObject, someNestedValue } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { isUnsafeInteger } from "../../shared/long-integers.ts";
import { choice } from "../../shared/schema-parts.ts";
import { ACCESSES } from "../types.ts";
import { hasUnknownPrefix } from "./folders.ts";
import { parseOriginPattern } from "./origin.ts";

/** A key that the object doesn't have gets the second message, and any other fault the first. */
function describeObjectFault(expected: string, keys: string): z.core.$ZodObjectParams {
  return {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `has "${issue.keys[0]}", and may have only ${keys}`
        : `must be ${expected}`,
  };
}

/** One text or a list of them, each of which must be free of the fault that `findFault` names. */
function alternatives(example: string, findFault: (text: string) => string | undefined) {
  const expected = `must be text, such as ${example}, or a list of such texts`;

  return z.union([z.string(), z.array(z.string())], expected).check((context) => {
    const texts = [context.value].flat();
    const isBlank = texts.length === 0 || texts.some((text) => text.trim() === "");
    const message = isBlank ? expected : texts.map(findFault).find(Boolean);

    if (message) context.issues.push({ code: "custom", message, input: context.value });
  });
}

function findPathFault(path: string): string | undefined {
  if (path !== path.trim()) return "must not start or end with a space";

  return hasUnknownPrefix(path)
    ? "can start with ~/ or ${workspaceFolder}, and has no other variable"
    : undefined;
}

function findFolderFault(folder: string): string | undefined {
  return folder.includes("*")
    ? 'must be a folder, with no *. Use "glob" for a pattern'
    : findPathFault(folder);
}

function findGlobFault(glob: string): string | undefined {
  if (glob.endsWith("/")) return `matches nothing inside that folder. Write ${glob}** for that`;
  if (glob.startsWith("!")) return 'can\'t start with !. Put the pattern in "unless"';
  if (/[?*+@!]\(.*\|/.test(glob)) return "must write alternatives as {a,b}";
  if (/^[a-z]:\\|^[.~]\\/i.test(glob)) return "must have / between folders, also on Windows";
  if (expandBraces(glob).length > MAX_GLOB_ALTERNATIVES)
    return `must have at most ${MAX_GLOB_ALTERNATIVES} alternatives`;

  return /^(?:~|\$\{)/.test(glob) ? findPathFault(glob) : undefined;
}

const findOriginFault = (origin: string): string | undefined =>
  parseOriginPattern(origin)
    ? undefined
    : 'must be a scheme and a host with no path, such as "https://example.com" or "http://localhost:*"';

const isNotEmpty = (value: object): boolean => Object.keys(value).length > 0;

const exactValue = z.unknown().check(
  z.refine((value) => !Array.isArray(value) || value.length > 0, "must have at least one value"),
  z.refine(
    (value) => !someNestedValue(value, isUnsafeInteger),
    "has an integer that is too long to be read exactly. Put its digits in quotes",
  ),
);

const testSchema = z
  .strictObject(
    {
      is: z.optional(exactValue),
      glob: z.optional(alternatives('"**/.env*"', findGlobFault)),
      under: z.optional(alternatives('"~/app/out"', findFolderFault)),
      origin: z.optional(alternatives('"http://localhost:*"', findOriginFault)),
    },
    describeObjectFault('a test, such as {"under": "~/app"}', "is, glob, under and origin"),
  )
  .check(z.refine(isNotEmpty, "must have a test: is, glob, under or origin"));

const TESTS_EXPECTED = 'must name a parameter, as in {"path": {"under": "~/app"}}';

const testsSchema = z
  .record(z.string(), testSchema, TESTS_EXPECTED)
  .check(z.refine(isNotEmpty, TESTS_EXPECTED));

const TOOL_EXPECTED = "must be a tool's name, or a pattern with *";

export const argumentRuleSchema = z
  .strictObject(
    {
      tool: z.string(TOOL_EXPECTED).check(z.regex(/\S/, TOOL_EXPECTED)),
      when: z.optional(testsSchema),
      unless: z.optional(testsSchema),
      access: choice(ACCESSES, { deny: "refuse" }),
    },
    describeObjectFault("a rule, in braces", "tool, when, unless and access"),
  )
  .check(z.refine(({ when, unless }) => isObject(when ?? unless), 'must have "when" or "unless"'));

export const argumentRulesSchema = z
  .array(argumentRuleSchema, "must be a list of rules, in square brackets")
  .check(z.maxLength(LIMITS.argumentRules, `must have at most ${LIMITS.argumentRules} rules`));
