import { fingerprint } from "../../shared/json.ts";

/** Model providers accept names of up to 64 characters, and a client adds a prefix of its own. */
const MAX_NAME_LENGTH = 55;
const HASH_LENGTH = 6;

const sanitizeName = (text: string): string => text.replace(/[^\w-]/g, "_");

/** Codex replaces `-` with `_`, so `a-b` and `a_b` clash there. */
const toClashKey = (name: string): string => name.replaceAll("-", "_");

function appendHash(name: string, owner: string): string {
  const suffix = `_${fingerprint(owner).slice(0, HASH_LENGTH)}`;

  return name.slice(0, MAX_NAME_LENGTH - suffix.length) + suffix;
}

/**
 * Names tools and prompts `server__name`. A name that is too long, or that clashes, ends in a hash. Once a name is
 * assigned, it never goes to another tool.
 */
export class ServedNames {
  /** For each clash key, the server and the original name that own it. */
  readonly #owners = new Map<string, string>();

  assign(server: string, names: string[]): string[] {
    const plainNames = names.map((name) => `${sanitizeName(server)}__${sanitizeName(name)}`);
    const byClashKey = Map.groupBy(plainNames, toClashKey);

    return plainNames.map((plainName, index) => {
      const owner = `${server}\0${names[index]}`;
      const key = toClashKey(plainName);
      const isFree = (this.#owners.get(key) ?? owner) === owner;
      const isUnique = byClashKey.get(key)?.length === 1;
      const isUsable = isFree && isUnique && plainName.length <= MAX_NAME_LENGTH;

      const name = isUsable ? plainName : appendHash(plainName, owner);
      this.#owners.set(toClashKey(name), owner);

      return name;
    });
  }
}
