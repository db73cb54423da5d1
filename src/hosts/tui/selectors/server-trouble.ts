import type { Server } from "../../../config/server.ts";
import { describeLeftOut, getStateProblem } from "../../../config/state.ts";
import type { Problem } from "../../../shared/problem.ts";
import { abbreviateHome, type Line, plural, type Span, withTone } from "../../../shared/text.ts";
import type { AppState, CommandId } from "../context.ts";
import { keyHints, labelLine } from "./line-parts.ts";
import { isTurnedOffByOtherFile } from "./rules.ts";
import { secondsSince } from "./server-state.ts";

function listRepairKeys({ state }: Server, problem: Problem, stderrCount: number): Span[] {
  const hints: [CommandId, string][] = [];
  const needsFileEdit = state.kind === "invalid" || state.kind === "held";

  if (problem.fix) hints.push(["fix", problem.fix.label]);
  if (problem.unsetVariable) hints.push(["stored-keys", "enter it now"]);
  if (state.kind === "needs-auth") hints.push(["sign-in", "sign in"]);
  hints.push(needsFileEdit ? ["edit-file", "edit the file"] : ["edit", "edit"]);
  if (state.kind === "failed") hints.push(["reconnect", "retry"]);
  if (stderrCount > 0) hints.push(["logs", plural(stderrCount, "stderr line")]);

  return keyHints(...hints);
}

function describeServerProblem(server: Server, stderrCount: number, home: string): Line[] {
  const { state } = server;
  const problem = getStateProblem(state);
  if (!problem) return [];

  const summary = abbreviateHome(problem.summary, home);

  if (state.kind === "waiting")
    return [
      [withTone("warn", summary)],
      labelLine("Try", "Read this, then ", ...keyHints(["reconnect", "start it"])),
    ];

  if ("missing" in state)
    return [
      [withTone("warn", summary)],
      labelLine("Try", ...keyHints(["stored-keys", "fill in what is missing"])),
    ];

  return [
    [withTone(state.kind === "needs-auth" ? "warn" : "bad", summary)],
    ...(problem.cause ? [problem.cause] : []),
    labelLine("Try", problem.next),
    labelLine("", ...listRepairKeys(server, problem, stderrCount)),
  ];
}

/** Why the server is not connected, and which keys help. Empty when nothing is wrong. */
export function selectServerTrouble(server: Server, scene: AppState, home: string): Line[] {
  const { state } = server;
  const stderr = scene.state.logs.get(server.name)?.stderr ?? [];

  switch (state.kind) {
    case "connecting": {
      const progress = [
        withTone(
          "accent",
          `${state.isInstalling ? "Installing" : "Connecting"} for ${secondsSince(state.since, scene.ui)} s`,
        ),
      ];
      const lastLine = stderr.at(-1)?.text;

      return lastLine ? [progress, labelLine("Stderr", lastLine)] : [progress];
    }
    case "untrusted": {
      const hint = keyHints(["trust", "trust or refuse"]);

      return [labelLine("Try", "Nothing has run. Read this, then ", ...hint)];
    }
    case "disabled":
      if (!isTurnedOffByOtherFile(server)) return [];

      return [labelLine("Try", ...keyHints(["project", "turn it on in this project"]))];
    case "outside":
      return [
        labelLine("Now", `${describeLeftOut(state)}   `, ...keyHints(["profiles", "switch"])),
      ];
    case "paused":
      return [labelLine("Now", `${describeLeftOut(state)}   `, ...keyHints(["pause", "resume"]))];
    default:
      return describeServerProblem(server, stderr.length, home);
  }
}
