// A stored key belongs to one server, known by its file or project, its name and, if it is remote, its origin.

import {
  getDeclineId,
  identifyProject,
  type Match,
  matchProject,
  wasUsedAt,
} from "../secrets/keys/project.ts";
import { type KeyOwner, readKeysAndMarkers, type StoredKey } from "../secrets/keys/store.ts";
import { findWrittenKey } from "../shared/fields.ts";
import type { Places } from "../shared/files/places.ts";
import { getOwn, type JsonObject, stringOr } from "../shared/json.ts";
import { Failure } from "../shared/problem.ts";
import { quoteShellWord } from "../shared/shell-quote.ts";
import { abbreviateHome } from "../shared/text.ts";
import { flattenAddress } from "./entry.ts";
import type { Definition, Source } from "./server.ts";
import { expandValueText, listVariableNames } from "./values.ts";

/** A server as it is written in one file. */
export interface SourcedEntry {
  name: string;
  source: Source;
  raw: JsonObject;
}

export const getServerEntry = ({ name, origin, raw }: Definition): SourcedEntry => ({
  name,
  source: origin.source,
  raw,
});

/** The server's entry, and the entries that it shadows. */
export const listServerEntries = (server: Definition): SourcedEntry[] => [
  getServerEntry(server),
  ...server.shadows.map(({ source, raw }) => ({ name: server.name, source, raw })),
];

/** The URL's scheme, host and port. If it has a variable there, as in `${BASE}/mcp`, that text is the origin. */
function getUrlOrigin(url: string): string {
  const beforePath = /^(?:[a-z]+:\/\/)?(?:\$\{[^}]*\}|[^/?#\\])*/i.exec(url)?.[0] ?? "";
  const withoutLogin = beforePath.replace(/(?<=^[a-z]+:\/\/)[^{}]*(?:\$\{\w+\}[^{}]*)*@/i, "");

  if (withoutLogin.includes("$")) return withoutLogin;

  return URL.parse(withoutLogin)?.origin ?? withoutLogin;
}

/** The origin with the environment's variables filled in, and then as written. A local server has none. */
function listOrigins(raw: JsonObject, { env }: Places): (string | undefined)[] {
  const fields = flattenAddress(raw);
  const url = stringOr(fields[findWrittenKey("url", fields)])?.trim();
  const isStdio = /^stdio$/i.test(String(fields[findWrittenKey("type", fields)]).trim());
  if (!url || isStdio) return [undefined];

  const expanded = expandValueText(url, {
    bare: false,
    lookup: (name) => getOwn(env, name) || undefined,
    unset: (_, written) => written,
  });

  return [getUrlOrigin(expanded), getUrlOrigin(url)];
}

/** The owner without its project. Finding a project's repository can run git, which this avoids. */
export function getKeyOwner({ name, source, raw }: SourcedEntry, places: Places): KeyOwner {
  // Links are not followed, or a project could link to another's file and get its keys.
  const file = abbreviateHome(source.path, places.home);

  return { file, server: name, origin: listOrigins(raw, places)[0] };
}

/** The owner to store a new key under. */
export function identifyOwner(entry: SourcedEntry, places: Places): KeyOwner {
  const { project, path } = entry.source;

  return {
    ...getKeyOwner(entry, places),
    project: project ? identifyProject(path, places) : undefined,
  };
}

export function matchSource(key: StoredKey, source: Source, places: Places): Match {
  if (source.project) return matchProject(key, source.path, places);

  return key.file === abbreviateHome(source.path, places.home) ? "same" : "other";
}

interface KeyGroups {
  /** They are certainly this server's. */
  owned: StoredKey[];
  /** They may be this server's, or are markers. The likeliest comes last. */
  doubtful: StoredKey[];
}

/** Groups the keys that were stored under a server's name, for any origin. */
function groupKeys(keys: StoredKey[], entry: Omit<SourcedEntry, "raw">, places: Places): KeyGroups {
  const { source } = entry;
  const named = keys.filter(({ server }) => server === entry.name);
  const match = (key: StoredKey): Match => matchSource(key, source, places);

  const realKeys = named.filter((key) => !key.markerFor);
  const { same = [], unsure = [] } = Object.groupBy(realKeys, match);
  if (!source.project) return { owned: same, doubtful: [] };

  const owned: StoredKey[] = [];

  // Two checkouts can each have a key of their own. A third can't know which of them to use.
  for (const sameName of Map.groupBy(same, (key) => key.name).values()) {
    const usedHere = sameName.filter((key) => wasUsedAt(key, source.path, places));
    const files = new Set(sameName.filter(({ expires }) => !expires).map(({ file }) => file));

    if (usedHere.length > 0) owned.push(...usedHere);
    else if (files.size > 1) unsure.push(...sameName);
    else owned.push(...sameName);
  }

  const markers = Object.groupBy(
    named.filter((key) => key.markerFor),
    match,
  );

  return { owned, doubtful: [...(markers.unsure ?? []), ...unsure, ...(markers.same ?? [])] };
}

/** The keys that were stored for this server, for any origin. */
export const findOwnedKeys = (
  keys: StoredKey[],
  entry: Omit<SourcedEntry, "raw">,
  places: Places,
): StoredKey[] => groupKeys(keys, entry, places).owned;

/** The keys and markers that may be this server's, for variables that its entry uses. The likeliest comes last. */
export function findDoubtfulKeys(
  keys: StoredKey[],
  entry: SourcedEntry,
  places: Places,
): StoredKey[] {
  const { doubtful } = groupKeys(keys, entry, places);
  if (doubtful.length === 0) return [];

  const variables = listVariableNames(entry.raw);
  const origins = listOrigins(entry.raw, places);

  return doubtful.filter(
    ({ name, origin }) => variables.includes(name) && origins.includes(origin),
  );
}

export function isDeclined(key: StoredKey, { source }: SourcedEntry, places: Places): boolean {
  return key.declinedBy?.includes(getDeclineId(source.path, places)) ?? false;
}

function describeLostKey({ name, server }: StoredKey): Failure {
  return new Failure(
    `The stored key ${name} is no longer kept`,
    `Enter it again with \`mcp-manager secret set ${quoteShellWord(server)} ${name}\`.`,
    { unsetVariable: name },
  );
}

function describeDoubtfulKey(key: StoredKey, { source }: SourcedEntry, places: Places): Failure {
  const { name, server, file } = key;
  const command = (verb: string): string =>
    `\`mcp-manager secret ${verb} ${quoteShellWord(server)} ${name}\``;
  const otherAnswers = `enter a key with ${command("set")}, or run ${command("remove")} to use the environment's ${name} here.`;

  if (key.markerFor && matchSource(key, source, places) === "same")
    return new Failure(
      `The stored key ${name} was put away when ${server} was removed or changed, perhaps on another branch`,
      `To use it again, run ${command("reuse")}. Otherwise ${otherAnswers}`,
      { unsetVariable: name },
    );

  return new Failure(
    `A key ${name} was stored for ${server} in ${file}, and it isn't certain that this is the same server`,
    `If it is, run ${command("reuse")}. If not, ${otherAnswers}`,
    { unsetVariable: name },
  );
}

/** The keys that the server gets: the newest of each name that was stored for its origin. */
export function findUsableKeys(
  keys: StoredKey[],
  entry: SourcedEntry,
  places: Places,
): StoredKey[] {
  const owned = findOwnedKeys(keys, entry, places);
  if (owned.length === 0) return [];

  const origins = listOrigins(entry.raw, places);
  const usable = owned.filter(({ origin }) => origins.includes(origin));

  return [...new Map(usable.map((key) => [key.name, key])).values()];
}

/** The failure is returned, because a store that can't be read stops only the servers that use a variable. */
export function tryReadKeys(places: Places): StoredKey[] | Failure {
  try {
    return readKeysAndMarkers(places);
  } catch (error) {
    if (error instanceof Failure) return error;
    throw error;
  }
}

/** Lists the server's keys in its definition, and warns of those that were stored for another origin. */
function describeKeys(server: Definition, owned: StoredKey[], usable: StoredKey[]): Definition {
  const entryText = JSON.stringify(server.raw);
  const isUsable = (name: string | undefined): boolean => usable.some((key) => key.name === name);
  const withheld = owned.filter(({ name }) => !isUsable(name) && entryText.includes(name));

  const warnings = [
    ...server.warnings.filter(({ unsetVariable }) => !isUsable(unsetVariable)),
    ...withheld.map(({ name, origin = "a local program" }) => ({
      summary: `The key ${name} was stored for ${origin}, so it is not used`,
      next: `If it belongs here too, enter it with \`mcp-manager secret set ${quoteShellWord(server.name)} ${name}\`.`,
    })),
  ];

  const names = [...new Set(owned.map(({ name }) => name))];

  return { ...server, warnings, keys: names.map((name) => ({ name, isUsable: isUsable(name) })) };
}

/**
 * The keys that a server's entry uses, and its definition with those keys listed.
 * A lost or doubtful key gives a failure, because the environment's variable might be for another account.
 * `typedNames` are the variables whose values the user has just typed, and that are not stored yet.
 */
export function resolveServerKeys(
  server: Definition,
  stored: StoredKey[] | Failure,
  places: Places,
  typedNames: string[] = [],
): { keys: StoredKey[] | Failure; definition: Definition } {
  if (stored instanceof Failure) return { keys: stored, definition: server };

  // Finding a key's project may run git, which we don't do in an untrusted folder.
  if (!server.trusted) return { keys: [], definition: server };

  const entry = getServerEntry(server);
  const owned = findOwnedKeys(stored, entry, places);
  const usable = findUsableKeys(owned, entry, places);
  const used = usable.filter(({ name }) => JSON.stringify(server.raw).includes(name));
  const definition = owned.length > 0 ? describeKeys(server, owned, usable) : server;

  const lost = used.find(({ isLost }) => isLost);
  if (lost) return { keys: describeLostKey(lost), definition };

  const settledNames = [...typedNames, ...owned.map(({ name }) => name)];
  const doubtful = findDoubtfulKeys(stored, entry, places).findLast(
    (key) => !settledNames.includes(key.name) && !isDeclined(key, entry, places),
  );

  return { keys: doubtful ? describeDoubtfulKey(doubtful, entry, places) : used, definition };
}
