import { readFields } from "../shared/fields.ts";
import { Failure, type Problem } from "../shared/problem.ts";
import { documentListsCallback, isLoopback, isSecureUrl, isWebUrl } from "../shared/url.ts";
import { type Entry, type OAuthSettings, oauthSchema } from "./schema.ts";
import type { HttpTarget, Source, Target } from "./server.ts";

/** Reads what an entry runs or connects to, and how it proves who the user is. */
export function readTarget(entry: Entry, source: Source, warnings: Problem[]): Target {
  const [type, command, url] = [entry.type, entry.command?.trim(), entry.url?.trim()];
  if (url && type !== "stdio") {
    if (!url.includes("${")) checkAddress(url, typeof entry.auth === "object");
    if (entry.envFile)
      warnings.push({
        summary: '"envFile" is only for a server with a command',
        next: "Remove it.",
      });
    const headers = { ...bearerHeader(entry), ...entry.headers };
    return { kind: type ?? "http", url, headers, auth: readAuth(entry, headers, source, warnings) };
  }
  if (command && (type ?? "stdio") === "stdio") {
    const expandArgs = entry.expandArgs ?? source.dialect === "claude";
    return {
      kind: "stdio",
      command,
      args: entry.args ?? [],
      expandArgs,
      env: entry.env ?? {},
      inheritEnv: entry.inheritEnv,
      envFile: entry.envFile,
      cwd: entry.cwd,
    };
  }
  if (type) {
    throw new Failure(
      `"type" is ${type}, but there is no "${type === "stdio" ? "command" : "url"}"`,
      "Add it.",
    );
  }
  const slip = warnings.find(({ fix }) =>
    ["command", "url"].includes(fix?.patches[0]?.renameTo ?? ""),
  );
  const next = slip?.next ?? "Add the program to run, or the address to connect to.";
  throw new Failure('The entry has no "command" or "url"', next, { fix: slip?.fix });
}

/** Also applied at connect time, to an address that holds variables. */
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

function bearerHeader({
  auth,
  bearerToken,
  bearerTokenEnv,
  headers,
}: Entry): Record<string, string> {
  const token = bearerToken ?? (bearerTokenEnv && `\${${bearerTokenEnv}}`);
  const wanted = auth === "bearer" || auth === undefined;
  return token && wanted && !hasAuthorization(headers ?? {})
    ? { Authorization: `Bearer ${token}` }
    : {};
}

const hasAuthorization = (headers: object): boolean =>
  Object.keys(headers).some((name) => name.toLowerCase() === "authorization");

const MAY_BE_EMPTY = /\$\{\w+:-\}/g;

/** A header with a scheme and nothing after it is no credential. */
function withoutBlankCredential(
  headers: Record<string, string>,
  blanks: RegExp | "" = "",
): Record<string, string> {
  const isBlank = (value: string): boolean =>
    /^\s*(?:Bearer\s*)?$/i.test(value.replace(blanks, ""));
  return Object.fromEntries(
    Object.entries(headers).filter(
      ([name, value]) => !(/^authorization$/i.test(name) && isBlank(value)),
    ),
  );
}

/** Once the variables are known: a key that is there is used in place of a sign-in, and a missing one is not sent. */
export function withHeaders(target: HttpTarget, resolved: Record<string, string>): HttpTarget {
  const isLeftOut = ([name, value]: [string, string]): boolean =>
    value === "" && /^\$\{\w+:-\}$/.test(target.headers[name] ?? "");
  const sent = Object.entries(resolved).filter((header) => !isLeftOut(header));
  const headers = withoutBlankCredential(Object.fromEntries(sent));
  const hasKey = target.auth.kind === "oauth" && hasAuthorization(headers);
  return { ...target, headers, auth: hasKey ? { kind: "none" } : target.auth };
}

function readAuth(
  entry: Entry,
  headers: Record<string, string>,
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
  if (
    auth === false ||
    oauth === false ||
    hasAuthorization(withoutBlankCredential(headers, MAY_BE_EMPTY))
  )
    return { kind: "none" };
  const { values, invalid, unknown } = readFields(oauthSchema, oauth ?? {}, "oauth.");
  warnings.push(...unknown.values());
  const [problem] = invalid.values();
  if (problem) throw new Failure(problem.summary, problem.next);
  const { redirectUri, scopes, ...settings } = values;
  if (scopes) settings.scope ??= [scopes].flat().join(" ");
  if (redirectUri) settings.callbackUrl ??= redirectUri;
  // The client in such a file was registered with Claude Code's redirect.
  if (source.dialect === "claude" && settings.callbackPort)
    settings.callbackUrl ??= "http://localhost/callback";
  checkOAuth(settings);
  return { kind: "oauth", settings };
}

function checkOAuth(settings: OAuthSettings): void {
  const { callbackUrl, callbackPort, clientId, clientName, authServerMetadataUrl } = settings;
  const callback = URL.parse(callbackUrl ?? "http://127.0.0.1/callback");
  const usesDocument = settings.clientRegistration === "cimd";
  const rules: [broken: unknown, summary: string, next: string][] = [
    [
      callback?.protocol !== "http:" || !isLoopback(callback) || callback.search || callback.hash,
      '"oauth.callbackUrl" is not a plain loopback address',
      "Use http on localhost, 127.0.0.1 or [::1], with no query.",
    ],
    [
      callback?.port && callbackPort && Number(callback.port) !== callbackPort,
      '"oauth.callbackUrl" and "oauth.callbackPort" disagree',
      "Keep one of them.",
    ],
    [
      usesDocument && (clientId || clientName || !documentListsCallback(callbackUrl)),
      '"oauth.clientRegistration" is cimd, which fixes the client id, name and callback path',
      "Remove it, or those settings.",
    ],
    [
      authServerMetadataUrl && !isSecureUrl(authServerMetadataUrl),
      '"oauth.authServerMetadataUrl" is not a secure address',
      "Use https, or http on localhost.",
    ],
    [
      settings.grantType === "client_credentials" &&
        !(clientId && (settings.clientSecret || settings.privateKey)),
      "The client_credentials grant has no credentials",
      'Set "oauth.clientId", and "oauth.clientSecret" or "oauth.privateKey".',
    ],
  ];
  const broken = rules.find(([applies]) => applies);
  if (broken) throw new Failure(broken[1], broken[2]);
}
