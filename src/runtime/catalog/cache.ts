import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Catalog } from "../../shared/catalog.ts";
import type { Places } from "../../shared/files/places.ts";
import { prune } from "../../shared/files/prune.ts";
import { readOwnJson } from "../../shared/files/read.ts";
import { writeOwnJson } from "../../shared/files/write.ts";
import type { JsonObject } from "../../shared/json.ts";
import { arrayOr, fingerprint, isObject, objectOr } from "../../shared/json.ts";

const VERSION = 1;
const MOST_DIGESTS = 50;
const LIFETIME_MS = 7 * 24 * 60 * 60 * 1000;

/** Checked by hand, since this runs on every tool at every start of Pi. */
function isCatalog(value: unknown): value is Catalog {
  const { tools, prompts, capabilities, warnings } = objectOr(value);
  const all = (list: unknown, isSound: (item: Record<string, unknown>) => boolean): boolean =>
    Array.isArray(list) &&
    arrayOr(list).every((item) => isObject(item) && typeof item.name === "string" && isSound(item));
  return (
    all(
      tools,
      (tool) =>
        isObject(tool.inputSchema) &&
        typeof tool.tokens === "number" &&
        !Object.values(tool).includes(null),
    ) &&
    all(prompts, (prompt) => all(prompt.arguments, () => true)) &&
    isObject(capabilities) &&
    Array.isArray(warnings)
  );
}

/** Names one cached list. */
export interface CacheKey {
  /** The server as this host, in this folder, connects to it. */
  list: string;
  /** Its entry, whoever connects. Hosts get different lists from one server, but a change concerns them all. */
  server: string;
}

const digestOf = ({ tools }: Catalog): string => fingerprint(tools.map((tool) => tool.fingerprint));

/** Files are replaced whole, so that processes need no lock to share them. */
export class CatalogCache {
  readonly #lists: string;
  /** For each server, the digests of the lists that it has given since it was last seen to change. */
  readonly #current: string;
  readonly #turns = new Map<string, Promise<void>>();
  /** The digest of each list as this host last read or wrote it. */
  readonly #lastKnown = new Map<string, string>();
  #pruned = false;

  constructor({ dataDir }: Places) {
    this.#lists = join(dataDir, "cache");
    this.#current = join(dataDir, "current");
  }

  #saved({ list }: CacheKey): Catalog | undefined {
    const { version, savedAt, catalog } = objectOr(readOwnJson(join(this.#lists, `${list}.json`)));
    const isFresh =
      version === VERSION &&
      typeof savedAt === "number" &&
      Math.abs(Date.now() - savedAt) < LIFETIME_MS;
    return isFresh && isCatalog(catalog) ? catalog : undefined;
  }

  #digests({ server }: CacheKey): unknown[] | undefined {
    const { version, digests } = objectOr(readOwnJson(join(this.#current, `${server}.json`)));
    return version === VERSION ? arrayOr(digests) : undefined;
  }

  #setDigests({ server }: CacheKey, digests: unknown[]): Promise<void> {
    const kept = [...new Set(digests)].slice(-MOST_DIGESTS);
    return writeOwnJson(join(this.#current, `${server}.json`), { version: VERSION, digests: kept });
  }

  read(key: CacheKey): Catalog | undefined {
    const catalog = this.#saved(key);
    if (!catalog) return undefined;
    const digest = digestOf(catalog);
    this.#lastKnown.set(key.list, digest);
    return this.#digests(key)?.includes(digest) === false ? undefined : catalog;
  }

  /** A list that no host has seen before outdates all the others. `isCacheable` is false when it holds a secret. */
  write(key: CacheKey, catalog: Catalog, isCacheable: boolean): Promise<void> {
    return this.#inTurn(key, async () => {
      const [digest, known = []] = [digestOf(catalog), this.#digests(key)];
      const before = this.#lastKnown.get(key.list);
      this.#lastKnown.set(key.list, digest);
      const isNews = digest !== before && !known.includes(digest);
      await this.#setDigests(key, [
        ...(isNews ? [] : known.filter((each) => each !== before)),
        digest,
      ]);
      const path = join(this.#lists, `${key.list}.json`);
      await (isCacheable
        ? writeOwnJson(path, { version: VERSION, savedAt: Date.now(), catalog })
        : rm(path));
      await this.#prune();
    });
  }

  #resourcesPath({ list }: CacheKey): string {
    return join(this.#lists, `${list}.resources.json`);
  }

  /** They last only as long as the server's tools are on record, so they end with a sign-in too. */
  readResources(key: CacheKey): JsonObject | undefined {
    const { version, savedAt, lists } = objectOr(readOwnJson(this.#resourcesPath(key)));
    const isFresh = version === VERSION && Math.abs(Date.now() - Number(savedAt)) < LIFETIME_MS;
    return isFresh && this.read(key) ? objectOr(lists) : undefined;
  }

  writeResources(key: CacheKey, lists: JsonObject): Promise<void> {
    return this.#inTurn(key, () =>
      writeOwnJson(this.#resourcesPath(key), { version: VERSION, savedAt: Date.now(), lists }),
    );
  }

  /** Ends every host's list of this server. */
  forget(key: CacheKey): Promise<void> {
    return this.#inTurn(key, async () => {
      await this.#setDigests(key, []);
      await rm(this.#resourcesPath(key), { force: true });
      await rm(join(this.#lists, `${key.list}.json`));
    });
  }

  /** A cache that can't be written only costs a start, so this never fails. */
  #inTurn({ server }: CacheKey, work: () => Promise<void>): Promise<void> {
    const turn = (this.#turns.get(server) ?? Promise.resolve()).then(work).catch(() => {});
    this.#turns.set(server, turn);
    return turn;
  }

  async #prune(): Promise<void> {
    if (this.#pruned) return;
    this.#pruned = true;
    for (const folder of [this.#lists, this.#current]) await prune(folder, LIFETIME_MS);
  }
}

/** Deletes the lists that hold any of these values, which may have been cached before they were known as secrets. */
export async function forgetCachedWith({ dataDir }: Places, values: string[]): Promise<void> {
  const folder = join(dataDir, "cache");
  const forms = values.map((value) => JSON.stringify(value).slice(1, -1));
  for (const name of forms.length > 0 ? await readdir(folder).catch(() => []) : []) {
    const text = await readFile(join(folder, name), "utf8").catch(() => "");
    if (forms.some((form) => text.includes(form))) await rm(join(folder, name), { force: true });
  }
}
