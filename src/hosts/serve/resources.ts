import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import type { ActiveServer } from "../../config/server.ts";
import type { ResourceListCache, ServerRequester } from "../../runtime/interfaces.ts";
import { listResourceServers, listServersLinkingTo } from "../../runtime/tools/resource-access.ts";
import { fetchAllResources, type ResourceKind } from "../../runtime/tools/resources.ts";
import { unlessAborted } from "../../shared/abort.ts";
import { arrayOr, type JsonObject, objectOr, stringOr, withoutNulls } from "../../shared/json.ts";

const LISTING_TIMEOUT_MS = 5000;
const URI_FIELDS = { resources: "uri", resourceTemplates: "uriTemplate" } as const;
const KINDS = Object.keys(URI_FIELDS) as ResourceKind[];

/** When two servers have the same URI, the later one's gets a prefix with that server's name. */
const QUALIFIED_URI = /^mcp-manager:\/\/([^/]+)\/(.*)$/s;
const qualifyUri = (server: string, uri: string): string =>
  `mcp-manager://${encodeURIComponent(server)}/${uri}`;

export interface ResourceAddress {
  server: string;
  uri: string;
}

const matchesTemplate = (template: string, uri: string): boolean =>
  uri === template ||
  (template.includes("{") && uri.startsWith(template.slice(0, template.indexOf("{"))));

/** All servers' resources, under their own addresses wherever those are unique. */
export class ServedResources {
  readonly #manager: ResourceListCache & ServerRequester;

  constructor(manager: ResourceListCache & ServerRequester) {
    this.#manager = manager;
  }

  #listServers(): ActiveServer[] {
    return listResourceServers(this.#manager.store.getState());
  }

  /** Clients ask at every start, so a server that isn't running is not started if we have its lists. */
  async #fetchLists({ name, state }: ActiveServer): Promise<JsonObject> {
    const cached = this.#manager.readCachedResources(name);
    const canStart = state.kind === "idle" || state.kind === "connecting";
    const asksServer = state.kind === "connected" || (canStart && !cached);
    if (!asksServer) return cached ?? {};

    const deadline = AbortSignal.timeout(LISTING_TIMEOUT_MS);

    return unlessAborted(this.#fetchAndCache(name), deadline).catch(() => cached ?? {});
  }

  async #fetchAndCache(server: string): Promise<JsonObject> {
    const [resources, resourceTemplates] = await Promise.all(
      KINDS.map((kind) => fetchAllResources(this.#manager, server, kind)),
    );
    const lists = { resources, resourceTemplates };

    this.#manager.cacheResources(server, lists);

    return lists;
  }

  async #collectResources(kind: ResourceKind): Promise<(ResourceAddress & { item: JsonObject })[]> {
    const lists = this.#listServers().map(async (server) =>
      arrayOr((await this.#fetchLists(server))[kind])
        .map(objectOr)
        .flatMap((item) => {
          const uri = stringOr(item[URI_FIELDS[kind]]);

          return uri ? { server: server.name, uri, item } : [];
        }),
    );
    return (await Promise.all(lists)).flat();
  }

  async list(kind: ResourceKind): Promise<JsonObject[]> {
    const all = await this.#collectResources(kind);
    const byUri = Map.groupBy(all, ({ uri }) => uri);

    return all.map(({ server, uri, item }) => ({
      ...withoutNulls(item),
      name: stringOr(item.name) ?? uri,
      [URI_FIELDS[kind]]: byUri.get(uri)?.[0]?.server === server ? uri : qualifyUri(server, uri),
    }));
  }

  #findInCache(servers: string[], kind: ResourceKind, uri: string): string | undefined {
    return servers.find((server) => {
      const items = arrayOr(this.#manager.readCachedResources(server)?.[kind]).map(objectOr);

      return items.some((item) => matchesTemplate(String(item[URI_FIELDS[kind]]), uri));
    });
  }

  async #findOwner(
    uri: string,
    listingServers: string[],
    linkingServers: string[],
  ): Promise<string | undefined> {
    const candidates = [...new Set([...listingServers, ...linkingServers])];
    if (candidates.length === 1) return candidates[0];

    const search = (): string | undefined =>
      this.#findInCache(listingServers, "resources", uri) ??
      linkingServers[0] ??
      this.#findInCache(listingServers, "resourceTemplates", uri);

    const owner = search();
    if (owner) return owner;

    // Listing the resources fills the cache, so look again.
    await this.#collectResources("resources");

    return search();
  }

  /** Finds the one server to read from. Asking them all would tell each what the client wants. */
  async resolveAddress(requestedUri: string): Promise<ResourceAddress> {
    const [, qualifier, uri = requestedUri] = QUALIFIED_URI.exec(requestedUri) ?? [];
    const state = this.#manager.store.getState();
    const listingServers = listResourceServers(state).map(({ name }) => name);
    const linkingServers = listServersLinkingTo(state, uri).map(({ name }) => name);

    const server = qualifier
      ? decodeURIComponent(qualifier)
      : await this.#findOwner(uri, listingServers, linkingServers);
    if (server && [...listingServers, ...linkingServers].includes(server)) return { server, uri };

    throw new ProtocolError(
      ProtocolErrorCode.InvalidParams,
      `No server has the resource ${requestedUri}`,
      { uri: requestedUri },
    );
  }
}
