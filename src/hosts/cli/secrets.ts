import { text as readAll } from "node:stream/consumers";
import { findUsableKeys, getServerEntry } from "../../config/key-owner.ts";
import { listEntryVariables } from "../../config/written-entry.ts";
import {
  checkKeyName,
  listKeysHere,
  moveToChosenStore,
  planMoveSecrets,
  planRemoveKey,
  planReuseKey,
  planSetKey,
} from "../../features/keys/plans.ts";
import type { Manager } from "../../runtime/manager.ts";
import type { StoredKey } from "../../secrets/keys/store.ts";
import { Failure } from "../../shared/problem.ts";
import { print, printJson, promptHidden, warn } from "./output.ts";
import { type SaveFlags, save } from "./save.ts";

export async function runSecretSet(
  manager: Manager,
  serverName: string,
  name: string,
): Promise<void> {
  const server = manager.server(serverName);

  checkKeyName(server, name);

  const value = process.stdin.isTTY
    ? await promptHidden(`${name} for ${server.name} (hidden): `)
    : await readAll(process.stdin);
  if (value === undefined) throw new Failure("Nothing was stored", "Type the key, then Enter.");

  await save(manager, () => planSetKey(manager, server, name, value), {});
}

export const runSecretReuse = (manager: Manager, server: string, name: string): Promise<void> =>
  save(manager, () => planReuseKey(manager, manager.server(server), name), {});

export async function runSecretMove(
  manager: Manager,
  name: string | undefined,
  { dryRun }: SaveFlags,
): Promise<void> {
  const servers = name === undefined ? manager.servers() : [manager.server(name)];
  const changeSet = [...moveToChosenStore(manager, servers), ...planMoveSecrets(manager, servers)];

  if (changeSet.length > 0) await save(manager, () => changeSet, { dryRun });
  else print("No literal secrets were found.");

  const skipped = servers.filter(({ trusted }) => !trusted).map((server) => server.name);
  if (skipped.length > 0)
    warn(
      `Skipped ${skipped.join(", ")}, because this project is not trusted. Run \`mcp-manager trust\` first.`,
    );
}

function isInUse(manager: Manager, key: StoredKey): boolean {
  const server = manager.store.getState().servers.get(key.server);
  if (!server || !listEntryVariables(server).includes(key.name)) return false;

  return findUsableKeys([key], getServerEntry(server), manager.places).length > 0;
}

export function runSecretList(
  manager: Manager,
  serverName: string | undefined,
  { json }: { json?: boolean },
): void {
  const keys = listKeysHere(manager).filter(({ server }) => (serverName ?? server) === server);

  // This throws if no server has that name.
  if (serverName !== undefined && keys.length === 0) manager.server(serverName);

  const rows = keys.map((key) => {
    const { server, name, file, origin, item } = key;
    const store = item ? "keychain" : "file";

    return { server, name, file, origin, store, used: isInUse(manager, key) };
  });

  if (json) {
    printJson(rows);
    return;
  }

  for (const { server, name, file, origin, store, used } of rows) {
    const details = [file];

    if (origin) details.push(`for ${origin}`);
    if (store === "keychain") details.push("in the keychain");
    if (!used) details.push("not used");

    print(`${server} ${name} (${details.join(", ")})`);
  }

  if (rows.length === 0) warn("No keys are stored for the files in use here.");
}

export async function runSecretRemove(
  manager: Manager,
  server: string,
  name: string,
): Promise<void> {
  await save(manager, () => planRemoveKey(manager, server, name), {});
}
