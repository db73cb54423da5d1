import { findLiteralSecrets } from "../secrets/mask.ts";
import { isSecretVariable } from "../secrets/secret-names.ts";
import type { Environment } from "../shared/files/places.ts";
import type { StdioTarget } from "./server.ts";

/** What most programs need to run at all, on Unix and on Windows. */
const BASIC_VARIABLE =
  /^(?:HOME|PATH|USER|LOGNAME|SHELL|TERM|LANG|LC_\w+|TZ|TMPDIR|TE?MP|PATHEXT|COMSPEC|SYSTEM(?:ROOT|DRIVE)|WINDIR|USER(?:NAME|PROFILE)|HOME(?:DRIVE|PATH)|(?:LOCAL)?APPDATA|PROGRAM(?:DATA|FILES.*))$/i;

export const looksSecretInEnvironment = (name: string, value: string | undefined): boolean =>
  isSecretVariable(name) || findLiteralSecrets(value, ["named"]).length > 0;

/** The part of our environment that a server gets. */
export function filterInheritedEnv(
  { inheritEnv = true }: StdioTarget,
  env: Environment,
): Environment {
  if (inheritEnv === true) return env;

  const isInherited = ([name, value]: [string, string | undefined]): boolean => {
    if (BASIC_VARIABLE.test(name)) return true;
    if (inheritEnv === false) return false;
    if (Array.isArray(inheritEnv)) return inheritEnv.includes(name);

    return !looksSecretInEnvironment(name, value);
  };

  return Object.fromEntries(Object.entries(env).filter(isInherited));
}
