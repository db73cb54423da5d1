// A client for the MCP Registry's API, v0.1. It makes no request unless the user asks for one.
import {
  type Listing,
  listRegistryTerms,
  parseRegistryListing,
  type RegistryResults,
} from "../../../config/registry-listing.ts";
import { buildGalleryUrl } from "../../../config/release.ts";
import type { Places } from "../../../shared/files/places.ts";
import { objectOr, stringOr } from "../../../shared/json.ts";
import { Failure, type Problem, toProblem } from "../../../shared/problem.ts";
import { isWebUrl } from "../../../shared/url.ts";
import { RegistryCache } from "./cache.ts";
import { createBadAnswerFailure, getJson } from "./requests.ts";

const OFFICIAL_REGISTRY = "https://registry.modelcontextprotocol.io";
/** Users of the official registry report answers that take 25 s. */
const TIMEOUT_MS = 40_000;
const PAGE_SIZE = 100;
const MAX_PAGES = 5;

/** People paste the address with or without the API's own path. */
export function normalizeRegistryAddress(setting: string = OFFICIAL_REGISTRY): string {
  const url = isWebUrl(setting.trim()) ? new URL(setting.trim()) : undefined;
  if (!url || url.username || url.password || url.search)
    throw new Failure(
      '"settings.registry" is not a plain http or https address',
      "Write it as https://host/path, with no password or query.",
    );

  return url.origin + url.pathname.replace(/(?:\/v0(?:\.1)?(?:\/servers)?)?\/*$/, "");
}

export class Registry {
  readonly address: string;
  readonly #cache: RegistryCache;
  readonly #timeoutMs: number;

  constructor(places: Places, address: string, timeoutMs: number = TIMEOUT_MS) {
    this.address = address;
    this.#cache = new RegistryCache(places, address);
    this.#timeoutMs = timeoutMs;
  }

  /** Whether the cache answers the query, so that a search makes no request. */
  isQueryCached(query: string): boolean {
    return listRegistryTerms(query).every((term) => this.#cache.findSearch(term));
  }

  /** The listings in the cache. This makes no request. */
  getCachedResults(query: string): RegistryResults {
    const isPartial = listRegistryTerms(query).some(
      (term) => this.#cache.findSearch(term)?.isWhole === false,
    );

    return { listings: this.#cache.listings, isPartial };
  }

  /** Rejects only when `signal` aborts. `onPage` is called as each part of the answer comes. */
  async search(query: string, signal: AbortSignal, onPage?: () => void): Promise<RegistryResults> {
    const terms = listRegistryTerms(query).filter((term) => !this.#cache.findSearch(term));

    try {
      for (const term of terms) await this.#readAllPages(term, signal, onPage);

      return this.getCachedResults(query);
    } catch (error) {
      signal.throwIfAborted();

      return { ...this.getCachedResults(query), problem: toProblem(error) };
    } finally {
      if (terms.length > 0) await this.#cache.save();
    }
  }

  async #readAllPages(term: string, signal: AbortSignal, onPage?: () => void): Promise<void> {
    const at = Date.now();
    let cursor: string | undefined;

    for (let page = 0; page < MAX_PAGES && (page === 0 || cursor); page++) {
      cursor = await this.#readPage(term, cursor, signal);
      onPage?.();
    }

    // Matches come in name order, and "github" is in most names, so the best may be on a page that
    // we didn't read. Ask for the term as a publisher, and as the start of a server's name.
    if (cursor && !/[./]/.test(term)) {
      for (const narrowerTerm of [`.${term}/`, `/${term}`]) {
        await this.#readPage(narrowerTerm, undefined, signal);
        onPage?.();
      }
    }

    this.#cache.recordSearch({ term, at, isWhole: !cursor });
  }

  /** Returns the cursor of the next page. */
  async #readPage(
    search: string,
    cursor: string | undefined,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const url = new URL(`${this.address}/v0.1/servers`);
    url.search = String(new URLSearchParams({ search, version: "latest", limit: `${PAGE_SIZE}` }));
    if (cursor) url.searchParams.set("cursor", cursor);

    const { servers, metadata } = (await getJson(url, this.#timeoutMs, signal)) ?? {};
    if (!Array.isArray(servers)) throw createBadAnswerFailure(url);

    const listings = servers.flatMap((entry) => parseRegistryListing(entry, Date.now()) ?? []);
    if (listings.length === 0 && servers.length > 0) throw createBadAnswerFailure(url);

    for (const listing of listings) this.#cache.add(listing);

    return stringOr(objectOr(metadata).nextCursor) || undefined;
  }

  /** Undefined when the registry has no such entry. */
  async fetchVersion(
    name: string,
    version: string,
    signal: AbortSignal,
  ): Promise<Listing | undefined> {
    const path = `${buildGalleryUrl(this.address, name)}/versions/${encodeURIComponent(version)}`;
    const url = new URL(`${path}?include_deleted=true`);

    const answer = await getJson(url, this.#timeoutMs, signal);
    if (!answer) return undefined;

    const listing = parseRegistryListing(answer, Date.now());
    if (listing?.name !== name) throw createBadAnswerFailure(url);

    return listing;
  }

  /** With a `problem`, the registry could not be asked, and the listing is from the cache. */
  async fetchLatest(
    name: string,
    signal: AbortSignal,
  ): Promise<{ listing: Listing; problem?: Problem }> {
    let listing: Listing | undefined;

    try {
      listing = await this.fetchVersion(name, "latest", signal);
    } catch (error) {
      const cached = this.#cache.findListing(name);
      if (!cached || signal.aborted) throw error;

      return { listing: cached, problem: toProblem(error) };
    }

    if (listing) this.#cache.add(listing);
    else this.#cache.remove(name);
    await this.#cache.save();

    if (listing) return { listing };

    throw new Failure(`The registry has no ${name}`, "Look for it with `mcp-manager search`.");
  }
}
