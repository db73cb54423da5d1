import type { Problem } from "../shared/problem.ts";
import type { Tone } from "../shared/text.ts";
import type { Input } from "./inputs.ts";

export const SIGN_IN_STEPS = ["discover", "register", "authorize", "exchange"] as const;
export type SignInStep = (typeof SIGN_IN_STEPS)[number];

export const SIGN_IN_LABELS: Record<SignInStep, string> = {
  discover: "Find the authorization server",
  register: "Identify this client",
  authorize: "Approve in the browser",
  exchange: "Get the tokens",
};

/** Why a valid server may not start. "held" ends when a file is fixed, and "waiting" when the user approves it. */
export interface Hold {
  kind: "held" | "waiting" | "needs-key" | "needs-value";
  problem: Problem;
  /** The variables that it needs. */
  missing?: Input[];
}

/** The server is off for this session only. "outside" means that it is not in the chosen profile. */
export type LeftOut = { kind: "outside"; profile: string } | { kind: "paused" };

export type ServerState =
  | LeftOut
  | { kind: "disabled" }
  | { kind: "untrusted" }
  | { kind: "invalid"; problem: Problem }
  | Hold
  | { kind: "idle" }
  | { kind: "connecting"; since: number; isInstalling?: boolean }
  | { kind: "connected" }
  | { kind: "needs-auth"; problem: Problem }
  | { kind: "signing-in"; step: SignInStep; url?: string | undefined }
  | { kind: "failed"; problem: Problem };

/** A server leaves these states only after an edit or a decision by the user, never after a connection event. */
const STOPPED = [
  "disabled",
  "untrusted",
  "invalid",
  "held",
  "waiting",
  "needs-key",
  "needs-value",
  "outside",
  "paused",
] as const;

/** An event holds the state that a connection attempt has reached. */
export interface ServerEvent {
  attempt: number;
  state: Exclude<ServerState, { kind: (typeof STOPPED)[number] }>;
}

interface Status {
  state: ServerState;
  attempt: number;
}

export function computeNextStatus(current: Status, event: ServerEvent): Status {
  if (STOPPED.some((kind) => kind === current.state.kind)) return current;
  if (event.attempt < current.attempt) return current;

  // Success counts only for the attempt that is under way.
  const isCurrentAttempt = current.state.kind === "connecting" && event.attempt === current.attempt;

  return event.state.kind === "connected" && !isCurrentAttempt ? current : event;
}

export const getStateProblem = (state: ServerState): Problem | undefined =>
  "problem" in state ? state.problem : undefined;

/** Each state has a symbol and a word, so that colour is never the only sign. */
export const STATE_STYLES: Record<
  ServerState["kind"],
  { symbol: string; word: string; tone: Tone; needsUser?: true }
> = {
  failed: { symbol: "✗", word: "failed", tone: "bad", needsUser: true },
  invalid: { symbol: "✗", word: "invalid", tone: "bad", needsUser: true },
  held: { symbol: "✗", word: "held", tone: "bad", needsUser: true },
  waiting: { symbol: "?", word: "waiting", tone: "warn", needsUser: true },
  "needs-key": { symbol: "!", word: "needs a key", tone: "warn", needsUser: true },
  "needs-value": { symbol: "!", word: "needs a value", tone: "warn", needsUser: true },
  "needs-auth": { symbol: "!", word: "sign in", tone: "warn", needsUser: true },
  untrusted: { symbol: "?", word: "untrusted", tone: "warn", needsUser: true },
  "signing-in": { symbol: "…", word: "signing in", tone: "accent" },
  connecting: { symbol: "…", word: "connecting", tone: "accent" },
  connected: { symbol: "●", word: "connected", tone: "good" },
  idle: { symbol: "◌", word: "idle", tone: "dim" },
  paused: { symbol: "○", word: "paused", tone: "dim" },
  outside: { symbol: "○", word: "not in profile", tone: "dim" },
  disabled: { symbol: "○", word: "disabled", tone: "dim" },
};

export const describeLeftOut = (state: LeftOut): string =>
  state.kind === "paused" ? "paused for this session" : `outside the profile ${state.profile}`;

export const isInstalling = (state: ServerState | undefined): boolean =>
  state?.kind === "connecting" && state.isInstalling === true;

export const getStateWord = (state: ServerState): string =>
  isInstalling(state) ? "installing" : STATE_STYLES[state.kind].word;
