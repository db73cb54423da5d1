import type { Scope } from "../../config/resolve.ts";
import type { ServerConfig } from "../../config/server.ts";
import type { ServerEvent } from "../../config/state.ts";
import type { Catalog } from "../../shared/catalog.ts";
import type { JsonObject } from "../../shared/json.ts";
import type { Exchange, LogChannel } from "../store/store.ts";
import type { SessionHooks } from "./session.ts";

/** What a connection needs from the manager, and how it reports back. */
export interface Setup {
  name: string;
  /** The current config. Only settings that need no restart ever differ between calls. */
  config(): ServerConfig;
  scope: Scope;
  /** What we tell the server that we can do. */
  capabilities: JsonObject;
  answer: SessionHooks["onRequest"];
  providerToken(provider: string): Promise<string | undefined>;
  clientDocuments(pathSuffix: string): string;
  /** How this host's user signs in. */
  signInHelp: string;
  /** What it offered when it was last listed. */
  known(): Catalog | undefined;
  /** Servers stop when idle only where something would start them again. */
  stopsWhenIdle(): boolean;
  /** The end of the connection that this one replaces. Two copies of a server never overlap. */
  predecessor(): Promise<void> | undefined;

  nextAttempt(): number;
  onEvent(event: ServerEvent): void;
  /** `cacheable` is false when it holds a resolved secret. */
  onCatalog(catalog: Catalog, cacheable: boolean): void;
  /** The text is masked. It is made only if the line is kept, so a flood is cheap. */
  onLog(channel: LogChannel, text: () => string, exchange?: Exchange): void;
  /** Its log messages and its news of resources, for a host that passes them on. */
  onNews?: ((method: string, params: JsonObject) => void) | undefined;
  /** Shutdown waits for this work. */
  keepAlive(work: Promise<unknown>): void;
}
