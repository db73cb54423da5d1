// Which server an address belongs to. An address that two servers use goes to one of them, and the other's gets a prefix.

import { unescape as unescapeQuery } from "node:querystring";
import { UriTemplate } from "@modelcontextprotocol/server";
import type { ResourceListCache, ServerLookup } from "../../runtime/interfaces.ts";
import { listOfferedSkills, type ServerSkill } from "../../runtime/skills/access.ts";
import {
  listReadableServers,
  listResourceServers,
  listServersLinkingTo,
} from "../../runtime/tools/resource-access.ts";
import { getOrCreate } from "../../shared/get-or-create.ts";
import { arrayOr, objectOr } from "../../shared/json.ts";
import { listSkillFiles } from "../../shared/skills.ts";

export interface ResourceAddress {
  server: string;
  uri: string;
}

const MAX_CLAIMS = 100_000;
const QUALIFIED_URI = /^(?:mcp-manager:\/\/|ui:\/\/mcp-manager\/)([^/]+)\/(.*)$/s;
const VARIABLE = /\{[^}]*\}/g;

/** A client takes only a `ui://` address for an app. */
export function qualifyUri({ server, uri }: ResourceAddress): string {
  const prefix = uri.startsWith("ui://") ? "ui://mcp-manager/" : "mcp-manager://";

  return `${prefix}${encodeURIComponent(server)}/${uri}`;
}

export function parseQualifiedUri(clientUri: string): ResourceAddress | undefined {
  const [, server, uri] = QUALIFIED_URI.exec(clientUri) ?? [];

  return server && uri !== undefined ? { server: unescapeQuery(server), uri } : undefined;
}

/** Templates that differ only in the names of their variables match the same addresses. */
export const toTemplateShape = (template: string): string => template.replace(VARIABLE, "{}");

function matchesWhole(template: string, uri: string): boolean {
  try {
    return new UriTemplate(template).match(uri) !== null;
  } catch {
    return false;
  }
}

/** How well a template fits an address, or 0 if it doesn't. Of two that match, the one with more fixed text fits better. */
function scoreTemplate(template: string, uri: string): number {
  if (template === uri) return Number.MAX_SAFE_INTEGER;

  const [start = ""] = template.split("{");
  if (!template.includes("{") || !uri.startsWith(start)) return 0;

  // Many servers take more than their template says, such as slashes for `file:///{path}`. That counts last.
  return matchesWhole(template, uri)
    ? 1 + template.replace(VARIABLE, "").length
    : 1 - 1 / (2 + start.length);
}

/** Of two servers with the same address, the first one gets it. */
function mapFilesToServers(skills: ServerSkill[]): Map<string, string> {
  const pairs = skills.flatMap(({ server, skill }) =>
    listSkillFiles(skill).map(({ uri }) => [uri, server] as const),
  );

  return new Map(pairs.toReversed());
}

export class ResourceOwners {
  readonly #manager: ResourceListCache & ServerLookup;
  /** Once a client has been given an address, it stays with that server. */
  readonly #claims = new Map<string, string>();
  readonly #listedUris = new WeakMap<object, Set<unknown>>();
  readonly #skillOwners = new WeakMap<object, Map<string, string>>();

  constructor(manager: ResourceListCache & ServerLookup) {
    this.#manager = manager;
  }

  #listsUri(server: string, uri: string): boolean {
    const lists = this.#manager.readCachedResources(server);
    if (!lists) return false;

    const uris =
      this.#listedUris.get(lists) ??
      new Set(arrayOr(lists.resources).map((item) => objectOr(item).uri));
    this.#listedUris.set(lists, uris);

    return uris.has(uri);
  }

  #findSkillOwner(uri: string): string | undefined {
    const skills = listOfferedSkills(this.#manager.store.getState());
    const owners = getOrCreate(this.#skillOwners, skills, () => mapFilesToServers(skills));

    return owners.get(uri);
  }

  #findByTemplate(servers: string[], uri: string): string | undefined {
    const scored = servers.flatMap((server) =>
      arrayOr(this.#manager.readCachedResources(server)?.resourceTemplates).map((item) => ({
        server,
        score: scoreTemplate(String(objectOr(item).uriTemplate), uri),
      })),
    );

    return scored.filter(({ score }) => score > 0).toSorted((a, b) => b.score - a.score)[0]?.server;
  }

  isClaimed(uri: string): boolean {
    return this.#claims.has(uri);
  }

  /** Goes by what is known without asking any server. */
  findOwner(uri: string): string | undefined {
    const state = this.#manager.store.getState();
    const listing = listResourceServers(state).map(({ name }) => name);

    const claimant = this.#claims.get(uri);
    if (claimant && listReadableServers(state).some(({ name }) => name === claimant))
      return claimant;

    return (
      listing.find((server) => this.#listsUri(server, uri)) ??
      this.#findSkillOwner(uri) ??
      this.#findByTemplate(listing, uri) ??
      listServersLinkingTo(state, uri)[0]?.name
    );
  }

  /** The address under which a client can read this server's resource. */
  toClientUri({ server, uri }: ResourceAddress): string {
    const owner = this.findOwner(uri) ?? server;

    // A server must not be able to pass its own address off as another server's.
    if (owner !== server || QUALIFIED_URI.test(uri)) return qualifyUri({ server, uri });

    this.#claims.set(uri, server);

    const [oldest = ""] = this.#claims.keys();
    if (this.#claims.size > MAX_CLAIMS) this.#claims.delete(oldest);

    return uri;
  }
}
