// The manager's operations, in small groups. A module depends only on the group that it needs.

import type { ChangeSet } from "../changes/change-set.ts";
import type { ChangeContext } from "../changes/context.ts";
import type { Server } from "../config/server.ts";
import type { ArgumentRule } from "../policy/arguments/types.ts";
import type { Tool, ToolResult } from "../shared/catalog.ts";
import type { Ask, Option } from "../shared/dialog.ts";
import type { JsonObject } from "../shared/json.ts";
import type { Caller, CallListener, CallRequest } from "./calls/caller.ts";
import type { Connection } from "./connection/connection.ts";
import type { RequestOptions } from "./connection/session.ts";
import type { ConnectionPool } from "./connection-pool.ts";
import type { Host } from "./host.ts";
import type { PendingCommands } from "./pending-commands.ts";
import type { ManagerStore } from "./store/store.ts";

export interface ServerLookup {
  readonly store: ManagerStore;
  servers(): Server[];
  /** Throws when there is none of that name. */
  server(name: string): Server;
}

/** Starts servers, and fetches their lists of tools. */
export interface ServerStarter extends ServerLookup {
  connect(name: string, signal?: AbortSignal): Promise<void>;
  connectAll(servers: Server[], signal?: AbortSignal): Promise<void>;
  refresh(name: string, signal?: AbortSignal): Promise<void>;
}

export interface ServerRequester extends ServerStarter {
  /** Sends any request except a tool call, which must go through `calls` to be checked. */
  request(
    name: string,
    method: string,
    params: JsonObject,
    options?: RequestOptions,
  ): Promise<JsonObject>;
}

/** Fetches skills and their files. */
export interface SkillSource extends ServerRequester, Pick<Connections, "connection"> {}

/** Reaches the user, through whichever host is running. */
export interface UserChannel {
  readonly host: Host;
  /** Asks on a server's behalf, one question at a time. Undefined when there is no user. */
  readonly ask: Ask | undefined;
  readonly closing: AbortSignal;
  openUrl(url: string): Promise<void>;
  /** Whether this server was told that it may ask questions, or show apps. */
  wasOfferedCapability(name: string, capability: "elicitation" | "extensions"): boolean;
}

export interface ToolCalling {
  readonly calls: {
    call(request: CallRequest, caller: Caller): Promise<ToolResult>;
    listen(listener: CallListener): void;
  };
}

/** What a feature needs to read the config, and to plan a change to it. */
export interface ConfigContext extends ChangeContext, ServerLookup, Pick<ServerStarter, "refresh"> {
  readonly store: ManagerStore;
  readonly pendingCommands: PendingCommands;
  reload(): void;
  /** Reloads only if a file has changed. */
  applyOutsideChanges(): Promise<void>;
  /** A dormant server starts only when it is used, whatever the host's policy. */
  setDormant(name: string, isDormant: boolean): void;
}

/** How the answers that start with "Always allow" change the config. With a rule, only its calls are allowed. */
export interface AlwaysAllow {
  /** Which files it would edit, or why it can't be chosen. */
  describe(
    context: ConfigContext,
    server: string,
    tool: Tool,
    rule: ArgumentRule | undefined,
  ): Promise<Pick<Option, "detail" | "unavailable">>;
  plan(
    context: ConfigContext,
    server: string,
    tool: Tool,
    rule: ArgumentRule | undefined,
  ): Promise<ChangeSet>;
}

/** For the manager's own parts. Nothing outside `src/runtime/` holds a connection. */
export interface Connections extends ServerStarter {
  /** Throws when the server may not run, and says why. */
  connection(name: string): Connection;
  /** Drops a server's list of tools, here and for every other host. */
  forgetTools(name: string): void;
}

/** The resources that servers last listed, which only `serve` needs before they run. */
export interface ResourceListCache {
  readCachedResources(name: string): JsonObject | undefined;
  cacheResources(name: string, lists: JsonObject): void;
}

/** Makes servers ask for a client's roots again, by a notification or by a restart. */
export interface RootsNotifier {
  notifyRootsChanged(): void;
  /** The server starts again when it is next needed. */
  stop(name: string): Promise<void>;
}

/** Runs a server with a config that is not saved yet. */
export interface TrialRunner {
  readonly closing: AbortSignal;
  readonly connections: Pick<ConnectionPool, "createResolveScope" | "runTrial" | "reviews">;
}
