// The variables that `serve` needs from a client that may strip them.

import { PAUSED_VARIABLE, PROFILE_VARIABLE } from "../../config/profiles.ts";
import type { Definition } from "../../config/server.ts";
import { variablesIn } from "../../config/values.ts";
import type { Environment } from "../../shared/files/places.ts";
import { arrayOr, type JsonObject } from "../../shared/json.ts";
import type { Wiring } from "./entry-format.ts";

const PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];

/** They restrict, and are often set for one run only. */
const RESTRICTING = [PROFILE_VARIABLE, PAUSED_VARIABLE];

const OUR_OWN = [
  "PI_CODING_AGENT_DIR",
  "XDG_CONFIG_HOME",
  "CLAUDE_CONFIG_DIR",
  ...RESTRICTING,
  "DBUS_SESSION_BUS_ADDRESS",
  ...PROXIES,
  ...PROXIES.map((name) => name.toLowerCase()),
  "NODE_EXTRA_CA_CERTS",
];

/** Every client gives these, and the last is no variable. */
const GIVEN = ["HOME", "PATH", "workspaceFolder"];

function variablesOf(
  { raw, keys = [] }: Pick<Definition, "raw" | "keys">,
  inherited: unknown,
): string[] {
  return [...variablesIn(raw), ...arrayOr(inherited).map(String)].filter(
    (name) => !GIVEN.includes(name) && !keys.some((key) => key.name === name && key.isUsable),
  );
}

/** A project that isn't trusted gets no say in which secrets are passed on. */
export function neededVariables(
  { forwarding, homeVariable }: Wiring,
  servers: Definition[],
  env: Environment,
  incoming: JsonObject[] = [],
): string[] {
  // A reference turns an unset variable into an empty one, and an empty `https_proxy` hides `HTTPS_PROXY`.
  const isWanted = (name: string): boolean =>
    Boolean(env[name]) ||
    forwarding.kind === "list" ||
    (forwarding.kind === "reference" && forwarding.hasDefault && RESTRICTING.includes(name));
  const theirs = [
    ...servers.flatMap(({ trusted, config, hold, ...server }) =>
      trusted && config && !hold
        ? variablesOf(server, config.target.kind === "stdio" && config.target.inheritEnv)
        : [],
    ),
    ...incoming.flatMap((raw) => variablesOf({ raw }, raw.inheritEnv)),
  ];
  const ours = [...OUR_OWN, ...(homeVariable ? [homeVariable] : [])];
  return [...new Set([...theirs.sort(), ...ours.filter(isWanted)])];
}
