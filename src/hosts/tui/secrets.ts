import type { Server } from "../../config/server.ts";
import { getStateProblem } from "../../config/state.ts";
import { checkKeyName, planRemoveKey, planSetKey } from "../../features/keys/plans.ts";
import { fingerprint } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import type { CommandContext } from "./context.ts";
import { save } from "./save.ts";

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

  if (unsetVariable) askForKey(context, server.name, unsetVariable);
  else context.open({ kind: "stored-keys", server: server.name });
}

export async function storeKey(
  context: CommandContext,
  { server: serverName, name, meantFor }: { server: string; name: string; meantFor: string },
  value: string,
): Promise<void> {
  const { manager, screen, waitInBackground } = context;
  const server = manager.server(serverName);
  if (hashKeyRecipient(server) !== meantFor)
    throw new Failure(
      `The entry of ${serverName} has changed meanwhile`,
      "Go back, and look at it first.",
    );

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
