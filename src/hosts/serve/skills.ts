// Passes the servers' skills on. The client verifies their files, and asks its own user before it loads one.
import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import type { SkillSource } from "../../runtime/interfaces.ts";
import {
  checkSkillIsOffered,
  listOfferedSkills,
  type ServerSkill,
} from "../../runtime/skills/access.ts";
import { listResourceServers } from "../../runtime/tools/resource-access.ts";
import { arrayOr, type JsonObject, objectOr } from "../../shared/json.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import {
  getSkillFolder,
  getSkillsCapability,
  listChildren,
  listSkillFiles,
  MAIN_FILE,
} from "../../shared/skills.ts";
import { parseQualifiedUri, qualifyUri } from "./resource-owners.ts";
import type { ServedResources } from "./resources.ts";

/** An edit of the user's rules can change any of these answers at once. */
const NOT_CACHEABLE = { ttlMs: 0, cacheScope: "private" };

const createUnknownError = (message: string): ProtocolError =>
  new ProtocolError(ProtocolErrorCode.InvalidParams, message);

export class ServedSkills {
  readonly #manager: SkillSource;
  readonly #resources: ServedResources;

  constructor(manager: SkillSource, resources: ServedResources) {
    this.#manager = manager;
    this.#resources = resources;
  }

  /** A client finds a skill's files from its folder, so either all of their addresses get a prefix, or none does. */
  #needsPrefix({ server, skill }: ServerSkill): boolean {
    if (skill.resources === "dynamic")
      return listResourceServers(this.#manager.store.getState()).length > 1;

    return skill.resources.some(({ uri }) => this.#resources.toClientUri({ server, uri }) !== uri);
  }

  #toClientEntry(
    source: ServerSkill,
    hasPrefix: boolean = this.#needsPrefix(source),
  ): ServerSkill["skill"] {
    const { server, skill } = source;
    if (!hasPrefix) return skill;

    const addPrefix = <T extends { uri: string }>(item: T): T => ({
      ...item,
      uri: qualifyUri({ server, uri: item.uri }),
    });

    return {
      ...addPrefix(skill),
      resources: skill.resources === "dynamic" ? "dynamic" : skill.resources.map(addPrefix),
    };
  }

  #listOffered(): ServerSkill[] {
    return listOfferedSkills(this.#manager.store.getState());
  }

  list(): JsonObject {
    const skills = this.#listOffered().map((source) => {
      const { name: _name, ...entry } = this.#toClientEntry(source);

      return entry;
    });

    return { skills, ...NOT_CACHEABLE };
  }

  async get(clientUri: string, signal: AbortSignal): Promise<JsonObject> {
    try {
      if (!clientUri.endsWith(`/${MAIN_FILE}`)) throw new Error(`It doesn't end with ${MAIN_FILE}`);

      const { findSkill } = await import("../../runtime/skills/files.ts");
      const { server, uri } = await this.#resources.resolveAddress(clientUri);
      const source = { server, skill: await findSkill(this.#manager, server, uri, signal) };

      checkSkillIsOffered(this.#manager.server(server), source.skill);

      const hasPrefix = uri !== clientUri || this.#needsPrefix(source);
      const { name: _name, ...skill } = this.#toClientEntry(source, hasPrefix);

      return { skill, ...NOT_CACHEABLE };
    } catch (error) {
      throw createUnknownError(`No skill is served at ${clientUri}. ${getErrorMessage(error)}`);
    }
  }

  /** Only its server knows the files of a dynamic skill. */
  async #readDynamicFolder(
    server: string,
    clientUri: string,
    cursor: unknown,
    signal: AbortSignal,
  ): Promise<JsonObject> {
    const uri = parseQualifiedUri(clientUri)?.uri ?? clientUri;
    const page = await this.#manager.request(
      server,
      "resources/directory/read",
      { uri, cursor },
      { signal },
    );

    const resources = arrayOr(page.resources)
      .map(objectOr)
      .filter((item) => String(item.uri).startsWith(`${uri}/`))
      .map((item) => ({ ...item, uri: clientUri + String(item.uri).slice(uri.length) }));

    return { resources, nextCursor: page.nextCursor, ...NOT_CACHEABLE };
  }

  async readFolder({ uri, cursor }: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const folder = `${uri}/`;
    const owners = this.#listOffered()
      .map((source) => ({ server: source.server, skill: this.#toClientEntry(source) }))
      .filter(({ skill }) => folder.startsWith(getSkillFolder(skill)));

    const dynamic = owners.find(({ skill }) => skill.resources === "dynamic");
    if (
      dynamic &&
      getSkillsCapability(this.#manager.server(dynamic.server).catalog?.capabilities)?.directoryRead
    )
      return this.#readDynamicFolder(dynamic.server, String(uri), cursor, signal);

    const files = owners.flatMap(({ skill }) => listSkillFiles(skill).map((file) => file.uri));
    const resources = listChildren(files, folder).map((child) => {
      const name = child.replace(/\/$/, "");

      return { uri: folder + name, name, mimeType: name === child ? undefined : "inode/directory" };
    });
    if (resources.length === 0) throw createUnknownError(`${uri} is not a folder of any skill`);

    return { resources, ...NOT_CACHEABLE };
  }
}
