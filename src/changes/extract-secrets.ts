// Takes the literal secrets out of an entry, and leaves a ${NAME} for each.

import { diffEntries } from "../config/edits.ts";
import type { Source } from "../config/server.ts";
import {
  escapeValue,
  expandValueText,
  listVariableNames,
  readLiteralValue,
} from "../config/values.ts";
import { splitEntry } from "../policy/fields.ts";
import {
  findLiteralSecrets,
  holdsRecognizableKey,
  maskValue,
  type SecretReplacer,
} from "../secrets/mask.ts";
import {
  getPrecedingFlag,
  isSecretName,
  isSettingWithSecretName,
  type MaskReason,
} from "../secrets/secret-names.ts";
import { findWrittenKey } from "../shared/fields.ts";
import {
  arrayOr,
  getOwn,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  omitEmptyValues,
  type Patch,
} from "../shared/json.ts";
import { patchObject } from "../shared/patch-object.ts";
import { isScriptArgument, isShellScript } from "../shared/scripts.ts";
import { splitNameIntoWords } from "../shared/text.ts";
import {
  findScriptSecrets,
  findShellScript,
  replaceWithVariable,
  type ScriptSecret,
} from "./script-secrets.ts";

export interface ServerToExtract {
  name: string;
  entry: JsonObject;
  /** Values that were typed as secrets, whatever they look like. */
  secrets?: string[] | undefined;
}

export interface ExtractedSecrets {
  entry: JsonObject;
  /** The secrets, by the name of the variable that took their place. */
  keys: Record<string, string>;
}

type SourceSyntax = Pick<Source, "dialect" | "runsCommands">;

const ONE_WORD = /^\w[\w.+/=-]*$/;

/** A flag such as `-production`, which only looks like MySQL's `-pPASSWORD`. */
const FLAG_STARTING_WITH_P = /^-p[a-z]+$/;

const isId = (label: string): boolean =>
  /^(?:ids?|uuid|guid|tenant|sha|rev|commit|ref|hash)$/.test(
    splitNameIntoWords(label).at(-1) ?? "",
  );

/** Text that only looks generated is stored if it is the whole value, or is in the path of a web address. */
function isWholeValueOrUrlPath(secret: string, value: string): boolean {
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

/** `label` is the variable, header or flag that the secret is for, and `word` is the value that holds it. */
function shouldStore(secret: string, why: MaskReason, label: string, word: string): boolean {
  if (FLAG_STARTING_WITH_P.test(word)) return false;
  if (why === "named") return true;

  return why === "shape" && !isId(label) && isWholeValueOrUrlPath(secret, word);
}

/** The secrets in a script that are certain enough to store. */
function findCertainSecrets(script: string): ScriptSecret[] {
  return findScriptSecrets(script).filter(({ secret, why, start }) => {
    const before = script.slice(0, start);
    const label = findLabel(before);

    const wordStart = before.split(/[\s"';&|()]/).at(-1);
    const [wordEnd] = script.slice(start + secret.length).split(/[\s"';&|()]/);
    const word = `${wordStart}${secret}${wordEnd}`;

    return !isSettingWithSecretName(secret, label) && shouldStore(secret, why, label, word);
  });
}

function findTypedSecret(script: string, secret: string): ScriptSecret[] {
  const found: ScriptSecret[] = [];

  for (let at = script.indexOf(secret); at >= 0; at = script.indexOf(secret, at + secret.length))
    found.push({ secret, why: "named", start: at });

  return found;
}

/** What to name the variable after, for a secret that follows this text inside a value. */
function chooseLabel(before: string, fallback: string): string {
  const name = /([\w-]+)(?:=|: ?)(?:Bearer |Basic |Token )?$/.exec(before)?.[1] ?? "";

  if (isSecretName(name)) return name;
  if (/(?::|^-p)$/.test(before)) return "password";

  return fallback;
}

/** Replaces the secrets of one server with variables, and collects them in `keys`. */
class SecretExtractor {
  readonly keys: Record<string, string> = {};
  readonly #server: ServerToExtract;
  readonly #source: SourceSyntax;
  readonly #takenNames: Set<string>;

  constructor(server: ServerToExtract, source: SourceSyntax, takenNames: string[]) {
    this.#server = server;
    this.#source = source;
    this.#takenNames = new Set([...takenNames, ...listVariableNames(server.entry)]);
  }

  /** Returns the `${NAME}` to write. A name that is taken by another value gets a number. */
  #addKey(wantedName: string, value: string): string {
    const base = wantedName.replace(/\W/g, "_").replace(/^\d/, "_$&");
    let name = base;

    for (let count = 2; this.#takenNames.has(name) && getOwn(this.keys, name) !== value; count++)
      name = `${base}_${count}`;

    this.#takenNames.add(name);
    this.keys[name] = value;

    return `\${${name}}`;
  }

  /** The name starts with the server's, so that it never matches another program's variable in the environment. */
  #createName(label: string): string {
    const server = splitNameIntoWords(this.#server.name);
    const words = splitNameIntoWords(label).filter(
      (word) => word !== "x" && !server.includes(word),
    );
    const suffix = words.join("_").replace(/^authorization$/, "token") || "key";
    const name = [...server, suffix].join("_").toUpperCase();

    // We don't expand a variable in `args` if `env` defines it, so the name must differ.
    return Object.hasOwn(objectOr(this.#server.entry.env), name) ? `${name}_ARG` : name;
  }

  #listTypedSecrets(): string[] {
    return (this.#server.secrets ?? []).filter(
      (secret) => secret.length >= 4 && !/^\$\{\w+\}$/.test(secret),
    );
  }

  /** A secret stays in the script if a variable in its place could change what the script does. */
  extractFromScript(script: string): string {
    // A key must not get the name of a variable that the script sets itself.
    const env = objectOr(this.#server.entry.env);

    for (const word of script.match(/\w+/g) ?? [])
      if (!Object.hasOwn(env, word)) this.#takenNames.add(word);

    const replace = (text: string, found: ScriptSecret): string =>
      replaceWithVariable(text, found, () => {
        const before = text.slice(0, found.start);
        const label = findLabel(before);
        const fallback = /(?::|\s-p)$/.test(before) ? "password" : "key";

        return this.#addKey(this.#createName(isSecretName(label) ? label : fallback), found.secret);
      });

    // Going from the last to the first keeps the earlier offsets right.
    let result = script;

    for (const secret of this.#listTypedSecrets())
      result = findTypedSecret(result, secret).reduceRight(replace, result);

    return findCertainSecrets(result).reduceRight(replace, result);
  }

  /** `label` is the variable, header or flag that the value is for. `previous` is the argument before it. */
  extractFromValue(
    value: unknown,
    path: (string | number)[],
    label: string,
    previous?: unknown,
  ): unknown {
    if (typeof value !== "string") return value;

    // Outside `url` and `args`, a value can be a `!command`, and Pi's files also expand a bare `$NAME`.
    const [field] = path;
    const hasValueSyntax = field !== "url" && field !== "args";
    if (hasValueSyntax && this.#source.runsCommands && value.startsWith("!")) return value;

    const expandsBare = hasValueSyntax && this.#source.dialect === "pi";
    const literal = readLiteralValue(value, expandsBare);
    const assignedName = /^([\w-]+)=/.exec(value)?.[1] ?? label;
    const isStorable = (secret: string, why: MaskReason): boolean =>
      !isSettingWithSecretName(secret, assignedName) && shouldStore(secret, why, label, value);

    let hasSecret = this.#listTypedSecrets().some((secret) => (literal ?? value).includes(secret));

    maskValue(value, path, previous, (secret, why) => {
      if (isStorable(secret, why)) hasSecret = true;

      return secret;
    });

    if (!hasSecret) return value;

    if (literal !== undefined && field === "env") return this.#addKey(label, literal);

    if (literal !== undefined && ONE_WORD.test(value) && !value.includes("="))
      return this.#addKey(this.#createName(label), literal);

    // Only parts of the value are secret, such as the password in a URL.
    const replaceWithKey: SecretReplacer = (secret, why) => {
      const keyValue = isStorable(secret, why) ? readLiteralValue(secret, expandsBare) : undefined;
      if (keyValue === undefined) return secret;

      const before = value.slice(0, value.indexOf(secret));

      return this.#addKey(this.#createName(chooseLabel(before, label)), keyValue);
    };

    const withoutFound = maskValue(value, path, previous, replaceWithKey);
    const result = this.#replaceTypedSecrets(withoutFound, label);

    return this.#expandsTheSame(value, result, expandsBare) ? result : value;
  }

  #replaceTypedSecrets(value: string, label: string): string {
    let result = value;

    for (const secret of this.#listTypedSecrets()) {
      const escaped = secret.replaceAll("$", "$$$$");
      const written = [escaped, secret].find((form) => result.includes(form));

      if (written)
        result = result.replaceAll(written, this.#addKey(this.#createName(label), secret));
    }

    return result;
  }

  /**
   * A secret can begin or end inside a variable such as `${A:-b}`, and replacing it would change the value.
   * So we expand both texts, once with the other variables set and once with them unset.
   */
  #expandsTheSame(before: string, after: string, bare: boolean): boolean {
    return [true, false].every((areOthersSet) => {
      const expandText = (text: string): string =>
        expandValueText(text, {
          bare,
          lookup: (name) => getOwn(this.keys, name) ?? (areOthersSet ? `<${name}>` : undefined),
          unset: (name) => `<no ${name}>`,
        });

      return expandText(before) === expandText(after);
    });
  }
}

/** `docker run -e KEY=value` shows the value to every user of the machine, and `-e KEY` doesn't. */
function moveDockerKeysToEnv(entry: JsonObject, dialect: Source["dialect"]): JsonObject {
  const isDocker = /(?:^|[/\\])(?:docker|podman)(?:\.exe)?$/.test(String(entry.command));
  if (!isDocker || !Array.isArray(entry.args)) return entry;

  const env = { ...objectOr(entry.env) };

  const args = entry.args.map((arg, at, words) => {
    const [, name = "", value = ""] = /^(\w+)=(.+)$/s.exec(String(arg)) ?? [];
    const followsEnvFlag = words[at - 1] === "-e" || words[at - 1] === "--env";
    if (!followsEnvFlag || !isSecretName(name) || value.includes("${") || name in env) return arg;

    env[name] = dialect === "pi" ? escapeValue(value) : value;

    return name;
  });

  return Object.keys(env).length > 0 ? { ...entry, args, env } : entry;
}

function extractFromArgs(extractor: SecretExtractor, command: unknown, args: unknown[]): unknown[] {
  // The arguments of `sh -c` never get a stored key. Only the script can read one, from its environment.
  if (isShellScript([command, ...args])) {
    const scriptAt = findShellScript(command, args);

    return args.map((word, at) =>
      at === scriptAt && typeof word === "string" ? extractor.extractFromScript(word) : word,
    );
  }

  return args.map((word, at) => {
    if (isScriptArgument(command, args, at)) return word;

    const previous = String(getPrecedingFlag(args, at) ?? "");
    const label = previous.startsWith("--") || isSecretName(previous) ? previous : "key";

    return extractor.extractFromValue(word, ["args", at], label, previous);
  });
}

function extractFromFields(extractor: SecretExtractor, fields: JsonObject): JsonObject {
  return mapValues(fields, (value, writtenName) => {
    const field = writtenName.toLowerCase();
    const extractFromMember = (member: unknown, name: string): unknown =>
      extractor.extractFromValue(member, [field, name], name);

    if (["url", "serverurl", "httpurl"].includes(field))
      return extractor.extractFromValue(value, ["url"], "key");

    if (field === "bearertoken") return extractor.extractFromValue(value, [field], "token");

    if (field === "args" && Array.isArray(value))
      return extractFromArgs(extractor, fields[findWrittenKey("command", fields)], value);

    if (!isObject(value)) return value;

    if (field === "transport") return extractFromFields(extractor, value);
    if (field === "env" || field === "headers") return mapValues(value, extractFromMember);

    if (field === "oauth")
      return mapValues(value, (member, name) =>
        name === "clientSecret" || name === "privateKey" ? extractFromMember(member, name) : member,
      );

    return value;
  });
}

/** The new variables get none of `takenNames`, and no name that the entry uses already. */
export function extractSecrets(
  server: ServerToExtract,
  source: SourceSyntax,
  takenNames: string[] = [],
): ExtractedSecrets {
  const extractor = new SecretExtractor(server, source, takenNames);
  const original = moveDockerKeysToEnv(server.entry, source.dialect);
  const entry = extractFromFields(extractor, original);

  const variables = listVariableNames(entry);
  const keys = Object.fromEntries(
    Object.entries(extractor.keys).filter(([name]) => variables.includes(name)),
  );

  // With "expandArgs", a missing key is an error. We don't set it if `args` had a variable already,
  // because that one may be meant to reach the program as it is written.
  const hadArgVariables = listVariableNames(arrayOr(original.args)).length > 0;
  const hasArgVariables = listVariableNames(entry.args).length > 0;
  const needsExpandArgs = source.dialect === "pi" && hasArgVariables && !hadArgVariables;

  return { entry: needsExpandArgs ? { ...entry, expandArgs: true } : entry, keys };
}

/** Extracts secrets only from the values that an edit sets. The returned `entry` is the whole entry after the edit. */
export function extractSecretsFromPatches(
  server: ServerToExtract,
  edits: Patch[],
  source: Source,
): ExtractedSecrets & { patches: Patch[] } {
  const { entry: old } = server;
  const edited = patchObject(omitEmptyValues({ command: old.command }), edits);
  const takenNames = listVariableNames(patchObject(old, edits));

  const { entry, keys } = extractSecrets({ ...server, entry: edited }, source, takenNames);
  const patches = [...edits, ...diffEntries({ env: {}, ...edited }, { env: {}, ...entry })];

  return { patches, keys, entry: patchObject(old, patches) };
}

const mayBeCode = (text: unknown): boolean =>
  typeof text === "string" && (/\s/.test(text) || text.includes("$"));

/** Whether the entry has a certain secret that we can't extract, such as one in a `node -e` script. */
export function hasUnextractableSecret(entry: JsonObject): boolean {
  const { command } = entry;
  const args = arrayOr(entry.args);

  if (holdsRecognizableKey(splitEntry(entry).rules)) return true;

  const scripts = args.filter((_, at) => isScriptArgument(command, args, at)).map(String);
  if (scripts.some((script) => findCertainSecrets(script).length > 0)) return true;

  const values = [
    command,
    args.filter((_, at) => !isScriptArgument(command, args, at)),
    entry.url,
    Object.values(objectOr(entry.env)),
    Object.values(objectOr(entry.headers)),
  ].flat();

  // Extraction doesn't look at an unknown field, such as "apiKey", nor at an `env` that is a list.
  const skippedFields = Object.entries(entry).filter(([key, value]) =>
    key === "env" ? Array.isArray(value) : typeof value === "string" && isSecretName(key),
  );

  const hasScript = scripts.length > 0 || isShellScript([command, ...args]);
  const suspects = [
    values.filter(mayBeCode),
    hasScript ? { command, args } : undefined,
    Object.fromEntries(skippedFields),
  ];

  return findLiteralSecrets(suspects, ["named"]).some(
    (secret) => !isSettingWithSecretName(secret, ""),
  );
}
