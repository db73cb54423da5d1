import type { Tool, ToolResult } from "../../shared/catalog.ts";
import type { Ask } from "../../shared/dialog.ts";
import type { JsonObject } from "../../shared/json.ts";
import type { RequestOptions, RunningTask } from "../connection/session.ts";

/** Whoever makes a call, with the means to ask their user and to tell them what happens. */
export interface Caller extends RequestOptions {
  /** "user" is someone who runs a tool by hand and has confirmed it. Rules are for everyone else. */
  kind: "model" | "app" | "shell" | "user";
  /** For the Calls view, where the kind doesn't say enough. */
  name?: string | undefined;
  /** Absent when there is nobody to ask. */
  ask?: Ask | undefined;
  /** Identifies the script that makes the call, so that "No to all" can refuse its later calls. */
  script?: string | undefined;
  /** An answer holds for this call alone, since the next may be someone else's. */
  isOneOff?: boolean;
  /** The caller lets the call through only because the server marks the tool read-only. */
  reliesOnReadOnlyMark?: boolean | undefined;
  /** The call has passed every check and question, and goes to its server now. */
  onCleared?(): void;
  /** The caller's own question, for a call that the config allows unasked. */
  confirm?(call: Call): Promise<boolean>;
  /** Shows a notice to the user. */
  onNotice?(text: string): void;
  /** Tells the caller that the server has restarted, and so has lost the state of earlier calls. */
  onRestart?(text: string): void;
}

export interface CallRequest {
  server: string;
  name: string;
  args: JsonObject;
  /** The declaration that the call was written for, if the caller had one. */
  seen?: Tool | undefined;
}

/** A request whose tool has been found. */
export interface Call {
  server: string;
  tool: Tool;
  args: JsonObject;
  caller: Caller;
}

/** A call from the moment that it is asked for. */
export interface CallAttempt {
  request: CallRequest;
  caller: Caller;
  /** Never settles for a call that is refused, or whose server doesn't start. */
  sent: Promise<Call>;
  result: Promise<ToolResult>;
  /** Each is called if the call becomes a task, and then with each new status. */
  taskListeners: ((task: RunningTask) => void)[];
}

export type CallListener = (attempt: CallAttempt) => void;
