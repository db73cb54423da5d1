// What a user can ask of one server's rules.
import type { ArgumentRule } from "../arguments/types.ts";
import type { TableRule } from "../table.ts";
import type { Exposure, Policy, ServerTools, WRITES } from "../types.ts";

/** Every tool, those that aren't marked read-only, or these names and patterns. */
export type QuestionScope = "all" | typeof WRITES | string[];

export type Intent =
  /** With `mayInherit`, an override says nothing where the server is that way already. */
  | { kind: "switch"; enabled: boolean; mayInherit: boolean }
  /** For an allow-list, this moves the listed tools, and the rest stay hidden. */
  | { kind: "expose-server"; exposure: Exposure }
  /** `keys` are names and patterns. With no exposure, their rules are removed. */
  | { kind: "expose-tools"; keys: string[]; exposure: Exposure | undefined }
  | { kind: "replace-pattern"; pattern: string; rule: TableRule }
  | { kind: "move-pattern"; pattern: string; step: -1 | 1 }
  /** Hides all other tools, also future ones. */
  | { kind: "keep-only"; tools: TableRule[]; needsReadOnlyMark: boolean }
  /** Ends an allow-list. With `movesListed`, the listed tools get the exposure too. */
  | { kind: "open-all"; exposure: Exposure; movesListed: boolean }
  /** With `withWrites`, the tools that aren't marked read-only ask too. */
  | { kind: "ask"; scope: QuestionScope; withWrites?: boolean | undefined }
  | { kind: "stop-asking"; scope: QuestionScope }
  /** In one of the user's own files: leaves tools out of the user's own questions. */
  | { kind: "never-ask"; keys: string[] }
  /** It takes the place of `replaces`, which is as the file has it. */
  | { kind: "add-argument-rule"; rule: ArgumentRule; replaces?: ArgumentRule | undefined }
  /** `rule` is as the file has it. */
  | { kind: "remove-argument-rule"; rule: ArgumentRule };

/** The server whose entry is edited. */
export interface Subject extends ServerTools {
  /** When the entry is a project's override, the policy that it is laid over. */
  inherited?: Policy | undefined;
  /** The items of the setting that the entry's first `approveTools` takes the place of. */
  fallbackItems?: string[] | undefined;
}
