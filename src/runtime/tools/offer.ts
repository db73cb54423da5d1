import { type ActiveServer, isActive, type Server } from "../../config/server.ts";
import { listPossibleExposures } from "../../policy/exposure.ts";
import { matchAnySpelling } from "../../policy/spelling.ts";
import type { Exposure } from "../../policy/types.ts";
import { type ToolNames, toNamespace } from "../../shared/naming.ts";
import type { ManagerState } from "../store/store.ts";
import { type ToolRow, toolRows } from "../store/tools.ts";
import {
  getResourceExposure,
  listReadableServers,
  listResourceServers,
} from "./resource-access.ts";

/** A tool under the name that the model knows it by. A refused one has a name too, and the exposure `hidden`. */
export interface NamedTool extends Pick<ToolRow, "server" | "tool" | "exposure" | "isDemoted"> {
  name: string;
}

export interface ServerOffer {
  server: ActiveServer;
  /** The same list until the server's tools or config change. */
  tools: NamedTool[];
}

/** What a model is offered, whichever client it runs in. */
export interface Offer {
  servers: ServerOffer[];
  /** The exposures that the tools have, or may have once they are listed. */
  exposures: Set<Exposure>;
  /** Undefined when there are no resource tools. */
  resourceTools: "direct" | "deferred" | undefined;
  hasGateway: boolean;
}

/** Each client has its own rules for names. */
type Namer = Pick<ToolNames, "assign">;
type Servers = Pick<ManagerState, "servers">;

const activeServers = ({ servers }: Servers): ActiveServer[] =>
  [...servers.values()].filter(isActive);

/** The model doesn't learn of a server that is hidden whole. */
export const visibleServers = (state: Servers): ActiveServer[] =>
  activeServers(state).filter(({ config }) =>
    [...listPossibleExposures(config.policy)].some((each) => each !== "hidden"),
  );

/** Thousands of tools are named once for each list and config. */
const known = new WeakMap<
  ToolRow[],
  { names: Namer; tools: NamedTool[]; exposures: Set<Exposure> }
>();

function named(
  server: string,
  rows: ToolRow[],
  names: Namer,
): { tools: NamedTool[]; exposures: Set<Exposure> } {
  const before = known.get(rows);
  if (before?.names === names) return before;
  const given = names.assign(
    server,
    rows.map(({ tool }) => tool.name),
  );
  const tools = rows.map(({ tool, exposure, isDemoted }, at) => ({
    name: given[at] as string,
    server,
    tool,
    exposure,
    isDemoted,
  }));
  const result = { names, tools, exposures: new Set(rows.map(({ exposure }) => exposure)) };
  known.set(rows, result);
  return result;
}

export function offerOf(
  state: Pick<ManagerState, "servers" | "settings" | "links">,
  names: Namer,
): Offer {
  const exposures = new Set<Exposure>();
  const servers = activeServers(state).map((server) => {
    const { tools, exposures: actual } = named(server.name, toolRows(server), names);
    for (const exposure of listPossibleExposures(server.config.policy).union(actual))
      exposures.add(exposure);
    return { server, tools };
  });
  const withResources = listResourceServers(state).map(getResourceExposure);
  const hasResourceTools = listReadableServers(state).length > 0;
  const resourceExposure = withResources.includes("direct") ? "direct" : "deferred";
  const hasIndirect = exposures.has("codemode") || exposures.has("deferred");
  return {
    servers,
    exposures,
    resourceTools: hasResourceTools ? resourceExposure : undefined,
    hasGateway: hasIndirect && !state.settings.disableProxyTool,
  };
}

/** The server has a list of tools, and none on it goes by this name in any spelling. */
export function lacksTool({ name: server, catalog }: Server, name: string): boolean {
  // The usual case, which needs no spellings worked out for thousands of tools.
  const bare = name.replace(`${toNamespace(server)}__`, "");
  if (catalog?.tools.some((tool) => tool.name === bare)) return false;
  const finds = matchAnySpelling(server, [name]);
  return catalog?.tools.every((tool) => finds(tool.name) === undefined) ?? false;
}
