import { text as readAll } from "node:stream/consumers";
import { entryOf, keysOf } from "../../config/key-owner.ts";
import { variablesIn } from "../../config/values.ts";
import {
  checkKeyName,
  keysHere,
  moveSecrets,
  moveToChosenStore,
  planRemoveKey,
  planReuseKey,
  planSetKey,
} from "../../features/keys/plans.ts";
import type { Manager } from "../../runtime/manager.ts";
import type { StoredKey } from "../../secrets/keys/store.ts";
import { Failure } from "../../shared/problem.ts";
import { print, printJson, promptHidden, warn } from "./output.ts";
import { type SaveFlags, save } from "./save.ts";

export async function set(manager: Manager, serverName: string, name: string): Promise<void> {
  const server = manager.server(serverName);
  checkKeyName(server, name);
  const value = process.stdin.isTTY
    ? await promptHidden(`${name} for ${server.name} (hidden): `)
    : await readAll(process.stdin);
  if (value === undefined) throw new Failure("Nothing was stored", "Type the key, then Enter.");
  await save(manager, () => planSetKey(manager, server, name, value), {});
}

export const reuse = (manager: Manager, server: string, name: string): Promise<void> =>
  save(manager, () => planReuseKey(manager, manager.server(server), name), {});

export async function move(
  manager: Manager,
  name: string | undefined,
  { dryRun }: SaveFlags,
): Promise<void> {
  const servers = name === undefined ? manager.servers() : [manager.server(name)];
  const changeSet = [...moveToChosenStore(manager, servers), ...moveSecrets(manager, servers)];

  if (changeSet.length > 0) await save(manager, () => changeSet, { dryRun });
  else print("No literal secrets were found.");

  const skipped = servers.filter(({ trusted }) => !trusted).map((server) => server.name);
  if (skipped.length > 0)
    warn(`Left alone, as this project is not trusted: ${skipped.join(", ")}.`);
}

function isInUse(manager: Manager, key: StoredKey): boolean {
  const server = manager.store.getState().servers.get(key.server);
  return (
    server !== undefined &&
    keysOf([key], entryOf(server), manager.places).length > 0 &&
    variablesIn(server.raw).includes(key.name)
  );
}

export function list(
  manager: Manager,
  only: string | undefined,
  { json }: { json?: boolean },
): void {
  const keys = keysHere(manager).filter(({ server }) => (only ?? server) === server);
  if (only !== undefined && keys.length === 0) manager.server(only);
  const rows = keys.map((key) => {
    const { server, name, file, origin, item } = key;
    return {
      server,
      name,
      file,
      origin,
      store: item ? "keychain" : "file",
      used: isInUse(manager, key),
    };
  });
  if (json) {
    printJson(rows);
    return;
  }
  for (const { server, name, file, origin, store, used } of rows) {
    const about = [
      file,
      origin && `for ${origin}`,
      store === "keychain" && "in the keychain",
      !used && "not used",
    ];
    print(`${server} ${name} (${about.filter(Boolean).join(", ")})`);
  }
  if (rows.length === 0) warn("No keys are stored for the files in use here.");
}

export async function remove(manager: Manager, server: string, name: string): Promise<void> {
  await save(manager, () => planRemoveKey(manager, server, name), {});
}
