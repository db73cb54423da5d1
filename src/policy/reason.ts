// Why a tool has its access or its exposure, and how to say that.

import { isPattern } from "../shared/patterns.ts";
import type { JudgedRule } from "./arguments/judge.ts";
import type { Doubt } from "./arguments/types.ts";
import { listOpeningKeys } from "./table.ts";
import { type ArgumentLayer, isException, type Layer, type Rule, WRITES } from "./types.ts";

export type Reason = {
  /** The file that says so. */
  file?: string | undefined;
  /** An argument that couldn't be judged, and so got the stricter outcome. */
  doubt?: Doubt | undefined;
} & (
  | { kind: "argument"; layer: ArgumentLayer }
  | { kind: "audience"; audience: "model" | "app" }
  | { kind: "list"; field: string; keeps: boolean }
  | { kind: "name" | "pattern"; rule: string }
  | { kind: "question"; field: string; rule: string }
  | { kind: "default" | "unlisted" | "not-read-only" | "untrusted" | "review" }
  | { kind: "direct-tools" | "variable" | "undeclarable" }
);

export const explainKey = (rule: string, file?: string): Reason => ({
  kind: isPattern(rule) ? "pattern" : "name",
  rule,
  file,
});

export function explainRule(layer: Exclude<Layer, ArgumentLayer>, rule: Rule): Reason {
  const { file, field } = layer;

  // A reason is shown to the model too, and a stranger's rule could be an instruction to it.
  if (layer.isUntrusted) return { kind: "untrusted", file };
  if (layer.awaitsReview) return { kind: "review" };

  switch (layer.kind) {
    case "list":
      return { kind: "list", field, keeps: layer.keeps, file };
    case "questions":
      return { kind: "question", field, rule: rule.writesOnly ? WRITES : rule.tool, file };
    case "read-only":
      return { kind: "not-read-only", file };
    case "table":
      if (!rule.isDefault) return explainKey(rule.tool, file);

      return {
        kind: listOpeningKeys(layer.table.toolExposure).length > 0 ? "unlisted" : "default",
        file,
      };
  }
}

export function explainArgumentRule({ layer, doubt }: JudgedRule): Reason {
  const { file, isUntrusted } = layer;

  return isUntrusted ? { kind: "untrusted", file } : { kind: "argument", layer, file, doubt };
}

/** Such a reason rests on what the server says of a tool, which a cached list may have wrong. */
export function dependsOnToolMetadata(reason: Reason): boolean {
  if (reason.doubt?.kind === "no-parameter" || reason.doubt?.kind === "type") return true;
  if (reason.kind === "question") return reason.rule === WRITES;

  return ["audience", "not-read-only", "untrusted"].includes(reason.kind);
}

/** The tool is hidden only because an allow-list doesn't have it. */
export const isUnlisted = (reason: Reason): boolean =>
  reason.kind === "unlisted" || (reason.kind === "pattern" && reason.rule === "*");

/** A few words, for a column. */
export function summarizeReason(reason: Reason): string {
  switch (reason.kind) {
    case "audience":
      return reason.audience === "model" ? "for its app only" : "for the model only";
    case "list":
      return reason.keeps ? `not in ${reason.field}` : reason.field;
    case "name":
    case "pattern":
      return `rule ${reason.rule}`;
    case "question":
      return reason.field;
    case "argument":
      return reason.layer.field;
    case "default":
      return "server default";
    case "unlisted":
      return "not listed";
    case "not-read-only":
      return "not marked read-only";
    case "untrusted":
      return "a project's rule";
    case "review":
      return "a change that waits for `mcp-manager review`";
    case "direct-tools":
      return "directTools";
    case "variable":
      return "MCP_DIRECT_TOOLS";
    case "undeclarable":
      return "providers reject its parameters";
  }
}

/** One item of an `approveTools` list. */
export function describeQuestionItem(item: string): string {
  if (isException(item)) return `but not ${item.slice(1)}`;
  if (item === "*") return "every tool";

  return item === WRITES ? "tools that aren't read-only" : item;
}

/** The whole reason, with the file to change. */
export function describeReason(reason: Reason): string {
  const where = reason.file ? ` in ${reason.file}` : "";
  const what = reason.kind === "question" ? `, for ${describeQuestionItem(reason.rule)}` : "";

  return summarizeReason(reason) + where + what;
}
