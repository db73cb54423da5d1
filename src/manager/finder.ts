import { resolve } from "node:path";
import { findOnPath } from "../connection/find-shell.ts";
import { fileStamp } from "../files/read.ts";
import { isRegistryName } from "../model/listing.ts";
import { Failure } from "../model/problem.ts";
import { Registry, registryAddress } from "../registry/registry.ts";
import type { Files } from "./doors.ts";

export { installations } from "../registry/install.ts";

const registries = new WeakMap<object, Registry>();

/** The user's registry. While their file can't say which that is, none is asked. */
export function registryOf(manager: Pick<Files, "store" | "places" | "targets">): Registry {
  const { settings, broken } = manager.store.getState();
  const { path } = manager.targets.user;
  if (broken.includes(path))
    throw new Failure(`${path} can't be read, and may name a registry`, "Correct it first.");
  const address = registryAddress(settings.registry);
  const known = registries.get(manager);
  const registry = known?.address === address ? known : new Registry(manager.places, address);
  registries.set(manager, registry);
  return registry;
}

/** Whether what was typed as a command is rather the name of something to find. */
export function isNameToFind(text: string, { env, cwd }: Files["places"]): boolean {
  if (isRegistryName(text) || /^@[\w.-]+\/[\w.-]+$/.test(text))
    return !fileStamp(resolve(cwd, text));
  return /^[a-z][\w-]*$/i.test(text) && !findOnPath(text, env);
}
