// Turns a registry's entry into ordinary servers to choose from.

import type { Pasted } from "../../../config/incoming.ts";
import {
  cautionsOf,
  type Listing,
  NOT_VETTED,
  publisherOf,
} from "../../../config/registry-listing.ts";
import { galleryOf } from "../../../config/release.ts";
import { findOnPath } from "../../../runtime/connection/find-shell.ts";
import type { Places } from "../../../shared/files/places.ts";
import { own, stringOr } from "../../../shared/json.ts";
import { alternativesIn } from "../paste/server-json.ts";

const COMES_WITH = { npx: "Node.js", uvx: "uv", docker: "Docker", dnx: "the .NET 10 SDK" };

const NO_SECRETS = `It gets none of the keys in your environment ("inheritEnv": "no-secrets").`;

/** One for each way to run it, those that can run here first. Throws when there is none. */
export function installations(listing: Listing, registry: string, { env }: Places): Pasted[] {
  const { name, version, file } = listing;
  const ways = alternativesIn(file).map((server) => {
    const command = stringOr(server.entry.command);
    const isMissing = command !== undefined && !findOnPath(command, env);
    const missing = `${command} isn't on PATH, so this can't start until you install ${own(COMES_WITH, command ?? "")}`;
    const pasted: Pasted = {
      ...server,
      entry: {
        ...server.entry,
        ...(command && { inheritEnv: "no-secrets" }),
        gallery: galleryOf(registry, name),
        version,
      },
      notes: [
        `${name} ${version}, owned by ${publisherOf(name)}`,
        NOT_VETTED,
        ...(command ? [NO_SECRETS] : []),
        ...server.notes,
      ],
      warnings: [...cautionsOf(listing), ...(isMissing ? [missing] : [])],
    };
    return { pasted, isMissing };
  });
  return ways.sort((a, b) => Number(a.isMissing) - Number(b.isMissing)).map(({ pasted }) => pasted);
}
