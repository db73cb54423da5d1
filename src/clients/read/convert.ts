import { isAbsolute, resolve } from "node:path";
import { flattenAddress, UNSUPPORTED } from "../../config/entry.ts";
import { entrySchema } from "../../config/schema.ts";
import { findMisspelledRestriction } from "../../policy/fields.ts";
import { convertToolRules } from "../../policy/foreign.ts";
import { writtenAs } from "../../shared/fields.ts";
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
import { listFieldsWith } from "../../shared/schema-parts.ts";
import { splitWords } from "../../shared/words.ts";
import { type Conversion, convertValue, hasReference, noteLoss } from "./convert-value.ts";

export interface EntryConversion extends Conversion {
  millisecondTimeout?: boolean | undefined;
  /** Its lists of tools mean exact names, as in every client that we know, although its syntax is "any". */
  namesToolsExactly?: boolean | undefined;
  inheritEnv?: false | "no-secrets" | undefined;
  /** Relative paths meant this project, and the entry is leaving it. */
  leavesProject?: boolean;
}

/** Copied as they are. An unsupported protection makes the entry invalid, so that it is refused rather than weakened. */
const CARRIED = [
  ...listFieldsWith("portable", entrySchema),
  ...UNSUPPORTED.map(({ field }) => field),
];

/** What confines a server or picks its account, and has no counterpart. With any but the `harmless` value, it arrives off. */
const NOT_HONOURED: { field: string; harmless?: string; does: string }[] = [
  { field: "experimental_environment", harmless: "local", does: "runs it on another machine" },
  { field: "environment_id", harmless: "local", does: "runs it on another machine" },
  { field: "authProviderType", harmless: "dynamic_discovery", does: "picks its account" },
  { field: "targetServiceAccount", does: "picks its account" },
  { field: "http_headers_helper", does: "picks its account" },
];

/** Hands out an entry's fields once each, so that what is left over can be reported. */
class Unread {
  readonly rest: JsonObject;

  constructor(raw: JsonObject) {
    this.rest = Object.fromEntries(
      Object.entries(flattenAddress(raw)).filter(([, value]) => value !== null && value !== ""),
    );
  }

  /** The values of these names, in any letter case, with or without underscores. */
  takeAll(...names: string[]): unknown[] {
    const looseKey = (name: string): string => name.toLowerCase().replaceAll("_", "");
    const keys = names.flatMap((name) =>
      Object.keys(this.rest).filter((key) => looseKey(key) === looseKey(name)),
    );
    const values = keys.map((key) => this.rest[key]);
    for (const key of keys) delete this.rest[key];
    return values;
  }

  take(...names: string[]): unknown {
    return this.takeAll(...names)[0];
  }
}

/** Rewrites another client's entry in Pi's spelling. What changes or can't be carried goes into `notes`. */
export function convertEntry(raw: JsonObject, conversion: EntryConversion): JsonObject {
  // Gemini CLI, whose field this is, prefers it to `url`.
  const entry = new Unread(raw.httpUrl ? { ...raw, url: raw.httpUrl } : raw);
  const type = stringOr(entry.take("type"))?.toLowerCase();
  const url = type === "stdio" ? undefined : stringOr(entry.take("url"));
  const address = url
    ? remote(url, raw.httpUrl ? "http" : type, entry, conversion)
    : local(entry, conversion);
  const [enabled, disabled] = [entry.take("enabled"), entry.take("disabled")];
  // Anything but a clear "on" stays off.
  const wasOn = (enabled ?? true) === true && (disabled ?? false) === false;
  const unmet = NOT_HONOURED.filter(
    ({ field, harmless }) => (entry.take(field) ?? harmless) !== harmless,
  );
  for (const { field, does } of unmet)
    noteLoss(conversion, `Off: "${field}" ${does}, which can't be carried`);
  const rules = toolRules(entry, conversion);
  const converted = omitEmptyValues({
    ...address,
    enabled: wasOn && unmet.length === 0 ? undefined : false,
    timeout: timeout(entry, conversion),
    ...Object.fromEntries(CARRIED.map((field) => [field, entry.take(field)])),
  });

  // An empty allow-list allows nothing, so it must not be dropped with the other empty values.
  Object.assign(converted, rules);

  for (const key of Object.keys(entry.rest)) {
    // Validation then refuses the entry. A table of `tools` is no misspelling.
    if (key !== "tools" && findMisspelledRestriction(key, entry.rest))
      converted[key] = entry.take(key);
  }
  const lost = Object.keys(omitEmptyValues(entry.rest));
  if (lost.length > 0) noteLoss(conversion, `Not carried: ${lost.join(", ")}`);

  return converted;
}

/** A value of the wrong type is passed on, so that validation names it. */
function pairs(given: unknown, conversion: Conversion): unknown {
  if (given !== undefined && !isObject(given)) return given;
  const present = withoutNulls(objectOr(given));
  const text = (value: unknown): unknown =>
    typeof value === "object" ? value : convertValue(String(value), true, conversion);
  return mapValues(present, text);
}

function commandWords(command: unknown, notes: Set<string>): unknown[] {
  if (Array.isArray(command)) return command;
  // A path may hold spaces; a bare program name may not.
  if (typeof command !== "string" || !/^[\w.-]+ /.test(command)) return [command];
  try {
    const words = splitWords(command);
    notes.add('The command line in "command" is split into "command" and "args"');
    return words;
  } catch {
    return [command];
  }
}

function local(entry: Unread, conversion: EntryConversion): JsonObject {
  const { notes, places, syntax } = conversion;
  const given = entry.take("args") ?? [];
  let words = [...commandWords(entry.take("command"), notes), ...arrayOr(given)];
  if (process.platform !== "win32" && /^cmd(?:\.exe)? \/c$/i.test(words.slice(0, 2).join(" "))) {
    notes.add("cmd /c is dropped, since this is not Windows");
    words = words.slice(2);
  }
  // An argument or a command is a path only when it looks like one.
  const path = (value: unknown, isPath: boolean): unknown => {
    if (typeof value === "object" || value === undefined) return value;
    const text = convertValue(String(value), false, conversion);
    const isRelative = isPath
      ? !isAbsolute(text) && !/^(?:~|\$\{)/.test(text)
      : /^\.\.?(?:[/\\]|$)/.test(text);
    if (!conversion.leavesProject || !isRelative) return text;
    notes.add(`${text} becomes an absolute path`);
    return resolve(places.cwd, text);
  };
  const [command, ...args] = words.map((word) => path(word, false));
  const expands = words
    .slice(1)
    .some((word, at) => hasReference(String(word), syntax) && String(args[at]).includes("${"));
  const passedOn = arrayOr(entry.take("env_vars")).map((item) =>
    String(objectOr(item).name ?? item),
  );
  const { inheritEnv } = conversion;
  return {
    command,
    args: Array.isArray(given) ? args : given,
    expandArgs: entry.take("expandArgs") ?? (expands || undefined),
    env: pairs(entry.take("env", "environment"), conversion),
    inheritEnv:
      entry.take("inheritEnv") ??
      (inheritEnv === false && passedOn.length > 0 ? passedOn : inheritEnv),
    envFile: path(entry.take("envFile"), true),
    cwd: path(entry.take("cwd"), true),
  };
}

/** Codex sends a variable's value when it is set, and else the fixed header of that name, if there is one. */
function withVariables(fixed: JsonObject, variables: JsonObject): JsonObject {
  const headers = { ...fixed };
  for (const [name, variable] of Object.entries(variables)) {
    const key = writtenAs(name, headers);
    headers[key] = `\${${variable}:-${headers[key] ?? ""}}`;
  }
  return headers;
}

function remote(
  url: string,
  type: string | undefined,
  entry: Unread,
  conversion: Conversion,
): JsonObject {
  const isSse =
    type === "sse" || (type !== "http" && /\/sse\/?$/.test(URL.parse(url)?.pathname ?? ""));
  const variable = entry.take("bearer_token_env_var", "bearerTokenEnv");
  const token = stringOr(entry.take("bearerToken"));
  const bearer = token ? convertValue(token, true, conversion) : variable && `\${${variable}}`;
  const fixed = pairs(entry.take("headers", "http_headers"), conversion);
  const variables = objectOr(entry.take("env_http_headers"));
  if (bearer) conversion.notes.add("The bearer token becomes an Authorization header");
  return {
    type: isSse ? "sse" : /^(?:ws|websocket)$/.test(type ?? "") ? type : undefined,
    url: convertValue(url, false, conversion),
    headers: isObject(fixed)
      ? {
          ...withVariables(fixed, variables),
          ...(bearer ? { [writtenAs("Authorization", fixed)]: `Bearer ${bearer}` } : {}),
        }
      : fixed,
    oauth: oauth(entry, conversion),
  };
}

function oauth(entry: Unread, conversion: Conversion): JsonObject | false {
  const written = [entry.take("auth"), entry.take("oauth")];
  if (written.includes(false)) return false;
  const given = new Unread(Object.assign({}, ...written.map(objectOr)));
  const secret = stringOr(given.take("clientSecret") ?? entry.take("oauthClientSecret"));
  const clientId = stringOr(given.take("clientId") ?? entry.take("oauthClientId"));
  const scopes = given.take("scope", "scopes") ?? entry.take("scopes", "oauthScopes");
  const same = [
    "clientName",
    "clientRegistration",
    "callbackPort",
    "authServerMetadataUrl",
    "grantType",
  ];
  if (clientId && hasReference(clientId, conversion.syntax))
    noteLoss(conversion, 'Variables are not expanded in "oauth.clientId"');
  given.take("enabled");
  const converted = omitEmptyValues({
    clientId,
    clientSecret: secret && convertValue(secret, true, conversion),
    scope: Array.isArray(scopes) ? scopes.join(" ") : scopes,
    callbackUrl: given.take("callbackUrl", "redirectUri"),
    ...Object.fromEntries(same.map((field) => [field, given.take(field)])),
  });
  for (const [field, value] of Object.entries(given.rest)) entry.rest[`oauth.${field}`] = value;
  return converted;
}

const DEFAULT_SECONDS = 60;

/** One timeout covers starting and each request, so it is the longer of the two. */
function timeout(entry: Unread, conversion: EntryConversion): number | undefined {
  const request = requestTimeout(entry, conversion);
  const [seconds, milliseconds] = [
    entry.take("startup_timeout_sec"),
    entry.take("startup_timeout_ms"),
  ];
  const startup = Number(seconds ?? Number(milliseconds) / 1000);
  if (!(startup > (request ?? DEFAULT_SECONDS))) return request;
  conversion.notes.add(`The ${startup} s that it has to start become the timeout of each request`);
  return startup;
}

function requestTimeout(
  entry: Unread,
  { millisecondTimeout, syntax, notes }: EntryConversion,
): number | undefined {
  const [plain, seconds, milliseconds] = [
    entry.take("timeout"),
    entry.take("tool_timeout_sec"),
    entry.take("requestTimeoutMs"),
  ];
  // No server starts in under a second, so a smaller number was meant as seconds.
  const isMs = (millisecondTimeout || syntax === "any") && Number(plain) >= 1000;
  const ms = Number(milliseconds ?? (isMs ? plain : undefined));
  if (ms > 0) notes.add(`The timeout of ${ms} ms becomes ${ms / 1000} s`);
  return ms > 0 ? ms / 1000 : Math.max(Number(seconds ?? plain), 0) || undefined;
}

function toolRules(
  entry: Unread,
  { notes, syntax, namesToolsExactly }: EntryConversion,
): JsonObject {
  // An entry of no particular client means what it would mean in our own file.
  const { fields, hasLists } = convertToolRules(
    entry,
    syntax === "any" && !namesToolsExactly ? "as-written" : "exact",
  );

  if (hasLists) notes.add("Tools that were off become hidden");

  return fields;
}
