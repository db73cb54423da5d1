// A stored key belongs to one server: its file, its name and, if it is remote, its origin.
import type { Places } from "../files/places.ts";
import type { Owner, StoredKey } from "../keys/store.ts";
import { readKeys } from "../keys/store.ts";
import { type JsonObject, own, stringOr } from "../model/json.ts";
import { Failure } from "../model/problem.ts";
import type { Definition, Source } from "../model/server.ts";
import { tildePath } from "../model/text.ts";
import { flattenAddress } from "./entry.ts";
import { writtenAs } from "./fields.ts";
import { expand } from "./values.ts";

export interface Entry {
  name: string;
  source: Source;
  raw: JsonObject;
}

export const entryOf = ({ name, origin, raw }: Definition): Entry => ({
  name,
  source: origin.source,
  raw,
});

/** With those that it shadows. */
export const entriesOf = (server: Definition): Entry[] => [
  entryOf(server),
  ...server.shadows.map(({ source, raw }) => ({ name: server.name, source, raw })),
];

/** Up to its path. Where a variable hides the host, that is the text as it is written. */
function originOf(url: string): string {
  const start = /^(?:[a-z]+:\/\/)?(?:\$\{[^}]*\}|[^/?#\\])*/i.exec(url)?.[0] ?? "";
  const bare = start.replace(/(?<=^[a-z]+:\/\/)[^{}]*(?:\$\{\w+\}[^{}]*)*@/i, "");
  return (!bare.includes("$") && URL.parse(bare)?.origin) || bare;
}

/** First with the environment's variables, then as it is written. */
function originsOf(raw: JsonObject, { env }: Places): (string | undefined)[] {
  const flat = flattenAddress(raw);
  const url = stringOr(flat[writtenAs("url", flat)])?.trim();
  if (!url || /^stdio$/i.test(String(flat[writtenAs("type", flat)]).trim())) return [undefined];
  const lookup = (name: string): string | undefined => own(env, name) || undefined;
  return [expand(url, { bare: false, lookup, unset: (_, written) => written }), url].map(originOf);
}

/** The path is not followed through links, or a project could link to another's file and get its keys. */
const fileOf = ({ path }: Source, { home }: Places): string => tildePath(path, home);

export function ownerOf({ name, source, raw }: Entry, places: Places): Owner {
  return { file: fileOf(source, places), server: name, origin: originsOf(raw, places)[0] };
}

/** Those that were stored under its name and file, for whatever origin. */
export function keysUnder(
  keys: StoredKey[],
  { name, source }: Omit<Entry, "raw">,
  places: Places,
): StoredKey[] {
  return keys.filter(({ server, file }) => server === name && file === fileOf(source, places));
}

/** The keys that the server gets. */
export function keysOf(keys: StoredKey[], entry: Entry, places: Places): StoredKey[] {
  const named = keysUnder(keys, entry, places);
  const origins = named.length > 0 ? originsOf(entry.raw, places) : [];
  const usable = named.filter(({ origin }) => origins.includes(origin));
  return [...new Map(usable.map((key) => [key.name, key])).values()];
}

/** A store that can't be read stops only the servers that have a variable to look up. */
export function storedKeys(places: Places): StoredKey[] | Failure {
  try {
    return readKeys(places);
  } catch (error) {
    if (error instanceof Failure) return error;
    throw error;
  }
}

/** The keys that a server's entry uses, and its definition with word of them. */
export function withKeys(
  server: Definition,
  stored: StoredKey[] | Failure,
  places: Places,
): { keys: StoredKey[] | Failure; definition: Definition } {
  if (stored instanceof Failure) return { keys: stored, definition: server };
  const entry = entryOf(server);
  const under = keysUnder(stored, entry, places);
  if (under.length === 0) return { keys: [], definition: server };
  const written = JSON.stringify(server.raw);
  const keys = keysOf(under, entry, places);
  const has = (name: string | undefined): boolean => keys.some((key) => key.name === name);
  const withheld = under.filter(({ name }) => !has(name) && written.includes(name));
  const warnings = [
    ...server.warnings.filter(({ unsetVariable }) => !has(unsetVariable)),
    ...withheld.map(({ name, origin = "a program" }) => ({
      summary: `The key ${name} was stored for ${origin}, so it is not used`,
      next: "Enter it again, if it belongs here too.",
    })),
  ];
  return {
    keys: keys.filter(({ name }) => written.includes(name)),
    definition: {
      ...server,
      warnings,
      keys: [...new Set(under.map(({ name }) => name))].map((name) => ({
        name,
        isUsable: has(name),
      })),
    },
  };
}
