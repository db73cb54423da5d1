import { isEnabled, type LayerOrigin, type Policy, type ServerTools } from "../policy/types.ts";
import type { Catalog } from "../shared/catalog.ts";
import type { JsonObject } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import type { Input } from "./inputs.ts";
import type { ReviewItem } from "./review/items.ts";
import type { Lifecycle, OAuthSettings } from "./schema.ts";
import type { SkillChoices } from "./skill-choices.ts";
import type { Hold, LeftOut, ServerState } from "./state.ts";

/** One layer of the config, and what it may do. */
export interface Source {
  id: string;
  label: string;
  /** Pi's name for this kind of source, where Pi has one. */
  scope: string;
  /** The file, or the extension that registered the server. */
  path: string;
  format: "servers" | "claude-settings" | "claude-state";
  /** False when it is held in memory, so that edits last until the host exits. */
  isFile: boolean;
  /** The project folder that the file belongs to. That folder must be trusted. */
  project?: string | undefined;
  /** The file is above the repository, so it may have nothing to do with this project. */
  isSkippedUntilTrusted?: boolean;
  /** The file is committed for a whole team, and other clients read it too. */
  isTeamFile: boolean;
  /** False when it can only restrict servers that other sources define. */
  defines: boolean;
  /** An entry without an address changes the server of that name in a lower source. */
  overrides: boolean;
  /**
   * Set for the user's private files, and says where their entries apply.
   * An entry without an address restricts the server of that name.
   */
  privateTo?: "project" | "everywhere" | undefined;
  /** For a project's private file: the folder that a relative path in a rule is in. */
  privateFolder?: string | undefined;
  /** The text that the file starts with, when we create it. */
  template?: string | undefined;
  /** The path of another source. If set, this source restricts only the servers defined there. */
  governs?: string | undefined;
  /** Its entries may allow more than starting a server, such as the use of the model. */
  grants: boolean;
  /** Its servers may be sent the token of one of Pi's providers. */
  sendsProviderTokens: boolean;
  /** A value with a leading `!` is a command. */
  runsCommands: boolean;
  /** The client whose syntax for variables its values use. */
  dialect: "pi" | "claude";
  /** A `timeout` of 1000 or more is in milliseconds. */
  millisecondTimeouts: boolean;
  /** `pi mcp` reads it too. */
  isReadByPi: boolean;
}

/** The files that the user can choose to save to. */
export type Destination = "user" | "project" | "team" | "private";

export interface Origin {
  source: Source;
  line: number;
}

/** An entry that has only rules, for a server that another file defines. */
export interface RulesEntry extends Origin {
  name: string;
  raw: JsonObject;
}

export interface StdioTarget {
  kind: "stdio";
  command: string;
  args: string[];
  expandArgs: boolean;
  env: Record<string, string>;
  inheritEnv?: boolean | "no-secrets" | string[] | undefined;
  envFile?: string | undefined;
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

/**
 * The folders that a server is told to work in.
 * "host" means the working folder or, under `serve`, the roots of the connected client.
 */
export type Roots =
  | { kind: "host"; folder: string }
  | { kind: "listed"; folders: string[] }
  | { kind: "none"; because: "setting" | "arguments" };

/** A valid entry in one spelling, with defaults applied. Variables and commands are still unresolved. */
export interface ServerConfig {
  target: Target;
  roots?: string[] | false | undefined;
  stateless: boolean;
  policy: Policy;
  description?: string | undefined;
  timeoutMs: number;
  maxOutputBytes?: number | undefined;
  lifecycle?: Lifecycle | undefined;
  idleTimeout?: number | undefined;
  samplingAutoApprove: boolean;
}

export interface ServerLock {
  path: string;
  /** The same object until the file changes. */
  entry: JsonObject;
  /** It is the lock of a lower entry of this name, whose place this server takes. */
  isInherited: boolean;
}

/** What the config files say about one name. It has a `config` or a `problem`. */
export interface Definition {
  name: string;
  origin: Origin;
  /** The project entry that changes `enabled`, access or exposure. */
  override?: RulesEntry | undefined;
  /** The server's policy before the project's override is applied. */
  inherited?: Policy | undefined;
  /** Its entries in the private files that can be edited from here. */
  privateEntries?: RulesEntry[] | undefined;
  /** Entries of the same name in lower sources, which this one replaces. */
  shadows: (Origin & { raw: JsonObject })[];
  /** The entry as written. Mask it before showing it. */
  raw: JsonObject;
  config?: ServerConfig | undefined;
  problem?: Problem | undefined;
  /** Why it may not run for now, although its entry is valid. */
  hold?: Hold | undefined;
  leftOut?: LeftOut | undefined;
  /** The changes from outside that wait for the user. Its policy and its catalog already hold them back. */
  review?: ReviewItem[] | undefined;
  lock?: ServerLock | undefined;
  /** What its file's `inputs` list says of the variables that it uses. */
  inputs?: Input[] | undefined;
  /** The names of its stored keys. One that was stored for another origin is not usable. */
  keys?: { name: string; isUsable: boolean }[] | undefined;
  warnings: Problem[];
  trusted: boolean;
}

export interface Server extends Definition {
  state: ServerState;
  /** Counts connection attempts, so that late events from an earlier attempt can be ignored. */
  attempt: number;
  /** From the last connection or the cache, without what its lock holds back. It outlives the connection. */
  catalog?: Catalog | undefined;
  /** The same with everything in it. No word of it may reach a model. */
  listed?: Catalog | undefined;
  /** Undefined if the user's record of them can't be read. */
  skillChoices?: SkillChoices | undefined;
  signedIn?: boolean | undefined;
  /** Absent while it is invalid or untrusted. */
  roots?: Roots | undefined;
}

export type ActiveServer = Server & { config: ServerConfig };

export const isTurnedOn = ({ config }: Pick<Definition, "config">): boolean =>
  config !== undefined && isEnabled(config.policy);

const NO_TOOLS: ServerTools["tools"] = [];

/** What a policy needs to know of a server. */
export const toServerTools = ({
  name,
  catalog,
  listed = catalog,
}: Pick<Server, "name" | "catalog" | "listed">): ServerTools => ({
  name,
  tools: listed?.tools ?? NO_TOOLS,
});

export const toLayerOrigin = (
  { path, project, privateFolder }: Source,
  scope: LayerOrigin["scope"],
): LayerOrigin => ({
  file: path,
  scope,
  project: project ?? privateFolder,
});

/** Whether the source's servers run in one project only. */
export const isForOneProject = ({ project, privateTo }: Source): boolean =>
  project !== undefined || privateTo === "project";

/** Whether the server may be started, and its tools offered to the model. */
export function isActive<T extends Definition>(server: T): server is T & { config: ServerConfig } {
  return server.trusted && !server.hold && !server.leftOut && isTurnedOn(server);
}

export function usesOAuth({ config }: Definition): boolean {
  return (
    config !== undefined && config.target.kind !== "stdio" && config.target.auth.kind === "oauth"
  );
}

/** The entry where a change of exposure is saved, unless the user chooses another file. */
export const findEditedEntry = (server: Definition): Origin => server.override ?? server.origin;

export function formatOrigin({ source, line }: Origin): string {
  return source.isFile ? `${source.path}:${line}` : source.path;
}

/** The state that the config alone gives a server. */
export function getStateFromConfig({
  trusted,
  problem,
  config,
  hold,
  leftOut,
}: Definition): ServerState {
  if (!trusted) return { kind: "untrusted" };
  if (problem) return { kind: "invalid", problem };
  if (!isTurnedOn({ config })) return { kind: "disabled" };

  return leftOut ?? hold ?? { kind: "idle" };
}
