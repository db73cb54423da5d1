import type { OAuthSettings } from "../../config/schema.ts";
import type { Credentials } from "./credentials.ts";

/** What every OAuth step needs to know about one server. */
export interface OAuthContext {
  credentials: Credentials;
  /** Resolves the secrets in the settings. That may run a command, so call it only when needed. */
  settings(): Promise<OAuthSettings>;
  /** The configured headers, which go to the server's own origin only. */
  headers: Record<string, string>;
  /** The address of the client metadata document for a callback path. */
  clientDocuments(pathSuffix: string): string;
  /** Keeps a value out of logs and errors, in case the server repeats it. */
  maskSecret(value: string): void;
  /**
   * Makes shutdown wait for `work`. New tokens must be saved, because the old ones may no longer
   * work.
   */
  delayShutdown(work: Promise<unknown>): void;
}
