import { hash } from "node:crypto";
import type { IsSameTool } from "../../shared/catalog.ts";
import { RELIST_DELAY_MS, relistDelayMs } from "./lifecycle.ts";
import type { Secrets } from "./secrets.ts";
import type { ServerRun } from "./server-run.ts";
import type { ConnectionSetup } from "./setup.ts";

/** Calls that come within this time of a listing rely on it, so that a burst of calls costs one listing. */
const RECENT_MS = 1000;

/** Keeps the catalog of one running server current, by listing it again when it changes. */
export class CatalogSync {
  readonly #setup: ConnectionSetup;
  readonly #stopped: AbortSignal;
  /** Lists the catalog again. Undefined until the server is connected. */
  #relist: (() => Promise<void>) | undefined;
  #listedAt = 0;
  #lastDigest: string | undefined;
  /** How many listings in a row were followed at once by `list_changed`. */
  #repeats = 0;
  #isStale = false;
  #timer: NodeJS.Timeout | undefined;
  #refreshing: Promise<void> | undefined;
  /** Why the last refresh failed, if it did. */
  #refreshFailure: { error: unknown } | undefined;
  /** When the server last gave the tools that we have. */
  #confirmedAt = 0;
  #confirming: Promise<void> | undefined;

  constructor(setup: ConnectionSetup, stopped: AbortSignal) {
    this.#setup = setup;
    this.#stopped = stopped;
  }

  /** Reads the catalog, and reports it if it differs from the last one. */
  async list(run: ServerRun, secrets: Secrets): Promise<void> {
    const catalog = await run.readCatalog(this.#stopped);

    this.#stopped.throwIfAborted();
    this.#listedAt = Date.now();
    this.#confirmedAt = this.#listedAt;

    const text = JSON.stringify(catalog);
    const digest = hash("sha256", text);
    if (digest === this.#lastDigest) return;

    const isCacheable = secrets.forDescriptions.redactKnownWords(text) === text;

    this.#setup.onCatalog(catalog, isCacheable);
    this.#lastDigest = digest;
  }

  /** Starts acting on changes, including any that the server announced while it was starting. */
  follow(run: ServerRun, secrets: Secrets): void {
    this.#relist = () => this.list(run, secrets);
    if (this.#isStale) this.refreshSoon();
  }

  refreshSoon(): void {
    this.#isStale = true;
    this.#confirmedAt = 0;
    if (this.#timer) return;

    const followsListing =
      this.#refreshing !== undefined || Date.now() - this.#listedAt < RELIST_DELAY_MS;

    this.#repeats = followsListing ? this.#repeats + 1 : 0;

    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      void this.refreshIfStale();
    }, relistDelayMs(this.#repeats)).unref();
  }

  get isCurrent(): boolean {
    return !this.#isStale && !this.#refreshing;
  }

  async refreshIfStale(): Promise<void> {
    await this.#refreshing;

    if (this.#isStale && this.#relist && !this.#refreshing && !this.#stopped.aborted) {
      this.#isStale = false;
      this.#refreshFailure = undefined;

      // If the listing fails, the old catalog stays in use. The protocol log shows the failure.
      this.#refreshing = this.#relist()
        .catch((error: unknown) => {
          this.#refreshFailure = { error };
        })
        .finally(() => {
          this.#refreshing = undefined;
        });
    }

    await this.#refreshing;
  }

  get wasJustConfirmed(): boolean {
    return Math.abs(Date.now() - this.#confirmedAt) < RECENT_MS;
  }

  /**
   * Makes sure that the catalog has the server's current tools, and rejects if it can't.
   * Silence proves nothing: a remote server can be deployed again without a notification or a new session.
   */
  confirmTools(run: ServerRun, isSame: IsSameTool): Promise<void> {
    this.#confirming ??= this.#confirmTools(run, isSame).finally(() => {
      this.#confirming = undefined;
    });

    return this.#confirming;
  }

  async #confirmTools(run: ServerRun, isSame: IsSameTool): Promise<void> {
    if (this.isCurrent && (await run.listsSameTools(isSame, this.#stopped))) {
      this.#confirmedAt = Date.now();
      return;
    }

    await this.refreshNow();
    if (this.#refreshFailure) throw this.#refreshFailure.error;
  }

  /**
   * Reports the catalog even if it is unchanged, because a sign-out may have dropped the stored
   * one.
   */
  refreshNow(): Promise<void> {
    this.#isStale = true;
    this.#lastDigest = undefined;

    return this.refreshIfStale();
  }
}
