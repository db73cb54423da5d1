import { findUnfilledPlaceholders } from "../../config/lint.ts";
import type { Target } from "../../config/server.ts";
import type { ServerEvent } from "../../config/state.ts";
import { stringOr } from "../../shared/json.ts";
import { Failure, getErrorMessage, type Problem } from "../../shared/problem.ts";
import { firstLine, shorten, toPrintable } from "../../shared/text.ts";
import { explainHttp, isFixedBySignIn } from "./diagnose-http.ts";
import { explainExit, explainSpawn } from "./diagnose-stdio.ts";
import { isRejection, listErrorCauses, TimeoutError } from "./errors.ts";
import { explainMcpRemote } from "./mcp-remote.ts";
import type { Secrets } from "./secrets.ts";
import type { ConnectionSetup } from "./setup.ts";
import type { StdioTransport } from "./stdio.ts";

const MAX_ERROR_LENGTH = 8192;

export type FailureState = Extract<ServerEvent["state"], { problem: Problem }>;

/** What is known about a server's run when an error happens. */
export interface ErrorContext {
  setup: ConnectionSetup;
  secrets: Secrets;
  /** It may contain secrets, so it must never be shown. */
  resolvedTarget: Target | undefined;
  stdio: StdioTransport | undefined;
  isStarting: boolean;
  wasClosed: boolean;
}

/** Gives the state that an error leaves the server in, with a problem that is safe to show. */
export function explainError(error: unknown, context: ErrorContext): FailureState {
  if (!context.isStarting && isRejection(error)) {
    // The model corrects its call from the server's message, so every line of that is kept.
    const message = toPrintable(readErrorMessage(error).slice(0, 4 * MAX_ERROR_LENGTH));
    const cause = shorten(message, MAX_ERROR_LENGTH);

    return { kind: "failed", problem: createGenericProblem(cause, context) };
  }

  const target = getShownTarget(context);
  const diagnosed = diagnose(error, target, context);
  const problem = context.isStarting ? withPlaceholderHint(diagnosed, target) : diagnosed;

  // The wire masks only protocol messages, and this text may be stderr or an HTTP error's body.
  const mask = (text: string): string =>
    shorten(
      context.secrets.forLogs.redactAllSecrets(
        toPrintable(firstLine(text).slice(0, MAX_ERROR_LENGTH)),
      ),
      400,
    );

  const needsSignIn = target.kind !== "stdio" && isFixedBySignIn(error, target);
  const { summary, cause } = problem;

  return {
    kind: needsSignIn ? "needs-auth" : "failed",
    problem: { ...problem, summary: mask(summary), cause: cause && mask(cause) },
  };
}

/**
 * The target as it is written in the config, which is safe to show. Only `auth` comes from the
 * resolved target, because an empty variable can drop the Authorization header and turn OAuth on.
 */
function getShownTarget({ setup, resolvedTarget }: ErrorContext): Target {
  const { target } = setup.config();
  if (!resolvedTarget || !("auth" in resolvedTarget) || !("auth" in target)) return target;

  return { ...target, auth: resolvedTarget.auth };
}

/** A value such as YOUR_KEY that is still in the entry is the likely cause of a failed start. */
function withPlaceholderHint(problem: Problem, target: Target): Problem {
  const [placeholder] = findUnfilledPlaceholders(target);
  if (!placeholder || problem.fix) return problem;

  return {
    ...problem,
    next: `${placeholder.summary}. ${placeholder.next}`,
    missingVariable: undefined,
    explainedBy: placeholder.summary,
  };
}

function diagnose(error: unknown, target: Target, context: ErrorContext): Problem {
  const failure = listErrorCauses(error).find((cause) => cause instanceof Failure);
  if (failure) return failure.problem;
  if (error instanceof TimeoutError) return explainTimeout(error, target, context);

  const transportProblem = explainTransportError(error, target, context);
  if (transportProblem) return transportProblem;

  if (!context.isStarting && context.wasClosed) {
    return {
      summary: "The server was stopped or restarted during the request",
      next: "The request may still have run.",
    };
  }

  return createGenericProblem(readErrorMessage(error), context);
}

function explainTimeout(
  error: TimeoutError,
  target: Target,
  { setup, stdio, isStarting }: ErrorContext,
): Problem {
  if (isStarting && stdio && target.kind === "stdio") {
    const signInProblem = explainMcpRemote(stdio.tail, target);
    if (signInProblem) return signInProblem;
  }

  const advice = ['If the server is only slow, raise "timeout".'];
  if (setup.scope.source.millisecondTimeouts)
    advice.push("In .mcp.json, a timeout of 1000 or more is read as milliseconds.");
  if (!isStarting) advice.push("The request may still have run.");

  return {
    summary: error.message,
    cause: isStarting ? stdio?.tail.at(-1) : undefined,
    next: advice.join(" "),
  };
}

function explainTransportError(
  error: unknown,
  target: Target,
  { setup, stdio, resolvedTarget, isStarting }: ErrorContext,
): Problem | undefined {
  if (target.kind !== "stdio") return explainHttp(error, target, setup.signInHelp);

  const isKeptAlive = setup.config().lifecycle === "keep-alive";
  if (stdio?.exit) return explainExit(stdio, isStarting, isKeptAlive);

  const cwd = resolvedTarget?.kind === "stdio" ? resolvedTarget.cwd : undefined;

  return explainSpawn(error, target, cwd || ".");
}

function createGenericProblem(cause: string, { isStarting }: ErrorContext): Problem {
  return {
    summary: isStarting ? "Could not connect" : "The request failed",
    cause,
    next: "Its logs may say more.",
  };
}

/** The server's message, followed by the reason that some servers put in `data`. */
function readErrorMessage(error: unknown): string {
  const message = getErrorMessage(error).replace(/^(?:MCP error -?\d+: )+/, "");
  const data = isRejection(error) ? (error as { data?: unknown }).data : undefined;
  const reason = stringOr(data) ?? JSON.stringify(data ?? {});

  return reason === "{}" || message.includes(reason) ? message : `${message} ${reason}`;
}
