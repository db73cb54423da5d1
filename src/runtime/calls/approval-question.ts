// The questions that ask whether calls may run. They are data, so every host can ask them.
import { describeCallReason, describeDoubt, describeRule } from "../../config/describe-rules.ts";
import type { Reason } from "../../policy/reason.ts";
import { formatArgumentLines } from "../../shared/argument-lines.ts";
import { type Effect, getToolEffect } from "../../shared/catalog.ts";
import { createConsentMenu, type Form, type Menu, type Option } from "../../shared/dialog.ts";
import {
  abbreviateHome,
  escapeControls,
  type Line,
  type Span,
  withTone,
} from "../../shared/text.ts";
import type { Call, Caller } from "./caller.ts";
import type { RuleOffer } from "./rule-offers.ts";

/** In a shell, the user types one of these words. */
export type ApprovalAnswer =
  "no" | "yes" | "here" | "rule" | "wider" | "session" | "always" | "none" | "why" | "waiting";

/** Which files a lasting answer would edit, or why it can't be chosen. */
export type SaveDetails = Pick<Option, "detail" | "unavailable">;

export interface OfferedRule extends RuleOffer {
  save: SaveDetails;
  /** What the answer "wider" offers instead. After the widest comes the narrowest again. */
  next: { label: string; isWider: boolean } | undefined;
}

export interface ApprovalFacts {
  call: Call;
  because: Reason;
  always: SaveDetails;
  offer: OfferedRule | undefined;
  home: string;
}

/** How far the user is through the calls that have asked at the same time. */
export interface QueuePosition {
  answered: number;
  /** With the one that is being asked about. */
  waiting: number;
}

type ApprovalOption = Option & { value: ApprovalAnswer };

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

const introduceCall = ({ server, tool, caller }: Call): Span[] => [
  `${describeCaller(caller)} calls `,
  withTone("bold", escapeControls(`${server}/${tool.name}`)),
  ". ",
  EFFECT_DESCRIPTIONS[getToolEffect(tool)],
];

function listRuleAnswers(
  { label, save, next }: OfferedRule,
  { isOneOff }: Caller,
): ApprovalOption[] {
  const options: ApprovalOption[] = [];

  if (!isOneOff) options.push({ value: "here", label: `Allow ${label} for the session` });
  options.push({ value: "rule", label: `Always allow ${label}`, ...save });

  if (next) {
    const action = next.isWider ? "Widen the rule" : "Narrow the rule again";

    options.push({ value: "wider", label: `${action}…`, detail: next.label });
  }

  return options;
}

/** The answers that are about more than this one call, or say more than yes or no. */
function listOtherAnswers(
  { call, always, offer }: ApprovalFacts,
  waiting: number,
): ApprovalOption[] {
  const { caller } = call;
  const options = offer ? listRuleAnswers(offer, caller) : [];
  const refusedCalls = caller.script
    ? "this call, and the rest of the script's"
    : "this call, and any that are waiting";

  if (!caller.isOneOff)
    options.push({ value: "session", label: "Allow this tool for the session" });
  options.push({ value: "always", label: "Always allow this tool", ...always });
  if (!caller.isOneOff) options.push({ value: "none", label: "No to all", detail: refusedCalls });
  options.push({ value: "why", label: "No, and say why…" });

  // It comes last, so that a call which arrives meanwhile moves no other answer.
  if (waiting > 1) options.push({ value: "waiting", label: `Read all ${waiting} waiting calls…` });

  return options;
}

function explainQuestion({ because, offer, home }: ApprovalFacts): Line[] {
  const notes = [`Asked because of ${describeCallReason(because)}.`];

  if (because.doubt) notes.push(describeDoubt(because.doubt));
  if (offer) notes.push(`The rule on offer: ${describeRule(offer.rule)}`);

  return notes.map((note) => [withTone("dim", abbreviateHome(note, home))]);
}

/** Shows who calls which tool, with every argument. The result gives the question for each position in the queue. */
export function prepareApprovalQuestion(facts: ApprovalFacts): (position: QueuePosition) => Menu {
  const { server, tool, args } = facts.call;
  const title = escapeControls(`Run ${tool.name} on the MCP server "${server}"?`);
  const body = [
    introduceCall(facts.call),
    "",
    ...formatArgumentLines(args),
    "",
    ...explainQuestion(facts),
  ];

  return ({ answered, waiting }) => {
    const total = answered + waiting;
    const count = total > 1 ? ` (${answered + 1} of ${total})` : "";
    const question = createConsentMenu(title + count, body, "Allow once", "No");

    return { ...question, options: [...question.options, ...listOtherAnswers(facts, waiting)] };
  };
}

/** Its answer is for these calls only, and not for one that arrives while the user reads. */
export function createWaitingCallsQuestion(calls: Call[]): Menu {
  const { length } = calls;
  const body = calls.flatMap((call, at): Line[] => [
    ...(at > 0 ? [""] : []),
    [withTone("accent", `${at + 1} of ${length}. `), ...introduceCall(call)],
    ...formatArgumentLines(call.args),
  ]);

  return {
    kind: "menu",
    title: `Run these ${length} calls?`,
    body,
    isConsent: true,
    isInvited: true,
    options: [
      { value: "back", label: "Answer them one at a time" },
      { value: "yes", label: `Allow all ${length}, once` },
      { value: "no", label: `No to all ${length}` },
    ],
  };
}

export function createReasonQuestion({ server, tool }: Call): Form {
  return {
    kind: "form",
    title: escapeControls(`${server}/${tool.name} won't run. Why not?`),
    isInvited: true,
    fields: [
      {
        name: "reason",
        label: "Your words",
        kind: "text",
        help: "Whoever made the call is told this",
      },
    ],
  };
}
