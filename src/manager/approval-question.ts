import { type Effect, effectOf } from "../model/catalog.ts";
import { argumentLines } from "../model/describe.ts";
import { consent, type Menu, type Option } from "../model/dialog.ts";
import { describeReason, type Reason } from "../model/reason.ts";
import { type Span, spelledOut, tildePath, toned } from "../model/text.ts";
import type { Asker } from "./asking.ts";
import type { Call, Caller } from "./caller.ts";

const EFFECTS: Record<Effect, Span> = {
  destructive: toned("bad", "The server marks it destructive."),
  writes: toned("warn", "The server says that it makes changes."),
  unlabelled: toned("warn", "The server doesn't say what it changes."),
  "read-only": toned("good", "The server marks it read-only."),
};

function whoCalls({ kind, script }: Caller): string {
  if (kind === "app") return "The server's app";
  if (kind === "shell") return "A shell command";
  return script ? "The model's script" : "The model";
}

function alwaysOption(askers: Asker[], home: string): Option {
  const option = { value: "always", label: "Always allow this tool" };
  const foreign = askers.find(({ source }) => !source.defines);
  if (foreign)
    return { ...option, unavailable: `Change that in ${tildePath(foreign.source.path, home)}` };
  const places = askers.map(({ source }) =>
    source.isFile ? `edits ${tildePath(source.path, home)}` : "until Pi exits",
  );
  return { ...option, detail: [...new Set(places)].join(", ") };
}

/** Who wants to run what, with every argument. */
export function approvalQuestion(
  { server, tool, args, caller }: Call,
  because: Reason,
  askers: Asker[],
  home: string,
): Menu {
  const file = because.file && tildePath(because.file, home);
  const question = consent(
    spelledOut(`Run ${tool.name} on the MCP server "${server}"?`),
    [
      [
        `${whoCalls(caller)} calls `,
        toned("bold", spelledOut(`${server}/${tool.name}`)),
        ". ",
        EFFECTS[effectOf(tool)],
      ],
      "",
      ...argumentLines(args),
      "",
      [toned("dim", `Asked because of ${describeReason({ ...because, file })}.`)],
    ],
    "Allow once",
    "No",
  );
  const { isOneOff } = caller;
  const more: (Option | false)[] = [
    !isOneOff && { value: "session", label: "Allow this tool for the session" },
    alwaysOption(askers, home),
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
