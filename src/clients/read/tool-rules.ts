import type { Access } from "../../config/access.ts";
import { mayOverlap } from "../../config/spelling.ts";
import { compact, type JsonObject } from "../../shared/json.ts";
import { matchesPattern } from "../../shared/patterns.ts";

/** Another client's rule on one server's tools. */
export interface ToolRule {
  /** A name or a pattern, without the server's name, which an import may change. */
  tool: string;
  access: Access;
}

/** A word of another client's, such as `deny`, in whatever case and spacing it was typed. */
export const wordOf = (value: unknown): string => String(value).trim().toLowerCase();

/**
 * The patterns over bare tool names that a pattern over full ones amounts to, where those start with `prefix`. `spell`
 * gives the form in which they are compared, and keeps the length.
 */
export function toolsBehind(
  prefix: string,
  pattern: string,
  spell: (text: string) => string = String,
): string[] {
  const cuts = Array.from({ length: pattern.length }, (_, at) => at + 1);
  return cuts
    .filter((cut) => matchesPattern(spell(pattern.slice(0, cut)), spell(prefix)))
    .map((cut) => pattern.slice(pattern[cut - 1] === "*" ? cut - 1 : cut))
    .filter(Boolean);
}

/** The `toolExposure` and `approveTools` that come to the same as these rules, of which the first match wins. */
export function fieldsFor(server: string, all: ToolRule[]): JsonObject {
  const rules = all.filter(
    ({ tool }, at) => !all.slice(0, at).some((earlier) => matchesPattern(earlier.tool, tool)),
  );
  const meets = (others: ToolRule[], access: Access, tool: string): boolean =>
    others.some((other) => other.access === access && mayOverlap(server, other.tool, tool));
  const exposure = rules.flatMap(({ tool, access }, at) => {
    if (access === "refuse") return [[tool, "hidden"]];
    return meets(rules.slice(at + 1), "refuse", tool) ? [[tool, "codemode"]] : [];
  });
  const asked = rules.flatMap(({ tool, access }, at) => {
    if (access === "ask") return tool;
    // An exception outranks every question, also one that outranked its rule.
    const isException =
      access === "allow" &&
      meets(rules.slice(at + 1), "ask", tool) &&
      !meets(rules.slice(0, at), "ask", tool);
    return isException ? `!${tool}` : [];
  });
  return compact({
    toolExposure: Object.fromEntries(exposure),
    approveTools: asked.join() === "*" ? true : asked,
  });
}
