// The errors for a server that was asked for, but doesn't exist or may not run.

import type { Server } from "../config/server.ts";
import { describeLeftOut, getStateWord } from "../config/state.ts";
import { Failure } from "../shared/problem.ts";
import { quoteShellWord } from "../shared/shell-quote.ts";
import { didYouMean } from "../shared/text.ts";
import type { ManagerState } from "./store/store.ts";

function suggestServers(name: string, { servers, errors }: ManagerState): string {
  // The server may well be in the file that can't be read.
  const [error] = errors;
  if (error) return `${error.summary}. ${error.next}`;

  if (servers.size === 0) return "No servers are configured.";

  return didYouMean(name, servers.keys()) ?? `The servers are: ${[...servers.keys()].join(", ")}.`;
}

export const createUnknownServerFailure = (name: string, state: ManagerState): Failure =>
  new Failure(`There is no server "${name}"`, suggestServers(name, state));

/** Says why a server has no connection. */
export function createNotRunnableFailure(
  { name, trusted, problem, state }: Server,
  { profile }: ManagerState,
  isClosing: boolean,
): Failure {
  if (!trusted)
    return new Failure(
      `${name} belongs to a project that is not trusted`,
      "Review it with `mcp-manager trust`.",
    );

  if (problem) return new Failure(`${name} is invalid`, problem.next, { cause: problem.summary });

  if (state.kind === "outside" || state.kind === "paused") {
    if (profile.problem) return new Failure(profile.problem.summary, profile.problem.next);

    return new Failure(
      `${name} is ${describeLeftOut(state)}`,
      "The user can change that in the manager.",
    );
  }

  if (state.kind === "needs-key" || state.kind === "needs-value")
    return new Failure(`${name} ${getStateWord(state)}`, state.problem.next, {
      cause: state.problem.summary,
    });

  if (state.kind === "held" || state.kind === "waiting") {
    const { summary, cause, next } = state.problem;

    return new Failure(`${name} is ${state.kind}`, next, {
      cause: [summary, cause].filter(Boolean).join(": "),
    });
  }

  if (isClosing) return new Failure(`${name} is shutting down`, "Try again afterwards.");

  return new Failure(
    `${name} is disabled`,
    `The user can run \`mcp-manager enable ${quoteShellWord(name)}\`.`,
  );
}
