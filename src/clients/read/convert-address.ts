// Converts the part of another client's entry that says what to run, or where to connect.

import { isAbsolute, resolve } from "node:path";
import { escapeValue } from "../../config/values.ts";
import { findWrittenKey } from "../../shared/fields.ts";
import {
  arrayOr,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  omitEmptyValues,
  stringOr,
  withoutNulls,
} from "../../shared/json.ts";
import { splitWords } from "../../shared/words.ts";
import {
  type Conversion,
  convertValue,
  hasReference,
  noteLoss,
  noteWithheldGrant,
} from "./convert-value.ts";
import { FieldReader } from "./field-reader.ts";

export interface AddressConversion extends Conversion {
  inheritEnv?: false | "no-secrets" | undefined;
  /** The entry moves out of this project, so its relative paths must become absolute. */
  leavesProject?: boolean;
}

const COPIED_OAUTH_FIELDS = [
  "clientName",
  "clientUri",
  "resource",
  "signingAlgorithm",
  "clientRegistration",
  "callbackPort",
  "authServerMetadataUrl",
  "grantType",
];

/** Converts `env` or `headers`. A value of the wrong type is passed on, so that validation reports it. */
function convertPairs(pairs: unknown, conversion: Conversion): unknown {
  if (pairs !== undefined && !isObject(pairs)) return pairs;

  return mapValues(withoutNulls(objectOr(pairs)), (value) =>
    typeof value === "object" ? value : convertValue(String(value), true, conversion),
  );
}

function splitCommand(command: unknown, notes: Set<string>): unknown[] {
  if (Array.isArray(command)) return command;

  // A path may hold spaces, but a bare program name may not. So `npx -y pkg` is split, and `/My Apps/run` isn't.
  if (typeof command !== "string" || !/^[\w.-]+ /.test(command)) return [command];

  try {
    const words = splitWords(command);
    notes.add('The command line in "command" is split into "command" and "args"');

    return words;
  } catch {
    return [command];
  }
}

function dropWindowsShell(words: unknown[], notes: Set<string>): unknown[] {
  const startsWithCmd = /^cmd(?:\.exe)? \/c$/i.test(words.slice(0, 2).join(" "));
  if (process.platform === "win32" || !startsWithCmd) return words;

  notes.add("cmd /c is dropped, since this is not Windows");

  return words.slice(2);
}

/** For a field that always holds a path, such as `cwd`. */
const isRelativePath = (text: string): boolean => !isAbsolute(text) && !/^(?:~|\$\{)/.test(text);

/** For a command or an argument, which counts as a path only if it starts with `./` or `../`. */
const looksLikeRelativePath = (text: string): boolean => /^\.\.?(?:[/\\]|$)/.test(text);

function convertPath(
  value: unknown,
  isRelative: (text: string) => boolean,
  conversion: AddressConversion,
): unknown {
  if (typeof value === "object" || value === undefined) return value;

  const text = convertValue(String(value), false, conversion);
  if (!conversion.leavesProject || !isRelative(text)) return text;

  conversion.notes.add(`${text} becomes an absolute path`);

  return resolve(conversion.places.cwd, text);
}

function convertEnv(written: unknown, conversion: AddressConversion): unknown {
  const env = convertPairs(written, conversion);
  if (!conversion.leavesProject || !isObject(env)) return env;

  return mapValues(env, (value, name) => {
    if (typeof value !== "string" || !looksLikeRelativePath(value)) return value;

    conversion.notes.add(`${name} becomes an absolute path`);

    return resolve(escapeValue(conversion.places.cwd), value);
  });
}

/** Codex gives a server only the basic variables, and those that its `env_vars` lists. */
function convertInheritEnv(entry: FieldReader, { inheritEnv }: AddressConversion): unknown {
  const listed = arrayOr(entry.take("env_vars")).map((item) => String(objectOr(item).name ?? item));
  const clientDefault = inheritEnv === false && listed.length > 0 ? listed : inheritEnv;

  return entry.take("inheritEnv") ?? clientDefault;
}

function convertCommand(entry: FieldReader, conversion: AddressConversion): JsonObject {
  const { notes, syntax } = conversion;
  const writtenArgs = entry.take("args") ?? [];
  const words = dropWindowsShell(
    [...splitCommand(entry.take("command"), notes), ...arrayOr(writtenArgs)],
    notes,
  );

  const [command, ...args] = words.map((word) =>
    convertPath(word, looksLikeRelativePath, conversion),
  );
  const hasVariableInArgs = words
    .slice(1)
    .some(
      (word, index) => hasReference(String(word), syntax) && String(args[index]).includes("${"),
    );

  return {
    command,
    args: Array.isArray(writtenArgs) ? args : writtenArgs,
    expandArgs: entry.take("expandArgs") ?? (hasVariableInArgs || undefined),
    env: convertEnv(entry.take("env", "environment"), conversion),
    inheritEnv: convertInheritEnv(entry, conversion),
    envFile: convertPath(entry.take("envFile"), isRelativePath, conversion),
    cwd: convertPath(entry.take("cwd"), isRelativePath, conversion),
  };
}

function convertBearerToken(entry: FieldReader, conversion: Conversion): string | undefined {
  const variable = entry.take("bearer_token_env_var", "bearerTokenEnv");
  const token = stringOr(entry.take("bearerToken"));

  if (token) return convertValue(token, true, conversion);

  return variable ? `\${${variable}}` : undefined;
}

function convertHeaders(entry: FieldReader, conversion: Conversion): unknown {
  const bearer = convertBearerToken(entry, conversion);
  const fixed = convertPairs(entry.take("headers", "http_headers"), conversion);
  const variables = objectOr(entry.take("env_http_headers"));

  if (bearer) conversion.notes.add("The bearer token becomes an Authorization header");
  if (!isObject(fixed)) return fixed;

  const headers = { ...fixed };

  // Codex sends a variable's value when it is set, and else the fixed header of that name, if there is one.
  for (const [name, variable] of Object.entries(variables)) {
    const key = findWrittenKey(name, headers);
    headers[key] = `\${${variable}:-${headers[key] ?? ""}}`;
  }

  if (bearer) headers[findWrittenKey("Authorization", fixed)] = `Bearer ${bearer}`;

  return headers;
}

function convertOAuth(entry: FieldReader, conversion: Conversion): JsonObject | false {
  const sections = [entry.take("auth"), entry.take("oauth")];
  if (sections.includes(false)) return false;

  const oauth = new FieldReader(Object.assign({}, ...sections.map(objectOr)));
  const secret = stringOr(oauth.take("clientSecret") ?? entry.take("oauthClientSecret"));
  const privateKey = stringOr(oauth.take("privateKey"));
  const clientId = stringOr(oauth.take("clientId") ?? entry.take("oauthClientId"));
  const scopes = oauth.take("scope", "scopes") ?? entry.take("scopes", "oauthScopes");

  if (clientId && hasReference(clientId, conversion.syntax))
    noteLoss(conversion, 'Variables are not expanded in "oauth.clientId"');

  if (oauth.take("provider"))
    noteWithheldGrant(conversion, "auth.provider", "your sign-in to a model's provider");

  // We sign in whenever a server asks for it, so `enabled` is dropped without a note.
  oauth.take("enabled");

  const converted = omitEmptyValues({
    clientId,
    clientSecret: secret && convertValue(secret, true, conversion),
    privateKey: privateKey && convertValue(privateKey, true, conversion),
    scope: Array.isArray(scopes) ? scopes.join(" ") : scopes,
    callbackUrl: oauth.take("callbackUrl", "redirectUri"),
    ...Object.fromEntries(COPIED_OAUTH_FIELDS.map((field) => [field, oauth.take(field)])),
  });

  // The remaining fields are reported together with the entry's own.
  for (const [field, value] of Object.entries(oauth.unread)) entry.unread[`oauth.${field}`] = value;

  return converted;
}

/** HTTP needs no `type`. A WebSocket type is kept, so that validation refuses it. */
function convertRemoteType(type: string | undefined, url: string): string | undefined {
  if (type === "sse") return type;
  if (type === "http") return undefined;
  if (/\/sse\/?$/.test(URL.parse(url)?.pathname ?? "")) return "sse";

  return type === "ws" || type === "websocket" ? type : undefined;
}

/** `isHttp` says that the URL is known to be HTTP, whatever the entry's `type` is. */
export function convertAddress(
  entry: FieldReader,
  isHttp: boolean,
  conversion: AddressConversion,
): JsonObject {
  const type = stringOr(entry.take("type"))?.toLowerCase();
  const url = type === "stdio" ? undefined : stringOr(entry.take("url"));
  if (!url) return convertCommand(entry, conversion);

  const headers = convertHeaders(entry, conversion);

  return {
    type: convertRemoteType(isHttp ? "http" : type, url),
    url: convertValue(url, false, conversion),
    headers,
    oauth: convertOAuth(entry, conversion),
  };
}
