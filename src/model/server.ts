import type { Catalog } from "./catalog.ts";
import type { JsonObject } from "./json.ts";
import type { Problem } from "./problem.ts";
import type { Exposure, Lifecycle, OAuthSettings } from "./schema.ts";
import type { ServerState } from "./state.ts";

/** A place that defines servers. */
export interface Source {
  id: "registered" | "shared" | "mcp-json" | "user" | "project";
  label: string;
  /** The file, or the extension that registered the server. */
  path: string;
  /** It comes with the project, so it needs trust. */
  inProject: boolean;
  /** Whose rules its values follow. */
  dialect: "pi" | "claude";
  /** A value with a leading `!` is a command. */
  runsCommands: boolean;
}

export interface Origin {
  source: Source;
  line: number;
}

export interface StdioTarget {
  kind: "stdio";
  command: string;
  args: string[];
  expandArgs: boolean;
  env: Record<string, string>;
  cwd?: string | undefined;
}

export interface HttpTarget {
  kind: "http" | "sse";
  url: string;
  headers: Record<string, string>;
  auth:
    | { kind: "none" }
    | { kind: "provider"; provider: string }
    | { kind: "oauth"; settings: OAuthSettings };
}

export type Target = StdioTarget | HttpTarget;

/** A valid entry in one spelling, with defaults applied. Variables and commands are still unresolved. */
export interface ServerConfig {
  target: Target;
  stateless: boolean;
  enabled: boolean;
  description?: string | undefined;
  timeoutMs: number;
  exposure?: Exposure | undefined;
  toolExposure: Record<string, Exposure>;
  directTools?: boolean | string[] | undefined;
  /** This server's part of MCP_DIRECT_TOOLS, when that is set. */
  forcedDirect?: true | string[] | undefined;
  includeTools?: string[] | undefined;
  excludeTools: string[];
  maxOutputBytes?: number | undefined;
  lifecycle?: Lifecycle | undefined;
  idleTimeout?: number | undefined;
  samplingAutoApprove: boolean;
}

/** What the config files say about one name. It has a `config` or a `problem`. */
export interface Definition {
  name: string;
  origin: Origin;
  /** The project entry that changes `enabled` or exposure. */
  override?: Origin | undefined;
  /** Entries of the same name that lost to this one. */
  shadows: Origin[];
  /** The entry as written. Mask it before showing it. */
  raw: JsonObject;
  config?: ServerConfig | undefined;
  problem?: Problem | undefined;
  warnings: Problem[];
  trusted: boolean;
}

export interface Server extends Definition {
  state: ServerState;
  /** Counts connection attempts, so that news of an earlier one can be dropped. */
  attempt: number;
  /** From the last connection or the cache. It outlives the connection. */
  catalog?: Catalog | undefined;
  signedIn?: boolean | undefined;
}

export type ActiveServer = Server & { config: ServerConfig };

/** It may be started, and its tools may reach the model. */
export function isActive<T extends Definition>(server: T): server is T & { config: ServerConfig } {
  return server.trusted && server.config?.enabled === true;
}

export function usesOAuth({ config }: Definition): boolean {
  return (
    config !== undefined && config.target.kind !== "stdio" && config.target.auth.kind === "oauth"
  );
}

/** Where a change to `enabled` or exposure is saved. */
export const editedAt = (server: Definition): Origin => server.override ?? server.origin;

export function locate({ source, line }: Origin): string {
  return source.id === "registered" ? source.path : `${source.path}:${line}`;
}
