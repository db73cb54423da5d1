import { isException, WRITES } from "./rules.ts";

/** Why a tool has its access or its exposure. */
export type Reason = {
  /** The file that says so, unless that goes without saying. */
  file?: string | undefined;
} & (
  | { kind: "audience"; audience: "model" | "app" }
  | { kind: "filter"; field: string; keeps: boolean }
  | { kind: "name" | "pattern"; rule: string }
  | { kind: "approveTools"; field: string; rule: string }
  | { kind: "default" | "unlisted" | "directTools" | "variable" | "undeclarable" }
);

/** A few words, for a column. */
export function reasonText(reason: Reason): string {
  switch (reason.kind) {
    case "audience":
      return reason.audience === "model" ? "for its app only" : "for the model only";
    case "filter":
      return reason.keeps ? `not in ${reason.field}` : reason.field;
    case "name":
      return "exact name";
    case "pattern":
      return `rule ${reason.rule}`;
    case "approveTools":
      return reason.field;
    case "default":
      return "server default";
    case "unlisted":
      return "not listed";
    case "directTools":
      return "directTools";
    case "variable":
      return "MCP_DIRECT_TOOLS";
    case "undeclarable":
      return "providers reject its parameters";
  }
}

/** One item of an `approveTools` list. */
export function describeAsked(rule: string): string {
  if (isException(rule)) return `but not ${rule.slice(1)}`;
  if (rule === "*") return "every tool";
  return rule === WRITES ? "tools that aren't read-only" : rule;
}

/** The whole of it, with the file to change. */
export function describeReason(reason: Reason): string {
  const where = reason.file ? ` in ${reason.file}` : "";
  const what = reason.kind === "approveTools" ? `, for ${describeAsked(reason.rule)}` : "";
  return reasonText(reason) + where + what;
}
