// A stored key belongs to one server: its file or project, its name and, if it is remote, its origin.

import { identifyProject, type Match, matchProject, wasUsedAt } from "../secrets/keys/project.ts";
import type { Owner, StoredKey } from "../secrets/keys/store.ts";
import { readKeys } from "../secrets/keys/store.ts";
import { writtenAs } from "../shared/fields.ts";
import type { Places } from "../shared/files/places.ts";
import { type JsonObject, own, stringOr } from "../shared/json.ts";
import { Failure } from "../shared/problem.ts";
import { tildePath } from "../shared/text.ts";
import { shellWord } from "./describe.ts";
import { flattenAddress } from "./entry.ts";
import type { Definition, Source } from "./server.ts";
import { expand, variablesIn } from "./values.ts";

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

/** The owner to store a key under. Finding a project's repository can take a moment, which `ownerOf` saves. */
export function identifyOwner(entry: Entry, places: Places): Owner {
  const { project, path } = entry.source;

  return {
    ...ownerOf(entry, places),
    project: project ? identifyProject(path, places) : undefined,
  };
}

export function matchSource(key: StoredKey, source: Source, places: Places): Match {
  if (source.project) return matchProject(key, source.path, places);

  return key.file === fileOf(source, places) ? "same" : "other";
}

/** Sorts out the keys that were stored under a server's name, for whatever origin. */
function sortKeys(
  keys: StoredKey[],
  { name, source }: Omit<Entry, "raw">,
  places: Places,
): { own: StoredKey[]; doubtful: StoredKey[] } {
  const named = keys.filter(({ server }) => server === name);
  const { same = [], unsure = [] } = Object.groupBy(named, (key) =>
    matchSource(key, source, places),
  );
  if (!source.project) return { own: same, doubtful: [] };

  const own: StoredKey[] = [];

  // Two checkouts can each have a key of their own. A third can't know which is meant.
  for (const alike of Map.groupBy(same, (key) => key.name).values()) {
    const usedHere = alike.filter((key) => wasUsedAt(key, source.path, places));
    const files = new Set(alike.filter(({ expires }) => !expires).map(({ file }) => file));

    if (usedHere.length > 0) own.push(...usedHere);
    else (files.size > 1 ? unsure : own).push(...alike);
  }

  return { own, doubtful: unsure.filter((key) => !own.some(({ name }) => name === key.name)) };
}

/** Those that were stored for this server, for whatever origin. */
export const keysUnder = (
  keys: StoredKey[],
  entry: Omit<Entry, "raw">,
  places: Places,
): StoredKey[] => sortKeys(keys, entry, places).own;

/** The keys of a project that may or may not be this one, and that the entry would use if it were. */
export function findDoubtfulKeys(keys: StoredKey[], entry: Entry, places: Places): StoredKey[] {
  const { doubtful } = sortKeys(keys, entry, places);
  if (doubtful.length === 0) return [];

  const [used, origins] = [variablesIn(entry.raw), originsOf(entry.raw, places)];

  return doubtful.filter(({ name, origin }) => used.includes(name) && origins.includes(origin));
}

/** Why a server can't start although a key was stored for it. The environment's value might be another account's. */
function findKeyFailure(
  stored: StoredKey[],
  keys: StoredKey[],
  entry: Entry,
  places: Places,
): Failure | undefined {
  const lost = keys.find(({ isLost }) => isLost);
  const key = lost ?? findDoubtfulKeys(stored, entry, places).at(-1);
  if (!key) return undefined;

  const words = `${shellWord(entry.name)} ${key.name}`;
  const more = { unsetVariable: key.name };

  if (lost)
    return new Failure(
      `The stored key ${key.name} is no longer kept`,
      `Enter it again with \`mcp-manager secret set ${words}\`.`,
      more,
    );

  return new Failure(
    `A key ${key.name} is stored for ${key.file}, and it isn't certain that this is the same project`,
    `If it is, run \`mcp-manager secret reuse ${words}\`. If not, store this project's own key with \`mcp-manager secret set ${words}\`.`,
    more,
  );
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
  // Telling whose a key is may run git, which nothing in an untrusted folder is worth.
  if (!server.trusted) return { keys: [], definition: server };
  const entry = entryOf(server);
  const under = keysUnder(stored, entry, places);
  if (under.length === 0)
    return { keys: findKeyFailure(stored, [], entry, places) ?? [], definition: server };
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
  const used = keys.filter(({ name }) => written.includes(name));

  return {
    keys: findKeyFailure(stored, used, entry, places) ?? used,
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
