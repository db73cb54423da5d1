// Which of a server's resources the model may read.
// A server with an allow-list offers none. But what an allowed tool needs still works: its app, and the links in its results.
import { type ActiveServer, isActive, toServerTools } from "../../config/server.ts";
import { findResourceExposure } from "../../policy/exposure.ts";
import type { Exposure } from "../../policy/types.ts";
import { getAppUri, hasResources } from "../../shared/catalog.ts";
import type { ManagerState } from "../store/store.ts";
import { getToolRows, type ToolRow } from "../store/tools.ts";

export type ResourceState = Pick<ManagerState, "servers" | "links">;

/** Thousands of tools are judged once for each list and config, which is when their rows change. */
const exposures = new WeakMap<ToolRow[], Exposure>();

export function getResourceExposure(server: ActiveServer): Exposure {
  const rows = getToolRows(server);
  const exposure =
    exposures.get(rows) ?? findResourceExposure(server.config.policy, toServerTools(server));
  exposures.set(rows, exposure);

  return exposure;
}

const listServersWithResources = ({ servers }: Pick<ResourceState, "servers">): ActiveServer[] =>
  [...servers.values()].filter(isActive).filter(({ catalog }) => hasResources(catalog));

export const offersResources = (server: ActiveServer): boolean =>
  getResourceExposure(server) !== "hidden";

/** The servers whose resources the model may list and read. */
export const listResourceServers = (state: Pick<ResourceState, "servers">): ActiveServer[] =>
  listServersWithResources(state).filter(offersResources);

const listAllowedRows = (server: ActiveServer): ToolRow[] =>
  getToolRows(server).filter(({ access }) => access !== "refuse");

/** A link counts for as long as the tool that gave it is allowed. */
function listLiveLinks({ links }: ResourceState, server: ActiveServer): string[] {
  const toolsByUri = links.get(server.name);
  if (!toolsByUri) return [];

  const allowed = new Set(listAllowedRows(server).map(({ tool }) => tool.name));

  return [...toolsByUri].flatMap(([uri, tool]) => (allowed.has(tool) ? uri : []));
}

/** The servers from which the model may read anything at all. */
export const listReadableServers = (state: ResourceState): ActiveServer[] =>
  listServersWithResources(state).filter(
    (server) => offersResources(server) || listLiveLinks(state, server).length > 0,
  );

/** The servers whose allowed tools have linked to this address, or have it as their app. */
export function listServersLinkingTo(state: ResourceState, uri: string): ActiveServer[] {
  return listServersWithResources(state).filter(
    (server) =>
      listLiveLinks(state, server).includes(uri) ||
      listAllowedRows(server).some(({ tool }) => getAppUri(tool) === uri),
  );
}
