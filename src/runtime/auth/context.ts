import type { OAuthSettings } from "../../config/schema.ts";
import type { Credentials } from "./credentials.ts";

/** What every OAuth step needs to know about one server. */
export interface OAuthContext {
  credentials: Credentials;
  /** Resolves the secrets among the settings, so it is called only when they are needed. */
  settings(): Promise<OAuthSettings>;
  /** The configured headers, which go to the server's own origin only. */
  headers: Record<string, string>;
  /** The address of the client metadata document for a callback path. */
  clientDocuments(pathSuffix: string): string;
  /** Keeps a value out of logs and errors, should the server echo it. */
  keepSecret(value: string): void;
  /** Shutdown waits for this work: a refresh that the server answered must be saved. */
  keepAlive(work: Promise<unknown>): void;
}
