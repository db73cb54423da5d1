import { isDeepStrictEqual } from "node:util";
import type { Change } from "../changes/change-set.ts";
import type { Text } from "../changes/history/reversal.ts";
import type { Config } from "../config/loader.ts";
import { formatOf } from "../config/text/formats.ts";
import { literalSecrets } from "../secrets/mask.ts";
import { type JsonObject, own, type Patch } from "../shared/json.ts";
import { entriesDiff, entriesIn } from "./connect/client-file.ts";
import type { KnownClient } from "./table.ts";

export interface ClientEdit {
  client: KnownClient;
  path: string;
  summary: string;
  /** Gets the file as read under the lock, and our own config with the earlier changes. */
  patches(file: JsonObject, loadConfig: () => Config): Patch[];
}

/** An edit to another client's file. */
export function planClientEdit({ client, path, summary, patches }: ClientEdit): Change {
  const format = formatOf(path);
  const parse = (text: Text): JsonObject => format.parse(text ?? "", path);

  const listRemovedSecrets = (before: Text, after: Text): string[] => {
    const kept = entriesIn(client, parse(after));

    return Object.entries(entriesIn(client, parse(before)))
      .filter(([name, entry]) => !isDeepStrictEqual(entry, own(kept, name)))
      .flatMap(([, entry]) => literalSecrets(entry));
  };

  const editText = (text: Text, loadConfig: () => Config): Text => {
    const changes = patches(parse(text), loadConfig);

    return changes.length > 0 ? format.patch(text ?? "", changes, path) : text;
  };

  const describe = (before: Text, after: Text): string[] =>
    entriesDiff(client, path, parse(before), parse(after));

  return {
    summary,
    files: [{ file: { kind: "client", path, describe, listRemovedSecrets }, editText }],
  };
}
