// Takes the literal secrets out of an entry, and leaves a ${NAME} for each.

import { patchesBetween } from "../config/edits.ts";
import type { Source } from "../config/server.ts";
import { patched } from "../config/text/json-edit.ts";
import { escapeValue, expand, literalOf, variablesIn } from "../config/values.ts";
import { literalSecrets, maskValue, type StandIn } from "../secrets/mask.ts";
import { flagBefore, isSecretName, isSettingAfterAll } from "../secrets/secret-names.ts";
import { writtenAs } from "../shared/fields.ts";
import {
  arrayOr,
  compact,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  own,
  type Patch,
} from "../shared/json.ts";
import { isScriptAt, isShellScript } from "../shared/scripts.ts";
import { wordsOfName } from "../shared/text.ts";
import {
  findScriptSecrets,
  findShellScript,
  replaceWithVariable,
  type ScriptSecret,
} from "./script-secrets.ts";

export interface Stowable {
  name: string;
  entry: JsonObject;
  /** Values that were typed as secrets, whatever they look like. */
  secrets?: string[] | undefined;
}

export interface Stowed {
  entry: JsonObject;
  /** By the name of the variable. */
  keys: Record<string, string>;
}

const ONE_WORD = /^\w[\w.+/=-]*$/;
const isId = (label: string): boolean =>
  /^(?:ids?|uuid|guid|tenant|sha|rev|commit|ref|hash)$/.test(wordsOfName(label).at(-1) ?? "");

/** A generated look is enough only for a whole value, or in the path of a web address. */
function standsAlone(secret: string, value: string): boolean {
  const path = /^https?:\/\/[^/]*(\/.*)$/.exec(value)?.[1];
  return path === undefined ? ONE_WORD.test(value) : path.includes(secret);
}

/** The variable, header or flag whose value begins where this text ends. Empty if there is none. */
function findLabel(before: string): string {
  const label =
    /(?:([\w-]+)["']?(?:=|: ?)|(?<!\S)(--[\w-]+) +)["']?(?:Bearer |Basic |Token )?$/.exec(
      before.slice(-128),
    );

  return label?.[1] ?? label?.[2] ?? "";
}

/** The secrets in a script that are sure enough to store, by the same rules as for an argument. */
function findSureSecrets(script: string): ScriptSecret[] {
  return findScriptSecrets(script).filter(({ secret, why, start }) => {
    const before = script.slice(0, start);
    const label = findLabel(before);

    const wordStart = before.split(/[\s"';&|()]/).at(-1);
    const [wordEnd] = script.slice(start + secret.length).split(/[\s"';&|()]/);
    const word = `${wordStart}${secret}${wordEnd}`;

    if (isSettingAfterAll(secret, label) || /^-p[a-z]+$/.test(word)) return false;

    return why === "named" || (why === "shape" && !isId(label) && standsAlone(secret, word));
  });
}

class Stower {
  readonly keys: Record<string, string> = {};
  readonly #server: Stowable;
  readonly #source: Pick<Source, "dialect" | "runsCommands">;
  readonly #taken: Set<string>;

  constructor(server: Stowable, source: Pick<Source, "dialect" | "runsCommands">, taken: string[]) {
    this.#server = server;
    this.#source = source;
    this.#taken = new Set([...taken, ...variablesIn(server.entry)]);
  }

  #keep(wanted: string, value: string): string {
    const base = wanted.replace(/\W/g, "_").replace(/^\d/, "_$&");
    let name = base;
    for (let count = 2; this.#taken.has(name) && own(this.keys, name) !== value; count++)
      name = `${base}_${count}`;
    this.#taken.add(name);
    this.keys[name] = value;
    return `\${${name}}`;
  }

  /** With the server's name in it, so that it never finds some other program's variable. */
  #nameFor(label: string): string {
    const server = wordsOfName(this.#server.name);
    const words = wordsOfName(label).filter((word) => word !== "x" && !server.includes(word));
    const what = words.join("_").replace(/^authorization$/, "token") || "key";
    const name = [...server, what].join("_").toUpperCase();
    // In `args`, a name that `env` defines is left for the program.
    return Object.hasOwn(objectOr(this.#server.entry.env), name) ? `${name}_ARG` : name;
  }

  #typedSecrets(): string[] {
    return (this.#server.secrets ?? []).filter(
      (secret) => secret.length >= 4 && !/^\$\{\w+\}$/.test(secret),
    );
  }

  /** A secret stays in the script if a variable in its place could change what the script does. */
  stowScript(script: string): string {
    // A key must not get the name of a variable that the script sets itself.
    const env = objectOr(this.#server.entry.env);

    for (const word of script.match(/\w+/g) ?? [])
      if (!Object.hasOwn(env, word)) this.#taken.add(word);

    const replace = (text: string, found: ScriptSecret): string =>
      replaceWithVariable(text, found, () => {
        const before = text.slice(0, found.start);
        const label = findLabel(before);
        const fallback = /(?::|\s-p)$/.test(before) ? "password" : "key";

        return this.#keep(this.#nameFor(isSecretName(label) ? label : fallback), found.secret);
      });

    const findTyped = (text: string, secret: string): ScriptSecret[] => {
      const found: ScriptSecret[] = [];

      for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length))
        found.push({ secret, why: "named", start: at });

      return found;
    };

    // Going from the last to the first keeps the earlier offsets right.
    let stowed = script;

    for (const secret of this.#typedSecrets())
      stowed = findTyped(stowed, secret).reduceRight(replace, stowed);

    return findSureSecrets(stowed).reduceRight(replace, stowed);
  }

  /** `label` is the variable, header or flag that the value is for. */
  stow(value: unknown, path: (string | number)[], label: string, previous?: unknown): unknown {
    const [field] = path;
    const isEscaped = !["url", "args"].includes(String(field));
    if (typeof value !== "string" || (isEscaped && this.#source.runsCommands && value[0] === "!"))
      return value;
    const literal = (text: string): string | undefined =>
      literalOf(text, isEscaped && this.#source.dialect === "pi");
    const isSecret = (secret: string, why: string): boolean =>
      !isSettingAfterAll(secret, /^([\w-]+)=/.exec(value)?.[1] ?? label) &&
      !/^-p[a-z]+$/.test(value) &&
      (why === "named" || (why === "shape" && !isId(label) && standsAlone(secret, value)));
    const typed = this.#typedSecrets();

    let holdsOne = typed.some((secret) => (literal(value) ?? value).includes(secret));
    maskValue(value, path, previous, (secret, why) => {
      holdsOne ||= isSecret(secret, why);
      return secret;
    });
    if (!holdsOne) return value;
    const whole = literal(value);
    if (whole !== undefined && field === "env") return this.#keep(label, whole);
    if (whole !== undefined && ONE_WORD.test(value) && !value.includes("="))
      return this.#keep(this.#nameFor(label), whole);

    const standIn: StandIn = (secret, why) => {
      const meant = isSecret(secret, why) ? literal(secret) : undefined;
      const before = value.slice(0, value.indexOf(secret));
      const named = /([\w-]+)(?:=|: ?)(?:Bearer |Basic |Token )?$/.exec(before)?.[1] ?? "";
      const what = isSecretName(named) ? named : /(?::|^-p)$/.test(before) ? "password" : label;
      return meant === undefined ? secret : this.#keep(this.#nameFor(what), meant);
    };
    const stowed = typed.reduce(
      (text, secret) => {
        const written = [secret.replaceAll("$", "$$$$"), secret].find((form) =>
          text.includes(form),
        );
        return written ? text.replaceAll(written, this.#keep(this.#nameFor(label), secret)) : text;
      },
      maskValue(value, path, previous, standIn),
    );
    return this.#meansTheSame(value, stowed, isEscaped && this.#source.dialect === "pi")
      ? stowed
      : value;
  }

  /** A cut can fall inside a variable. So both are read, with the other variables set and then unset. */
  #meansTheSame(before: string, after: string, bare: boolean): boolean {
    return [true, false].every((areSet) => {
      const read = (text: string): string =>
        expand(text, {
          bare,
          lookup: (name) => own(this.keys, name) ?? (areSet ? `<${name}>` : undefined),
          unset: (name) => `<no ${name}>`,
        });
      return read(before) === read(after);
    });
  }
}

/** `docker run -e KEY=value` shows the value to every user of the machine, and `-e KEY` doesn't. */
function withDockerKeysInEnv(entry: JsonObject, dialect: Source["dialect"]): JsonObject {
  if (!/(?:^|[/\\])(?:docker|podman)(?:\.exe)?$/.test(String(entry.command))) return entry;
  const env = { ...objectOr(entry.env) };
  const args = arrayOr(entry.args).map((arg, at, all) => {
    const [, name = "", value = ""] = /^(\w+)=(.+)$/s.exec(String(arg)) ?? [];
    const isFlagged = all[at - 1] === "-e" || all[at - 1] === "--env";
    if (!isFlagged || !isSecretName(name) || value.includes("${") || name in env) return arg;
    env[name] = dialect === "pi" ? escapeValue(value) : value;
    return name;
  });
  return Object.keys(env).length > 0 && Array.isArray(entry.args) ? { ...entry, args, env } : entry;
}

/** `taken` are more names to keep clear of. */
export function stowSecrets(
  server: Stowable,
  source: Pick<Source, "dialect" | "runsCommands">,
  taken: string[] = [],
): Stowed {
  const stower = new Stower(server, source, taken);
  const given = withDockerKeysInEnv(server.entry, source.dialect);
  const words = arrayOr(given.args);
  const stowIn = (fields: JsonObject): JsonObject =>
    mapValues(fields, (value, written) => {
      const field = written.toLowerCase();
      if (field === "transport" && isObject(value)) return stowIn(value);
      if (["env", "headers"].includes(field) && isObject(value))
        return mapValues(value, (item, name) => stower.stow(item, [field, name], name));
      if (field === "oauth" && isObject(value))
        return mapValues(value, (item, name) =>
          ["clientSecret", "privateKey"].includes(name)
            ? stower.stow(item, [field, name], name)
            : item,
        );
      if (["url", "serverurl", "httpurl"].includes(field))
        return stower.stow(value, ["url"], "key");
      if (field === "bearertoken") return stower.stow(value, [field], "token");
      const command = fields[writtenAs("command", fields)];
      if (field !== "args" || !Array.isArray(value)) return value;

      // Beside a shell's -c, no stored key is put into an argument. Only the script can read one, as a variable.
      if (isShellScript([command, ...value])) {
        const scriptAt = findShellScript(command, value);

        return value.map((word, at) =>
          at === scriptAt && typeof word === "string" ? stower.stowScript(word) : word,
        );
      }

      return value.map((word, at) => {
        if (isScriptAt(command, value, at)) return word;
        const previous = String(flagBefore(value, at) ?? "");
        const label = previous.startsWith("--") || isSecretName(previous) ? previous : "key";
        return stower.stow(word, [field, at], label, previous);
      });
    });
  const entry = stowIn(given);
  const used = variablesIn(entry);
  const keys = Object.fromEntries(
    Object.entries(stower.keys).filter(([name]) => used.includes(name)),
  );
  const [before, after] = [variablesIn(words), variablesIn(entry.args)];
  // A missing key is then an error. But another variable in `args` may be meant to stay as it is.
  const mayExpand = source.dialect === "pi" && before.length === 0 && after.length > 0;
  return { entry: mayExpand ? { ...entry, expandArgs: true } : entry, keys };
}

/** The same for the values that an edit sets, and no others. `entry` is the whole of it afterwards. */
export function stowPatches(
  server: Stowable,
  given: Patch[],
  source: Source,
): Stowed & { patches: Patch[] } {
  const { entry: old } = server;
  const typed = patched(compact({ command: old.command }), given);
  const taken = variablesIn(patched(old, given));
  const { entry, keys } = stowSecrets({ ...server, entry: typed }, source, taken);
  const patches = [...given, ...patchesBetween({ env: {}, ...typed }, { env: {}, ...entry })];
  return { patches, keys, entry: patched(old, patches) };
}

/** Whether a sure secret is left after stowing, as one in a `node -e` script is. */
export function holdsSecret(entry: JsonObject): boolean {
  const { command } = entry;
  const args = arrayOr(entry.args);
  const texts = [
    command,
    args.filter((_, at) => !isScriptAt(command, args, at)),
    entry.url,
    Object.values(objectOr(entry.env)),
    Object.values(objectOr(entry.headers)),
  ].flat();

  const scripts = args.filter((_, at) => isScriptAt(command, args, at)).map(String);
  if (scripts.some((text) => findSureSecrets(text).length > 0)) return true;

  const hasScript = scripts.length > 0 || isShellScript([command, ...args]);
  const script = hasScript && { command, args };
  const isCode = (text: unknown): boolean =>
    typeof text === "string" && (/\s/.test(text) || text.includes("$"));
  // Stowing doesn't look at an unknown field, such as "apiKey", nor at an `env` that is a list.
  const others = Object.entries(entry).filter(([key, value]) =>
    key === "env" ? Array.isArray(value) : typeof value === "string" && isSecretName(key),
  );
  return literalSecrets([texts.filter(isCode), script, Object.fromEntries(others)], ["named"]).some(
    (secret) => !isSettingAfterAll(secret, ""),
  );
}
