import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import type { ActiveServer } from "../../config/server.ts";
import type { Listings, Requests } from "../../runtime/interfaces.ts";
import { listResourceServers, listServersLinkingTo } from "../../runtime/tools/resource-access.ts";

import { allResources, type ResourceKind } from "../../runtime/tools/resources.ts";
import { unlessAborted } from "../../shared/abort.ts";
import { arrayOr, type JsonObject, objectOr, stringOr, withoutNulls } from "../../shared/json.ts";

const PATIENCE_MS = 5000;
const FIELDS = { resources: "uri", resourceTemplates: "uriTemplate" } as const;
const KINDS = Object.keys(FIELDS) as ResourceKind[];
/** Says whose a resource is, where two servers have the same address. */
const MARKED = /^mcp-manager:\/\/([^/]+)\/(.*)$/s;
const marked = (server: string, uri: string): string =>
  `mcp-manager://${encodeURIComponent(server)}/${uri}`;

export interface Address {
  server: string;
  uri: string;
}

const fits = (template: string, uri: string): boolean =>
  uri === template ||
  (template.includes("{") && uri.startsWith(template.slice(0, template.indexOf("{"))));

/** All servers' resources, under their own addresses wherever those are unique. */
export class ServedResources {
  readonly #manager: Listings & Requests;

  constructor(manager: Listings & Requests) {
    this.#manager = manager;
  }

  #servers(): ActiveServer[] {
    return listResourceServers(this.#manager.store.getState());
  }

  /** Clients ask at every start, so a server that isn't running answers from what it last listed. */
  async #listing({ name, state }: ActiveServer): Promise<JsonObject> {
    const kept = this.#manager.readCachedResources(name);
    if (state.kind !== "connected" && (kept || !["idle", "connecting"].includes(state.kind)))
      return kept ?? {};
    const asking = Promise.all(KINDS.map((kind) => allResources(this.#manager, name, kind))).then(
      ([resources, resourceTemplates]) => {
        this.#manager.cacheResources(name, { resources, resourceTemplates });
        return { resources, resourceTemplates };
      },
    );
    return unlessAborted(asking, AbortSignal.timeout(PATIENCE_MS)).catch(() => kept ?? {});
  }

  async #all(kind: ResourceKind): Promise<(Address & { item: JsonObject })[]> {
    const lists = this.#servers().map(async (server) =>
      arrayOr((await this.#listing(server))[kind])
        .map(objectOr)
        .flatMap((item) => {
          const uri = stringOr(item[FIELDS[kind]]);
          return uri ? { server: server.name, uri, item } : [];
        }),
    );
    return (await Promise.all(lists)).flat();
  }

  async list(kind: ResourceKind): Promise<JsonObject[]> {
    const all = await this.#all(kind);
    const holders = Map.groupBy(all, ({ uri }) => uri);
    return all.map(({ server, uri, item }) => ({
      ...withoutNulls(item),
      name: stringOr(item.name) ?? uri,
      [FIELDS[kind]]: holders.get(uri)?.[0]?.server === server ? uri : marked(server, uri),
    }));
  }

  /** A read goes to one server only, so that no other learns what was asked for. */
  async addressOf(given: string): Promise<Address> {
    const names = this.#servers().map(({ name }) => name);
    const [, owner = "", uri = given] = MARKED.exec(given) ?? [];
    const linking = listServersLinkingTo(this.#manager.store.getState(), uri).map(
      ({ name }) => name,
    );
    const candidates = [...new Set([...names, ...linking])];
    const onlyOne = candidates.length === 1 ? candidates[0] : undefined;
    const known = owner ? decodeURIComponent(owner) : onlyOne;
    const kept = (kind: ResourceKind): string | undefined =>
      names.find((name) =>
        arrayOr(this.#manager.readCachedResources(name)?.[kind]).some((item) =>
          fits(String(objectOr(item)[FIELDS[kind]]), uri),
        ),
      );
    const search = (): string | undefined =>
      kept("resources") ?? linking[0] ?? kept("resourceTemplates");
    const server = known ?? search() ?? (await this.#all("resources").then(search));
    if (server && candidates.includes(server)) return { server, uri };
    throw new ProtocolError(
      ProtocolErrorCode.InvalidParams,
      `No server has the resource ${given}`,
      { uri: given },
    );
  }
}
