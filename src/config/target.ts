import { readFields } from "../shared/fields.ts";
import { Failure, type Problem } from "../shared/problem.ts";
import { isCallbackInClientDocument, isLoopback, isSecureUrl, isWebUrl } from "../shared/url.ts";
import { type Entry, type OAuthSettings, oauthSchema } from "./schema.ts";
import type { HttpTarget, Source, Target } from "./server.ts";

type HeaderValues = Record<string, string>;

/** `${TOKEN:-}` is empty when TOKEN is unset. */
const OPTIONAL_VARIABLES = /\$\{\w+:-\}/g;
const ONLY_OPTIONAL_VARIABLE = /^\$\{\w+:-\}$/;

/** Reads what an entry runs or connects to, and how it proves who the user is. */
export function readTarget(entry: Entry, source: Source, warnings: Problem[]): Target {
  const { type } = entry;
  const command = entry.command?.trim();
  const url = entry.url?.trim();

  if (url && type !== "stdio") {
    if (!url.includes("${")) checkAddress(url, typeof entry.auth === "object");

    if (entry.envFile)
      warnings.push({
        summary: '"envFile" is only for a server with a command',
        next: "Remove it.",
      });

    const headers = { ...readBearerHeader(entry), ...entry.headers };
    return { kind: type ?? "http", url, headers, auth: readAuth(entry, headers, source, warnings) };
  }

  if (command && (type ?? "stdio") === "stdio") {
    return {
      kind: "stdio",
      command,
      args: entry.args ?? [],
      expandArgs: entry.expandArgs ?? source.dialect === "claude",
      env: entry.env ?? {},
      inheritEnv: entry.inheritEnv,
      envFile: entry.envFile,
      cwd: entry.cwd,
    };
  }

  throw createMissingTargetFailure(entry, warnings);
}

function createMissingTargetFailure({ type }: Entry, warnings: Problem[]): Failure {
  if (type) {
    const field = type === "stdio" ? "command" : "url";

    return new Failure(`"type" is ${type}, but there is no "${field}"`, "Add it.");
  }

  // If the field is only misspelled, as in "comand", offer that warning's fix.
  const typo = warnings.find(({ fix }) =>
    ["command", "url"].includes(fix?.patches[0]?.renameTo ?? ""),
  );
  const next = typo?.next ?? "Add the program to run, or the address to connect to.";

  return new Failure('The entry has no "command" or "url"', next, { fix: typo?.fix });
}

/** An address that holds variables is checked later, when the server connects. */
export function checkAddress(url: string, sendsProviderToken: boolean): void {
  if (!isWebUrl(url))
    throw new Failure('"url" is not an http or https address', "Write it as https://host/path.");

  if (sendsProviderToken && !isSecureUrl(url)) {
    throw new Failure(
      '"auth.provider" would send a token without TLS',
      "Use https, or http on localhost.",
    );
  }
}

function readBearerHeader({
  auth,
  bearerToken,
  bearerTokenEnv,
  headers = {},
}: Entry): HeaderValues {
  const usesBearer = auth === "bearer" || auth === undefined;
  if (!usesBearer || hasAuthorization(headers)) return {};

  const variable = bearerTokenEnv ? `\${${bearerTokenEnv}}` : undefined;
  const token = bearerToken ?? variable;

  return token ? { Authorization: `Bearer ${token}` } : {};
}

const isAuthorization = (name: string): boolean => name.toLowerCase() === "authorization";

const hasAuthorization = (headers: HeaderValues): boolean =>
  Object.keys(headers).some(isAuthorization);

/** `Bearer` with nothing after it is no credential. */
const isBlankCredential = (value: string): boolean => /^\s*(?:Bearer\s*)?$/i.test(value);

/** `Bearer ${TOKEN:-}` doesn't count: without TOKEN, the user signs in instead. */
function alwaysSendsCredential(headers: HeaderValues): boolean {
  return Object.entries(headers).some(
    ([name, value]) =>
      isAuthorization(name) && !isBlankCredential(value.replace(OPTIONAL_VARIABLES, "")),
  );
}

/**
 * The target with its resolved headers. An optional header that has no value is not sent.
 * If there is a key in Authorization, it is used in place of a sign-in.
 */
export function applyResolvedHeaders(target: HttpTarget, resolved: HeaderValues): HttpTarget {
  const isSent = ([name, value]: [string, string]): boolean => {
    if (isAuthorization(name)) return !isBlankCredential(value);

    return value !== "" || !ONLY_OPTIONAL_VARIABLE.test(target.headers[name] ?? "");
  };

  const headers = Object.fromEntries(Object.entries(resolved).filter(isSent));
  const hasKey = target.auth.kind === "oauth" && hasAuthorization(headers);

  return { ...target, headers, auth: hasKey ? { kind: "none" } : target.auth };
}

function readAuth(
  entry: Entry,
  headers: HeaderValues,
  source: Source,
  warnings: Problem[],
): HttpTarget["auth"] {
  const { auth, oauth } = entry;

  if (typeof auth === "object") {
    if (source.sendsProviderTokens) return { kind: "provider", provider: auth.provider };

    throw new Failure(
      '"auth.provider" is allowed only in your own mcp.json',
      "Move the entry there.",
    );
  }

  if (auth === "bearer" && !hasAuthorization(headers)) {
    throw new Failure('"auth" is bearer, but there is no token', 'Add "bearerTokenEnv".');
  }

  if (auth === false || oauth === false || alwaysSendsCredential(headers)) return { kind: "none" };

  return { kind: "oauth", settings: readOAuthSettings(entry, source, warnings) };
}

function readOAuthSettings({ oauth }: Entry, source: Source, warnings: Problem[]): OAuthSettings {
  const { values, invalid, unknown } = readFields(oauthSchema, oauth || {}, "oauth.");
  warnings.push(...unknown.values());

  const [problem] = invalid.values();
  if (problem) throw new Failure(problem.summary, problem.next);

  // Other clients have their own names for these two.
  const { redirectUri, scopes, ...settings } = values;
  if (scopes) settings.scope ??= [scopes].flat().join(" ");
  if (redirectUri) settings.callbackUrl ??= redirectUri;

  // A client in Claude Code's file was registered with Claude Code's callback address.
  if (source.dialect === "claude" && settings.callbackPort)
    settings.callbackUrl ??= "http://localhost/callback";

  checkCallback(settings);
  checkOAuthClient(settings);

  return settings;
}

function checkCallback({ callbackUrl, callbackPort }: OAuthSettings): void {
  const callback = URL.parse(callbackUrl ?? "http://127.0.0.1/callback");

  if (callback?.protocol !== "http:" || !isLoopback(callback) || callback.search || callback.hash) {
    throw new Failure(
      '"oauth.callbackUrl" is not a plain loopback address',
      "Use http on localhost, 127.0.0.1 or [::1], with no query.",
    );
  }

  if (callback.port && callbackPort && Number(callback.port) !== callbackPort)
    throw new Failure('"oauth.callbackUrl" and "oauth.callbackPort" disagree', "Keep one of them.");
}

function checkOAuthClient(settings: OAuthSettings): void {
  const { callbackUrl, clientId, clientName, authServerMetadataUrl } = settings;

  const describesOwnClient = clientId || clientName || !isCallbackInClientDocument(callbackUrl);
  if (settings.clientRegistration === "cimd" && describesOwnClient) {
    throw new Failure(
      '"oauth.clientRegistration" is cimd, which fixes the client id, name and callback path',
      "Remove it, or those settings.",
    );
  }

  if (authServerMetadataUrl && !isSecureUrl(authServerMetadataUrl)) {
    throw new Failure(
      '"oauth.authServerMetadataUrl" is not a secure address',
      "Use https, or http on localhost.",
    );
  }

  const hasCredentials = clientId && (settings.clientSecret || settings.privateKey);
  if (settings.grantType === "client_credentials" && !hasCredentials) {
    throw new Failure(
      "The client_credentials grant has no credentials",
      'Set "oauth.clientId", and "oauth.clientSecret" or "oauth.privateKey".',
    );
  }
}
