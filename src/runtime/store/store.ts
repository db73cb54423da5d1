import { createStore, type StoreApi } from "zustand/vanilla";
import type { PastChange, SaveNotice } from "../../changes/context.ts";
import { ALL_SERVERS_PROFILE, type Profile, type ProfileState } from "../../config/profile.ts";
import { computeReleaseKey, type VersionLookup } from "../../config/release.ts";
import type { Settings } from "../../config/schema.ts";
import type { Definition, Server, Source } from "../../config/server.ts";
import { computeNextStatus, type ServerEvent } from "../../config/state.ts";
import type { Problem } from "../../shared/problem.ts";
import type { CallRow, PastFailure, ServerUsage } from "../usage/tallies.ts";

export const LOG_CHANNELS = ["stderr", "server log", "protocol"] as const;
export type LogChannel = (typeof LOG_CHANNELS)[number];

/** A request and its answer have the same key, so that the protocol log can pair them. */
export interface Exchange {
  key: string;
  part: "request" | "result" | "error";
}

export interface LogLine {
  /** Counts up, so that a scrolled view can hold its place while old lines are dropped. */
  id: number;
  at: number;
  text: string;
  exchange?: Exchange | undefined;
  /** In the protocol log, for as many of the latest messages as there is room for. */
  whole?: (WholeMessage & { size: number }) | undefined;
}

export interface WholeMessage {
  measure(limit: number): number;
  format(): string;
}

/** Marks a line in the stderr log that the server printed on stdout, where only the protocol belongs. */
export const STDOUT_LABEL = "[stdout] ";

export interface ManagerState {
  servers: ReadonlyMap<string, Server>;
  /** Every entry in the project's files: what trusting it allows. */
  projectEntries: Definition[];
  trust: { trusted: boolean; by: string };
  settings: Settings;
  /** The files that are read. A later one takes precedence over an earlier one. */
  sources: Source[];
  /** Errors that concern a whole file, and no one server. */
  errors: Problem[];
  /** Files that don't parse. */
  brokenFiles: string[];
  /** Warnings that concern a whole file. */
  notices: Problem[];
  logs: ReadonlyMap<string, Partial<Record<LogChannel, LogLine[]>>>;
  /** For each server, the fingerprints of its tools when the user last looked. */
  seen: ReadonlyMap<string, Record<string, string>>;
  /** The tools that are allowed for the session, by key. Each has its limits in words, such as "under ./out", or none. */
  granted: ReadonlyMap<string, string[]>;
  /** The servers that are restarted when their files change. */
  watched: ReadonlySet<string>;
  /** Oldest first. */
  changes: PastChange[];
  saveNotices: SaveNotice[];
  /** For each server, the addresses that results have linked to, with the tool that gave each. */
  links: ReadonlyMap<string, ReadonlyMap<string, string>>;
  profiles: Profile[];
  profile: ProfileState;
  /** This session's last calls, oldest first. */
  calls: CallRow[];
  /** By `getUsageKey`. `usage` and `failures` are empty until a screen or a command loads them. */
  usage: ReadonlyMap<string, ServerUsage>;
  failures: ReadonlyMap<string, PastFailure>;
  /** By `computeReleaseKey`. Empty until the user asks for the newest versions. */
  lookups: ReadonlyMap<string, VersionLookup>;
}

export type ManagerStore = StoreApi<ManagerState>;

export function createManagerStore(): ManagerStore {
  return createStore<ManagerState>(() => ({
    servers: new Map(),
    projectEntries: [],
    trust: { trusted: false, by: "nobody" },
    settings: {},
    sources: [],
    errors: [],
    brokenFiles: [],
    notices: [],
    logs: new Map(),
    seen: new Map(),
    granted: new Map(),
    watched: new Set(),
    changes: [],
    saveNotices: [],
    links: new Map(),
    profiles: [],
    profile: { name: ALL_SERVERS_PROFILE, itemMatches: [] },
    calls: [],
    usage: new Map(),
    failures: new Map(),
    lookups: new Map(),
  }));
}

export function updateServer(store: ManagerStore, name: string, change: Partial<Server>): void {
  const { servers } = store.getState();
  const server = servers.get(name);

  if (server) store.setState({ servers: new Map(servers).set(name, { ...server, ...change }) });
}

/** Applies an event of a connection attempt to the server's state. */
export function applyServerEvent(store: ManagerStore, name: string, event: ServerEvent): void {
  const server = store.getState().servers.get(name);
  if (!server) return;

  const { state, attempt } = computeNextStatus(server, event);
  if (state !== server.state) updateServer(store, name, { state, attempt });
}

export const findReleaseLookup = (
  { lookups }: ManagerState,
  server: Server,
): VersionLookup | undefined =>
  lookups.size > 0 ? lookups.get(computeReleaseKey(server)) : undefined;
