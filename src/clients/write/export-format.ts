// How a server is written in another client's own format.

import type { OAuthSettings } from "../../config/schema.ts";
import { getValueAtPath } from "../../config/text/document.ts";
import { arrayOr, type JsonObject, type Patch } from "../../shared/json.ts";
import { matchesPattern } from "../../shared/patterns.ts";
import type { FileSearch } from "../read/client-files.ts";

interface Common {
  /** Only if the entry sets one. */
  timeoutMs: number | undefined;
}

/** Its values are in the client's own syntax already. */
export interface LocalServer extends Common {
  command: string;
  args: string[];
  env: Record<string, string>;
  /** The variables that it gets from the shell, when that is not all of them. */
  inheritedVariables: string[];
  envFile: string | undefined;
  cwd: string | undefined;
}

export interface RemoteServer extends Common {
  type: "http" | "sse";
  url: string;
  headers: Record<string, string>;
  oauth: OAuthSettings;
}

/** A server's rules as plain lists. Each list of names covers only the tools that are known today. */
export interface PlainRules {
  isOn: boolean;
  hidden: { names: string[]; patterns: string[] };
  asked: { names: string[]; patterns: string[] };
  /** The only tools that may run. Undefined when it is no allow-list. */
  kept: string[] | undefined;
  asksForWrites: boolean;
  /** The tools that are excepted from a question about all tools, or about all that write. */
  notAsked: string[];
}

/** Rules that a client keeps outside a server's entry. */
export interface OuterRules {
  /** Without this, they go into the file of servers. */
  getFile?(search: FileSearch): string;
  buildPatches(file: JsonObject, server: string, rules: PlainRules): Patch[];
}

/** Each function writes only what the client has a field for. What is lost is found by reading the result back. */
export interface ExportFormat {
  writeLocal(server: LocalServer): JsonObject;
  /** Undefined when the client can't connect to this kind of server. */
  writeRemote(server: RemoteServer): JsonObject | undefined;
  writeEntryRules?(rules: PlainRules): JsonObject;
  outerRules?: OuterRules;
}

export const listScopes = ({ scope }: OAuthSettings): string[] | undefined => scope?.split(/\s+/);

/** A patch that adds these items to a list of settings, if it lacks any. */
export function addToList(file: JsonObject, path: string[], items: string[]): Patch[] {
  const list = arrayOr(getValueAtPath(file, path));
  const missing = items.filter((item) => !list.includes(item));

  return missing.length > 0 ? [{ path, value: [...list, ...missing] }] : [];
}

/** For a client that has patterns: those, and the names that they don't cover. */
export const listRuleItems = ({ names, patterns }: PlainRules["hidden"]): string[] => [
  ...patterns,
  ...names.filter((name) => !patterns.some((pattern) => matchesPattern(pattern, name))),
];

export const toSeconds = (milliseconds: number | undefined): number | undefined =>
  milliseconds && Math.ceil(milliseconds / 1000);
