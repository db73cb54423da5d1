// The parts of the registry that the hosts use.
import { resolve } from "node:path";
import { isRegistryName } from "../../../config/registry-listing.ts";
import { findOnPath } from "../../../runtime/connection/find-program.ts";
import type { ConfigContext } from "../../../runtime/interfaces.ts";
import { readFileStamp } from "../../../shared/files/read.ts";
import { Failure } from "../../../shared/problem.ts";
import { normalizeRegistryAddress, Registry } from "./registry.ts";

const registries = new WeakMap<object, Registry>();

/** While the user's file can't be read, this throws. The file may name a private registry, and a search must not go to the public one. */
export function getUserRegistry(
  context: Pick<ConfigContext, "store" | "places" | "targets">,
): Registry {
  const { settings, brokenFiles: broken } = context.store.getState();
  const { path } = context.targets.user;

  if (broken.includes(path))
    throw new Failure(
      `${path} can't be read, and may name a registry`,
      "Correct that file, then try again.",
    );

  const address = normalizeRegistryAddress(settings.registry);
  const cached = registries.get(context);
  const registry = cached?.address === address ? cached : new Registry(context.places, address);
  registries.set(context, registry);

  return registry;
}

/** Whether text that was typed as a command is no program or file here, and so is a name to search for. */
export function isRegistrySearchTerm(text: string, { env, cwd }: ConfigContext["places"]): boolean {
  if (isRegistryName(text) || /^@[\w.-]+\/[\w.-]+$/.test(text))
    return !readFileStamp(resolve(cwd, text));

  return /^[a-z][\w-]*$/i.test(text) && !findOnPath(text, env);
}
