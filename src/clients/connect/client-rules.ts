// A client's rules match servers and tools by name. Through our entry those names change, so the client's rules
// would no longer match. That is why `serve` reads them and applies them itself.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { getServerEntry, tryReadKeys } from "../../config/key-owner.ts";
import type { Definition } from "../../config/server.ts";
import { editTargets, foldersAbove, teamFile } from "../../config/sources.ts";
import { intersect } from "../../policy/combine.ts";
import { type RuleSummary, summarizeRules } from "../../policy/inspect.ts";
import { createListLayer, createPolicy, createQuestionLayer } from "../../policy/layers.ts";
import { readDraftPolicy } from "../../policy/read.ts";
import { isEnabled, isException, type LayerOrigin, type Policy } from "../../policy/types.ts";
import type { Places } from "../../shared/files/places.ts";
import { arrayOr, type JsonObject, objectOr } from "../../shared/json.ts";
import { isSameServerName, toNamespace } from "../../shared/naming.ts";
import { type KnownClient, listFileEntries } from "../client.ts";
import { createVariableLookup, ServerIdentity } from "../identity.ts";
import { ClientFiles, readAsClientDoes } from "../read/client-files.ts";
import { convertEntry } from "../read/convert.ts";
import { ClientFileReader } from "../read/discover.ts";
import { type ClientLayer, combineClientLayers, type LayeredServer } from "../read/layers.ts";
import { readScopedRules } from "../read/scoped-rules.ts";
import { ENTRY_NAME } from "./entry-format.ts";
import { toBareNames, translateEntryRules } from "./entry-rules.ts";
import { isOurEntry } from "./launcher.ts";
import { type LostRule, LostRules } from "./lost-rules.ts";

/** A client's restrictions on one server. */
export interface ClientServerRules extends RuleSummary {
  /** Why it may not run, in the client's terms. */
  off: string[];
}

/**
 * A server name that no rule mentions, used to find the rules that apply to every server.
 * The client applies those to our entry by itself.
 */
const UNMENTIONED_SERVER = "0anyone0";

const subtract = (names: string[], others: string[]): string[] =>
  names.filter((name) => !others.includes(name));

/** An entry with no command or URL only adds fields to a lower entry of the same name. */
const hasAddress = (raw: JsonObject): boolean =>
  Object.keys(raw).some((key) => /^(?:command|transport)$|url$/i.test(key));

const hasOnlyAddress = (raw: JsonObject): boolean =>
  Object.keys(raw).every((key) => /^(?:command|args|url)$/.test(key));

/** The rules in a client's files, as read once in one folder. */
export class ClientRules {
  readonly #client: KnownClient;
  readonly #places: Places;
  readonly #layers: ClientLayer[];
  readonly #servers: LayeredServer[];
  readonly #generalRules: ClientServerRules;
  readonly #reader: ClientFileReader;
  readonly #lostRules: LostRules;

  constructor(client: KnownClient, places: Places, files: ClientFiles = new ClientFiles()) {
    this.#client = client;
    this.#places = places;
    this.#reader = new ClientFileReader(places, files);
    this.#layers = this.#reader.readLayers(client);
    this.#lostRules = this.#readLostRules(this.#layers);

    const all = this.#combineLayers(this.#layers);
    this.#servers = [...new Map(all.map((server) => [server.name, server])).values()];
    this.#generalRules = this.#readRules(UNMENTIONED_SERVER, { command: UNMENTIONED_SERVER });
  }

  #combineLayers(layers: ClientLayer[]): LayeredServer[] {
    return combineClientLayers(this.#client, layers, {
      places: this.#places,
      read: this.#reader.search.files.read,
    });
  }

  #convertServer({ raw }: Pick<LayeredServer, "raw">): JsonObject {
    const places = this.#places;

    return convertEntry(raw, { ...this.#client, places, toProject: true, notes: new Set() });
  }

  /** A rule applies even if the client has no entry of that name. So we add one, and see which rules it gets. */
  #simulateServer(
    name: string,
    { command, args, url }: JsonObject,
    layers: ClientLayer[],
  ): LayeredServer | undefined {
    const content = this.#client.connectFormat
      .getServerListPath({})
      .reduceRight((inner: JsonObject, key) => ({ [key]: inner }), {
        [name]: { command, args, url },
      });
    const layer = { path: "", content, inProject: false, holdsServers: true, readers: [] };

    return this.#combineLayers([layer, ...layers]).find((server) => server.name === name);
  }

  #readRules(name: string, raw: JsonObject): ClientServerRules {
    const existing = this.#servers.find((server) => isSameServerName(server.name, name));
    const server = existing ?? this.#simulateServer(name, raw, this.#layers);

    // Most servers match no rule, and `serve` must start quickly.
    if (!existing && server && hasOnlyAddress(server.raw))
      return { off: [], hidden: [], asked: [], kept: undefined };

    const policy = readDraftPolicy(server ? this.#convertServer(server) : {});

    // The settings report their own reasons in `offBecause`. Without them, only the client's on/off switch is left.
    const layersWithoutSettings = this.#layers.map((layer) => ({ ...layer, readers: [] }));
    const isSwitchedOff = existing
      ? !isEnabled(policy)
      : this.#simulateServer(name, raw, layersWithoutSettings)?.raw.enabled === false;

    return {
      off: [...(server?.offBecause ?? []), ...(isSwitchedOff ? [`${name} is off there`] : [])],
      ...summarizeRules(policy),
    };
  }

  /** The rules that hold for one of the client's own servers. */
  readPolicy(name: string): Policy {
    const server = this.#servers.find((each) => each.name === name);

    return readDraftPolicy(server ? this.#convertServer(server) : {});
  }

  /** All of the client's restrictions on our own entry. */
  readOurEntryRules(raw: JsonObject): ClientServerRules {
    return this.#readRules(ENTRY_NAME, raw);
  }

  /** The rules that name some of our entry's tools, and not those of every server. */
  listOurToolRules(): Pick<ClientServerRules, "hidden" | "asked"> & { all: string[] } {
    const ours = this.readOurEntryRules({ command: ENTRY_NAME });
    const listSpecificRules = (field: "hidden" | "asked"): string[] =>
      subtract(ours[field], ["*", ...this.#generalRules[field]]).filter(
        (rule) => !isException(rule),
      );

    const hidden = listSpecificRules("hidden");
    const asked = listSpecificRules("asked");

    return { hidden, asked, all: [...hidden, ...asked, ...(ours.kept ?? [])] };
  }

  /** The rules that name a server's tools under our entry. They would miss those tools if the client ran it again. */
  readRulesUnderOurEntry(name: string): Policy {
    const ours = this.readOurEntryRules({ command: ENTRY_NAME });
    const asked = [...ours.asked, ...this.#lostRules.listOurTools()];
    const isOff = subtract(ours.off, this.#generalRules.off).length > 0;

    return translateEntryRules(name, { ...ours, asked }, isOff, this.#client.name);
  }

  #readLostRules(layers: ClientLayer[]): LostRules {
    return new LostRules(this.#client, readScopedRules(this.#client, layers, this.#reader.search));
  }

  /** The folders that the client has been used in, if it keeps a list of them. */
  listKnownProjects(): string[] {
    return this.#layers.flatMap(({ content }) => Object.keys(objectOr(content.projects)));
  }

  /** Returns a search for a hook or an agent that would miss a server's tools, in any project that the client knows. */
  createLostRuleFinder(isDirect: boolean): (server: string) => LostRule | undefined {
    const projects = [...foldersAbove(this.#places.cwd), ...this.listKnownProjects()];
    const everywhere = this.#readLostRules([
      ...this.#layers,
      ...projects.flatMap((folder) => this.#reader.readProjectSettings(this.#client, folder)),
    ]);

    return (server) => everywhere.list(server, isDirect)[0];
  }

  /** How many of the client's files have an entry of this name. */
  countEntriesNamed(name: string): number {
    const context = { places: this.#places, read: this.#reader.search.files.read };

    return this.#layers.filter(
      ({ content, path, holdsServers }) =>
        holdsServers &&
        Object.hasOwn(this.#client.readServerEntries(content, { ...context, path }), name),
    ).length;
  }

  /** Entries in the client's other projects that only add to a user's entry, and would break if that were removed. */
  listDependentEntries(): { name: string; path: string }[] {
    const { merge, projectFiles = [] } = this.#client;
    const folders = merge ? this.listKnownProjects() : [];

    return folders
      .flatMap((folder) => projectFiles.map((file) => join(folder, file)))
      .flatMap((path) =>
        Object.entries(this.#readEntries(path, this.#client.readServerEntries)).flatMap(
          ([name, raw]) => (hasAddress(objectOr(raw)) ? [] : { name, path }),
        ),
      );
  }

  /** A file that can't be read gives the client no servers either. */
  #readEntries(path: string, list: KnownClient["readServerEntries"]): JsonObject {
    if (!this.#reader.search.files.exists(path)) return {};

    try {
      return list(readAsClientDoes(path), { path, places: this.#places, read: readAsClientDoes });
    } catch {
      return {};
    }
  }

  /** The entries that the client runs by itself. */
  #listDirectEntries(): { name: string; raw: JsonObject; inProject: boolean }[] {
    const path = teamFile(this.#places.cwd);
    const team = this.#client.connectFormat.readsMcpJson
      ? this.#readEntries(path, listFileEntries)
      : {};
    const rejected = this.#layers.flatMap(({ content }) => arrayOr(content.disabledMcpjsonServers));

    return [
      ...this.#servers.map(({ name, raw, layer }) => ({ name, raw, inProject: layer.inProject })),
      ...Object.entries(team)
        .filter(([name]) => !rejected.includes(name))
        .map(([name, raw]) => ({ name, raw: objectOr(raw), inProject: true })),
    ].filter(({ raw }) => hasAddress(raw) && !isOurEntry(raw));
  }

  /** Returns a test for whether the client already runs one of our servers by itself. */
  #createDuplicateTest(): (server: Definition) => boolean {
    const places = this.#places;
    const storedKeys = tryReadKeys(places);
    const source = editTargets(places).user;
    const entries = this.#listDirectEntries();
    const converted = entries.map((entry) => this.#convertServer(entry));

    // In the client, a project's server replaces the user's server of that name. That stays so after an import.
    const projectNames = new Set(
      entries.filter(({ inProject }) => inProject).map(({ name }) => toNamespace(name)),
    );

    return (server) => {
      const { name } = server;

      if (projectNames.has(toNamespace(name))) return true;
      if (converted.length === 0) return false;

      const entry = getServerEntry(server);
      const identity = new ServerIdentity({
        ...entry,
        lookup: createVariableLookup(entry, storedKeys, places),
      });

      return converted.some((raw) =>
        identity.isSameServerAs(new ServerIdentity({ name, raw, source })),
      );
    };
  }

  /** `entryRules` name tools as the client sees them through our entry, such as `db__drop`. */
  #createServerPolicy(
    { name, raw }: Definition,
    entryRules: Pick<ClientServerRules, "hidden" | "asked">,
    { isDuplicate, isDirect }: { isDuplicate: boolean; isDirect: boolean },
  ): Policy {
    const rules = this.#readRules(name, raw);
    const general = this.#generalRules;

    // The client applies its general rules to our entry by itself, so we don't repeat them.
    const isOff = isDuplicate || subtract(rules.off, general.off).length > 0;
    const kept = rules.kept?.length === 0 && general.kept?.length === 0 ? undefined : rules.kept;
    const isAskedByClient =
      general.asked.includes("*") && isDeepStrictEqual(rules.asked, general.asked);

    // Only the user can say what a hook would have said, or whether this agent may make the call.
    const lostRules = this.#lostRules
      .list(name, isDirect)
      .filter(({ canRefuse }) => canRefuse)
      .map(({ owner, path, tools }) =>
        createQuestionLayer(tools, { file: path, scope: "outside" }, owner),
      );

    const field = "a rule";
    const origin: LayerOrigin = { file: this.#client.name, scope: "outside" };
    const layers = [
      createListLayer(
        field,
        [...rules.hidden, ...toBareNames(name, entryRules.hidden)],
        false,
        origin,
      ),
      ...(kept ? [createListLayer(field, kept, true, origin)] : []),
      createQuestionLayer(isAskedByClient ? [] : rules.asked, origin, field),
      createQuestionLayer(toBareNames(name, entryRules.asked), origin, field),
      ...lostRules,
    ].filter((layer) => layer.rules.length > 0);

    return createPolicy(origin, layers, isOff ? false : undefined);
  }

  /** Adds the client's rules to our servers, and turns off those that the client already runs by itself. */
  restrictServers(servers: Definition[], isDirect: boolean): Definition[] {
    const fault = this.#layers.find((layer) => layer.fault)?.fault;
    const isDuplicate = this.#createDuplicateTest();

    // When tools are offered directly, the client sees their names and asks the user by itself.
    const { hidden, asked } = this.listOurToolRules();
    const hooked = this.#lostRules.listOurTools().filter((tool) => tool.includes("__"));
    const entryRules = { hidden, asked: isDirect ? [] : [...asked, ...hooked] };

    return servers.map((server) => {
      const { config } = server;
      if (!config) return server;

      if (fault)
        return {
          ...server,
          hold: { kind: "held", problem: { summary: fault, next: "Correct that file." } },
        };

      const clientPolicy = this.#createServerPolicy(server, entryRules, {
        isDuplicate: isDuplicate(server),
        isDirect,
      });

      return { ...server, config: { ...config, policy: intersect(config.policy, clientPolicy) } };
    });
  }
}
