import { resolve } from "node:path";
import {
  arrayOr,
  compact,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  stringOr,
  withoutNulls,
} from "../../model/json.ts";
import { matchesPattern } from "../../model/spelling.ts";
import { splitWords } from "../../model/words.ts";
import { flattenAddress, UNSUPPORTED } from "../entry.ts";
import { misspelledRestriction } from "../restrictions.ts";
import { type Conversion, convertValue, hasReference } from "./convert-value.ts";

export interface EntryConversion extends Conversion {
  millisecondTimeout?: boolean | undefined;
  /** Relative paths meant this project, and the entry is leaving it. */
  leavesProject?: boolean;
}

/** Copied as they are. An unsupported protection makes the entry invalid, so that it is refused rather than weakened. */
const CARRIED = [
  "description",
  "protocol",
  "maxOutputBytes",
  "lifecycle",
  "idleTimeout",
  "approveTools",
  "allowedTools",
  ...UNSUPPORTED.map(({ field }) => field),
];

/** Hands out an entry's fields once each, so that what is left over can be reported. */
class Unread {
  readonly rest: JsonObject;

  constructor(raw: JsonObject) {
    this.rest = Object.fromEntries(
      Object.entries(flattenAddress(raw)).filter(([, value]) => value !== null && value !== ""),
    );
  }

  /** The value of the first of these names, in any letter case, with or without underscores. */
  take(...names: string[]): unknown {
    const looseKey = (name: string): string => name.toLowerCase().replaceAll("_", "");
    const keys = names.flatMap((name) =>
      Object.keys(this.rest).filter((key) => looseKey(key) === looseKey(name)),
    );
    const [value] = keys.map((key) => this.rest[key]);
    for (const key of keys) delete this.rest[key];
    return value;
  }
}

/** Rewrites another client's entry in Pi's spelling. What changes or can't be carried goes into `notes`. */
export function convertEntry(raw: JsonObject, conversion: EntryConversion): JsonObject {
  const entry = new Unread(raw);
  const type = stringOr(entry.take("type"))?.toLowerCase();
  const url = type === "stdio" ? undefined : stringOr(entry.take("url"));
  const address = url
    ? remote(url, raw.httpUrl ? "http" : type, entry, conversion)
    : local(entry, conversion);
  const [enabled, disabled] = [entry.take("enabled"), entry.take("disabled")];
  const converted = compact({
    ...address,
    // Anything but a clear "on" stays off.
    enabled: (enabled ?? true) === true && (disabled ?? false) === false ? undefined : false,
    timeout: timeout(entry, conversion),
    ...exposure(entry, conversion),
    ...(Array.isArray(entry.rest.tools) && { tools: entry.take("tools") }),
    ...Object.fromEntries(CARRIED.map((field) => [field, entry.take(field)])),
  });
  for (const key of Object.keys(entry.rest)) {
    // Validation then refuses the entry. Codex's table of `tools` is no misspelling.
    if (key !== "tools" && misspelledRestriction(key, entry.rest)) converted[key] = entry.take(key);
  }
  // An empty list of allowed tools allows none.
  for (const field of ["tools", "allowedTools"])
    if (Array.isArray(raw[field])) converted[field] = raw[field];
  const lost = Object.keys(compact(entry.rest));
  if (lost.length > 0) conversion.notes.add(`Not carried: ${lost.join(", ")}`);
  return converted;
}

/** A value of the wrong type is passed on, so that validation names it. */
function pairs(given: unknown, conversion: Conversion, more: JsonObject): unknown {
  if (given !== undefined && !isObject(given)) return given;
  const present = withoutNulls(objectOr(given));
  const text = (value: unknown): unknown =>
    typeof value === "object" ? value : convertValue(String(value), true, conversion);
  return { ...mapValues(present, text), ...more };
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
  const path = (value: unknown): unknown => {
    if (typeof value === "object" || value === undefined) return value;
    const text = convertValue(String(value), false, conversion);
    if (!conversion.leavesProject || !/^\.\.?(?:[/\\]|$)/.test(text)) return text;
    notes.add(`${text} becomes an absolute path`);
    return resolve(places.cwd, text);
  };
  const [command, ...args] = words.map(path);
  const expands = words
    .slice(1)
    .some((word, at) => hasReference(String(word), syntax) && String(args[at]).includes("${"));
  const forwarded = arrayOr(entry.take("env_vars")).map((item) =>
    String(objectOr(item).name ?? item),
  );
  return {
    command,
    args: Array.isArray(given) ? args : given,
    expandArgs: entry.take("expandArgs") ?? (expands || undefined),
    env: pairs(
      entry.take("env", "environment"),
      conversion,
      Object.fromEntries(forwarded.map((name) => [name, `\${${name}}`])),
    ),
    cwd: path(entry.take("cwd")),
  };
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
  const fromVariables = mapValues(
    objectOr(entry.take("env_http_headers")),
    (name) => `\${${name}}`,
  );
  if (bearer) conversion.notes.add("The bearer token becomes an Authorization header");
  return {
    type: isSse ? "sse" : /^(?:ws|websocket)$/.test(type ?? "") ? type : undefined,
    url: convertValue(url, false, conversion),
    headers: pairs(entry.take("headers", "http_headers"), conversion, {
      ...fromVariables,
      ...(bearer ? { Authorization: `Bearer ${bearer}` } : {}),
    }),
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
    conversion.notes.add('Variables are not expanded in "oauth.clientId"');
  given.take("enabled");
  const converted = compact({
    clientId,
    clientSecret: secret && convertValue(secret, true, conversion),
    scope: Array.isArray(scopes) ? scopes.join(" ") : scopes,
    callbackUrl: given.take("callbackUrl", "redirectUri"),
    ...Object.fromEntries(same.map((field) => [field, given.take(field)])),
  });
  for (const [field, value] of Object.entries(given.rest)) entry.rest[`oauth.${field}`] = value;
  return converted;
}

function timeout(
  entry: Unread,
  { millisecondTimeout, syntax, notes }: EntryConversion,
): number | undefined {
  const [plain, seconds, milliseconds] = [
    entry.take("timeout"),
    entry.take("tool_timeout_sec"),
    entry.take("requestTimeoutMs"),
  ];
  const isMs = millisecondTimeout || (syntax === "any" && Number(plain) >= 1000);
  const ms = Number(milliseconds ?? (isMs ? plain : undefined));
  if (ms > 0) notes.add(`The timeout of ${ms} ms becomes ${ms / 1000} s`);
  return ms > 0 ? ms / 1000 : Math.max(Number(seconds ?? plain), 0) || undefined;
}

function exposure(entry: Unread, { notes, syntax }: Conversion): JsonObject {
  const direct = entry.take("directTools");
  const mode = entry.take("exposure") ?? (direct === true ? "direct" : undefined);
  const allowed = entry.take("includeTools", "enabled_tools");
  const excluded = entry.take("excludeTools");
  const denied = [excluded, entry.take("disabledTools")].flat().filter(Boolean);
  const rules = (tools: unknown, value: unknown): JsonObject =>
    Object.fromEntries([tools ?? []].flat().map((tool) => [String(tool), value]));
  const isIn = (list: unknown, key: string): boolean =>
    [list].flat().some((item) => matchesPattern(String(item), key));
  if (allowed !== undefined || denied.length > 0) notes.add("Tools that were off become hidden");
  const hidden = rules(denied, "hidden");
  const given = objectOr(entry.take("toolExposure"));
  const ruledOut = Object.keys(given).filter((key) => given[key] === "hidden");
  const listed = Object.entries({
    ...rules(allowed, mode ?? "codemode"),
    ...rules(arrayOr(direct), "direct"),
  });
  const wanted = {
    ...given,
    ...Object.fromEntries(listed.filter(([key]) => !isIn(ruledOut, key))),
    ...given,
  };
  // The lists outranked every other setting, but a rule for an exact name would outrank their patterns.
  const open = Object.entries(wanted).filter(
    ([key, value]) =>
      value === "hidden" || (!isIn(denied, key) && (allowed === undefined || isIn(allowed, key))),
  );
  return {
    exposure: allowed === undefined ? mode : "hidden",
    // Hidden rules come first, because the first pattern that matches wins.
    toolExposure: { ...hidden, ...Object.fromEntries(open) },
    // Pi's other adapters also name a tool behind its server here, or with - for _, which only this field matches.
    excludeTools: syntax === "any" ? excluded : undefined,
  };
}
