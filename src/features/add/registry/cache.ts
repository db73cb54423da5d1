import { join } from "node:path";
import { isFresh, type Listing, listingOf } from "../../../config/registry-listing.ts";
import type { Places } from "../../../shared/files/places.ts";
import { readOwnJson } from "../../../shared/files/read.ts";
import { writeOwnJson } from "../../../shared/files/write.ts";
import { arrayOr, fingerprint, objectOr } from "../../../shared/json.ts";

const VERSION = 1;
const LIFETIME_MS = 30 * 24 * 60 * 60 * 1000;
const MOST_LISTINGS = 3000;

/** A term that the registry has answered. */
interface Search {
  term: string;
  at: number;
  /** All of its pages were read. */
  isWhole: boolean;
}

/** The newest version of each entry that one registry has shown. Losing it only costs requests. */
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
      const listing = listingOf(file, Number(at));
      if (listing && Date.now() - listing.at < LIFETIME_MS) this.add(listing);
    }
    this.#searches = arrayOr(searches)
      .map(objectOr)
      .map(({ term, at, isWhole }) => ({ term: String(term), at: Number(at), isWhole: !!isWhole }));
  }

  get listings(): Listing[] {
    return [...this.#listings.values()];
  }

  named(name: string): Listing | undefined {
    return this.#listings.get(name);
  }

  /** All the names with "post" include all those with "postgres". */
  answering(term: string): Search | undefined {
    return this.#searches.find(
      (search) =>
        isFresh(search) && (search.isWhole ? term.includes(search.term) : term === search.term),
    );
  }

  add(listing: Listing): void {
    this.forget(listing.name);
    this.#listings.set(listing.name, listing);
  }

  forget(name: string): void {
    this.#listings.delete(name);
  }

  /** `at` is when the search began. What a whole answer has not named since then was deleted. */
  answered(search: Search): void {
    this.#searches = [search, ...this.#searches.filter(isFresh)];
    for (const { name, at } of search.isWhole ? this.listings : [])
      if (at < search.at && name.toLowerCase().includes(search.term)) this.forget(name);
  }

  async save(): Promise<void> {
    const all = this.listings;
    const lastDropped = all.at(-MOST_LISTINGS - 1)?.at ?? 0;
    await writeOwnJson(this.#path, {
      version: VERSION,
      searches: this.#searches.filter(({ at }) => at > lastDropped),
      listings: all.slice(-MOST_LISTINGS).map(({ file, at }) => ({ file, at })),
    }).catch(() => {});
  }
}
