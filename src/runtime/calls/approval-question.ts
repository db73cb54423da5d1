import { describeReason, type Reason } from "../../policy/reason.ts";
import { formatArgumentLines } from "../../shared/argument-lines.ts";
import { type Effect, getToolEffect } from "../../shared/catalog.ts";
import { createConsentMenu, type Menu, type Option } from "../../shared/dialog.ts";
import { abbreviateHome, escapeControls, type Span, withTone } from "../../shared/text.ts";
import type { Call, Caller } from "./caller.ts";

const EFFECT_DESCRIPTIONS: Record<Effect, Span> = {
  destructive: withTone("bad", "The server marks it destructive."),
  writes: withTone("warn", "The server says that it makes changes."),
  unlabelled: withTone("warn", "The server doesn't say what it changes."),
  "read-only": withTone("good", "The server marks it read-only."),
};

function describeCaller({ kind, script }: Caller): string {
  if (kind === "app") return "The server's app";
  if (kind === "shell") return "A shell command";

  return script ? "The model's script" : "The model";
}

/** The answers that cover more than this one call. */
function listLastingAnswers(
  caller: Caller,
  always: Pick<Option, "detail" | "unavailable">,
): Option[] {
  const allowAlways = { value: "always", label: "Always allow this tool", ...always };
  if (caller.isOneOff) return [allowAlways];

  const refusedCalls = caller.script
    ? "this call, and the rest of the script's"
    : "this call, and any that are waiting";

  return [
    { value: "session", label: "Allow this tool for the session" },
    allowAlways,
    { value: "none", label: "No to all", detail: refusedCalls },
  ];
}

/** Asks whether a call may run. Shows who calls which tool, with every argument. */
export function createApprovalQuestion(
  { server, tool, args, caller }: Call,
  because: Reason,
  always: Pick<Option, "detail" | "unavailable">,
  home: string,
): Menu {
  const file = because.file && abbreviateHome(because.file, home);
  const question = createConsentMenu(
    escapeControls(`Run ${tool.name} on the MCP server "${server}"?`),
    [
      [
        `${describeCaller(caller)} calls `,
        withTone("bold", escapeControls(`${server}/${tool.name}`)),
        ". ",
        EFFECT_DESCRIPTIONS[getToolEffect(tool)],
      ],
      "",
      ...formatArgumentLines(args),
      "",
      [withTone("dim", `Asked because of ${describeReason({ ...because, file })}.`)],
    ],
    "Allow once",
    "No",
  );

  return { ...question, options: [...question.options, ...listLastingAnswers(caller, always)] };
}
