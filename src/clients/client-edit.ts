import { isDeepStrictEqual } from "node:util";
import type { Change } from "../changes/change-set.ts";
import type { Text } from "../changes/history/reversal.ts";
import type { Config } from "../config/loader.ts";
import { formatOf } from "../config/text/formats.ts";
import { literalSecrets } from "../secrets/mask.ts";
import { type JsonObject, own, type Patch } from "../shared/json.ts";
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
  const format = formatOf(path);
  const parse = (text: Text): JsonObject => format.parse(text ?? "", path);

  const listRemovedSecrets = (before: Text, after: Text): string[] => {
    const newEntries = getClientEntries(client, parse(after));

    return Object.entries(getClientEntries(client, parse(before)))
      .filter(([name, entry]) => !isDeepStrictEqual(entry, own(newEntries, name)))
      .flatMap(([, entry]) => literalSecrets(entry));
  };

  const editText = (text: Text, loadConfig: () => Config): Text => {
    const patches = buildPatches(parse(text), loadConfig);

    return patches.length > 0 ? format.patch(text ?? "", patches, path) : text;
  };

  const describe = (before: Text, after: Text): string[] =>
    diffClientEntries(client, path, parse(before), parse(after));

  return {
    summary,
    files: [{ file: { kind: "client", path, describe, listRemovedSecrets }, editText }],
  };
}
