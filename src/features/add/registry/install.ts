// Turns a registry's entry into ordinary servers to choose from.
import type { PastedServer } from "../../../config/incoming.ts";
import {
  describePublisher,
  type Listing,
  listInstallCautions,
  NOT_VETTED,
} from "../../../config/registry-listing.ts";
import { buildGalleryUrl } from "../../../config/release.ts";
import { findOnPath } from "../../../runtime/connection/find-program.ts";
import type { Places } from "../../../shared/files/places.ts";
import { getOwn, stringOr } from "../../../shared/json.ts";
import { listUsableServers } from "../paste/server-json.ts";

/** What the user must install to get each command. */
const PROVIDED_BY = { npx: "Node.js", uvx: "uv", docker: "Docker", dnx: "the .NET 10 SDK" };

const NO_SECRETS_NOTE = `It gets none of the keys in your environment ("inheritEnv": "no-secrets").`;

function prepareServer(server: PastedServer, listing: Listing, registry: string): PastedServer {
  const { name, version } = listing;
  const isLocal = server.entry.command !== undefined;

  return {
    ...server,
    entry: {
      ...server.entry,
      ...(isLocal ? { inheritEnv: "no-secrets" } : {}),
      gallery: buildGalleryUrl(registry, name),
      version,
    },
    notes: [
      `${name} ${version}, owned by ${describePublisher(name)}`,
      NOT_VETTED,
      ...(isLocal ? [NO_SECRETS_NOTE] : []),
      ...server.notes,
    ],
    warnings: listInstallCautions(listing),
  };
}

/** A server for each way to run the listing, with those that can run here first. Throws when there is none. */
export function listInstallChoices(
  listing: Listing,
  registry: string,
  { env }: Places,
): PastedServer[] {
  const runnable: PastedServer[] = [];
  const notRunnable: PastedServer[] = [];

  for (const usable of listUsableServers(listing.file)) {
    const server = prepareServer(usable, listing, registry);
    const command = stringOr(server.entry.command);

    if (command === undefined || findOnPath(command, env)) {
      runnable.push(server);
    } else {
      const warning = `${command} isn't on PATH, so this can't start until you install ${getOwn(PROVIDED_BY, command)}`;

      notRunnable.push({ ...server, warnings: [...(server.warnings ?? []), warning] });
    }
  }

  return [...runnable, ...notRunnable];
}
