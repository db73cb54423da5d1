// The arguments, variables and headers of a `server.json`. Each is fixed, a template, or asked for.

import type { SnippetInput } from "../../../config/incoming.ts";
import { escapeValue } from "../../../config/values.ts";
import { isSecretName } from "../../../secrets/secret-names.ts";
import { arrayOr, getOwn, type JsonObject, objectOr, stringOr } from "../../../shared/json.ts";
import { Failure } from "../../../shared/problem.ts";

export const FOLLOW_README = "Follow the server's README instead.";

/** Makes text from the registry safe for one field, so that it reads no variable and runs no command. */
type EscapeText = (text: string) => string;

/** Publishers write numbers and booleans where the schema has text. */
const toText = (value: unknown): string | undefined =>
  value === undefined || typeof value === "object" ? undefined : String(value);

/** `args` has no escape for `${NAME}`. If an answer turns on `expandArgs`, this one would be expanded too. */
const checkArgument: EscapeText = (text) => {
  if (!text.includes("${")) return text;

  throw new Failure(
    "An argument holds ${…}, which would be read as one of your variables",
    FOLLOW_README,
  );
};

const escapeUrl: EscapeText = (text) => text.replaceAll("${", "%24{");

/** A value such as `{from}:{to}`, with the description of each of its variables. */
function readTemplate(
  label: string,
  spec: JsonObject,
  value: string,
): { text: string; variables: JsonObject } {
  // Nobody publishes a real secret, so in a secret's place `${name}` is a blank too.
  const isSecret = spec.isSecret === true || isSecretName(label);
  const text = isSecret ? value.replace(/\$(\{[\w-]+\})/g, "$1") : value;

  // An entry that declares some of its variables means any other braces as text.
  if (spec.variables && !isSecret) return { text, variables: objectOr(spec.variables) };

  // Many entries write `Bearer {api_key}`, and declare no variable.
  const names = text.match(/(?<=(?<!\$)\{)[A-Za-z][\w-]*(?=\})/g) ?? [];
  const isRequired = spec.isRequired !== false;
  const undeclared = Object.fromEntries(names.map((name) => [name, { isRequired, isSecret }]));

  return { text, variables: { ...undeclared, ...objectOr(spec.variables) } };
}

const VALUE_FIELDS = ["value", "default", "choices", "format", "valueHint", "placeholder"];

/** Whether a named argument may be a switch, such as `--read-only`, which takes no value. */
const mayBeSwitch = (spec: JsonObject): boolean =>
  spec.format === "boolean" || (!spec.isSecret && !VALUE_FIELDS.some((field) => field in spec));

/** Writes the values of an entry, and collects the inputs that they refer to. */
export class InputCollector {
  readonly inputs: Record<string, SnippetInput> = {};

  /** Returns the `${input:…}` that refers to the new input. */
  #addInput(label: string, spec: JsonObject, flag?: string): string {
    const baseId = label.replace(/[^\w-]|^[-_]+/g, "").slice(0, 60) || "value";
    let id = baseId;
    for (let count = 2; Object.hasOwn(this.inputs, id); count++) id = `${baseId}-${count}`;

    const choices = arrayOr(spec.choices).flatMap((choice) => toText(choice) ?? []);
    if (choices.length === 0 && spec.format === "boolean") choices.push("true", "false");

    this.inputs[id] = {
      label,
      description: stringOr(spec.description),
      required: spec.isRequired === true,
      secret: spec.isSecret === true,
      default: toText(spec.default),
      choices: choices.length > 0 ? choices : undefined,
      flag,
      mayBeSwitch: (label === flag && mayBeSwitch(spec)) || undefined,
    };

    return `\${input:${id}}`;
  }

  #writeValue(label: string, spec: JsonObject, escapeText: EscapeText, flag?: string): string {
    const value = toText(spec.value);
    if (value === undefined) return this.#addInput(label, spec, flag);

    const { text, variables } = readTemplate(label, spec, value);
    const references = new Map<string, string>();
    let written = "";

    // Fixed pieces are joined before they are escaped. Otherwise `$` and `{A}` could form a variable.
    let fixedText = "";

    for (const piece of text.split(/(\{[^{}]+\})/)) {
      const name = /^\{(.+)\}$/.exec(piece)?.[1] ?? "";
      const variable = objectOr(getOwn(variables, name));

      if (!Object.hasOwn(variables, name) || variable.value !== undefined) {
        fixedText += toText(variable.value) ?? piece;
        continue;
      }

      const variableSpec = {
        description: spec.description,
        ...variable,
        isRequired: spec.isRequired === true || variable.isRequired,
        isSecret: spec.isSecret === true || variable.isSecret,
      };
      if (!references.has(name)) references.set(name, this.#addInput(name, variableSpec, flag));

      written += escapeText(fixedText) + references.get(name);
      fixedText = "";
    }

    return written + escapeText(fixedText);
  }

  writeArguments(specs: JsonObject[]): string[] {
    return specs.flatMap((spec) => {
      if (spec.type !== "named")
        return this.#writeValue(stringOr(spec.valueHint) ?? "argument", spec, checkArgument);

      const { type, name, isRequired, ...valueSpec } = spec;
      const flag = checkArgument(stringOr(name) ?? "");
      if (!flag) throw new Failure("A named argument has no name", FOLLOW_README);

      const isSwitch = Object.keys(valueSpec).length === 0 || valueSpec.value === "";
      if (isSwitch) return flag;

      const fixedValue = spec.format === "boolean" ? toText(spec.value) : undefined;
      if (fixedValue === "true") return flag;
      if (fixedValue === "false") return [];

      return [flag, this.#writeValue(flag, spec, checkArgument, flag)];
    });
  }

  /** For `env` or `headers`. */
  writePairs(specs: unknown): Record<string, string> {
    const pairs = arrayOr(specs)
      .map(objectOr)
      .map((spec) => {
        const name = stringOr(spec.name) ?? "";
        if (!/^\w[\w.-]*$/.test(name))
          throw new Failure("A variable or header has no usable name", FOLLOW_README);

        return [name, this.#writeValue(name, spec, escapeValue)];
      });

    return Object.fromEntries(pairs);
  }

  writeUrl(url: string, variables: unknown): string {
    return this.#writeValue("url", { value: url, variables, isRequired: true }, escapeUrl);
  }
}
