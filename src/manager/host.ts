import type { TrustHints } from "../config/trust.ts";
import type { Places } from "../files/places.ts";
import type { Ask } from "../model/dialog.ts";

export interface Registered {
  name: string;
  config: unknown;
  extensionPath: string;
}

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

/** What the manager needs from Pi or the terminal. Servers are offered only what the host can do. */
export interface Host {
  places: Places;
  trust(): TrustHints;
  providerToken(provider: string): Promise<string | undefined>;
  /** How this host's user signs in to a server, or to the provider whose token it takes. */
  signInHelp(server: string, provider: string | undefined): string;
  registered?(): Registered[];
  /** Absent when there is no user to ask. */
  ask?: Ask | undefined;
  /** The model that best fits a server's hints. */
  pickModel?(hints: string[]): Model;
  /** Whether the host keeps this tool from the model, as Pi does for `--exclude-tools`. */
  excludes?(server: string, tool: string): Promise<boolean>;
  /** Adds an MCP App's message to the conversation. */
  sendMessage?(server: string, text: string, wake: boolean): void;
  /** In place of the system's browser. */
  openUrl?(url: string): Promise<void>;
  /** In place of Pi's client metadata documents. */
  clientDocuments?(pathSuffix: string): string;
}
