import { type ActiveServer, isActive, type Server } from "../../config/server.ts";
import { listPossibleExposures } from "../../policy/exposure.ts";
import { matchAnySpelling } from "../../policy/spelling.ts";
import type { Exposure } from "../../policy/types.ts";
import { type ToolNames, toNamespace } from "../../shared/naming.ts";
import type { ManagerState } from "../store/store.ts";
import { getToolRows, type ToolRow } from "../store/tools.ts";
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

const listActiveServers = ({ servers }: Servers): ActiveServer[] =>
  [...servers.values()].filter(isActive);

/** The model is not told about a server whose tools are all hidden. */
export const listServersVisibleToModel = (state: Servers): ActiveServer[] =>
  listActiveServers(state).filter(({ config }) =>
    [...listPossibleExposures(config.policy)].some((exposure) => exposure !== "hidden"),
  );

interface NamedTools {
  tools: NamedTool[];
  exposures: Set<Exposure>;
}

/** A server may have thousands of tools, so they are named only when its list or config changes. */
const namingCache = new WeakMap<ToolRow[], NamedTools & { namer: Namer }>();

function nameTools(server: string, rows: ToolRow[], namer: Namer): NamedTools {
  const cached = namingCache.get(rows);
  if (cached?.namer === namer) return cached;

  const originalNames = rows.map(({ tool }) => tool.name);
  const names = namer.assign(server, originalNames);
  const tools = rows.map(({ offered, exposure, isDemoted }, index) => ({
    name: names[index] as string,
    server,
    tool: offered,
    exposure,
    isDemoted,
  }));

  const result = { namer, tools, exposures: new Set(rows.map(({ exposure }) => exposure)) };
  namingCache.set(rows, result);

  return result;
}

export function buildOffer(
  state: Pick<ManagerState, "servers" | "settings" | "links">,
  namer: Namer,
): Offer {
  const exposures = new Set<Exposure>();
  const servers = listActiveServers(state).map((server) => {
    const { tools, exposures: listedExposures } = nameTools(
      server.name,
      getToolRows(server),
      namer,
    );

    for (const exposure of listPossibleExposures(server.config.policy).union(listedExposures))
      exposures.add(exposure);

    return { server, tools };
  });

  const resourceExposures = listResourceServers(state).map(getResourceExposure);
  const hasResourceTools = listReadableServers(state).length > 0;
  const resourceExposure = resourceExposures.includes("direct") ? "direct" : "deferred";
  const hasIndirectTools = exposures.has("codemode") || exposures.has("deferred");

  return {
    servers,
    exposures,
    resourceTools: hasResourceTools ? resourceExposure : undefined,
    hasGateway: hasIndirectTools && !state.settings.disableProxyTool,
  };
}

/** The server has a list of tools, and none on it goes by this name in any spelling. */
export function lacksTool({ name: server, catalog }: Server, name: string): boolean {
  // The usual case, which needs no spellings worked out for thousands of tools.
  const unprefixedName = name.replace(`${toNamespace(server)}__`, "");
  if (catalog?.tools.some((tool) => tool.name === unprefixedName)) return false;

  const findSpelling = matchAnySpelling(server, [name]);

  return catalog?.tools.every((tool) => findSpelling(tool.name) === undefined) ?? false;
}
