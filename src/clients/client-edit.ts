import { isDeepStrictEqual } from "node:util";
import type { TextEdit } from "../changes/change-set.ts";
import type { FileText } from "../changes/history/reversal.ts";
import type { Config } from "../config/loader.ts";
import { getFileFormat } from "../config/text/formats.ts";
import { findLiteralSecrets, MASK } from "../secrets/mask.ts";
import { getOwn, type JsonObject, type Patch } from "../shared/json.ts";
import type { KnownClient } from "./client.ts";
import { diffClientEntries, getClientEntries } from "./connect/client-file.ts";

export interface ClientEdit {
  client: KnownClient;
  path: string;
  /** `file` is read under the lock. `loadConfig` gives our config, with the earlier changes of the set. */
  buildPatches(file: JsonObject, loadConfig: () => Config): Patch[];
  /** The keys that the edit writes into the file. No diff shows them, and the history doesn't keep them. */
  keys?: string[];
}

/** An edit to the servers in another client's file. */
export function editClientFile({ client, path, buildPatches, keys = [] }: ClientEdit): TextEdit {
  const format = getFileFormat(path);
  const parse = (text: FileText): JsonObject => format.parse(text ?? "", path);

  const listSecrets = (before: FileText, after: FileText): string[] => {
    const newEntries = getClientEntries(client, parse(after));
    const removed = Object.entries(getClientEntries(client, parse(before)))
      .filter(([name, entry]) => !isDeepStrictEqual(entry, getOwn(newEntries, name)))
      .flatMap(([, entry]) => findLiteralSecrets(entry));

    return [...removed, ...keys];
  };

  const editText = (text: FileText, loadConfig: () => Config): FileText => {
    const patches = buildPatches(parse(text), loadConfig);

    return patches.length > 0 ? format.patch(text ?? "", patches, path) : text;
  };

  const hideKeys = (line: string): string =>
    keys.reduce((text, key) => text.replaceAll(JSON.stringify(key).slice(1, -1), MASK), line);

  const describe = (before: FileText, after: FileText): string[] =>
    diffClientEntries(client, path, parse(before), parse(after)).map(hideKeys);

  return { file: { kind: "client", path, describe, listSecrets }, editText };
}
