// The one file of a client's that we write to.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { lineDiff } from "../../config/text/diff.ts";
import { parseDocument, valueAt } from "../../config/text/document.ts";
import { formatOf } from "../../config/text/formats.ts";
import { maskJson } from "../../secrets/mask.ts";
import type { Places } from "../../shared/files/places.ts";
import { type JsonObject, objectOr, own } from "../../shared/json.ts";
import { UsageFailure } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import { readClientFile } from "../read/discover.ts";
import { CLIENTS, type KnownClient } from "../table.ts";
import { ENTRY_NAME } from "./entry-format.ts";

export function clientNamed(given: string): KnownClient {
  const client = CLIENTS.find(({ id }) => id === given.toLowerCase());
  if (client) return client;
  const ids = CLIENTS.map(({ id }) => id);
  throw new UsageFailure(
    `There is no client "${given}"`,
    didYouMean(given, ids) ?? `The clients are ${ids.join(", ")}.`,
  );
}

export const entriesIn = ({ wiring }: KnownClient, file: JsonObject): JsonObject =>
  objectOr(valueAt(file, wiring.list(file)));

const hasFolder = (path: string, { home }: Places): boolean =>
  dirname(path) !== home && existsSync(dirname(path));

export const isInstalled = (client: KnownClient, places: Places): boolean =>
  client
    .userFiles(places, process.platform)
    .some((path) => existsSync(path) || hasFolder(path, places));

/** A file that can't be read starts nothing in its client either. */
export function isConnected(client: KnownClient, places: Places): boolean {
  try {
    return Object.hasOwn(entriesIn(client, readClientFile(userFileOf(client, places))), ENTRY_NAME);
  } catch {
    return false;
  }
}

/** The one that has our entry, or else the highest that has servers, or else one that the client would look for. */
export function userFileOf(client: KnownClient, places: Places): string {
  const paths = client.userFiles(places, process.platform);
  const files = paths
    .filter((path) => existsSync(path))
    .map((path) => ({ path, names: Object.keys(entriesIn(client, readClientFile(path))) }));
  const file =
    files.findLast(({ names }) => names.includes(ENTRY_NAME)) ??
    files.findLast(({ names }) => names.length > 0) ??
    files.at(-1);
  return file?.path ?? paths.find((path) => hasFolder(path, places)) ?? (paths[0] as string);
}

/** Read again as a config, where a number among the variables is text, and so is masked too. */
const masked = (entry: unknown): JsonObject =>
  maskJson(parseDocument(JSON.stringify(objectOr(entry)), "").value);

/** The entries that differ, masked. Nothing else of the file is in it, since a client keeps its own secrets there. */
export function entriesDiff(
  client: KnownClient,
  path: string,
  before: JsonObject,
  after: JsonObject,
): string[] {
  const sides = [before, after].map((file) => entriesIn(client, file));
  return Object.keys({ ...sides[0], ...sides[1] }).flatMap((name) => {
    const entries = sides.map((side) => own(side, name));
    if (isDeepStrictEqual(entries[0], entries[1])) return [];
    const place = [...client.wiring.list(before), name];
    const [old = [], now = []] = entries.map((entry) =>
      entry === undefined ? [] : formatOf(path).print(place, masked(entry)),
    );
    return lineDiff(old, now);
  });
}
