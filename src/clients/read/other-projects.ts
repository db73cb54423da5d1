// An imported server runs in every project, so what its client holds against it in other projects must come along.
import type { ProjectRules } from "../../config/incoming.ts";
import type { Places } from "../../shared/files/places.ts";
import type { Client } from "../client.ts";
import { type ClientLayer, readLayerLimits } from "./layers.ts";
import { addClientRestrictions, type ForeignServer } from "./settings.ts";

export interface OtherProject {
  folder: string;
  /** The part of the client's user file that is about this project. */
  section: ClientLayer;
  settings: ClientLayer[];
}

export function findRulesInProjects(
  client: Client,
  server: ForeignServer,
  projects: OtherProject[],
  places: Places,
): ProjectRules[] {
  return projects.flatMap(({ folder, section, settings }) => {
    const ownServers = client.readServerEntries(section.content, {
      path: section.path,
      places,
      read: () => ({}),
    });
    const limits = [section, ...settings].flatMap((layer) => readLayerLimits(layer, server));

    if (Object.hasOwn(ownServers, server.name)) limits.push({ off: "that project has its own" });

    const rules = addClientRestrictions(server.name, {}, limits);

    return Object.keys(rules).length > 0 ? { folder, rules } : [];
  });
}
