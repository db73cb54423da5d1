import { resolve } from "node:path";
import { isRegistryName } from "../../../config/registry-listing.ts";
import { findOnPath } from "../../../runtime/connection/find-shell.ts";
import type { Files } from "../../../runtime/interfaces.ts";
import { fileStamp } from "../../../shared/files/read.ts";
import { Failure } from "../../../shared/problem.ts";
import { Registry, registryAddress } from "./registry.ts";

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
