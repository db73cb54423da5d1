// Keeps what stored keys record of their projects up to date, so that a later rename or clone is recognised.
import { isDeepStrictEqual } from "node:util";
import { entryOf, keysUnder } from "../config/key-owner.ts";
import { findKeyProject, recordCheckout } from "../secrets/keys/project.ts";
import { readKeys, type StoredKey } from "../secrets/keys/store.ts";
import type { SecretEdit } from "./change-set.ts";
import type { ChangeContext } from "./context.ts";

/** Undefined values don't count, since the file has none. */
const asStored = ({ file, project }: StoredKey): unknown =>
  JSON.parse(JSON.stringify({ file, project }));

export function planProjectRecords({ places, store }: ChangeContext): SecretEdit[] {
  const { servers } = store.getState();

  return readKeys(places).flatMap((key): SecretEdit[] => {
    const server = servers.get(key.server);
    const source =
      server?.trusted && server.origin.source.project ? server.origin.source : undefined;
    const isUsedHere = server && source && keysUnder([key], entryOf(server), places).length > 0;

    const next = isUsedHere
      ? recordCheckout(key, source.path, places)
      : { ...key, project: findKeyProject(key, places) };

    if (isDeepStrictEqual(asStored(next), asStored(key))) return [];

    return [{ kind: "record-project", id: key.id, file: next.file, project: next.project }];
  });
}
