// A client's rules go by names, and behind our entry every tool has another. So `serve` applies them itself.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { getServerEntry, tryReadKeys } from "../../config/key-owner.ts";
import type { Definition } from "../../config/server.ts";
import { editTargets, foldersAbove, teamFile } from "../../config/sources.ts";
import { intersect } from "../../policy/combine.ts";
import { type RuleSummary, summarizeRules } from "../../policy/inspect.ts";
import { createListLayer, createPolicy, createQuestionLayer } from "../../policy/layers.ts";
import { readDraftPolicy } from "../../policy/read.ts";
import { isEnabled, isException, type LayerOrigin } from "../../policy/types.ts";
import type { Places } from "../../shared/files/places.ts";
import { readFileStamp } from "../../shared/files/read.ts";
import { arrayOr, type JsonObject, objectOr } from "../../shared/json.ts";
import { toNamespace } from "../../shared/naming.ts";
import { type KnownClient, listFileEntries } from "../client.ts";
import { createVariableLookup, ServerIdentity } from "../identity.ts";
import { convertEntry } from "../read/convert.ts";
import { readAsClientDoes, readClientFile, readClientLayers } from "../read/discover.ts";
import { type ClientLayer, combineClientLayers, type LayeredServer } from "../read/layers.ts";
import { toolsBehind } from "../read/tool-rules.ts";
import { ENTRY_NAME } from "./entry-format.ts";
import { isOurEntry } from "./launcher.ts";

/** What a client holds against one server. */
export interface Rules extends RuleSummary {
  /** Why it may not run, in the client's terms. */
  off: string[];
}

/** No rule names this server, so its rules are those for all. The client applies these to our entry by itself. */
const ANYONE = "0anyone0";

const without = (names: string[], others: string[]): string[] =>
  names.filter((name) => !others.includes(name));

/** Any other entry only adds to a lower one. */
const isWhole = (raw: JsonObject): boolean =>
  Object.keys(raw).some((key) => /^(?:command|transport)$|url$/i.test(key));

/** One reading of a client's files, in this folder. */
export class ClientRules {
  readonly #client: KnownClient;
  readonly #places: Places;
  readonly #layers: ClientLayer[];
  readonly #servers: LayeredServer[];
  readonly #general: Rules;

  constructor(client: KnownClient, places: Places) {
    this.#client = client;
    this.#places = places;
    this.#layers = readClientLayers(client, places);
    const all = this.#layered(this.#layers);
    this.#servers = [...new Map(all.map((server) => [server.name, server])).values()];
    this.#general = this.#rulesOn(ANYONE, { command: ANYONE });
  }

  #layered(layers: ClientLayer[]): LayeredServer[] {
    return combineClientLayers(this.#client, layers, {
      places: this.#places,
      read: readClientFile,
    });
  }

  #converted({ raw }: Pick<LayeredServer, "raw">): JsonObject {
    const places = this.#places;
    return convertEntry(raw, { ...this.#client, places, toProject: true, notes: new Set() });
  }

  /** A rule holds also where the client has no entry of that name, so one is supposed. */
  #supposed(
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
    return this.#layered([layer, ...layers]).find((each) => each.name === name);
  }

  #rulesOn(name: string, raw: JsonObject): Rules {
    const theirs = this.#servers.find((each) => toNamespace(each.name) === toNamespace(name));
    const server = theirs ?? this.#supposed(name, raw, this.#layers);
    // Most servers meet no rule, and `serve` must start quickly.
    if (
      !theirs &&
      server &&
      Object.keys(server.raw).every((key) => /^(?:command|args|url)$/.test(key))
    )
      return { off: [], hidden: [], asked: [], kept: undefined };
    const policy = readDraftPolicy(server ? this.#converted(server) : {});
    const unread = this.#layers.map((layer) => ({ ...layer, readers: [] }));
    const isSwitchedOff = theirs
      ? !isEnabled(policy)
      : this.#supposed(name, raw, unread)?.raw.enabled === false;
    return {
      off: [...(server?.offBecause ?? []), ...(isSwitchedOff ? [`${name} is off there`] : [])],
      ...summarizeRules(policy),
    };
  }

  /** All that the client holds against our entry. */
  onOurEntry(raw: JsonObject): Rules {
    return this.#rulesOn(ENTRY_NAME, raw);
  }

  /** The rules that name some of our entry's tools, and not those of every server. */
  namingOurTools(): Pick<Rules, "hidden" | "asked"> & { all: string[] } {
    const ours = this.onOurEntry({ command: ENTRY_NAME });
    const named = (field: "hidden" | "asked"): string[] =>
      without(ours[field], ["*", ...this.#general[field]]).filter((rule) => !isException(rule));
    const [hidden, asked] = [named("hidden"), named("asked")];
    return { hidden, asked, all: [...hidden, ...asked, ...(ours.kept ?? [])] };
  }

  /** The field, if there is one, where a hook or an agent's own rules name this server's tools. We can't apply those. */
  unreadRuleOn(name: string): string | undefined {
    const word = name.replace(/\W/g, "[-_]");
    const naming = new RegExp(`(?:mcp_+|["(|^])${word}(?:_|\\.?\\*|["|)$])`, "i");
    return ["hooks", "agent", "agents", "mode"].find((field) =>
      this.#layers.some(({ content }) => naming.test(JSON.stringify(content[field] ?? ""))),
    );
  }

  /** How many of the client's files have an entry of this name. */
  entriesNamed(name: string): number {
    const context = { places: this.#places, read: readClientFile };
    return this.#layers.filter(
      ({ content, path, holdsServers }) =>
        holdsServers &&
        Object.hasOwn(this.#client.readServerEntries(content, { ...context, path }), name),
    ).length;
  }

  /** The entries in the client's other projects that need the user's of their name to be whole. */
  extensions(): { name: string; path: string }[] {
    const { merge, projectFiles = [] } = this.#client;
    const folders = merge
      ? this.#layers.flatMap(({ content }) => Object.keys(objectOr(content.projects)))
      : [];
    return folders
      .flatMap((folder) => projectFiles.map((file) => join(folder, file)))
      .flatMap((path) =>
        Object.entries(this.#entriesAt(path, this.#client.readServerEntries)).flatMap(
          ([name, raw]) => (isWhole(objectOr(raw)) ? [] : { name, path }),
        ),
      );
  }

  /** A file that can't be read gives the client no servers either. */
  #entriesAt(path: string, list: KnownClient["readServerEntries"]): JsonObject {
    try {
      return list(readAsClientDoes(path), { path, places: this.#places, read: readAsClientDoes });
    } catch {
      return {};
    }
  }

  /** The entries that the client runs by itself. */
  #ownEntries(): { name: string; raw: JsonObject; inProject: boolean }[] {
    const path = teamFile(this.#places.cwd);
    const team = this.#client.connectFormat.readsMcpJson
      ? this.#entriesAt(path, listFileEntries)
      : {};
    const rejected = this.#layers.flatMap(({ content }) => arrayOr(content.disabledMcpjsonServers));
    return [
      ...this.#servers.map(({ name, raw, layer }) => ({ name, raw, inProject: layer.inProject })),
      ...Object.entries(team)
        .filter(([name]) => !rejected.includes(name))
        .map(([name, raw]) => ({ name, raw: objectOr(raw), inProject: true })),
    ].filter(({ raw }) => isWhole(raw) && !isOurEntry(raw));
  }

  /** Our servers as this client may have them: with its rules, and without those that it has itself. */
  narrowed(servers: Definition[], isDirect: boolean): Definition[] {
    const places = this.#places;
    const stored = tryReadKeys(places);
    const source = editTargets(places).user;
    const entries = this.#ownEntries();
    const theirs = entries.map((server) => this.#converted(server));
    // A project's server takes the place of the user's of that name, also once that has moved to us.
    const replaced = new Set(
      entries.filter(({ inProject }) => inProject).map(({ name }) => toNamespace(name)),
    );
    const general = this.#general;
    const fault = this.#layers.find((layer) => layer.fault)?.fault;
    const named = this.namingOurTools();
    const field = "its rules";
    const origin: LayerOrigin = { file: this.#client.name, scope: "outside" };

    return servers.map((server) => {
      const { name, config } = server;
      if (!config) return server;
      if (fault)
        return {
          ...server,
          hold: { kind: "held", problem: { summary: fault, next: "Correct that file." } },
        };
      const entry = getServerEntry(server);
      const ours =
        theirs[0] &&
        new ServerIdentity({ ...entry, lookup: createVariableLookup(entry, stored, places) });
      const rules = this.#rulesOn(name, server.raw);
      const isOff =
        without(rules.off, general.off).length > 0 ||
        replaced.has(toNamespace(name)) ||
        theirs.some((raw) => ours?.isSameServerAs(new ServerIdentity({ name, raw, source })));
      const behind = (all: string[]): string[] =>
        all.flatMap((rule) => toolsBehind(`${name}__`, rule, (text) => text.replaceAll("-", "_")));
      const hidden = [...rules.hidden, ...behind(named.hidden)];
      const kept = rules.kept?.length === 0 && general.kept?.length === 0 ? undefined : rules.kept;
      const isAskedAnyway =
        general.asked.includes("*") && isDeepStrictEqual(rules.asked, general.asked);
      const asked = [isAskedAnyway ? [] : rules.asked, isDirect ? [] : behind(named.asked)];
      const layers = [
        createListLayer(field, hidden, false, origin),
        ...(kept ? [createListLayer(field, kept, true, origin)] : []),
        ...asked.map((items) => createQuestionLayer(items, origin, field)),
      ].filter(({ rules }) => rules.length > 0);
      const policy = intersect(
        config.policy,
        createPolicy(origin, layers, isOff ? false : undefined),
      );

      return { ...server, config: { ...config, policy } };
    });
  }
}

/** Clients look for a project's files up to the repository's root, so the rules of those folders hold too. */
export function narrowedFor(
  client: KnownClient,
  places: Places,
  servers: Definition[],
  isDirect: boolean,
): Definition[] {
  const hasFile = (cwd: string): boolean =>
    [...(client.projectFiles ?? []).map((name) => join(cwd, name)), teamFile(cwd)].some(
      readFileStamp,
    );
  const above = foldersAbove(places.cwd).filter((folder, at) => at === 0 || hasFile(folder));
  return [...above, places.cwd].reduce(
    (rest, cwd) => new ClientRules(client, { ...places, cwd }).narrowed(rest, isDirect),
    servers,
  );
}
