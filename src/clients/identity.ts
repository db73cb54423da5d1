// Whether two entries are one server, reached as the same account.

import { stowSecrets } from "../changes/extract-secrets.ts";
import { flattenAddress } from "../config/entry.ts";
import { type Entry, keysOf } from "../config/key-owner.ts";
import type { Source } from "../config/server.ts";
import { expand, variablesIn } from "../config/values.ts";
import type { StoredKey } from "../secrets/keys/store.ts";
import type { Places } from "../shared/files/places.ts";
import {
  fingerprint,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  own,
} from "../shared/json.ts";
import { Failure } from "../shared/problem.ts";

export interface Identifiable {
  name: string;
  raw: JsonObject;
  source: Source;
  /** What a `${NAME}` in its entry stands for, if that is known. */
  lookup?(variable: string): string | undefined;
}

/** What an entry's variables stand for. `fetched` gives a key from the keychain. */
export function lookupFor(
  entry: Entry,
  stored: StoredKey[] | Failure,
  places: Places,
  fetched?: (key: StoredKey) => string | undefined,
): (variable: string) => string | undefined {
  return (variable) => {
    if (stored instanceof Failure) return undefined;
    const key = keysOf(stored, entry, places).find(({ name }) => name === variable);
    return key ? (key.value ?? fetched?.(key)) : own(places.env, variable);
  };
}

function launchFields(raw: JsonObject): JsonObject {
  const { url, command, args, cwd, env, envFile, headers, oauth } = flattenAddress(raw);
  const { clientId, clientSecret } = objectOr(oauth);
  const sorted = (pairs: unknown): JsonObject =>
    Object.fromEntries(Object.entries(objectOr(pairs)).sort(([a], [b]) => (a < b ? -1 : 1)));
  return {
    url,
    command,
    args: args ?? [],
    cwd,
    envFile,
    env: sorted(env),
    headers: sorted(headers),
    oauth: { clientId, clientSecret },
  };
}

/** Equal for entries that are written to start the same thing. */
export const launchOf = (raw: JsonObject): string => fingerprint(launchFields(raw));

/** The same, wherever the secrets are kept. The variables in `shared` are compared by name. */
function filledIn({ name, raw, source, lookup }: Identifiable, shared: string[]): string {
  // Stowing also moves some secrets from `args` to `env`.
  const { entry, keys } = stowSecrets({ name, entry: raw }, source, shared);
  const fill = (value: unknown, bare: boolean): unknown => {
    if (Array.isArray(value)) return value.map((item) => fill(item, bare));
    if (isObject(value)) return mapValues(value, (item) => fill(item, bare));
    if (value === undefined) return value;
    // A default is kept beside its variable, since two defaults can be two accounts.
    return expand(String(value).replace(/(\$\{\w+):-/g, "$1}:-"), {
      bare,
      lookup: (variable) =>
        own(keys, variable) ?? (shared.includes(variable) ? undefined : lookup?.(variable)),
      unset: (variable) => `\0${variable}\0`,
    });
  };
  const isEscaped = (field: string): boolean =>
    source.dialect === "pi" && ["env", "headers", "oauth"].includes(field);
  return fingerprint(
    mapValues(launchFields(entry), (value, field) => fill(value, isEscaped(field))),
  );
}

function whereIs(raw: JsonObject): unknown {
  const { command, url } = flattenAddress(raw);
  return url ? URL.parse(String(url))?.host : command;
}

/** An import compares each entry with every other, so what can be is worked out once. */
export class Comparable {
  readonly #entry: Identifiable;
  readonly #launch: string;
  readonly #where: unknown;
  readonly #variables: string[];
  /** By the variables that are compared by name. */
  readonly #filled = new Map<string, string>();

  constructor(entry: Identifiable) {
    this.#entry = entry;
    this.#launch = launchOf(entry.raw);
    this.#where = whereIs(entry.raw);
    this.#variables = variablesIn(entry.raw);
  }

  #filledIn(incoming: string[]): string {
    const shared = this.#variables.filter((name) => incoming.includes(name));
    const filled = this.#filled.get(shared.join()) ?? filledIn(this.#entry, shared);
    this.#filled.set(shared.join(), filled);
    return filled;
  }

  /** A key that can't be looked up is never taken for the same one. */
  isSameServerAs(incoming: Comparable): boolean {
    if (this.#launch === incoming.#launch) return true;
    // No key is looked up for another program or host.
    if (this.#where !== incoming.#where) return false;
    return this.#filledIn(incoming.#variables) === incoming.#filledIn(incoming.#variables);
  }
}
