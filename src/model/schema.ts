import * as z from "zod";
import { isObject } from "./json.ts";

export const EXPOSURES = ["codemode", "deferred", "direct", "hidden"] as const;
export const LIFECYCLES = ["lazy", "eager", "keep-alive"] as const;
export const STATELESS_REVISION = "2026-07-28";

export type Exposure = (typeof EXPOSURES)[number];
export type Lifecycle = (typeof LIFECYCLES)[number];

/** An enum that takes any letter case, and the other spellings in `aliases`. */
function choice<const T extends readonly [string, ...string[]]>(values: T, aliases: Record<string, T[number]> = {}) {
  const spell = (value: unknown): unknown => {
    if (typeof value !== "string") return value;
    const lower = value.trim().toLowerCase();
    return Object.hasOwn(aliases, lower) ? aliases[lower] : lower;
  };
  return z.preprocess(spell, z.enum(values, `must be one of ${values.join(", ")}`));
}

const text = z.string("must be text in quotes");
const flag = z.boolean("must be true or false, without quotes");
const positive = z.number("must be a positive number").positive("must be a positive number");
const count = z.int("must be a positive whole number").positive("must be a positive whole number");
const names = z.array(text, 'must be a list, such as ["one", "two"]');
const scalar = z.preprocess((value) => (["number", "boolean"].includes(typeof value) ? String(value) : value), text);
const withoutNulls = (value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null)) : value;
const pairs = z.preprocess(withoutNulls, z.record(text, scalar, 'must be an object, such as {"NAME": "value"}'));
const minutes = z.number("must be a number of minutes").nonnegative("must be 0 or more minutes");
const port = z.int("must be a port number").min(1, "must be a port number").max(65535, "must be a port number");

export const exposureSchema = choice(EXPOSURES, { "codemode-deferred": "codemode" });

export const oauthSchema = z
  .object({
    clientId: text.describe("A client that is already registered with the authorization server"),
    clientSecret: text.describe("That client's secret; may be ${VAR} or !command"),
    clientName: text.describe("The name sent when registering a client"),
    clientUri: text.describe("The home page sent when registering a client"),
    clientRegistration: choice(["auto", "dcr", "cimd"]).describe("Register a client, or use Pi's metadata document"),
    callbackPort: port.describe("A fixed port for the redirect"),
    callbackUrl: text.describe("A fixed redirect URI, on loopback"),
    redirectUri: text.describe("Another spelling of callbackUrl"),
    scope: text.describe("Scopes to ask for, separated by spaces"),
    authServerMetadataUrl: text.describe("The authorization server's metadata, in place of discovery"),
    grantType: choice(["authorization_code", "client_credentials"]).describe("client_credentials needs no browser"),
    privateKey: text.describe("A PKCS #8 key for private-key JWT; usually ${VAR} or !command"),
    signingAlgorithm: text.describe("That key's JWT algorithm (default RS256)"),
  })
  .partial();

export const entrySchema = z
  .object({
    type: choice(["stdio", "http", "sse"], {
      "streamable-http": "http",
      streamable_http: "http",
      streamablehttp: "http",
    }).describe("Optional: a command means stdio, and a url means http"),
    command: text.describe("One program, without its arguments"),
    args: z.array(scalar, 'must be a list, such as ["--flag", "value"]').describe("The program's arguments"),
    expandArgs: flag.describe("Expand ${VAR} in args"),
    env: pairs.describe("Variables for the program; values may be ${VAR} or !command"),
    cwd: text.describe("The program's working folder"),
    url: text.describe("The server's http or https address"),
    headers: pairs.describe("Request headers; values may be ${VAR} or !command"),
    oauth: z.union([oauthSchema, z.literal(false)], "must be an object, or false").describe("Sign-in settings"),
    auth: z
      .union(
        [z.object({ provider: text.min(1) }), choice(["oauth", "bearer"]), z.literal(false)],
        'must be {"provider": "name"}, "oauth", "bearer" or false',
      )
      .describe("Send the token of one of Pi's providers"),
    bearerToken: text.describe("Sent as Authorization: Bearer"),
    bearerTokenEnv: text.describe("The variable that holds the bearer token"),
    protocol: choice(["auto", STATELESS_REVISION]).describe("Speak only the stateless revision"),
    enabled: flag.describe("false keeps the entry and never starts it"),
    disabled: flag.describe("Other clients' spelling of enabled: false"),
    description: text.describe("What the server offers, in a sentence"),
    timeout: positive.describe("Seconds for each request (default 60)"),
    requestTimeoutMs: positive.describe("The timeout in milliseconds"),
    exposure: exposureSchema.describe("How tools reach the model (default codemode)"),
    toolExposure: z
      .record(text, exposureSchema, 'must be an object, such as {"delete_*": "hidden"}')
      .describe("Exposure by tool name or * pattern"),
    directTools: z.union([flag, names], "must be true, false or a list of tools").describe("Tools to make direct"),
    includeTools: names.describe("Hide every tool but these"),
    excludeTools: names.describe("Hide these tools"),
    disabledTools: names.describe("Hide these tools"),
    maxOutputBytes: count.describe("The longest result that the model gets whole"),
    lifecycle: choice(LIFECYCLES).describe("When the server starts and stops in Pi"),
    idleTimeout: minutes.describe("Idle minutes before it stops; 0 for never"),
    samplingAutoApprove: flag.describe("Let the server use your model without asking (your own mcp.json only)"),
  })
  .partial();

export const settingsSchema = z
  .object({
    lifecycle: choice(LIFECYCLES).describe("The lifecycle of servers that set none"),
    idleTimeout: minutes.describe("The idleTimeout of servers that set none"),
    requestTimeoutMs: positive.describe("The timeout of servers that set none, in milliseconds"),
    directTools: flag.describe("The directTools of servers that set none"),
    disableProxyTool: flag.describe("Don't declare the mcp gateway tool"),
    discoveryLimit: count.max(50, "must be 50 or less").describe("Results in a gateway search (default 12)"),
    sampling: flag.describe("false refuses servers the use of your model"),
    elicitation: flag.describe("false stops servers from asking you questions"),
    samplingAutoApprove: flag.describe("Let every server use your model without asking (your own mcp.json only)"),
    preferProjectMcpJson: flag.describe("A project's .mcp.json wins over this file (your own mcp.json only)"),
    projectCommandValues: flag.describe("Run !command values in a project's .mcp.json (your own mcp.json only)"),
  })
  .partial();

export const topLevelSchema = z
  .object({
    autoEnableCodemode: flag.describe("false leaves Pi's codemode tool off"),
    maxOutputBytes: count.describe("The maxOutputBytes of servers that set none (default 20480)"),
  })
  .partial();

export type Entry = z.infer<typeof entrySchema>;
export type OAuthSettings = z.infer<typeof oauthSchema>;
export type Settings = z.infer<typeof settingsSchema> & z.infer<typeof topLevelSchema>;
