// The fields of an entry and of the settings. Those that hold rules are in policy/fields.ts.
import * as z from "zod/mini";
import { policySchema, policySettingsSchema } from "../policy/fields.ts";
import {
  choice,
  count,
  duration,
  fields,
  flag,
  minutes,
  names,
  pairs,
  port,
  scalar,
  text,
} from "../shared/schema-parts.ts";

export const LIFECYCLES = ["lazy", "eager", "keep-alive"] as const;
export const STATELESS_REVISION = "2026-07-28";

export type Lifecycle = (typeof LIFECYCLES)[number];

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

const serverSchema = fields({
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
  protocol: [choice(["auto", STATELESS_REVISION]), "Speak only the stateless revision", "portable"],
  description: [text, "What the server offers, in a sentence", "harmless", "droppable", "portable"],
  timeout: [duration, "Seconds for each request (default 60)", "harmless", "droppable"],
  requestTimeoutMs: [duration, "The timeout in milliseconds", "harmless", "droppable"],
  maxOutputBytes: [count, "The longest result that the model gets whole", "harmless", "portable"],
  lifecycle: [
    choice(LIFECYCLES),
    "When the server starts and stops in Pi",
    "harmless",
    "droppable",
    "portable",
  ],
  idleTimeout: [
    minutes,
    "Idle minutes before it stops; 0 for never",
    "harmless",
    "droppable",
    "portable",
  ],
  gallery: [z.unknown(), "The registry's entry that it was installed from", "portable"],
  version: [z.unknown(), "That entry's version", "portable"],
  samplingAutoApprove: [
    flag,
    "Let the server use your model without asking (your own mcp.json only)",
  ],
});

export const entrySchema = z.extend(serverSchema, policySchema.shape);

const generalSettingsSchema = fields({
  lifecycle: [choice(LIFECYCLES), "The lifecycle of servers that set none"],
  idleTimeout: [minutes, "The idleTimeout of servers that set none"],
  requestTimeoutMs: [duration, "The timeout of servers that set none, in milliseconds"],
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

export const settingsSchema = z.extend(generalSettingsSchema, policySettingsSchema.shape);

export const topLevelSchema = fields({
  autoEnableCodemode: [flag, "false leaves Pi's codemode tool off"],
  maxOutputBytes: [count, "The maxOutputBytes of servers that set none (default 20480)"],
});

export type Entry = z.infer<typeof entrySchema>;
export type OAuthSettings = z.infer<typeof oauthSchema>;
export type Settings = z.infer<typeof settingsSchema> & z.infer<typeof topLevelSchema>;
