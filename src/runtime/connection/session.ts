import type { jsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/types.js";
import * as z from "zod/mini";
import manifest from "../../../package.json" with { type: "json" };
import type { Progress } from "../../shared/catalog.ts";
import type { JsonObject } from "../../shared/json.ts";
import type { Secrets } from "./secrets.ts";

export const CLIENT_INFO = { name: "mcp-manager", version: manifest.version };

export const ANY_RESULT = z.looseObject({});

/** The served client for which a request is made. */
export interface Requester {
  capabilities: JsonObject;
  /** The `_meta` of its request, without the protocol's own keys. */
  meta: JsonObject;
  /** The least severe log messages that a client wants. Undefined if none has said. */
  logLevel: string | undefined;
  /** Puts a server's question to it. */
  request(
    method: string,
    params: JsonObject,
    signal: AbortSignal,
    key: string,
  ): Promise<JsonObject>;
}

/** Only a stateless server says which request a question belongs to, and gives the question a key. */
export interface QuestionOrigin {
  key: string;
  requester: Requester | undefined;
}

/** It exists only on the stateless revision. */
export const TASKS_EXTENSION = "io.modelcontextprotocol/tasks";

/** A call that its server has turned into a task. */
export interface RunningTask {
  /** In the server's words. */
  status: string;
  lifetimeMs: number;
  pollMs: number;
  cancel(): void;
}

export interface RequestOptions {
  /** Called when a call becomes a task, and with each new status. */
  onTask?: ((task: RunningTask) => void) | undefined;
  requester?: Requester | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

/** An open session with a server, on any revision of the protocol. Results are not validated. */
export interface Session {
  capabilities: JsonObject;
  instructions: string | undefined;
  protocol: string;
  version: string | undefined;
  request(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject>;
  /** Absent on the stateless revision, where a server asks for the roots each time. */
  notifyRootsChanged?(): Promise<void>;
  /** Only on the stateless revision, where a server's questions come inside a result. */
  answerQuestions?(questions: JsonObject, options: RequestOptions): Promise<JsonObject>;
  close(): Promise<void>;
}

/** The callbacks and values that a session gets from its owner. */
export interface SessionHooks {
  capabilities: JsonObject;
  /** The secrets to mask in the server's messages. */
  secrets: Secrets;
  onRequest(
    method: string,
    params: JsonObject,
    signal: AbortSignal,
    origin?: QuestionOrigin,
  ): Promise<JsonObject>;
  onNotification(method: string, params: JsonObject): void;
  /** Gets each message as it was sent, with nothing masked. */
  onTraffic(direction: "→" | "←", message: unknown): void;
  onClose(): void;
}

/**
 * A result that doesn't match its tool's output schema is still the server's answer, so nothing is
 * checked.
 */
export const NO_VALIDATION: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};
