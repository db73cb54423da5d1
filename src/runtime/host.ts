import type { RegisteredServer } from "../config/registered.ts";
import type { Definition } from "../config/server.ts";
import type { TrustHints } from "../config/trust.ts";
import type { ToolResult } from "../shared/catalog.ts";
import type { Ask } from "../shared/dialog.ts";
import type { Places } from "../shared/files/places.ts";
import type { JsonObject } from "../shared/json.ts";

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

/** The checks that the host makes on a model's calls, for calls that come by another way. */
export interface Hooks {
  /** Whether the host keeps this tool from the model, as Pi does for `--exclude-tools`. */
  excludes(server: string, tool: string): Promise<boolean>;
  /** Runs `send` if the host's permission hooks let the call pass, and else throws. Undefined when it can't run them now. */
  around(
    server: string,
    tool: string,
    args: JsonObject,
    send: (args: JsonObject) => Promise<ToolResult>,
  ): Promise<ToolResult | undefined>;
}

/** Passes what servers ask and say on to the host's own clients. */
export interface Relay {
  /** What those clients can do. */
  capabilities: JsonObject;
  request(
    server: string,
    method: string,
    params: JsonObject,
    signal: AbortSignal,
  ): Promise<JsonObject>;
  /** Log messages, which are masked, and news of resources. */
  notify(server: string, method: string, params: JsonObject): void;
}

/** What the manager needs from Pi or the terminal. Servers are offered only what the host can do. */
export interface Host {
  /** Says where a failure happened, to whoever reads of it later. */
  name: string;
  places: Places;
  trust(): TrustHints;
  providerToken(provider: string): Promise<string | undefined>;
  /** How this host's user signs in to a server, or to the provider whose token it takes. */
  signInHelp(server: string, provider: string | undefined): string;
  registered?(): RegisteredServer[];
  /** Absent when there is no user to ask. */
  ask?: Ask | undefined;
  /** The model that best fits a server's hints. */
  pickModel?(hints: string[]): Model;
  hooks?: Hooks;
  relay?: Relay;
  /** Servers that are not this host's to run. */
  omits?(server: Definition): boolean;
  /** The rest, with the restrictions that this host adds. */
  narrows?(servers: Definition[]): Definition[];
  /** Adds an MCP App's message to the conversation. */
  sendMessage?(server: string, text: string, wake: boolean): void;
  /** In place of the system's browser. */
  openUrl?(url: string): Promise<void>;
  /** In place of Pi's client metadata documents. */
  clientDocuments?(pathSuffix: string): string;
}
