// The `outdated` command.
import {
  describeNewest,
  describeVersion,
  explainMissingVersions,
  listLookupWarnings,
  readRelease,
  type VersionLookup,
} from "../../config/release.ts";
import type { Server } from "../../config/server.ts";
import { checkVersions } from "../../features/update/check.ts";
import type { Manager } from "../../runtime/manager.ts";
import { findReleaseLookup } from "../../runtime/store/store.ts";
import type { JsonObject } from "../../shared/json.ts";
import { measureWidth } from "../../shared/layout.ts";
import { describeProblem, type Problem } from "../../shared/problem.ts";
import { print, printJson, warn } from "./output.ts";

interface VersionRow {
  server: Server;
  lookup: VersionLookup | undefined;
}

/** A file that can't be read may have servers that are out of date, so the command fails. */
export function reportBrokenFiles({ store }: Manager): void {
  for (const problem of store.getState().errors.filter(({ minor }) => !minor)) {
    warn(describeProblem(problem));
    process.exitCode = 1;
  }
}

const findProblem = ({ lookup }: VersionRow): Problem | undefined =>
  lookup?.kind === "asking" ? undefined : lookup?.problem;

function rowToJson(row: VersionRow): JsonObject {
  const { server, lookup } = row;
  const release = readRelease(server);
  const known = lookup?.kind === "known" ? lookup : undefined;

  return {
    name: server.name,
    package: release?.launched?.name,
    registryName: release?.listed?.name,
    pinned: release ? release.version !== undefined : undefined,
    current: known?.current ?? release?.version,
    newest: known?.newest,
    outdated: known ? known.newest !== known.current : undefined,
    warning: known?.warning,
    problem: findProblem(row),
    skipped: explainMissingVersions(server),
  };
}

function describeStatus({ server, lookup }: VersionRow): string {
  if (!lookup) return explainMissingVersions(server) ?? "";

  return [describeNewest(lookup), ...listLookupWarnings(lookup)].join(". ");
}

function describeCurrent({ server, lookup }: VersionRow): string {
  const release = readRelease(server);

  return release ? describeVersion(release, lookup) : "-";
}

function padColumn(cells: string[]): string[] {
  const width = Math.max(...cells.map(measureWidth));

  return cells.map((cell) => cell + " ".repeat(width - measureWidth(cell)));
}

function printTable(rows: VersionRow[]): void {
  const names = padColumn(rows.map(({ server }) => server.name));
  const versions = padColumn(rows.map(describeCurrent));

  for (const [index, row] of rows.entries())
    print(`${names[index]}  ${versions[index]}  ${describeStatus(row)}`);
}

function printHints(rows: VersionRow[]): void {
  const known = rows.flatMap(({ lookup }) => (lookup?.kind === "known" ? lookup : []));

  if (known.some(({ pin }) => pin))
    warn(
      "An unpinned server can change at any start. Keep its version with: mcp-manager pin SERVER",
    );
  if (known.some(({ update }) => update))
    warn("Try a new version, and see what it changes, with: mcp-manager update SERVER");
}

export async function outdated(manager: Manager, { json }: { json?: boolean }): Promise<void> {
  reportBrokenFiles(manager);

  const servers = manager.servers();
  await checkVersions(manager, servers);

  const state = manager.store.getState();
  const rows = servers.map((server) => ({ server, lookup: findReleaseLookup(state, server) }));
  if (rows.some(findProblem)) process.exitCode = 1;

  if (json) return printJson({ servers: rows.map(rowToJson) });
  if (rows.length === 0) return warn("No servers are configured.");

  printTable(rows);
  printHints(rows);
}
