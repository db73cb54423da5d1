import { hash } from "node:crypto";
import { RELIST_DELAY_MS, relistDelayMs } from "./lifecycle.ts";
import type { Secrets } from "./secrets.ts";
import type { ServerRun } from "./server-run.ts";
import type { ConnectionSetup } from "./setup.ts";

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

  constructor(setup: ConnectionSetup, stopped: AbortSignal) {
    this.#setup = setup;
    this.#stopped = stopped;
  }

  /** Reads the catalog, and reports it if it differs from the last one. */
  async list(run: ServerRun, secrets: Secrets): Promise<void> {
    const catalog = await run.readCatalog(this.#stopped);

    this.#stopped.throwIfAborted();
    this.#listedAt = Date.now();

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

      // If the listing fails, the old catalog stays in use. The protocol log shows the failure.
      this.#refreshing = this.#relist()
        .catch(() => {})
        .finally(() => {
          this.#refreshing = undefined;
        });
    }

    await this.#refreshing;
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
