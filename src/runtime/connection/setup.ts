import type { ResolveContext } from "../../config/resolve.ts";
import type { ServerConfig } from "../../config/server.ts";
import type { ServerEvent } from "../../config/state.ts";
import type { Catalog } from "../../shared/catalog.ts";
import type { JsonObject } from "../../shared/json.ts";
import type { DescribeLine } from "../server-logs.ts";
import type { LogChannel } from "../store/store.ts";
import type { SessionHooks } from "./session.ts";

/** What a connection needs from the manager, and the callbacks that it reports through. */
export interface ConnectionSetup {
  name: string;
  /** The current config. It changes only in settings that need no restart. */
  config(): ServerConfig;
  scope: ResolveContext;
  /** The client capabilities that we declare to the server. */
  capabilities: JsonObject;
  /** Answers the server's own requests, such as for roots or a form. */
  answer: SessionHooks["onRequest"];
  providerToken(provider: string): Promise<string | undefined>;
  /** The address of the OAuth client metadata document for a callback path. */
  clientDocuments(pathSuffix: string): string;
  /** Tells the user how to sign in from this host. */
  signInHelp: string;
  /** The server's last known catalog. */
  knownCatalog(): Catalog | undefined;
  /** True only in hosts that would start a stopped server again. */
  stopsWhenIdle(): boolean;
  /**
   * Resolves when the previous connection has stopped, so that two copies of a server never
   * overlap.
   */
  previousStop(): Promise<void> | undefined;

  nextAttempt(): number;
  onEvent(event: ServerEvent): void;
  /** `cacheable` is false when the catalog contains a resolved secret. */
  onCatalog(catalog: Catalog, cacheable: boolean): void;
  /**
   * `describe` builds the masked line. It is called only for lines that are kept, so a flood is cheap.
   */
  onLog(channel: LogChannel, describe: DescribeLine): void;
  /** Gets log messages, resource changes and the ends of questions, in a host that forwards them to its own client. */
  onRelayedNotification?: ((method: string, params: JsonObject) => void) | undefined;
  /** Shutdown waits for this work. */
  delayShutdown(work: Promise<unknown>): void;
}
