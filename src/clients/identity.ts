// Decides whether two entries are the same server, reached with the same account.
import { extractSecrets } from "../changes/extract-secrets.ts";
import { flattenAddress } from "../config/entry.ts";
import { findUsableKeys, type SourcedEntry } from "../config/key-owner.ts";
import type { Source } from "../config/server.ts";
import { expandValueText, listVariableNames } from "../config/values.ts";
import type { StoredKey } from "../secrets/keys/store.ts";
import type { Places } from "../shared/files/places.ts";
import {
  fingerprint,
  getOwn,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
} from "../shared/json.ts";
import { Failure } from "../shared/problem.ts";

export interface EntryToCompare {
  name: string;
  raw: JsonObject;
  source: Source;
  /** The value of a `${NAME}` in the entry, if it is known. */
  lookup?(variable: string): string | undefined;
}

/** Looks an entry's variables up among its stored keys, and then in the environment. */
export function createVariableLookup(
  entry: SourcedEntry,
  storedKeys: StoredKey[] | Failure,
  places: Places,
  getKeychainValue?: (key: StoredKey) => string | undefined,
): (variable: string) => string | undefined {
  return (variable) => {
    if (storedKeys instanceof Failure) return undefined;

    const key = findUsableKeys(storedKeys, entry, places).find(({ name }) => name === variable);
    if (!key) return getOwn(places.env, variable);

    return key.value ?? getKeychainValue?.(key);
  };
}

const sortByKey = (pairs: unknown): JsonObject =>
  Object.fromEntries(Object.entries(objectOr(pairs)).sort(([a], [b]) => (a < b ? -1 : 1)));

function pickLaunchFields(entry: JsonObject): JsonObject {
  const { url, command, args, cwd, env, envFile, headers, oauth } = flattenAddress(entry);
  const { clientId, clientSecret } = objectOr(oauth);

  return {
    url,
    command,
    args: args ?? [],
    cwd,
    envFile,
    env: sortByKey(env),
    headers: sortByKey(headers),
    oauth: { clientId, clientSecret },
  };
}

/** Equal for entries whose text starts the same thing. */
export const fingerprintLaunch = (entry: JsonObject): string =>
  fingerprint(pickLaunchFields(entry));

/**
 * Like `fingerprintLaunch`, but with the variables filled in. So an entry that holds a token equals
 * one that refers to a stored key with that token. `sharedVariables` are compared by name instead.
 */
function fingerprintExpandedLaunch(
  { name, raw, source, lookup }: EntryToCompare,
  sharedVariables: string[],
): string {
  // Storing an entry's secrets also moves some from `args` to `env`, so do that to both sides.
  const { entry, keys } = extractSecrets({ name, entry: raw }, source, sharedVariables);

  const findValue = (variable: string): string | undefined =>
    getOwn(keys, variable) ?? (sharedVariables.includes(variable) ? undefined : lookup?.(variable));

  const expandAll = (value: unknown, bare: boolean): unknown => {
    if (Array.isArray(value)) return value.map((item) => expandAll(item, bare));
    if (isObject(value)) return mapValues(value, (item) => expandAll(item, bare));
    if (value === undefined) return value;

    // The default of `${USER:-bob}` stays in the text, since two defaults can be two accounts.
    const text = String(value).replace(/(\$\{\w+):-/g, "$1}:-");

    return expandValueText(text, {
      bare,
      lookup: findValue,
      unset: (variable) => `\0${variable}\0`,
    });
  };

  const expandsBareVariables = (field: string): boolean =>
    source.dialect === "pi" && ["env", "headers", "oauth"].includes(field);

  return fingerprint(
    mapValues(pickLaunchFields(entry), (value, field) =>
      expandAll(value, expandsBareVariables(field)),
    ),
  );
}

function getHostOrCommand(entry: JsonObject): unknown {
  const { command, url } = flattenAddress(entry);

  return url ? URL.parse(String(url))?.host : command;
}

/** An entry with its fingerprints cached, because an import compares each entry with every other. */
export class ServerIdentity {
  readonly #entry: EntryToCompare;
  readonly #launch: string;
  readonly #hostOrCommand: unknown;
  readonly #variables: string[];
  /** Keyed by the variables that are compared by name. */
  readonly #expandedLaunches = new Map<string, string>();

  constructor(entry: EntryToCompare) {
    this.#entry = entry;
    this.#launch = fingerprintLaunch(entry.raw);
    this.#hostOrCommand = getHostOrCommand(entry.raw);
    this.#variables = listVariableNames(entry.raw);
  }

  #getExpandedLaunch(incomingVariables: string[]): string {
    const shared = this.#variables.filter((name) => incomingVariables.includes(name));
    const cacheKey = shared.join();

    const launch =
      this.#expandedLaunches.get(cacheKey) ?? fingerprintExpandedLaunch(this.#entry, shared);
    this.#expandedLaunches.set(cacheKey, launch);

    return launch;
  }

  /** A key that can't be looked up counts as a different key. */
  isSameServerAs(incoming: ServerIdentity): boolean {
    if (this.#launch === incoming.#launch) return true;

    // A lookup can make the keychain prompt, so none is made for another program or host.
    if (this.#hostOrCommand !== incoming.#hostOrCommand) return false;

    const variables = incoming.#variables;

    return this.#getExpandedLaunch(variables) === incoming.#getExpandedLaunch(variables);
  }
}
