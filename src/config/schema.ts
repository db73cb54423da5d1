// The full zod API makes these schemas four times slower to build, at every start of Pi.
import * as z from "zod/mini";
import { isObject, mapValues, withoutNulls } from "../shared/json.ts";

export const EXPOSURES = ["codemode", "deferred", "direct", "hidden"] as const;
export const LIFECYCLES = ["lazy", "eager", "keep-alive"] as const;
export const STATELESS_REVISION = "2026-07-28";

export type Exposure = (typeof EXPOSURES)[number];
export type Lifecycle = (typeof LIFECYCLES)[number];

/** Reads a value through `tidy` first. */
const tidied = <T extends z.ZodMiniType>(tidy: (value: unknown) => unknown, schema: T) =>
  z.pipe(z.transform(tidy), schema as z.ZodMiniType<z.output<T>>);

/** An enum that takes any letter case, and the other spellings in `aliases`. */
function choice<const T extends readonly [string, ...string[]]>(
  values: T,
  aliases: Record<string, T[number]> = {},
) {
  const spell = (value: unknown): unknown => {
    if (typeof value !== "string") return value;
    const lower = value.trim().toLowerCase();
    return Object.hasOwn(aliases, lower) ? aliases[lower] : lower;
  };
  return tidied(spell, z.enum(values, `must be one of ${values.join(", ")}`));
}

/** An object of optional fields, each with its description for the JSON schema. */
function fields<T extends Record<string, [z.ZodMiniType, string]>>(table: T) {
  const shape = mapValues(table, ([schema, description]) =>
    z.optional(schema).register(z.globalRegistry, { description }),
  );
  return z.object(shape as { [Name in keyof T]: z.ZodMiniOptional<T[Name][0]> });
}

const text = z.string("must be text in quotes");
const flag = z.boolean("must be true or false, without quotes");
const positive = z
  .number("must be a positive number")
  .check(z.positive("must be a positive number"));
const duration = tidied(
  (value) => (typeof value === "string" && /^\s*\d+(?:\.\d+)?\s*$/.test(value) ? +value : value),
  positive,
);
const count = z
  .int("must be a positive whole number")
  .check(z.positive("must be a positive whole number"));
const names = z.array(text, 'must be a list, such as ["one", "two"]');
const scalar = tidied(
  (value) => (["number", "boolean"].includes(typeof value) ? String(value) : value),
  text,
);
const pairs = tidied(
  (value) => (isObject(value) ? withoutNulls(value) : value),
  z.record(text, scalar, 'must be an object, such as {"NAME": "value"}'),
);
const minutes = z
  .number("must be a number of minutes")
  .check(z.nonnegative("must be 0 or more minutes"));
const port = z
  .int("must be a port number")
  .check(z.gte(1, "must be a port number"), z.lte(65535, "must be a port number"));

export const approveToolsSchema = z.union(
  [flag, choice(["writes"]), names],
  'must be true, false, "writes" or a list of tools',
);

export const exposureSchema = choice(EXPOSURES, { "codemode-deferred": "codemode" });

export const oauthSchema = fields({
  clientId: [text, "A client that is already registered with the authorization server"],
  clientSecret: [text, "That client's secret; may be ${VAR} or !command"],
  clientName: [text, "The name sent when registering a client"],
  clientUri: [text, "The home page sent when registering a client"],
  clientRegistration: [
    choice(["auto", "dcr", "cimd"]),
    "Register a client, or use Pi's metadata document",
  ],
  callbackPort: [port, "A fixed port for the redirect"],
  callbackUrl: [text, "A fixed redirect URI, on loopback"],
  redirectUri: [text, "Another spelling of callbackUrl"],
  scope: [text, "Scopes to ask for, separated by spaces"],
  scopes: [
    z.union([text, z.array(text)], "must be text, or a list"),
    "Other clients' spelling of scope",
  ],
  resource: [flag, "false leaves out the resource parameter, which some providers refuse"],
  authServerMetadataUrl: [text, "The authorization server's metadata, in place of discovery"],
  grantType: [
    choice(["authorization_code", "client_credentials"]),
    "client_credentials needs no browser",
  ],
  privateKey: [text, "A PKCS #8 key for private-key JWT; usually ${VAR} or !command"],
  signingAlgorithm: [text, "That key's JWT algorithm (default RS256)"],
});

export const entrySchema = fields({
  type: [
    choice(["stdio", "http", "sse"], {
      "streamable-http": "http",
      streamable_http: "http",
      streamablehttp: "http",
    }),
    "Optional: a command means stdio, and a url means http",
  ],
  command: [text, "One program, without its arguments"],
  args: [z.array(scalar, 'must be a list, such as ["--flag", "value"]'), "The program's arguments"],
  expandArgs: [flag, "Expand ${VAR} in args"],
  env: [pairs, "Variables for the program; values may be ${VAR} or !command"],
  inheritEnv: [
    z.union(
      [flag, choice(["no-secrets"]), names],
      'must be true, false, "no-secrets" or a list of variables',
    ),
    'What the program gets of your environment: all, only the basics (false), those and a list, or "no-secrets"',
  ],
  envFile: [text, "A .env file of more variables for the program; env wins over it"],
  cwd: [text, "The program's working folder"],
  roots: [
    z.union([names, z.literal(false)], 'must be a list of folders, such as ["~/notes"], or false'),
    "The folders that the server is told to work in; false for none",
  ],
  url: [text, "The server's http or https address"],
  headers: [pairs, "Request headers; values may be ${VAR} or !command"],
  oauth: [
    z.union([oauthSchema, z.literal(false)], "must be an object, or false"),
    "Sign-in settings",
  ],
  auth: [
    z.union(
      [
        z.object({ provider: text.check(z.minLength(1)) }),
        choice(["oauth", "bearer"]),
        z.literal(false),
      ],
      'must be {"provider": "name"}, "oauth", "bearer" or false',
    ),
    "Send the token of one of Pi's providers",
  ],
  bearerToken: [text, "Sent as Authorization: Bearer"],
  bearerTokenEnv: [text, "The variable that holds the bearer token"],
  protocol: [choice(["auto", STATELESS_REVISION]), "Speak only the stateless revision"],
  enabled: [flag, "false keeps the entry and never starts it"],
  disabled: [flag, "Other clients' spelling of enabled: false"],
  description: [text, "What the server offers, in a sentence"],
  timeout: [duration, "Seconds for each request (default 60)"],
  requestTimeoutMs: [duration, "The timeout in milliseconds"],
  exposure: [exposureSchema, "How tools reach the model (default codemode)"],
  toolExposure: [
    z.record(text, exposureSchema, 'must be an object, such as {"delete_*": "hidden"}'),
    "Exposure by tool name or * pattern",
  ],
  directTools: [
    z.union([flag, names], "must be true, false or a list of tools"),
    "Tools to make direct",
  ],
  includeTools: [names, "Hide every tool but these"],
  excludeTools: [names, "Hide these tools"],
  disabledTools: [names, "Hide these tools"],
  tools: [names, "Another client's spelling of includeTools"],
  allowedTools: [names, "Another client's spelling of includeTools"],
  enabled_tools: [names, "Another client's spelling of includeTools"],
  disabled_tools: [names, "Another client's spelling of excludeTools"],
  approveTools: [
    approveToolsSchema,
    'Ask before a call: of any tool, of "writes" (those not marked read-only), or of these names and * patterns',
  ],
  maxOutputBytes: [count, "The longest result that the model gets whole"],
  lifecycle: [choice(LIFECYCLES), "When the server starts and stops in Pi"],
  idleTimeout: [minutes, "Idle minutes before it stops; 0 for never"],
  gallery: [z.unknown(), "The registry's entry that it was installed from"],
  version: [z.unknown(), "That entry's version"],
  samplingAutoApprove: [
    flag,
    "Let the server use your model without asking (your own mcp.json only)",
  ],
});

export const settingsSchema = fields({
  lifecycle: [choice(LIFECYCLES), "The lifecycle of servers that set none"],
  idleTimeout: [minutes, "The idleTimeout of servers that set none"],
  requestTimeoutMs: [duration, "The timeout of servers that set none, in milliseconds"],
  directTools: [flag, "The directTools of servers that set none"],
  approveTools: [
    approveToolsSchema,
    "The approveTools of servers that set none; a project's is added",
  ],
  disableProxyTool: [flag, "Don't declare the mcp gateway tool"],
  discoveryLimit: [
    count.check(z.lte(50, "must be 50 or less")),
    "Results in a gateway search (default 12)",
  ],
  sampling: [flag, "false refuses servers the use of your model"],
  apps: [flag, "false stops tools from opening their apps in the browser"],
  elicitation: [flag, "false stops servers from asking you questions"],
  samplingAutoApprove: [
    flag,
    "Let every server use your model without asking (your own mcp.json only)",
  ],
  preferProjectMcpJson: [
    flag,
    "A project's .mcp.json wins over this file (your own mcp.json only)",
  ],
  profile: [text, "The profile of sessions that choose none"],
  usage: [flag, "false keeps no record of calls (your own mcp.json only)"],
  registry: [text, "The address of the MCP registry to search (your own mcp.json only)"],
  secretStore: [choice(["file", "keychain"]), "Where new keys are stored (your own mcp.json only)"],
  projectCommandValues: [
    flag,
    "Run !command values in a project's .mcp.json (your own mcp.json only)",
  ],
});

export const topLevelSchema = fields({
  autoEnableCodemode: [flag, "false leaves Pi's codemode tool off"],
  maxOutputBytes: [count, "The maxOutputBytes of servers that set none (default 20480)"],
});

export type Entry = z.infer<typeof entrySchema>;
export type OAuthSettings = z.infer<typeof oauthSchema>;
export type Settings = z.infer<typeof settingsSchema> & z.infer<typeof topLevelSchema>;
