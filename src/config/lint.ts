import { placeholdersIn } from "../shared/placeholder.ts";
import type { Problem } from "../shared/problem.ts";
import { isShellScript } from "../shared/scripts.ts";
import type { Source, Target } from "./server.ts";

/** Every value of a target that a user types, with the name of its field. */
function valuesOf(target: Target): [field: string, value: string][] {
  const named = (field: string, record: Record<string, string>): [string, string][] =>
    Object.entries(record).map(([name, value]) => [`${field}.${name}`, value]);
  if (target.kind !== "stdio") return [["url", target.url], ...named("headers", target.headers)];
  const args = target.args.map((arg): [string, string] => ["args", arg]);
  return [["command", target.command], ...args, ...named("env", target.env)];
}

export function unfilledPlaceholders(target: Target): Problem[] {
  return valuesOf(target).flatMap(([field, value]) =>
    placeholdersIn(value).map((placeholder) => ({
      summary: `"${field}" still holds the placeholder ${placeholder}`,
      next: "Put the real value there.",
    })),
  );
}

/** Valid values that probably don't do what their author meant. */
export function lintTarget(target: Target, source: Source): Problem[] {
  const warnings = unfilledPlaceholders(target);
  for (const [field, value] of valuesOf(target)) {
    const javascript = /\$\{process\.env\.(\w+)\}/.exec(value);
    if (javascript) {
      warnings.push({
        summary: `${javascript[0]} in "${field}" is not expanded`,
        next: `Write \${${javascript[1]}}.`,
      });
    }
    if (value.startsWith("!") && field.includes(".") && !source.runsCommands) {
      warnings.push({
        summary: `"${field}" starts with !, which is plain text in .mcp.json`,
        next: 'To run it as a command, set "settings.projectCommandValues" in your own mcp.json.',
      });
    }
  }
  if (target.kind !== "stdio" || isShellScript([target.command, ...target.args])) return warnings;
  for (const arg of target.args) {
    const [written, braced, bare] = /\$\{([A-Z_]\w*)[:}]|^\$([A-Z_]+)\b/.exec(arg) ?? [];
    const name = braced ?? bare;
    if (!written || !name || Object.hasOwn(target.env, name) || (braced && target.expandArgs))
      continue;
    warnings.push({
      summary: `The variable ${name} in "args" is not expanded`,
      unsetVariable: braced,
      next: braced
        ? 'Set "expandArgs": true.'
        : `Write \${${name}}${target.expandArgs ? "" : ', and set "expandArgs": true'}.`,
      fix: braced
        ? { label: "expand it", patches: [{ path: ["expandArgs"], value: true }] }
        : undefined,
    });
  }
  return warnings;
}
