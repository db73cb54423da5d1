import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Places } from "../files/places.ts";
import { readOwnJson } from "../files/read.ts";
import { writeOwnJson } from "../files/write.ts";
import type { Catalog } from "../model/catalog.ts";
import { arrayOr, isObject, objectOr } from "../model/json.ts";

const VERSION = 1;
const LIFETIME_MS = 7 * 24 * 60 * 60 * 1000;

/** Checked by hand, since this runs on every tool at every start of Pi. */
function isCatalog(value: unknown): value is Catalog {
  const { tools, prompts, capabilities, warnings } = objectOr(value);
  const all = (list: unknown, isSound: (item: Record<string, unknown>) => boolean): boolean =>
    Array.isArray(list) &&
    arrayOr(list).every((item) => isObject(item) && typeof item.name === "string" && isSound(item));
  return (
    all(tools, (tool) => isObject(tool.inputSchema) && typeof tool.tokens === "number") &&
    all(prompts, (prompt) => all(prompt.arguments, () => true)) &&
    isObject(capabilities) &&
    Array.isArray(warnings)
  );
}

/** One file for each key, replaced whole, so that processes need no lock to share it. */
export class CatalogCache {
  readonly #folder: string;
  #pruned = false;

  constructor({ dataDir }: Places) {
    this.#folder = join(dataDir, "cache");
  }

  read(key: string): Catalog | undefined {
    const { version, savedAt, catalog } = objectOr(readOwnJson(join(this.#folder, `${key}.json`)));
    const isFresh =
      version === VERSION &&
      typeof savedAt === "number" &&
      Math.abs(Date.now() - savedAt) < LIFETIME_MS;
    return isFresh && isCatalog(catalog) ? catalog : undefined;
  }

  /** A cache that can't be written only costs a start, so this never fails. */
  async write(key: string, catalog: Catalog | undefined): Promise<void> {
    const path = join(this.#folder, `${key}.json`);
    try {
      await (catalog
        ? writeOwnJson(path, { version: VERSION, savedAt: Date.now(), catalog })
        : rm(path));
      await this.#prune();
    } catch {}
  }

  async #prune(): Promise<void> {
    if (this.#pruned) return;
    this.#pruned = true;
    for (const name of await readdir(this.#folder)) {
      const path = join(this.#folder, name);
      if (Date.now() - (await stat(path)).mtimeMs > LIFETIME_MS) await rm(path, { force: true });
    }
  }
}
