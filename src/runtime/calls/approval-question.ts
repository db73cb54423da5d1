import { describeReason, type Reason } from "../../policy/reason.ts";
import { argumentLines } from "../../shared/argument-lines.ts";
import { type Effect, getToolEffect } from "../../shared/catalog.ts";
import { createConsentMenu, type Menu, type Option } from "../../shared/dialog.ts";
import { abbreviateHome, escapeControls, type Span, withTone } from "../../shared/text.ts";
import type { Call, Caller } from "./caller.ts";

const EFFECTS: Record<Effect, Span> = {
  destructive: withTone("bad", "The server marks it destructive."),
  writes: withTone("warn", "The server says that it makes changes."),
  unlabelled: withTone("warn", "The server doesn't say what it changes."),
  "read-only": withTone("good", "The server marks it read-only."),
};

function whoCalls({ kind, script }: Caller): string {
  if (kind === "app") return "The server's app";
  if (kind === "shell") return "A shell command";
  return script ? "The model's script" : "The model";
}

/** Who wants to run what, with every argument. */
export function approvalQuestion(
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
        `${whoCalls(caller)} calls `,
        withTone("bold", escapeControls(`${server}/${tool.name}`)),
        ". ",
        EFFECTS[getToolEffect(tool)],
      ],
      "",
      ...argumentLines(args),
      "",
      [withTone("dim", `Asked because of ${describeReason({ ...because, file })}.`)],
    ],
    "Allow once",
    "No",
  );
  const { isOneOff } = caller;
  const more: (Option | false)[] = [
    !isOneOff && { value: "session", label: "Allow this tool for the session" },
    { value: "always", label: "Always allow this tool", ...always },
    !isOneOff && {
      value: "none",
      label: "No to all",
      detail: caller.script
        ? "this call, and the rest of the script's"
        : "this call, and any that are waiting",
    },
  ];
  return {
    ...question,
    options: [...question.options, ...more.filter((option) => option !== false)],
  };
}
