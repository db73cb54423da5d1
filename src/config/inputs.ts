// A file may describe its variables in a top-level `inputs` list, as VS Code's does.
import { isSecretName } from "../secrets/secret-names.ts";
import { arrayOr, type JsonObject, objectOr, stringOr } from "../shared/json.ts";
import { shorten, toPrintable } from "../shared/text.ts";
import { listVariableNames } from "./values.ts";

const LONGEST_DESCRIPTION = 300;

export interface Input {
  /** The variable that it describes. */
  name: string;
  description: string | undefined;
  isSecret: boolean;
}

export function readInputs({ inputs }: JsonObject): Input[] {
  return arrayOr(inputs)
    .map(objectOr)
    .filter(({ id }) => typeof id === "string")
    .map(({ id, description, password }) => {
      const text = toPrintable(stringOr(description) ?? "").replace(/\s+/g, " ");

      return {
        name: String(id),
        description: shorten(text.trim(), LONGEST_DESCRIPTION) || undefined,
        isSecret: typeof password === "boolean" ? password : isSecretName(String(id)),
      };
    });
}

export function filterUsedInputs(inputs: Input[], entry: unknown): Input[] | undefined {
  if (inputs.length === 0) return undefined;

  const used = listVariableNames(entry);

  return inputs.filter(({ name }) => used.includes(name));
}
