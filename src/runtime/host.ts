import type { RegisteredServer } from "../config/registered.ts";
import type { Definition } from "../config/server.ts";
import type { TrustHints } from "../config/trust.ts";
import type { ToolResult } from "../shared/catalog.ts";
import type { Ask } from "../shared/dialog.ts";
import type { Places } from "../shared/files/places.ts";
import type { JsonObject } from "../shared/json.ts";
import type { QuestionOrigin } from "./connection/session.ts";

export interface SamplingRequest {
  systemPrompt: string | undefined;
  messages: { role: "user" | "assistant"; content: SamplingBlock[] }[];
  maxTokens: number;
  temperature: number | undefined;
}

export type SamplingBlock =
  { type: "text"; text: string } | { type: "image"; data: string; mimeType: string };

export interface Model {
  name: string;
  complete(
    server: string,
    request: SamplingRequest,
    signal: AbortSignal,
  ): Promise<{ text: string; stopReason: string }>;
}

/** Applies the host's own checks to calls that it doesn't see, such as those through the gateway. */
export interface HostCallHooks {
  /** Whether the host keeps this tool from the model, as Pi does for `--exclude-tools`. */
  excludesTool(server: string, tool: string): Promise<boolean>;
  /**
   * Runs `send` if the host's permission hooks allow the call, and throws if they don't.
   * Resolves to undefined when the host can't run its hooks now.
   */
  runWithHooks(
    server: string,
    tool: string,
    args: JsonObject,
    send: (args: JsonObject) => Promise<ToolResult>,
  ): Promise<ToolResult | undefined>;
}

/** Forwards the requests and notifications of servers to the host's own clients. */
export interface Relay {
  /** What those clients can do. */
  capabilities: JsonObject;
  request(
    server: string,
    method: string,
    params: JsonObject,
    signal: AbortSignal,
    origin: QuestionOrigin | undefined,
  ): Promise<JsonObject>;
  /** Forwards log messages, with secrets masked, and notifications about resources and questions. */
  notify(server: string, method: string, params: JsonObject): void;
}

/** A host's own restrictions on the servers that it doesn't omit. */
export interface HostRules {
  restrictServers(servers: Definition[], places: Places): Definition[];
  /** Whether their files have changed since `restrictServers` read them. */
  haveChanged(): boolean;
}

/** What the manager needs from Pi or the terminal. Servers are offered only what the host can do. */
export interface Host {
  /** Recorded with each failure, so that the user can later see where it happened. */
  name: string;
  places: Places;
  trust(): TrustHints;
  providerToken(provider: string): Promise<string | undefined>;
  /** How this host's user signs in to a server, or to the provider whose token it takes. */
  describeHowToSignIn(server: string, provider: string | undefined): string;
  /** The servers that extensions have registered. */
  registered?(): RegisteredServer[];
  /** Absent when there is no user to ask. */
  ask?: Ask | undefined;
  /** The model that best fits a server's hints. */
  pickModel?(hints: string[]): Model;
  hooks?: HostCallHooks;
  relay?: Relay;
  /** True for a server that this host must not run. */
  omits?(server: Definition): boolean;
  rules?: HostRules;
  /** Adds an MCP App's message to the conversation. */
  sendMessage?(server: string, text: string, wake: boolean): void;
  /** Opens a URL. Without this, the system's browser is used. */
  openUrl?(url: string): Promise<void>;
  /** The URL of an OAuth client metadata document. Without this, Pi's documents are used. */
  clientDocuments?(pathSuffix: string): string;
}
