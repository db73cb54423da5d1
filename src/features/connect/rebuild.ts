// Rebuilds one of our servers as another client's own. `export` prints the result, and `connect --remove` saves it.

import type { KnownClient } from "../../clients/client.ts";
import { ENTRY_NAME } from "../../clients/connect/entry-format.ts";
import type { ClientRecord } from "../../clients/connect/record.ts";
import type { ClientDraft, FilePatches } from "../../clients/write/client-draft.ts";
import {
  type ValidDefinition,
  type WrittenEntry,
  writeEntry,
} from "../../clients/write/write-entry.ts";
import { resolveServerKeys, tryReadKeys } from "../../config/key-owner.ts";
import { listProjectsNaming } from "../../config/known-projects.ts";
import { ConfigLoader } from "../../config/loader.ts";
import { PrivateFiles, readPrivateProject } from "../../config/private-files.ts";
import { type Definition, isForOneProject } from "../../config/server.ts";
import { applySessionChoices } from "../../config/session-choices.ts";
import { PROFILE_VARIABLE } from "../../config/session-variables.ts";
import { intersect } from "../../policy/combine.ts";
import { readDraftPolicy } from "../../policy/read.ts";
import { askUntilReviewed } from "../../policy/review/renames.ts";
import type { Policy, ServerTools } from "../../policy/types.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import type { StoredKey } from "../../secrets/keys/store.ts";
import type { Places } from "../../shared/files/places.ts";
import { getOwn } from "../../shared/json.ts";
import type { Failure } from "../../shared/problem.ts";

export interface RebuiltServer extends Omit<WrittenEntry, "entry"> {
  name: string;
  /** Undefined when the client can't use such a server at all. */
  patches: FilePatches | undefined;
  lostRules: string[];
  /** Its keys in the key store, or why they can't be known. */
  storedKeys: StoredKey[] | Failure;
}

/** What narrowed the servers that the client got from us. */
export type EntryLimits = Pick<ClientRecord, "profile" | "entryRules">;

export const isValid = (server: Definition | undefined): server is ValidDefinition =>
  server?.config !== undefined && server.trusted;

/** `roots` and `inheritEnv` limit the server itself, and not its tools. */
function listLostLimits(client: KnownClient, { config, lock }: ValidDefinition): string[] {
  const { target, roots } = config;
  const inheritEnv = (target.kind === "stdio" ? target.inheritEnv : true) ?? true;
  const keepsVariables =
    inheritEnv === true || [false, inheritEnv].includes(client.inheritEnv ?? true);

  return [
    ...(keepsVariables ? [] : ['"inheritEnv", which keeps your variables from it']),
    ...(roots === undefined ? [] : ['"roots", which says where it may work']),
    ...(lock ? ["its lock, which holds the tools that are new or have changed"] : []),
  ];
}

function listProjectsWithRules(places: Places, name: string): string[] {
  const withPrivateFile = new PrivateFiles(places)
    .listAll()
    .flatMap((path) => readPrivateProject(path) ?? []);

  return [...new Set([places.cwd, ...withPrivateFile, ...listProjectsNaming(places, [name])])];
}

export class ServerRebuilder {
  readonly #context: ConfigContext;
  readonly #client: KnownClient;
  readonly #draft: ClientDraft;
  readonly #limits: EntryLimits;
  readonly #serversByFolder = new Map<string, Definition[]>();

  constructor(
    context: ConfigContext,
    client: KnownClient,
    draft: ClientDraft,
    limits: EntryLimits,
  ) {
    this.#context = context;
    this.#client = client;
    this.#draft = draft;
    this.#limits = limits;
  }

  #findIn(cwd: string, name: string): Definition | undefined {
    const { places } = this.#context;

    if (!this.#serversByFolder.has(cwd)) {
      const config =
        cwd === places.cwd
          ? this.#context.loadDraft({ texts: new Map() }, false)
          : new ConfigLoader({ ...places, cwd }).load({});

      const { servers } = applySessionChoices(config, { [PROFILE_VARIABLE]: this.#limits.profile });
      this.#serversByFolder.set(cwd, servers);
    }

    return this.#serversByFolder.get(cwd)?.find((server) => server.name === name);
  }

  /** The user's server as it is outside any project. Our data folder stands for such a place. */
  findUserServer(name: string): Definition | undefined {
    return this.#findIn(this.#context.places.dataDir, name);
  }

  /** The server in use here. For one of the user's, without this project's changes to it. */
  findServer(name: string): Definition | undefined {
    const server = this.#findIn(this.#context.places.cwd, name);

    return server && isForOneProject(server.origin.source) ? server : this.findUserServer(name);
  }

  /** All that holds the server for this client, in this folder. One that a profile leaves out counts as off. */
  #getPolicy({ name, config, leftOut, hold }: ValidDefinition, cwd: string): Policy {
    const isOff = leftOut !== undefined || hold?.kind === "held";
    const { review = [] } = this.#context.store.getState().servers.get(name) ?? {};
    const policy = askUntilReviewed(
      config.policy,
      review.filter((item) => item.cause === "rename"),
    );
    const own = isOff ? { ...policy, enabled: false } : policy;

    const earlier = getOwn(this.#limits.entryRules ?? {}, name) ?? {};
    const earlierPolicy = readDraftPolicy(
      earlier,
      `${this.#client.name}'s earlier rules for "${ENTRY_NAME}"`,
    );

    return [this.#draft.readRulesUnderOurEntry(name, cwd), earlierPolicy].reduce(intersect, own);
  }

  /** The client's user file holds in every project, so each project's rules for the server are checked too. */
  #listLostRules(server: ValidDefinition, tools: ServerTools, patches: FilePatches): string[] {
    const { places } = this.#context;
    const everywhere = this.#draft.listLostRules(
      tools,
      this.#getPolicy(server, places.dataDir),
      patches,
      places.dataDir,
    );

    const projects = new Set([
      ...listProjectsWithRules(places, server.name),
      ...this.#draft.listKnownProjects(),
    ]);

    const inProjects = [...projects].flatMap((cwd) => {
      const there = this.#findIn(cwd, server.name);
      if (!isValid(there) || there.origin.source.path !== server.origin.source.path) return [];

      return this.#draft
        .listLostRules(tools, this.#getPolicy(there, cwd), patches, cwd)
        .filter((rule) => !everywhere.includes(rule))
        .map((rule) => `${rule}, in ${cwd}`);
    });

    return [...everywhere, ...listLostLimits(this.#client, server), ...inProjects];
  }

  /** Each key becomes a variable, unless `keyValues` has it. */
  rebuild(server: ValidDefinition, keyValues?: Record<string, string>): RebuiltServer {
    const { places, store } = this.#context;
    const { name } = server;

    const { keys, definition } = resolveServerKeys(server, tryReadKeys(places), places);
    const { entry, ...written } = writeEntry(
      this.#client,
      { ...server, keys: definition.keys },
      places,
      keyValues,
    );
    if (!entry) return { ...written, name, storedKeys: [], patches: undefined, lostRules: [] };

    const tools = { name, tools: store.getState().servers.get(name)?.catalog?.tools ?? [] };
    const patches = this.#draft.buildPatches({
      ...tools,
      entry,
      policy: this.#getPolicy(server, places.dataDir),
    });
    const lostRules = this.#listLostRules(server, tools, patches);

    return { ...written, name, storedKeys: keys, patches, lostRules };
  }
}
