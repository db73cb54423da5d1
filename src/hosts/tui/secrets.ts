import { stowSecrets } from "../../changes/extract-secrets.ts";
import type { Server } from "../../config/server.ts";
import { problemIn } from "../../config/state.ts";
import { variablesIn } from "../../config/values.ts";
import { whyNotMovable } from "../../features/edit/move.ts";
import { checkKeyName, planRemoveKey, planSetKey } from "../../features/keys/plans.ts";
import type { Environment } from "../../shared/files/places.ts";
import { fingerprint, own } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import type { Context } from "./context.ts";
import { save } from "./save.ts";

export { whyNotMovable };

export interface Variable {
  name: string;
  from: "store" | "environment" | "nowhere";
  isUsed: boolean;
  /** Also true of one that was stored for another origin. */
  isStored: boolean;
}

/** The variables that a server's entry uses, and the keys that are stored for it. */
export function variablesOf({ raw, keys = [] }: Server, env: Environment): Variable[] {
  const used = variablesIn(raw).filter((name) => name !== "workspaceFolder");
  return [...new Set([...used, ...keys.map(({ name }) => name)])].map((name) => {
    const key = keys.find((each) => each.name === name);
    const outside = own(env, name) ? "environment" : "nowhere";
    return {
      name,
      from: key?.isUsable ? "store" : outside,
      isUsed: used.includes(name),
      isStored: key !== undefined,
    };
  });
}

/** The names that its literal secrets would be stored under. */
export const literalKeysOf = ({ name, raw, origin }: Server): string[] =>
  origin.source.isFile ? Object.keys(stowSecrets({ name, entry: raw }, origin.source).keys) : [];

const addressOf = ({ origin, config }: Server): string =>
  fingerprint([origin.source.path, config?.target]);

export function askForKey({ manager, open }: Context, serverName: string, name: string): void {
  const server = manager.server(serverName);
  checkKeyName(server, name);
  open({ kind: "key", server: serverName, name, meantFor: addressOf(server) });
}

/** Goes straight to the key that the server is waiting for, if there is one. */
export function openKeys(context: Context, server: Server): void {
  const unset = problemIn(server.state)?.unsetVariable;
  if (unset) askForKey(context, server.name, unset);
  else context.open({ kind: "stored-keys", server: server.name });
}

export async function storeKey(
  context: Context,
  { server: serverName, name, meantFor }: { server: string; name: string; meantFor: string },
  value: string,
): Promise<void> {
  const { manager, screen, wait } = context;
  const server = manager.server(serverName);
  if (addressOf(server) !== meantFor)
    throw new Failure(
      `The entry of ${serverName} has changed meanwhile`,
      "Go back, and look at it first.",
    );

  // A keychain may wait for the user to unlock it.
  await wait(save(context, () => planSetKey(manager, server, name, value)));
  screen?.close();
  manager.connect(serverName).catch(() => {});
}

export async function deleteKey(context: Context, server: string, name: string): Promise<void> {
  await context.wait(save(context, () => planRemoveKey(context.manager, server, name)));
}
