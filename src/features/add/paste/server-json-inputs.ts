// The arguments, variables and headers of a `server.json`. Each is fixed, a template, or asked for.
import type { Input } from "../../../config/incoming.ts";
import { escapeValue } from "../../../config/values.ts";
import { arrayOr, type JsonObject, objectOr, own, stringOr } from "../../../shared/json.ts";
import { Failure } from "../../../shared/problem.ts";

/** JSON's numbers and booleans turn up where the schema has text. */
const textOf = (value: unknown): string | undefined =>
  value === undefined || typeof value === "object" ? undefined : String(value);

/** `args` has no escape, and any `${NAME}` there is expanded once one of them must be. */
function asArgument(text: string): string {
  if (!text.includes("${")) return text;
  throw new Failure(
    "An argument holds ${…}, which would be read as one of your variables",
    "Follow the server's README instead.",
  );
}

const asAddress = (text: string): string => text.replaceAll("${", "%24{");

/** Writes values for an entry, and collects the inputs that they refer to. */
export class Inputs {
  readonly declared: Record<string, Input> = {};

  #ask(label: string, spec: JsonObject, flag?: string): string {
    const base = label.replace(/[^\w-]|^[-_]+/g, "").slice(0, 60) || "value";
    let id = base;
    for (let count = 2; Object.hasOwn(this.declared, id); count++) id = `${base}-${count}`;
    const listed = arrayOr(spec.choices).flatMap((choice) => textOf(choice) ?? []);
    const choices = listed.length === 0 && spec.format === "boolean" ? ["true", "false"] : listed;
    this.declared[id] = {
      label,
      description: stringOr(spec.description),
      required: spec.isRequired === true,
      secret: spec.isSecret === true,
      default: textOf(spec.default),
      choices: choices.length > 0 ? choices : undefined,
      flag,
    };
    return `\${input:${id}}`;
  }

  #value(label: string, spec: JsonObject, write: (text: string) => string, flag?: string): string {
    const given = textOf(spec.value);
    if (given === undefined) return this.#ask(label, spec, flag);
    // No real secret is published, so its braces are a blank, whether or not that is declared.
    const template = spec.isSecret === true ? given.replace(/\$(\{\w+\})/g, "$1") : given;
    const implied = spec.isSecret === true ? (template.match(/(?<=\{)\w+(?=\})/g) ?? []) : [];
    const variables = {
      ...Object.fromEntries(implied.map((name) => [name, {}])),
      ...objectOr(spec.variables),
    };
    const asked = new Map<string, string>();
    let result = "";
    // Fixed text is written in one piece, so that no `$` and `{` meet afterwards.
    let fixed = "";
    for (const piece of template.split(/(\{[^{}]+\})/)) {
      const name = /^\{(.+)\}$/.exec(piece)?.[1] ?? "";
      const variable = objectOr(own(variables, name));
      if (!Object.hasOwn(variables, name) || variable.value !== undefined) {
        fixed += textOf(variable.value) ?? piece;
        continue;
      }
      const inherited = {
        description: spec.description,
        ...variable,
        isRequired: spec.isRequired === true || variable.isRequired,
        isSecret: spec.isSecret === true || variable.isSecret,
      };
      if (!asked.has(name)) asked.set(name, this.#ask(name, inherited, flag));
      result += write(fixed) + asked.get(name);
      fixed = "";
    }
    return result + write(fixed);
  }

  words(list: JsonObject[]): string[] {
    return list.flatMap((spec) => {
      if (spec.type !== "named")
        return this.#value(stringOr(spec.valueHint) ?? "argument", spec, asArgument);
      const { type, name, isRequired, ...about } = spec;
      const flag = asArgument(stringOr(name) ?? "");
      if (!flag)
        throw new Failure("A named argument has no name", "Follow the server's README instead.");
      const isSwitch = Object.keys(about).length === 0 || about.value === "";
      return isSwitch ? flag : [flag, this.#value(flag, spec, asArgument, flag)];
    });
  }

  /** For `env` or `headers`. */
  pairs(list: unknown): Record<string, string> {
    return Object.fromEntries(
      arrayOr(list)
        .map(objectOr)
        .map((spec) => {
          const name = stringOr(spec.name) ?? "";
          if (!/^\w[\w.-]*$/.test(name))
            throw new Failure(
              "A variable or header has no usable name",
              "Follow the server's README instead.",
            );
          return [name, this.#value(name, spec, escapeValue)];
        }),
    );
  }

  address(url: string, variables: unknown): string {
    return this.#value("url", { value: url, variables, isRequired: true }, asAddress);
  }
}
