// Restrictions go by a server's name, also in places that a rename doesn't edit. Any of those stops it.

import { join } from "node:path";
import { readHistory } from "../../changes/history/file.ts";
import { isConnected } from "../../clients/connect/client-file.ts";
import { narrowedFor } from "../../clients/connect/client-rules.ts";
import { CLIENTS } from "../../clients/table.ts";
import { isOverride } from "../../config/entry.ts";
import { PrivateFiles } from "../../config/private-files.ts";
import { asPaused, pausedIn, toolsIn } from "../../config/profiles.ts";
import { locate, type Server } from "../../config/server.ts";
import { listServers } from "../../config/server-list.ts";
import { parseValue } from "../../config/text/document.ts";
import { listTrustedFolders } from "../../config/trust.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { readText } from "../../shared/files/read.ts";
import { fingerprint } from "../../shared/json.ts";
import { toNamespace } from "../../shared/naming.ts";
import { Failure } from "../../shared/problem.ts";

/** Among the projects that we know of: those that are trusted by name, or that we have edited. */
function overrideElsewhere({ places }: ConfigContext, name: string): string | undefined {
  const paths = [
    ...listTrustedFolders(places).map((folder) => join(folder, ".pi", "mcp.json")),
    ...new PrivateFiles(places).listAll(),
    ...readHistory(places)
      .actions.flatMap(({ files }) => files.map(({ path }) => path))
      .filter((path) => /\.pi[/\\]mcp\.json$/.test(path)),
  ];
  return [...new Set(paths)].find((path) => {
    try {
      return listServers(parseValue(readText(path) ?? "", path), path).some(
        (entry) => toNamespace(entry.name) === toNamespace(name) && isOverride(entry.raw),
      );
    } catch {
      // Another project's broken file is reported there.
      return false;
    }
  });
}

function clientWithRules(
  { places }: ConfigContext,
  server: Server,
  to: string,
): string | undefined {
  return CLIENTS.filter((client) => isConnected(client, places)).find((client) => {
    const [before, after] = narrowedFor(client, places, [server, { ...server, name: to }], false);
    return fingerprint(before?.config) !== fingerprint(after?.config);
  })?.name;
}

export function refuseRename(manager: ConfigContext, name: string, to: string): void {
  const server = manager.server(name);
  const { origin, override, privateEntries, shadows, hold } = server;
  const { servers, profiles } = manager.store.getState();
  if (hold?.kind === "held")
    throw new Failure(`${name} is held by its name`, "Correct the file that holds it first.");
  if (!origin.source.isFile) throw new Failure(`An extension named ${name}`, "Keep the name.");
  if (pausedIn(manager.places.env).some((paused) => asPaused(paused) === asPaused(name)))
    throw new Failure(`${name} is paused by its name`, "Resume it first.");
  if (override)
    throw new Failure(
      `This project overrides ${name} by name`,
      `Rename it by hand, here and in ${override.source.path}.`,
    );
  if (privateEntries?.[0])
    throw new Failure(
      `${privateEntries[0].source.path} has rules for ${name} by name`,
      "Rename it by hand, here and there.",
    );
  if (shadows[0])
    throw new Failure(
      `The ${name} in ${locate(shadows[0])} would take its place`,
      "Remove or rename that one first.",
    );
  const taken = [...servers.keys()].find(
    (other) => other !== name && toNamespace(other) === toNamespace(to),
  );
  if (taken) throw new Failure(`There is already a server "${taken}"`, "Choose another name.");

  const profile = profiles.find(({ items }) =>
    items.some((item) => toolsIn(item, name) !== toolsIn(item, to)),
  );
  const where =
    (profile && `the profile ${profile.name}`) ??
    (origin.source.project ? undefined : overrideElsewhere(manager, name)) ??
    clientWithRules(manager, server, to);
  if (where)
    throw new Failure(
      `The rules in ${where} go by name, and would treat "${to}" differently`,
      "Rename it by hand, here and there.",
    );
}
