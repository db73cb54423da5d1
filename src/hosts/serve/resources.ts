import { isSpecType, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import type { ActiveServer } from "../../config/server.ts";
import type { ResourceListCache, ServerRequester } from "../../runtime/interfaces.ts";
import { isClosedSkillFile } from "../../runtime/skills/access.ts";
import { listResourceServers, listServersLinkingTo } from "../../runtime/tools/resource-access.ts";
import { fetchAllResources, type ResourceKind } from "../../runtime/tools/resources.ts";
import { unlessAborted } from "../../shared/abort.ts";
import { arrayOr, isObject, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import {
  parseQualifiedUri,
  qualifyUri,
  type ResourceAddress,
  ResourceOwners,
  toTemplateShape,
} from "./resource-owners.ts";
import { keepValidFields } from "./valid-items.ts";

const LISTING_TIMEOUT_MS = 5000;
const URI_FIELDS = { resources: "uri", resourceTemplates: "uriTemplate" } as const;
const KINDS = Object.keys(URI_FIELDS) as ResourceKind[];

const VALIDATORS = {
  resources: isSpecType.Resource,
  resourceTemplates: isSpecType.ResourceTemplate,
};

/** All servers' resources, under their own addresses wherever those are unique. */
export class ServedResources {
  readonly #manager: ResourceListCache & ServerRequester;
  readonly #owners: ResourceOwners;

  constructor(manager: ResourceListCache & ServerRequester) {
    this.#manager = manager;
    this.#owners = new ResourceOwners(manager);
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

          return uri && !isClosedSkillFile(server, uri) ? { server: server.name, uri, item } : [];
        }),
    );
    return (await Promise.all(lists)).flat();
  }

  async list(kind: ResourceKind): Promise<JsonObject[]> {
    const all = await this.#collectResources(kind);
    const byShape = Map.groupBy(all, ({ uri }) => toTemplateShape(uri));

    const toClientUri = (address: ResourceAddress): string => {
      if (kind === "resources") return this.toClientUri(address);

      const isFirst = byShape.get(toTemplateShape(address.uri))?.[0]?.server === address.server;

      return isFirst ? address.uri : qualifyUri(address);
    };

    const items = all.map(({ item, ...address }) => {
      const name = stringOr(item.name) ?? address.uri;
      const required = { name, [URI_FIELDS[kind]]: toClientUri(address) };

      return keepValidFields(required, item, VALIDATORS[kind]);
    });

    return items.filter(isObject);
  }

  toClientUri(address: ResourceAddress): string {
    return this.#owners.toClientUri(address);
  }

  /** Gives a link or an embedded resource the address that leads back to this server. */
  rewriteBlock(server: string, block: JsonObject): JsonObject {
    const rewrite = (holder: JsonObject): JsonObject =>
      typeof holder.uri === "string"
        ? { ...holder, uri: this.toClientUri({ server, uri: holder.uri }) }
        : holder;

    if (block.type === "resource") return { ...block, resource: rewrite(objectOr(block.resource)) };

    return block.type === "resource_link" ? rewrite(block) : block;
  }

  #listReadingServers(uri: string): string[] {
    const state = this.#manager.store.getState();
    const servers = [...listResourceServers(state), ...listServersLinkingTo(state, uri)];

    return [...new Set(servers.map(({ name }) => name))];
  }

  async #findOwner(uri: string): Promise<string | undefined> {
    const candidates = this.#listReadingServers(uri);
    if (candidates.length === 1) return candidates[0];

    const areListsKnown = this.#listServers().every(({ name }) =>
      this.#manager.readCachedResources(name),
    );
    const owner =
      areListsKnown || this.#owners.isClaimed(uri) ? this.#owners.findOwner(uri) : undefined;
    if (owner) return owner;

    // Listing the resources fills the cache, so look again.
    await this.#collectResources("resources");

    return this.#owners.findOwner(uri);
  }

  /** Finds the one server to read from. Asking them all would tell each what the client wants. */
  async resolveAddress(clientUri: string): Promise<ResourceAddress> {
    const { server, uri } = parseQualifiedUri(clientUri) ?? {
      server: await this.#findOwner(clientUri),
      uri: clientUri,
    };
    if (server && this.#listReadingServers(uri).includes(server)) return { server, uri };

    throw new ProtocolError(
      ProtocolErrorCode.InvalidParams,
      `No server has the resource ${clientUri}`,
      {
        uri: clientUri,
      },
    );
  }
}
