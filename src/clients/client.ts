// What we know about another MCP client. Each file in known/ describes one.

import { listServers } from "../config/server-list.ts";
import type { Places } from "../shared/files/places.ts";
import type { JsonObject } from "../shared/json.ts";
import type { ConnectFormat } from "./connect/entry-format.ts";
import type { FileSearch } from "./read/client-files.ts";
import type { Syntax } from "./read/convert-value.ts";
import type { ScopedRuleFormat } from "./read/scoped-rules.ts";
import type { ForeignServer, SettingsReader } from "./read/settings.ts";
import type { ExportFormat } from "./write/export-format.ts";

export interface FileLocation {
  path: string;
  inProject: boolean;
  /** Set when the settings are in a variable. Then `path` is that variable's name. */
  text?: string;
}

/** Files that list no servers, but can restrict them. */
export interface SettingsFiles {
  userFiles(search: FileSearch): string[];
  projectFiles?(folder: string, search: FileSearch): string[];
  readers: SettingsReader[];
}

/** What a client needs to list the servers of one file. */
export interface FileContext {
  path: string;
  places: Places;
  /** Reads another of the client's files. */
  read(path: string): JsonObject;
}

export interface Client extends ScopedRuleFormat {
  id: string;
  name: string;
  /** How its entries refer to variables. */
  syntax: Syntax;
  /** Its `timeout` is in milliseconds. */
  millisecondTimeout?: true;
  /** Set when it passes only some of the shell's variables to a server. */
  inheritEnv?: false | "no-secrets";
  /** The user's files of servers, lowest precedence first. */
  userFiles(places: Places, platform: NodeJS.Platform): string[];
  /** A project's files of servers, relative to the project, lowest precedence first. */
  projectFiles?: string[];
  /**
   * Adds its other files of servers, which we only read: an administrator's, and those that a variable names.
   * Returns all files, lowest precedence first.
   */
  addOtherFiles?(user: FileLocation[], project: FileLocation[], search: FileSearch): FileLocation[];
  /** The entries of one file, by name. */
  readServerEntries(file: JsonObject, context: FileContext): JsonObject;
  /** Merges two files field by field. Without this, a project's entry replaces the user's. */
  merge?(lower: JsonObject, higher: JsonObject): JsonObject;
  /** The part of the user's file that holds only in this project. It outranks `.mcp.json`. */
  getProjectSection?(file: JsonObject, cwd: string): JsonObject;
  /** They read the restrictions that its files of servers have outside the entries. */
  readers?: SettingsReader[];
  settings?: SettingsFiles[];
  /** The folders of the projects that its user file has a section for. */
  listProjects?(file: JsonObject): string[];
  /** What to tell a user who imports this server. */
  listNotes?(file: JsonObject, server: ForeignServer, cwd: string): string[];
  /** A note for each of a server's settings that `servers` leaves out. */
  listLosses?(file: JsonObject, server: string): string[];
}

/** A client that `connect` can add our entry to, and that `export` can write entries for. */
export type KnownClient = Client & { connectFormat: ConnectFormat; exportFormat: ExportFormat };

/** The entries of a file, under any wrapper that our own config may have, such as `mcpServers`. */
export function listFileEntries(file: JsonObject, { path }: { path: string }): JsonObject {
  return Object.fromEntries(listServers(file, path).map(({ name, raw }) => [name, raw]));
}
