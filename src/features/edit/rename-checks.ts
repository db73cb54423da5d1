// Rules refer to a server by its name, and some are in places that a rename doesn't edit.
// The rename is refused if any such rule would stop applying, or start to.

import { join } from "node:path";
import { readHistory } from "../../changes/history/file.ts";
import { isConnected } from "../../clients/connect/client-file.ts";
import { ClientRules } from "../../clients/connect/client-rules.ts";
import { ServedClientRules } from "../../clients/connect/served-rules.ts";
import { CLIENTS } from "../../clients/table.ts";
import { isOverride } from "../../config/entry.ts";
import { PrivateFiles } from "../../config/private-files.ts";
import { formatOrigin, type Server } from "../../config/server.ts";
import { listServers } from "../../config/server-list.ts";
import {
  getItemToolPattern,
  listPausedServers,
  toPausedName,
} from "../../config/session-choices.ts";
import { parseValue } from "../../config/text/document.ts";
import { listTrustedFolders } from "../../config/trust.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import type { Places } from "../../shared/files/places.ts";
import { readText } from "../../shared/files/read.ts";
import { fingerprint } from "../../shared/json.ts";
import { isSameServerName } from "../../shared/naming.ts";
import { Failure } from "../../shared/problem.ts";

const PROJECT_FILE = /\.pi[/\\]mcp\.json$/;

/** We know of a project if the user has trusted it by name, or if we have edited its files. */
function listKnownProjectFiles(places: Places): string[] {
  const trustedFiles = listTrustedFolders(places).map((folder) => join(folder, ".pi", "mcp.json"));
  const privateFiles = new PrivateFiles(places).listAll();
  const editedFiles = readHistory(places)
    .actions.flatMap(({ files }) => files.map(({ path }) => path))
    .filter((path) => PROJECT_FILE.test(path));

  return [...new Set([...trustedFiles, ...privateFiles, ...editedFiles])];
}

function fileHasOverride(path: string, name: string): boolean {
  try {
    const entries = listServers(parseValue(readText(path) ?? "", path), path);

    return entries.some((entry) => isSameServerName(entry.name, name) && isOverride(entry.raw));
  } catch {
    // Another project's broken file is reported when the user works in that project.
    return false;
  }
}

function findAffectedClient(places: Places, server: Server, newName: string): string | undefined {
  const renamed = { ...server, name: newName };

  return CLIENTS.filter((client) => isConnected(client, places)).find((client) => {
    const workspaceFolders = new ClientRules(client, places).listKnownProjects();
    const [before, after] = new ServedClientRules(client, false).restrictServers(
      [server, renamed],
      { ...places, workspaceFolders },
    );

    return fingerprint(before?.config) !== fingerprint(after?.config);
  })?.name;
}

/** Names a profile, a project's file or a client whose rules would treat the new name differently. */
function findAffectedRules(
  { store, places }: ConfigContext,
  server: Server,
  newName: string,
): string | undefined {
  const { name, origin } = server;
  const { profiles } = store.getState();

  const profile = profiles.find(({ items }) =>
    items.some((item) => getItemToolPattern(item, name) !== getItemToolPattern(item, newName)),
  );
  if (profile) return `the profile ${profile.name}`;

  // Other projects can't see, or override, a server that this project defines.
  const projectFiles = origin.source.project ? [] : listKnownProjectFiles(places);
  const overridingFile = projectFiles.find((path) => fileHasOverride(path, name));

  return overridingFile ?? findAffectedClient(places, server, newName);
}

const suggestManualRename = ({ origin }: Server, otherPlace: string): string =>
  `Rename it by hand, in both ${origin.source.path} and ${otherPlace}.`;

/** Throws when something in this project or session depends on the server's present name. */
function checkOldName({ places }: ConfigContext, server: Server): void {
  const { name, origin, override, privateEntries, shadows, hold } = server;

  if (hold?.kind === "held")
    throw new Failure(`${name} can't be renamed while it is held`, hold.problem.next);

  if (!origin.source.isFile)
    throw new Failure(
      `${name} can't be renamed, because an extension registered it`,
      "Change the name in that extension.",
    );

  if (listPausedServers(places.env).some((paused) => toPausedName(paused) === toPausedName(name)))
    throw new Failure(
      `${name} is paused by its name, so it would run under a new one`,
      "Resume it first.",
    );

  if (override)
    throw new Failure(
      `This project has rules for ${name} by name`,
      suggestManualRename(server, override.source.path),
    );

  if (privateEntries?.[0]) {
    const { path } = privateEntries[0].source;

    throw new Failure(`${path} has rules for ${name} by name`, suggestManualRename(server, path));
  }

  if (shadows[0])
    throw new Failure(
      `The ${name} in ${formatOrigin(shadows[0])} would take its place`,
      "Remove or rename that one first.",
    );
}

/** Throws when the server can't be given the new name safely. */
export function checkRenameIsSafe(context: ConfigContext, name: string, newName: string): void {
  const server = context.server(name);

  checkOldName(context, server);

  const namesake = context
    .servers()
    .find((other) => other.name !== name && isSameServerName(other.name, newName));
  if (namesake)
    throw new Failure(`There is already a server "${namesake.name}"`, "Choose another name.");

  const place = findAffectedRules(context, server, newName);
  if (place)
    throw new Failure(
      `The rules in ${place} go by name, and would treat "${newName}" differently`,
      suggestManualRename(server, place),
    );
}
