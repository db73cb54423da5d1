import type { ChangeSet } from "../../changes/change-set.ts";
import type { Server } from "../../config/server.ts";
import { getStateProblem } from "../../config/state.ts";
import { checkKeyName, planRemoveKey, planSetKey, planSetKeys } from "../../features/keys/plans.ts";
import type { Values } from "../../shared/form.ts";
import { fingerprint } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import type { CommandContext } from "./context.ts";
import { save } from "./save.ts";
import { listMissingInputs } from "./selectors/stored-keys.ts";

/** Changes if a key would go to another command or URL than the one that the user saw. */
const hashKeyRecipient = ({ origin, config }: Server): string =>
  fingerprint([origin.source.path, config?.target]);

export function askForKey(
  { manager, open }: CommandContext,
  serverName: string,
  name: string,
): void {
  const server = manager.server(serverName);

  checkKeyName(server, name);
  open({ kind: "key", server: serverName, name, meantFor: hashKeyRecipient(server) });
}

/** Goes straight to the key that the server is waiting for, if there is one. */
export function openKeys(context: CommandContext, server: Server): void {
  const unsetVariable = getStateProblem(server.state)?.unsetVariable;

  const waiting = context.manager.servers().filter(({ hold }) => hold?.missing);
  const meantFor = Object.fromEntries(waiting.map((each) => [each.name, hashKeyRecipient(each)]));

  if (server.hold?.missing) context.open({ kind: "inputs", meantFor });
  else if (unsetVariable) askForKey(context, server.name, unsetVariable);
  else context.open({ kind: "stored-keys", server: server.name });
}

function getUnchangedServer({ manager }: CommandContext, name: string, meantFor: string): Server {
  const server = manager.server(name);
  if (hashKeyRecipient(server) === meantFor) return server;

  throw new Failure(`The entry of ${name} has changed meanwhile`, "Go back, and look at it first.");
}

export async function storeInputs(
  context: CommandContext,
  meantFor: Record<string, string>,
  values: Values,
): Promise<void> {
  const { manager, screen, waitInBackground } = context;
  const servers = Object.entries(meantFor).map(([name, hash]) =>
    getUnchangedServer(context, name, hash),
  );

  const planServer = (server: Server): Promise<ChangeSet> => {
    const given = listMissingInputs(server).filter(({ name }) => values[name]?.trim());

    return planSetKeys(
      manager,
      server,
      Object.fromEntries(given.map(({ name }) => [name, values[name] ?? ""])),
    );
  };
  const changeSet = (await Promise.all(servers.map(planServer))).flat();
  if (changeSet.length > 0) await waitInBackground(save(context, () => changeSet));

  screen?.close();
  void manager.connectAll(servers);
}

export async function storeKey(
  context: CommandContext,
  { server: serverName, name, meantFor }: { server: string; name: string; meantFor: string },
  value: string,
): Promise<void> {
  const { manager, screen, waitInBackground } = context;
  const server = getUnchangedServer(context, serverName, meantFor);

  // A keychain may wait for the user to unlock it.
  await waitInBackground(save(context, () => planSetKey(manager, server, name, value)));

  screen?.close();
  manager.connect(serverName).catch(() => {});
}

export async function deleteKey(
  context: CommandContext,
  server: string,
  name: string,
): Promise<void> {
  await context.waitInBackground(save(context, () => planRemoveKey(context.manager, server, name)));
}
