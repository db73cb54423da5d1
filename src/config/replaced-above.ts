import { fingerprint } from "../shared/json.ts";
import { toNamespace } from "../shared/naming.ts";
import { isOverride, readEntry } from "./entry.ts";
import type { ConfigFile } from "./file.ts";
import type { Definition, Source } from "./server.ts";
import type { Hold } from "./state.ts";
import { listVariableNames } from "./values.ts";

/** A project that defines one of the user's servers anew means its own server in its subfolders too. */
export function findReplacementAbove(server: Definition, files: ConfigFile[]): Hold | undefined {
  const { name, origin, config } = server;

  const rank = (source: Source): number =>
    files.findIndex((file) => file.source.path === source.path);

  for (const { source, servers } of files.toReversed()) {
    const entry =
      !source.defines &&
      source.format === "servers" &&
      servers.find((each) => toNamespace(each.name) === toNamespace(name));
    if (!entry || isOverride(entry.raw)) continue;

    // A .mcp.json above ranks where this folder's own would.
    const wouldWin =
      !source.governs || rank({ ...source, path: source.governs }) > rank(origin.source);
    const there = readEntry(entry.raw, { ...origin.source, path: source.path }, {}).config;
    const isSameServer =
      there &&
      fingerprint([there.target, there.roots]) === fingerprint([config?.target, config?.roots]);
    if (!wouldWin || (isSameServer && listVariableNames(entry.raw).length === 0)) continue;

    const problem = {
      summary: `${source.path} defines its own ${name}, so yours is not used in this folder`,
      next: `Start in ${source.project ?? "the folder that this file names"} to use the project's ${name}.`,
      file: source.path,
    };

    return { kind: "held", problem };
  }

  return undefined;
}
