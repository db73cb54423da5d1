import { findSurePlaceholders } from "../shared/placeholder.ts";
import type { Problem } from "../shared/problem.ts";
import { isShellScript } from "../shared/scripts.ts";
import type { Source, StdioTarget, Target } from "./server.ts";

type FieldValue = [field: string, value: string];

const JAVASCRIPT_VARIABLE = /\$\{process\.env\.(\w+)\}/;
const VARIABLE_IN_ARGUMENT = /\$\{([A-Z_]\w*)[:}]|^\$([A-Z_]+)\b/;

const listNestedValues = (field: string, record: Record<string, string>): FieldValue[] =>
  Object.entries(record).map(([name, value]) => [`${field}.${name}`, value]);

/** Every value of a target that a user types, with the name of its field. */
function listFieldValues(target: Target): FieldValue[] {
  if (target.kind !== "stdio")
    return [["url", target.url], ...listNestedValues("headers", target.headers)];

  const args = target.args.map((arg): FieldValue => ["args", arg]);
  return [["command", target.command], ...args, ...listNestedValues("env", target.env)];
}

export function findUnfilledPlaceholders(target: Target): Problem[] {
  return listFieldValues(target).flatMap(([field, value]) =>
    findSurePlaceholders(value).map((placeholder) => ({
      summary: `"${field}" still holds the placeholder ${placeholder}`,
      next: "Put the real value there.",
    })),
  );
}

function lintValue([field, value]: FieldValue, source: Source): Problem[] {
  const warnings: Problem[] = [];

  const [written, name] = JAVASCRIPT_VARIABLE.exec(value) ?? [];
  if (written)
    warnings.push({
      summary: `${written} in "${field}" is not expanded`,
      next: `Write \${${name}}.`,
    });

  // Only the values in `env` and `headers` can be commands.
  const looksLikeCommand = value.startsWith("!") && field.includes(".");
  if (looksLikeCommand && !source.runsCommands) {
    warnings.push({
      summary: `"${field}" starts with !, which is plain text in .mcp.json`,
      next: 'To run it as a command, set "settings.projectCommandValues" in your own mcp.json.',
    });
  }

  return warnings;
}

function lintArgument(arg: string, { env, expandArgs }: StdioTarget): Problem | undefined {
  const [, bracedName, bareName] = VARIABLE_IN_ARGUMENT.exec(arg) ?? [];
  const name = bracedName ?? bareName;

  // A launcher such as mcp-remote expands the variables of the entry's `env` itself.
  if (!name || Object.hasOwn(env, name)) return undefined;

  const summary = `The variable ${name} in "args" is not expanded`;

  if (bareName) {
    const secondStep = expandArgs ? "" : ', and set "expandArgs": true';

    return { summary, next: `Write \${${name}}${secondStep}.` };
  }

  if (expandArgs) return undefined;

  return {
    summary,
    unsetVariable: name,
    next: 'Set "expandArgs": true.',
    fix: { label: "expand it", patches: [{ path: ["expandArgs"], value: true }] },
  };
}

/** Warns of valid values that probably don't do what their author meant. */
export function lintTarget(target: Target, source: Source): Problem[] {
  const warnings = [
    ...findUnfilledPlaceholders(target),
    ...listFieldValues(target).flatMap((fieldValue) => lintValue(fieldValue, source)),
  ];

  if (target.kind !== "stdio" || isShellScript([target.command, ...target.args])) return warnings;

  return [...warnings, ...target.args.flatMap((arg) => lintArgument(arg, target) ?? [])];
}
