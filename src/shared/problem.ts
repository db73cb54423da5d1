import { arrayOr, objectOr, type Patch } from "./json.ts";

/** What went wrong and what to do about it. Every host shows this same value. */
export interface Problem {
  /** It may quote a file of a project that isn't trusted, so the model must not see it. */
  isUntrusted?: boolean | undefined;
  summary: string;
  next: string;
  /** The line that explains it, such as the error among a server's stderr. */
  cause?: string | undefined;
  /** Worth showing with the server, but not worth a notice at every start. */
  minor?: true;
  /** It matters only to somebody who uses the MCP support that is built into Pi. */
  isAboutPi?: true;
  /** An edit that fixes it. */
  fix?: Fix | undefined;
  /** The variable that the server says it lacks. */
  missingVariable?: string | undefined;
  /** The `${NAME}` in the entry that a stored key would fill. */
  unsetVariable?: string | undefined;
  /** The summary of the warning that probably caused it. `next` repeats that warning, so don't show both. */
  explainedBy?: string | undefined;
  /** The file to correct. In a server's problem, it is absent for the file that defines the server. */
  file?: string | undefined;
}

export interface Fix {
  label: string;
  patches: Patch[];
  /** The paths start at the top of the file, not at the server's entry. */
  isTopLevel?: boolean;
  /** It edits nothing, and installs the server's package again. */
  reinstalls?: true;
}

/** For when a part of the program is first needed after an upgrade has replaced it. */
export const FILES_CHANGED: Problem = {
  summary: "mcp-manager's files have changed since it started",
  next: "Restart mcp-manager, or the program that runs it.",
};

/** An error whose message is meant for the user. */
export class Failure extends Error {
  readonly problem: Problem;

  constructor(
    summary: string,
    next: string,
    more: Pick<Problem, "cause" | "fix" | "unsetVariable"> = {},
  ) {
    const problem = { ...more, summary, next };
    super(describeProblem(problem));
    this.problem = problem;
  }
}

/** The command was used wrongly, as opposed to failing. */
export class UsageFailure extends Failure {}

export function describeProblem({ summary, cause, next }: Problem): string {
  if (!cause) return `${summary}. ${next}`;

  return `${summary}: ${cause.replace(/\.$/, "")}. ${next}`;
}

export function getErrorMessage(error: unknown): string {
  // A zod error's own message is a page of JSON.
  const [issue] = arrayOr(objectOr(error).issues).map(objectOr);
  if (issue) return `${arrayOr(issue.path).join(".") || "the answer"}: ${issue.message}`;

  return error instanceof Error ? error.message : String(error);
}

export function toProblem(error: unknown): Problem {
  return error instanceof Failure
    ? error.problem
    : { summary: getErrorMessage(error), next: "Try again." };
}

export function errorCode(error: unknown): string | number | undefined {
  return (error as { code?: string | number } | undefined)?.code;
}
