// Writes what a server runs or connects to, in another client's format. Its rules are written in client-draft.ts.
import { extractSecrets } from "../../changes/extract-secrets.ts";
import { readEntry } from "../../config/entry.ts";
import type { Definition, HttpTarget, ServerConfig, StdioTarget } from "../../config/server.ts";
import { listVariableNames } from "../../config/values.ts";
import { expandHome, type Places } from "../../shared/files/places.ts";
import {
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  omitEmptyValues,
} from "../../shared/json.ts";
import { isShellScript } from "../../shared/scripts.ts";
import type { KnownClient } from "../client.ts";
import { convertEntry } from "../read/convert.ts";
import type { LocalServer, RemoteServer } from "./export-format.ts";
import { type ValueWriting, writeValue } from "./write-value.ts";

export type ValidDefinition = Definition & { config: ServerConfig };

export interface WrittenEntry {
  /** Undefined when the client can't use such a server at all. */
  entry: JsonObject | undefined;
  /** What won't work in the client. Each completes "In Codex, …". */
  problems: string[];
  /** The variables that stand for keys. */
  keyNames: string[];
  /** The keys that our own entry holds as plain text. The others are in the key store. */
  literalKeys: Record<string, string>;
}

const dropEmptyFields = (entry: JsonObject): JsonObject =>
  omitEmptyValues(mapValues(entry, (value) => (isObject(value) ? omitEmptyValues(value) : value)));

class EntryWriter {
  readonly #writing: ValueWriting;
  readonly #server: Definition;
  readonly #places: Places;
  readonly #keyNames: string[];

  constructor(server: Definition, places: Places, keyNames: string[], writing: ValueWriting) {
    this.#server = server;
    this.#places = places;
    this.#keyNames = keyNames;
    this.#writing = writing;
  }

  /** For a value of `env`, `headers` or `oauth`, which may be a command. */
  #writeField = (text: string, field: string): string => {
    const { runsCommands, dialect } = this.#server.origin.source;
    if (!text.startsWith("!") || !runsCommands)
      return writeValue(text, this.#writing, { bare: dialect === "pi" });

    const name = field.replace(/\W/g, "_").toUpperCase();
    this.#writing.problems.add(`no command can give the value of "${field}", so set ${name}`);

    return writeValue(`\${${name}}`, this.#writing);
  };

  #writePath(path: string): string {
    return writeValue(expandHome(path, this.#places.home), this.#writing);
  }

  writeLocal(target: StdioTarget, timeoutMs: number | undefined): LocalServer {
    const { command, args, env, expandArgs, inheritEnv, envFile, cwd } = target;

    // A script gets its keys as variables, so that no value is read as code.
    const isScript = isShellScript([command, ...args]);
    const scriptKeys = isScript
      ? listVariableNames(args).filter((name) => this.#keyNames.includes(name))
      : [];
    const wholeEnv = {
      ...Object.fromEntries(scriptKeys.map((name) => [name, `\${${name}}`])),
      ...env,
    };

    const isExpanded = (name: string): boolean =>
      !Object.hasOwn(wholeEnv, name) && (expandArgs || this.#keyNames.includes(name));

    return {
      command: this.#writePath(command),
      args: args.map((arg) =>
        writeValue(expandHome(arg, this.#places.home), this.#writing, { isExpanded }),
      ),
      env: mapValues(wholeEnv, this.#writeField),
      inheritedVariables: Array.isArray(inheritEnv) ? inheritEnv : [],
      envFile: envFile && this.#writePath(envFile),
      cwd: cwd && this.#writePath(cwd),
      timeoutMs,
    };
  }

  writeRemote(
    { kind, url, headers, auth }: HttpTarget,
    timeoutMs: number | undefined,
  ): RemoteServer {
    const oauth = auth.kind === "oauth" ? auth.settings : {};
    const { clientSecret } = oauth;

    if (auth.kind === "provider")
      this.#writing.problems.add(`it can't send the token of ${auth.provider}`);

    return {
      type: kind,
      url: writeValue(url, this.#writing),
      headers: mapValues(headers, this.#writeField),
      oauth: {
        ...oauth,
        clientSecret: clientSecret && this.#writeField(clientSecret, "client_secret"),
      },
      timeoutMs,
    };
  }
}

/** Reads the entry back as an import would, and names the settings that it no longer has. */
function listLostSettings(
  client: KnownClient,
  entry: JsonObject,
  given: LocalServer | RemoteServer,
  places: Places,
): string[] {
  const readBack = convertEntry(entry, { ...client, places, toProject: true, notes: new Set() });

  const wanted =
    "oauth" in given
      ? omitEmptyValues(given.oauth)
      : omitEmptyValues({ cwd: given.cwd, envFile: given.envFile });
  const kept = "oauth" in given ? objectOr(readBack.oauth) : readBack;

  const lost = Object.keys(wanted).filter((field) => kept[field] === undefined);
  if (given.timeoutMs && readBack.timeout === undefined) lost.push("timeout");

  return lost.map((field) => `there is no setting like "${field}"`);
}

/** Each key becomes a variable, unless `keyValues` has it. */
export function writeEntry(
  client: KnownClient,
  server: ValidDefinition,
  places: Places,
  keyValues: Record<string, string> = {},
): WrittenEntry {
  const { name, raw, origin, keys = [] } = server;
  const { entry: withoutKeys, keys: literalKeys } = extractSecrets(
    { name, entry: raw },
    origin.source,
  );
  const { target } = readEntry(withoutKeys, origin.source, {}).config ?? server.config;

  const variables = listVariableNames(raw);
  const storedNames = keys
    .filter((key) => key.isUsable && variables.includes(key.name))
    .map((key) => key.name);
  const keyNames = [...storedNames, ...Object.keys(literalKeys)];

  const problems = new Set<string>();
  const usedVariables = new Set<string>();
  const writer = new EntryWriter(server, places, keyNames, {
    syntax: client.syntax,
    values: keyValues,
    problems,
    usedVariables,
  });
  const timeoutMs = (raw.timeout ?? raw.requestTimeoutMs) ? server.config.timeoutMs : undefined;

  const given =
    target.kind === "stdio"
      ? writer.writeLocal(target, timeoutMs)
      : writer.writeRemote(target, timeoutMs);
  const fields =
    "command" in given
      ? client.exportFormat.writeLocal(given)
      : client.exportFormat.writeRemote(given);
  if (!fields)
    return {
      entry: undefined,
      problems: [`there is no entry for an ${target.kind.toUpperCase()} server`],
      keyNames,
      literalKeys,
    };

  // Zed needs `args`, also when there are none.
  const entry = { ...dropEmptyFields(fields), ...(fields.args ? { args: fields.args } : {}) };

  // Codex has taken some variables out of the values, into fields of their own.
  const unexpanded = [...usedVariables].filter(
    (variable) => client.syntax === "none" && JSON.stringify(entry).includes(`\${${variable}`),
  );

  for (const variable of unexpanded)
    problems.add(`variables are not expanded, so put a value in place of \${${variable}}`);

  return {
    entry,
    problems: [...problems, ...listLostSettings(client, entry, given, places)],
    keyNames,
    literalKeys,
  };
}
