import { isDeepStrictEqual } from "node:util";
import type { Change } from "../changes/change-set.ts";
import type { FileText } from "../changes/history/reversal.ts";
import type { Config } from "../config/loader.ts";
import { getFileFormat } from "../config/text/formats.ts";
import { findLiteralSecrets } from "../secrets/mask.ts";
import { getOwn, type JsonObject, type Patch } from "../shared/json.ts";
import type { KnownClient } from "./client.ts";
import { diffClientEntries, getClientEntries } from "./connect/client-file.ts";

export interface ClientEdit {
  client: KnownClient;
  path: string;
  summary: string;
  /** `file` is read under the lock. `loadConfig` gives our config, with the earlier changes of the set. */
  buildPatches(file: JsonObject, loadConfig: () => Config): Patch[];
}

/** Plans an edit to another client's file. */
export function planClientEdit({ client, path, summary, buildPatches }: ClientEdit): Change {
  const format = getFileFormat(path);
  const parse = (text: FileText): JsonObject => format.parse(text ?? "", path);

  const listRemovedSecrets = (before: FileText, after: FileText): string[] => {
    const newEntries = getClientEntries(client, parse(after));

    return Object.entries(getClientEntries(client, parse(before)))
      .filter(([name, entry]) => !isDeepStrictEqual(entry, getOwn(newEntries, name)))
      .flatMap(([, entry]) => findLiteralSecrets(entry));
  };

  const editText = (text: FileText, loadConfig: () => Config): FileText => {
    const patches = buildPatches(parse(text), loadConfig);

    return patches.length > 0 ? format.patch(text ?? "", patches, path) : text;
  };

  const describe = (before: FileText, after: FileText): string[] =>
    diffClientEntries(client, path, parse(before), parse(after));

  return {
    summary,
    files: [{ file: { kind: "client", path, describe, listRemovedSecrets }, editText }],
  };
}
