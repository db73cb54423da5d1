import { fingerprint } from "../../shared/json.ts";

/** With any client's own prefix, this stays within the 64 that providers take. */
const LONGEST = 55;
const HASH = 6;

const legal = (text: string): string => text.replace(/[^\w-]/g, "_");
/** Codex makes `-` an underscore, so names that differ only in that would be one. */
const likeness = (name: string): string => name.replaceAll("-", "_");

/** Names tools and prompts `server__name`. A name stays with the first that got it. */
export class ServedNames {
  readonly #owners = new Map<string, string>();

  assign(server: string, names: string[]): string[] {
    const plain = names.map((name) => `${legal(server)}__${legal(name)}`);
    const uses = Map.groupBy(plain, likeness);
    return plain.map((wanted, at) => {
      const owner = `${server}\0${names[at]}`;
      const isFree = (this.#owners.get(likeness(wanted)) ?? owner) === owner;
      const fits = isFree && uses.get(likeness(wanted))?.length === 1 && wanted.length <= LONGEST;
      const name = fits
        ? wanted
        : `${wanted.slice(0, LONGEST - HASH - 1)}_${fingerprint(owner).slice(0, HASH)}`;
      this.#owners.set(likeness(name), owner);
      return name;
    });
  }
}
