// A server keeps the environment that it was started with. This finds out whether another caller's would differ.
import { filterInheritedEnv, looksSecretInEnvironment } from "../../config/inherited-env.ts";
import type { Server } from "../../config/server.ts";
import { listVariableNames } from "../../config/values.ts";
import type { Environment } from "../../shared/files/places.ts";
import { arrayOr, getOwn } from "../../shared/json.ts";

/** Names the variables that differ, of those that the entry names and the secret ones that the server can see. */
export function listDifferingVariables(
  { raw, config }: Server,
  started: Environment,
  caller: Environment,
): string[] {
  const target = config?.target;
  const inheritedByName = target?.kind === "stdio" ? arrayOr(target.inheritEnv) : [];

  // Docker's `-e NAME` names a variable too, and a `!command` sees all of them.
  const named = new Set([
    ...listVariableNames([raw, target]),
    ...inheritedByName,
    ...arrayOr(raw.args),
  ]);
  const runsCommand = JSON.stringify(raw).includes(':"!');

  const isVisible = (name: string, value: string | undefined): boolean =>
    runsCommand ||
    (target?.kind === "stdio" && name in filterInheritedEnv(target, { [name]: value }));

  const matters = (name: string, value: string | undefined): boolean =>
    named.has(name) || (looksSecretInEnvironment(name, value) && isVisible(name, value));

  return Object.keys({ ...started, ...caller })
    .filter((name) => getOwn(started, name) !== getOwn(caller, name))
    .filter((name) => matters(name, getOwn(started, name)) || matters(name, getOwn(caller, name)))
    .sort();
}
