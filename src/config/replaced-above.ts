import { fingerprint } from "../shared/json.ts";
import { isSameServerName } from "../shared/naming.ts";
import { isOverride, readEntry } from "./entry.ts";
import type { ConfigFile } from "./file.ts";
import type { Definition, Source } from "./server.ts";
import type { Hold } from "./state.ts";
import { listVariableNames } from "./values.ts";

/**
 * Stops one of the user's servers when a project in a folder above defines a different server of that name.
 * For example, a project's `db` may be a test database. In its subfolders, `db` must not become the user's real one.
 */
export function findReplacementAbove(server: Definition, files: ConfigFile[]): Hold | undefined {
  const { name, origin, config } = server;

  const rank = (source: Source): number =>
    files.findIndex((file) => file.source.path === source.path);

  for (const { source, servers } of files.toReversed()) {
    if (source.defines || source.format !== "servers") continue;

    const entry = servers.find((other) => isSameServerName(other.name, name));
    if (!entry || isOverride(entry.raw)) continue;

    // A .mcp.json in a folder above has the same rank as the .mcp.json of this folder.
    const wouldWin =
      !source.governs || rank({ ...source, path: source.governs }) > rank(origin.source);
    if (!wouldWin) continue;

    const configAbove = readEntry(entry.raw, { ...origin.source, path: source.path }, {}).config;
    const isSameServer =
      configAbove &&
      fingerprint([configAbove.target, configAbove.roots]) ===
        fingerprint([config?.target, config?.roots]);

    // The same text can still mean another server, if it has variables.
    if (isSameServer && listVariableNames(entry.raw).length === 0) continue;

    const problem = {
      summary: `${source.path} defines its own ${name}, so yours is not used in this folder`,
      next: `Start in ${source.project ?? "the folder that this file names"} to use the project's ${name}.`,
      file: source.path,
    };

    return { kind: "held", problem };
  }

  return undefined;
}
