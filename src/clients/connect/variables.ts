// The variables that `serve` needs. Many clients pass on only those that the entry names.

import type { Definition } from "../../config/server.ts";
import { PAUSED_VARIABLE, PROFILE_VARIABLE } from "../../config/session-variables.ts";
import { listVariableNames } from "../../config/values.ts";
import type { Environment } from "../../shared/files/places.ts";
import { arrayOr, type JsonObject } from "../../shared/json.ts";
import type { ConnectFormat } from "./entry-format.ts";
import { SESSION_VARIABLES } from "./shell-environment.ts";

const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];

/** These are often set for one run only, so they are named even when they are unset now. */
const RESTRICTING_VARIABLES = [PROFILE_VARIABLE, PAUSED_VARIABLE];

const MANAGER_VARIABLES = [
  "PI_CODING_AGENT_DIR",
  "XDG_CONFIG_HOME",
  "CLAUDE_CONFIG_DIR",
  ...RESTRICTING_VARIABLES,
  ...PROXY_VARIABLES,
  ...PROXY_VARIABLES.map((name) => name.toLowerCase()),
  "NODE_EXTRA_CA_CERTS",
];

/** Every client passes on HOME and PATH, and we fill in `${workspaceFolder}` ourselves. */
const ALWAYS_AVAILABLE = ["HOME", "PATH", "workspaceFolder"];

function listEntryVariables(
  { raw, keys = [] }: Pick<Definition, "raw" | "keys">,
  inheritEnv: unknown,
): string[] {
  const isStored = (name: string): boolean => keys.some((key) => key.name === name && key.isUsable);

  return [...listVariableNames(raw), ...arrayOr(inheritEnv).map(String)].filter(
    (name) => !ALWAYS_AVAILABLE.includes(name) && !isStored(name),
  );
}

function listServerVariables(server: Definition): string[] {
  const { trusted, config, hold } = server;

  // An untrusted project must not choose which secrets are passed on.
  if (!trusted || !config || (hold && !hold.missing)) return [];

  return listEntryVariables(server, config.target.kind === "stdio" ? config.target.inheritEnv : []);
}

function listManagerVariables(
  { forwarding, homeVariable }: ConnectFormat,
  env: Environment,
): string[] {
  const names = [
    ...MANAGER_VARIABLES,
    ...(forwarding.kind === "nothing" ? [] : SESSION_VARIABLES),
    ...(homeVariable ? [homeVariable] : []),
  ];
  if (forwarding.kind === "list") return names;

  // A reference turns an unset variable into an empty one, and an empty `https_proxy` hides `HTTPS_PROXY`.
  const hasDefault = forwarding.kind === "reference" && forwarding.hasDefault;

  return names.filter((name) => env[name] || (hasDefault && RESTRICTING_VARIABLES.includes(name)));
}

/** `importedEntries` are those that the same change adds to our config. */
export function listNeededVariables(
  format: ConnectFormat,
  servers: Definition[],
  env: Environment,
  importedEntries: JsonObject[] = [],
): string[] {
  const serverVariables = [
    ...servers.flatMap(listServerVariables),
    ...importedEntries.flatMap((raw) => listEntryVariables({ raw }, raw.inheritEnv)),
  ];

  return [...new Set([...serverVariables.sort(), ...listManagerVariables(format, env)])];
}
