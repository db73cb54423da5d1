// Gives a client back the servers that were moved out of it.
import { isDeepStrictEqual } from "node:util";
import type { ChangeSet, FileEdit } from "../../changes/change-set.ts";
import type { KnownClient } from "../../clients/client.ts";
import { editClientFile } from "../../clients/client-edit.ts";
import { getClientEntries } from "../../clients/connect/client-file.ts";
import { readEntryProfile } from "../../clients/connect/entry.ts";
import {
  type ClientRecord,
  editClientRecord,
  readClientRecord,
} from "../../clients/connect/record.ts";
import { ClientFiles } from "../../clients/read/client-files.ts";
import { ClientDraft, joinListPatches } from "../../clients/write/client-draft.ts";
import { getValueAtPath } from "../../config/text/document.ts";
import { addRestrictions } from "../../policy/entries.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { readKeyValue } from "../../secrets/keys/store.ts";
import { getOwn, type JsonObject, type Patch } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { readOurEntry } from "./client-entry.ts";
import { describeLostRules, describeProblems } from "./export.ts";
import { type EntryLimits, isValid, type RebuiltServer, ServerRebuilder } from "./rebuild.ts";

export type GiveBackStep =
  | { kind: "give-back"; servers: string[] }
  | { kind: "lose-rules"; server: string; rules: string[] }
  | { kind: "write-keys"; server: string; keys: string[]; path: string };

export interface GiveBackPlan {
  changeSet: ChangeSet;
  notes: string[];
  /** To be saved with the removal of our entry. */
  withRemoval: FileEdit[];
}

const NOT_IN_USER_FILE =
  ", as it is no longer a valid server of your own mcp.json. `mcp-manager export` prints any other server.";

type Confirm = (step: GiveBackStep) => Promise<boolean>;

const needsOwnQuestion = ({ lostRules, keyNames }: RebuiltServer): boolean =>
  lostRules.length > 0 || keyNames.length > 0;

class GiveBackPlanner {
  readonly notes: string[] = [];
  readonly #context: ConfigContext;
  readonly #client: KnownClient;
  readonly #files = new ClientFiles();
  readonly #draft: ClientDraft;
  readonly #rebuilder: ServerRebuilder;
  readonly #given: RebuiltServer[] = [];
  readonly #keys: string[] = [];
  readonly #limits: EntryLimits;

  constructor(context: ConfigContext, client: KnownClient, { profile, entryRules }: ClientRecord) {
    this.#limits = {
      profile: readEntryProfile(readOurEntry(context, client)) ?? profile,
      entryRules,
    };
    this.#context = context;
    this.#client = client;
    this.#draft = new ClientDraft(client, context.places, this.#files);
    this.#rebuilder = new ServerRebuilder(context, client, this.#draft, this.#limits);
  }

  #noteStaying(name: string, reasons: string[]): void {
    const { id } = this.#client;

    this.notes.push(
      `${name} was not given back to ${this.#client.name}. Run \`mcp-manager connect ${id} --remove\` in a terminal to be asked, or \`mcp-manager export ${id} ${quoteShellWord(name)}\` to print it.`,
      ...reasons,
    );
  }

  #rebuild(name: string, keyValues?: Record<string, string>): RebuiltServer | undefined {
    const server = this.#rebuilder.findUserServer(name);

    return isValid(server) ? this.#rebuilder.rebuild(server, keyValues) : undefined;
  }

  /** Those that the client doesn't have again already. */
  listCandidates(moved: string[]): RebuiltServer[] {
    const client = this.#client;
    const entries = getClientEntries(client, this.#files.read(this.#draft.serversPath));

    return moved
      .filter((name) => !Object.hasOwn(entries, name))
      .flatMap((name) => {
        const server = this.#rebuild(name);
        if (server?.patches) return server;

        this.notes.push(
          `${name} came from ${client.name}, and can't go back${server ? "." : NOT_IN_USER_FILE}`,
          ...(server ? describeProblems(client, server) : []),
        );

        return [];
      });
  }

  async #readKeys({ storedKeys, literalKeys }: RebuiltServer): Promise<Record<string, string>> {
    if (storedKeys instanceof Failure) throw storedKeys;

    const values = { ...literalKeys };
    for (const key of storedKeys) values[key.name] = await readKeyValue(key, this.#context.places);

    return values;
  }

  async offerTogether(servers: RebuiltServer[], confirm: Confirm): Promise<void> {
    if (servers.length === 0) return;

    const names = servers.map(({ name }) => name);

    if (await confirm({ kind: "give-back", servers: names })) this.#given.push(...servers);
    else for (const name of names) this.#noteStaying(name, []);
  }

  async offerAlone(server: RebuiltServer, confirm: Confirm): Promise<void> {
    const { name, lostRules: rules, keyNames: keys } = server;
    const path = this.#draft.serversPath;

    const isAgreed =
      (rules.length === 0 || (await confirm({ kind: "lose-rules", server: name, rules }))) &&
      (keys.length === 0 || (await confirm({ kind: "write-keys", server: name, keys, path })));

    if (!isAgreed) {
      const keyNotes = keys.map((key) => `${name}: its key ${key} would be written into ${path}.`);

      return this.#noteStaying(name, [...describeLostRules(this.#client, server), ...keyNotes]);
    }

    const values = keys.length > 0 ? await this.#readKeys(server) : {};

    this.#keys.push(...Object.values(values));
    this.#given.push(this.#rebuild(name, values) ?? server);
  }

  #editFile(path: string): FileEdit[] {
    const client = this.#client;
    const patches = joinListPatches(
      this.#given.flatMap((server) => server.patches?.get(path) ?? []),
    );
    if (patches.length === 0) return [];

    const checked = this.#files.read(path);

    const buildPatches = (file: JsonObject): Patch[] => {
      const isUnchanged = ({ path: at }: Patch): boolean =>
        isDeepStrictEqual(getValueAtPath(file, at), getValueAtPath(checked, at));
      if (patches.every(isUnchanged)) return patches;

      throw new Failure(
        `${path} has changed since it was checked`,
        "Nothing was changed. Try again.",
      );
    };

    return [editClientFile({ client, path, buildPatches, keys: this.#keys })];
  }

  /** Our entry is about to go, and with it the rules that it held. The servers that stay behind still need those. */
  rememberEntryLimits(): FileEdit {
    const { places } = this.#context;

    const joinRules = (name: string, earlier: JsonObject = {}): [string, JsonObject] => [
      name,
      addRestrictions(name, earlier, this.#draft.readRulesUnderOurEntry(name, places.dataDir)),
    ];

    return editClientRecord(places, this.#client, (record) => ({
      ...record,
      profile: this.#limits.profile,
      entryRules: Object.fromEntries(
        record.moved.map((name) => joinRules(name, getOwn(record.entryRules ?? {}, name))),
      ),
    }));
  }

  plan(): ChangeSet {
    const client = this.#client;
    const names = this.#given.map(({ name }) => name);
    if (names.length === 0) return [];

    const paths = new Set([this.#draft.rulesPath, this.#draft.serversPath]);
    const forget = editClientRecord(this.#context.places, client, (record) => ({
      ...record,
      moved: record.moved.filter((name) => !names.includes(name)),
    }));

    return [
      {
        summary: `Gave ${names.join(", ")} back to ${client.name}`,
        files: [...[...paths].flatMap((path) => this.#editFile(path)), forget],
        notes: () => this.#given.flatMap((server) => describeProblems(client, server)),
      },
    ];
  }
}

/** Servers that lose no rule and need no key are offered together. Each of the others gets its own questions. */
export async function planGiveBack(
  context: ConfigContext,
  client: KnownClient,
  confirm: Confirm,
): Promise<GiveBackPlan> {
  const record = readClientRecord(context.places, client);
  if (record.moved.length === 0) return { changeSet: [], notes: [], withRemoval: [] };

  const planner = new GiveBackPlanner(context, client, record);
  const candidates = planner.listCandidates(record.moved);

  await planner.offerTogether(
    candidates.filter((server) => !needsOwnQuestion(server)),
    confirm,
  );
  for (const server of candidates.filter(needsOwnQuestion))
    await planner.offerAlone(server, confirm);

  return {
    changeSet: planner.plan(),
    notes: planner.notes,
    withRemoval: [planner.rememberEntryLimits()],
  };
}
