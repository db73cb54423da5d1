// Saves each server's tools and prompts, so that they can be offered before the server starts.
import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Catalog } from "../../shared/catalog.ts";
import type { Places } from "../../shared/files/places.ts";
import { deleteOldFiles } from "../../shared/files/prune.ts";
import { readOwnJson } from "../../shared/files/read.ts";
import { writeOwnJson } from "../../shared/files/write.ts";
import type { JsonObject } from "../../shared/json.ts";
import { arrayOr, fingerprint, isObject, objectOr } from "../../shared/json.ts";

const VERSION = 1;
const MAX_DIGESTS = 50;
const LIFETIME_MS = 7 * 24 * 60 * 60 * 1000;

function isNamedList(list: unknown, isValid: (item: JsonObject) => boolean = () => true): boolean {
  if (!Array.isArray(list)) return false;

  return list.every((item) => isObject(item) && typeof item.name === "string" && isValid(item));
}

const isCachedTool = (tool: JsonObject): boolean =>
  isObject(tool.inputSchema) &&
  typeof tool.tokens === "number" &&
  !Object.values(tool).includes(null);

/** A schema library would be too slow here: this runs on every tool at every start of Pi. */
function isCatalog(value: unknown): value is Catalog {
  const { tools, prompts, skills = [], capabilities, warnings } = objectOr(value);

  return (
    isNamedList(tools, isCachedTool) &&
    isNamedList(prompts, (prompt) => isNamedList(prompt.arguments)) &&
    isNamedList(skills, (skill) => isObject(skill.frontmatter) && Boolean(skill.resources)) &&
    isObject(capabilities) &&
    Array.isArray(warnings)
  );
}

/** Undefined if the file is missing, too old, or in another format. */
function readFreshFile(path: string): JsonObject | undefined {
  const file = objectOr(readOwnJson(path));
  if (file.version !== VERSION || typeof file.savedAt !== "number") return undefined;

  return Math.abs(Date.now() - file.savedAt) < LIFETIME_MS ? file : undefined;
}

/** Names one cached list. */
export interface CacheKey {
  /** Identifies the server together with this host and working folder. */
  list: string;
  /** Identifies only its entry. Hosts get different lists from one server, but when the server changes, all are out of date. */
  server: string;
}

/** Covers the parts of a catalog whose change the store must know about. */
export function fingerprintCatalog(catalog: Catalog): string {
  const { tools, prompts, instructions, capabilities, warnings, signedIn, version } = catalog;
  const toolFingerprints = tools.map((tool) => tool.fingerprint);

  return fingerprint([
    toolFingerprints,
    prompts,
    catalog.skills,
    instructions,
    capabilities,
    warnings,
    signedIn,
    version,
  ]);
}

const computeDigest = ({ tools, skills = [] }: Catalog): string =>
  fingerprint([...tools.map((tool) => tool.fingerprint), ...skills]);

/** Files are replaced whole, so that processes need no lock to share them. */
export class CatalogCache {
  readonly #listsFolder: string;
  /** Holds, for each server, the digests of the lists that it has given since it last changed. */
  readonly #digestsFolder: string;
  /** The last write that was queued for each server. */
  readonly #lastWrites = new Map<string, Promise<void>>();
  /** The digest of each list as this host last read or wrote it. */
  readonly #lastDigests = new Map<string, string>();
  #hasPruned = false;

  constructor({ dataDir }: Places) {
    this.#listsFolder = join(dataDir, "cache");
    this.#digestsFolder = join(dataDir, "current");
  }

  read(key: CacheKey): Catalog | undefined {
    const catalog = readFreshFile(this.#getListPath(key))?.catalog;
    if (!isCatalog(catalog)) return undefined;

    const digest = computeDigest(catalog);
    this.#lastDigests.set(key.list, digest);

    const currentDigests = this.#readDigests(key);
    const isOutdated = currentDigests !== undefined && !currentDigests.includes(digest);

    return isOutdated ? undefined : catalog;
  }

  /** `isCacheable` is false when the catalog holds a secret. */
  write(key: CacheKey, catalog: Catalog, isCacheable: boolean): Promise<void> {
    return this.#queueWrite(key, async () => {
      await this.#markCurrent(key, computeDigest(catalog));

      const path = this.#getListPath(key);
      if (isCacheable) await writeOwnJson(path, { version: VERSION, savedAt: Date.now(), catalog });
      else await rm(path);

      await this.#pruneOnce();
    });
  }

  /** Resources are valid only while the server's cached tools are. So a sign-in, which drops the tools, drops them too. */
  readResources(key: CacheKey): JsonObject | undefined {
    const file = readFreshFile(this.#getResourcesPath(key));

    return file && this.read(key) ? objectOr(file.lists) : undefined;
  }

  writeResources(key: CacheKey, lists: JsonObject): Promise<void> {
    return this.#queueWrite(key, () =>
      writeOwnJson(this.#getResourcesPath(key), { version: VERSION, savedAt: Date.now(), lists }),
    );
  }

  /** Makes every host's list of this server out of date. */
  forget(key: CacheKey): Promise<void> {
    return this.#queueWrite(key, async () => {
      await this.#writeDigests(key, []);
      await rm(this.#getResourcesPath(key), { force: true });
      await rm(this.#getListPath(key));
    });
  }

  /** A list that no host has seen before means that the server changed, so the other hosts' lists are out of date. */
  #markCurrent(key: CacheKey, digest: string): Promise<void> {
    const currentDigests = this.#readDigests(key) ?? [];
    const previous = this.#lastDigests.get(key.list);
    this.#lastDigests.set(key.list, digest);

    const hasServerChanged = digest !== previous && !currentDigests.includes(digest);
    const stillCurrent = hasServerChanged
      ? []
      : currentDigests.filter((other) => other !== previous);

    return this.#writeDigests(key, [...stillCurrent, digest]);
  }

  #readDigests(key: CacheKey): unknown[] | undefined {
    const { version, digests } = objectOr(readOwnJson(this.#getDigestsPath(key)));

    return version === VERSION ? arrayOr(digests) : undefined;
  }

  #writeDigests(key: CacheKey, digests: unknown[]): Promise<void> {
    const newest = [...new Set(digests)].slice(-MAX_DIGESTS);

    return writeOwnJson(this.#getDigestsPath(key), { version: VERSION, digests: newest });
  }

  #getListPath({ list }: CacheKey): string {
    return join(this.#listsFolder, `${list}.json`);
  }

  #getResourcesPath({ list }: CacheKey): string {
    return join(this.#listsFolder, `${list}.resources.json`);
  }

  #getDigestsPath({ server }: CacheKey): string {
    return join(this.#digestsFolder, `${server}.json`);
  }

  /** Runs one server's writes in order. It never fails: without a cache, the server only has to start sooner. */
  #queueWrite({ server }: CacheKey, write: () => Promise<void>): Promise<void> {
    const previous = this.#lastWrites.get(server) ?? Promise.resolve();
    const queued = previous.then(write).catch(() => {});
    this.#lastWrites.set(server, queued);

    return queued;
  }

  async #pruneOnce(): Promise<void> {
    if (this.#hasPruned) return;
    this.#hasPruned = true;

    for (const folder of [this.#listsFolder, this.#digestsFolder])
      await deleteOldFiles(folder, LIFETIME_MS);
  }
}

/** Deletes the lists that hold any of these values, which may have been cached before they were known as secrets. */
export async function deleteCachedSecrets({ dataDir }: Places, values: string[]): Promise<void> {
  if (values.length === 0) return;

  const folder = join(dataDir, "cache");
  const escapedValues = values.map((value) => JSON.stringify(value).slice(1, -1));

  for (const name of await readdir(folder).catch(() => [])) {
    const path = join(folder, name);
    const text = await readFile(path, "utf8").catch(() => "");

    if (escapedValues.some((value) => text.includes(value))) await rm(path, { force: true });
  }
}
