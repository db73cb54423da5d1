// Finds and reads a client's user file, which is the only one of its files that we write to.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { createLineDiff } from "../../config/text/diff.ts";
import { getValueAtPath, parseDocument } from "../../config/text/document.ts";
import { getFileFormat } from "../../config/text/formats.ts";
import { maskJson } from "../../secrets/mask.ts";
import type { Places } from "../../shared/files/places.ts";
import { getOwn, type JsonObject, objectOr } from "../../shared/json.ts";
import { UsageFailure } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import type { KnownClient } from "../client.ts";
import { readAsClientDoes } from "../read/client-files.ts";
import { CLIENTS } from "../table.ts";
import { ENTRY_NAME } from "./entry-format.ts";

export function requireKnownClient(typedId: string): KnownClient {
  const client = CLIENTS.find(({ id }) => id === typedId.toLowerCase());
  if (client) return client;

  const ids = CLIENTS.map(({ id }) => id);

  throw new UsageFailure(
    `There is no client "${typedId}"`,
    didYouMean(typedId, ids) ?? `The clients are ${ids.join(", ")}.`,
  );
}

export const getClientEntries = (
  { connectFormat: wiring }: KnownClient,
  file: JsonObject,
): JsonObject => objectOr(getValueAtPath(file, wiring.getServerListPath(file)));

/** The home folder always exists, so it is no sign of a client. */
const hasClientFolder = (path: string, { home }: Places): boolean =>
  dirname(path) !== home && existsSync(dirname(path));

export const isInstalled = (client: KnownClient, places: Places): boolean =>
  client
    .userFiles(places, process.platform)
    .some((path) => existsSync(path) || hasClientFolder(path, places));

const listEntryNames = (client: KnownClient, path: string): string[] =>
  Object.keys(getClientEntries(client, readAsClientDoes(path)));

export function isConnected(client: KnownClient, places: Places): boolean {
  try {
    return listEntryNames(client, chooseUserFile(client, places)).includes(ENTRY_NAME);
  } catch {
    // The client can't read the file either, so it doesn't start our entry.
    return false;
  }
}

/** Some clients have several user files. The one that has our entry is best, then one that has servers. */
export function chooseUserFile(client: KnownClient, places: Places): string {
  const paths = client.userFiles(places, process.platform);
  const existing = paths
    .filter((path) => existsSync(path))
    .map((path) => ({ path, names: listEntryNames(client, path) }));

  const best =
    existing.findLast(({ names }) => names.includes(ENTRY_NAME)) ??
    existing.findLast(({ names }) => names.length > 0) ??
    existing.at(-1);

  return best?.path ?? paths.find((path) => hasClientFolder(path, places)) ?? (paths[0] as string);
}

/** Parsing it as a config turns a number in `env` into text, so that a numeric secret is masked too. */
const maskEntry = (entry: unknown): JsonObject =>
  maskJson(parseDocument(JSON.stringify(objectOr(entry)), "").value);

/** A masked diff of the entries alone. The rest of the file is left out, as it can hold the client's own keys. */
export function diffClientEntries(
  client: KnownClient,
  path: string,
  before: JsonObject,
  after: JsonObject,
): string[] {
  const oldEntries = getClientEntries(client, before);
  const newEntries = getClientEntries(client, after);

  const printEntry = (name: string, entry: unknown): string[] =>
    entry === undefined
      ? []
      : getFileFormat(path).print(
          [...client.connectFormat.getServerListPath(before), name],
          maskEntry(entry),
        );

  return Object.keys({ ...oldEntries, ...newEntries }).flatMap((name) => {
    const oldEntry = getOwn(oldEntries, name);
    const newEntry = getOwn(newEntries, name);
    if (isDeepStrictEqual(oldEntry, newEntry)) return [];

    return createLineDiff(printEntry(name, oldEntry), printEntry(name, newEntry));
  });
}
