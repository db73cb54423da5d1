import { nameLiteralSecrets } from "../../../changes/literal-secrets.ts";
import { describeTarget } from "../../../config/describe.ts";
import type { Server } from "../../../config/server.ts";
import { listEntryVariables } from "../../../config/written-entry.ts";
import type { Option } from "../../../shared/dialog.ts";
import type { Environment } from "../../../shared/files/places.ts";
import { getOwn } from "../../../shared/json.ts";
import { plural } from "../../../shared/text.ts";

/** The value of the option that moves secrets to the store. No variable can have this name. */
export const MOVE_SECRETS_OPTION = "(move)";

function describeVariableSource(server: Server, name: string, env: Environment): string {
  // A key that was stored for another origin is listed, but is not usable.
  if (server.keys?.find((key) => key.name === name)?.isUsable) return "stored";

  return getOwn(env, name) ? "from the environment" : "not set";
}

/** An option for each variable that the entry uses, and for each key that is stored for it. */
export function selectKeyOptions(server: Server, env: Environment): Option[] {
  const used = listEntryVariables(server);
  const stored = server.keys?.map(({ name }) => name) ?? [];
  const variables = [...new Set([...used, ...stored])].map((name) => ({
    value: name,
    label: name,
    detail: used.includes(name)
      ? describeVariableSource(server, name, env)
      : "stored, and not used",
  }));

  const secretsInFile = nameLiteralSecrets(server);
  if (secretsInFile.length === 0) return variables;

  const moveSecrets = {
    value: MOVE_SECRETS_OPTION,
    label: `Move ${plural(secretsInFile.length, "secret")} out of the file`,
    detail: `as ${secretsInFile.join(", ")}`,
  };

  return [moveSecrets, ...variables];
}

export const hasStoredKey = (server: Server | undefined, name: string): boolean =>
  server?.keys?.some((key) => key.name === name) ?? false;

export const selectKeyRecipient = (server: Server): string =>
  `It goes only to ${describeTarget(server)}`;
