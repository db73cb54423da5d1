// Updates what stored keys record about their projects, so that we recognise a later rename or clone.
import { isDeepStrictEqual } from "node:util";
import { findOwnedKeys, getServerEntry } from "../config/key-owner.ts";
import { findKeyProject, matchProject, recordCheckout } from "../secrets/keys/project.ts";
import { readKeysAndMarkers, type StoredKey } from "../secrets/keys/store.ts";
import type { SecretEdit } from "./change-set.ts";
import type { ChangeContext } from "./context.ts";

/** Drops undefined fields, as saving does. */
const toSavedForm = ({ file, project }: StoredKey): unknown =>
  JSON.parse(JSON.stringify({ file, project }));

function refreshProject(
  { places, store }: ChangeContext,
  key: StoredKey,
  stored: StoredKey[],
): StoredKey {
  const server = store.getState().servers.get(key.server);

  if (server?.trusted && server.origin.source.project) {
    const { path } = server.origin.source;
    const isUsedHere = key.markerFor
      ? matchProject(key, path, places) === "same"
      : findOwnedKeys(stored, getServerEntry(server), places).includes(key);

    if (isUsedHere) return recordCheckout(key, path, places);
  }

  return { ...key, project: findKeyProject(key, places) };
}

export function planProjectRecords(context: ChangeContext): SecretEdit[] {
  const stored = readKeysAndMarkers(context.places);

  return stored.flatMap((key): SecretEdit[] => {
    const next = refreshProject(context, key, stored);
    if (isDeepStrictEqual(toSavedForm(next), toSavedForm(key))) return [];

    return [{ kind: "record-project", id: key.id, file: next.file, project: next.project }];
  });
}
