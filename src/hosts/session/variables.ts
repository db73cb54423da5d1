// A server keeps the environment that it was started with. This finds out whether another caller's would differ.
import { filterInheritedEnv, looksSecretInEnvironment } from "../../config/inherited-env.ts";
import type { Server } from "../../config/server.ts";
import { listVariableNames } from "../../config/values.ts";
import type { Environment } from "../../shared/files/places.ts";
import { arrayOr, getOwn } from "../../shared/json.ts";

/** These hold no secret, but choose the account or the database that a server works on. */
const CHOOSES_ACCOUNT =
  /^(?:AWS|AZURE|GOOGLE|CLOUDSDK)_|^PG[A-Z]+$|^(?:KUBECONFIG|DOCKER_HOST|DOCKER_CONTEXT)$|(?:DATABASE|DB)_(?:URL|HOST)$/;

/** These look secret, but only tell one terminal from another. */
const NAMES_TERMINAL =
  /^(?:STARSHIP|ATUIN|POSH|KITTY|ITERM|TERM|WT|XDG|DBUS|VSCODE|ZELLIJ)_|_SESSION_ID$|^SSH_AUTH_SOCK$/;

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

  const isSensitive = (name: string, value: string | undefined): boolean =>
    CHOOSES_ACCOUNT.test(name) ||
    (looksSecretInEnvironment(name, value) && !NAMES_TERMINAL.test(name));

  const matters = (name: string, value: string | undefined): boolean =>
    named.has(name) || (isSensitive(name, value) && isVisible(name, value));

  return Object.keys({ ...started, ...caller })
    .filter((name) => getOwn(started, name) !== getOwn(caller, name))
    .filter((name) => matters(name, getOwn(started, name)) || matters(name, getOwn(caller, name)))
    .sort();
}
