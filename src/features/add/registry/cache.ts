import { join } from "node:path";
import { isFresh, type Listing, parseRegistryListing } from "../../../config/registry-listing.ts";
import type { Places } from "../../../shared/files/places.ts";
import { readOwnJson } from "../../../shared/files/read.ts";
import { writeOwnJson } from "../../../shared/files/write.ts";
import { arrayOr, fingerprint, objectOr } from "../../../shared/json.ts";

const VERSION = 1;
const LIFETIME_MS = 30 * 24 * 60 * 60 * 1000;
const MAX_LISTINGS = 3000;

/** A term that the registry has answered. */
interface Search {
  term: string;
  /** When the search began. */
  at: number;
  /** All of its pages were read. */
  isWhole: boolean;
}

/** The newest version of each entry that one registry has returned. If the file is lost, we only ask again. */
export class RegistryCache {
  readonly #path: string;
  /** Oldest first. */
  readonly #listings = new Map<string, Listing>();
  #searches: Search[] = [];

  constructor({ dataDir }: Places, registry: string) {
    this.#path = join(dataDir, "registry", `${fingerprint(registry)}.json`);

    const { version, searches, listings } = objectOr(readOwnJson(this.#path));
    if (version !== VERSION) return;

    for (const { file, at } of arrayOr(listings).map(objectOr)) {
      const listing = parseRegistryListing(file, Number(at));
      if (listing && Date.now() - listing.at < LIFETIME_MS) this.add(listing);
    }

    this.#searches = arrayOr(searches)
      .map(objectOr)
      .map(({ term, at, isWhole }) => ({ term: String(term), at: Number(at), isWhole: !!isWhole }));
  }

  get listings(): Listing[] {
    return [...this.#listings.values()];
  }

  findListing(name: string): Listing | undefined {
    return this.#listings.get(name);
  }

  /** A fresh search that answers `term`. A complete one for "post" also answers "postgres". */
  findSearch(term: string): Search | undefined {
    return this.#searches.find(
      (search) =>
        isFresh(search) && (search.isWhole ? term.includes(search.term) : term === search.term),
    );
  }

  add(listing: Listing): void {
    this.remove(listing.name);
    this.#listings.set(listing.name, listing);
  }

  remove(name: string): void {
    this.#listings.delete(name);
  }

  recordSearch(search: Search): void {
    this.#searches = [search, ...this.#searches.filter(isFresh)];
    if (!search.isWhole) return;

    // A matching entry that a complete search didn't return has been deleted from the registry.
    for (const { name, at } of this.listings)
      if (at < search.at && name.toLowerCase().includes(search.term)) this.remove(name);
  }

  async save(): Promise<void> {
    const { listings } = this;

    // A search that is older than a dropped listing may no longer have all its results here.
    const lastDroppedAt = listings.at(-MAX_LISTINGS - 1)?.at ?? 0;

    await writeOwnJson(this.#path, {
      version: VERSION,
      searches: this.#searches.filter(({ at }) => at > lastDroppedAt),
      listings: listings.slice(-MAX_LISTINGS).map(({ file, at }) => ({ file, at })),
    }).catch(() => {});
  }
}
