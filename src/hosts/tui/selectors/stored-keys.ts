import { nameLiteralSecrets } from "../../../changes/literal-secrets.ts";
import { describeTarget } from "../../../config/describe.ts";
import type { Input } from "../../../config/inputs.ts";
import type { Server } from "../../../config/server.ts";
import { listEntryVariables } from "../../../config/written-entry.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import type { Option } from "../../../shared/dialog.ts";
import type { Environment } from "../../../shared/files/places.ts";
import type { Field } from "../../../shared/form.ts";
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

export const listMissingInputs = ({ hold }: Server): Input[] => hold?.missing ?? [];

/** A variable that several servers use is asked for once. */
export function selectInputsForm(
  { servers }: ManagerState,
  names: string[],
): { body: string[]; fields: Field[] } {
  const waiting = names
    .flatMap((name) => servers.get(name) ?? [])
    .filter(({ hold }) => hold?.missing);
  const groups = Map.groupBy(waiting.flatMap(listMissingInputs), ({ name }) => name);

  const describeNeeds = (server: Server): string =>
    `${server.name} (${describeTarget(server)}) gets ${listMissingInputs(server)
      .map(({ name }) => name)
      .join(", ")}.`;

  const fields = [...groups].map(([name, inputs]): Field => {
    const description = inputs.find((input) => input.description)?.description;

    return {
      name,
      label: name,
      kind: "text",
      secret: inputs.some(({ isSecret }) => isSecret),
      placeholder: description,
      help: description,
    };
  });

  return {
    body: [
      ...waiting.map(describeNeeds),
      "They are stored outside the project. Leave one empty to give it later.",
    ],
    fields,
  };
}
