import { isDeepStrictEqual } from "node:util";
import { inWordsOf } from "../config/dialect-move.ts";
import { parseDocument } from "../config/document.ts";
import * as edits from "../config/edits.ts";
import { readEntry } from "../config/entry.ts";
import { writtenAs } from "../config/fields.ts";
import { applyPatches } from "../config/json-edit.ts";
import { entriesOf, entryOf } from "../config/key-owner.ts";
import type { Config } from "../config/loader.ts";
import type { Targets } from "../config/sources.ts";
import { holdsSecret, patched, type Stowed, stowPatches, stowSecrets } from "../config/stow.ts";
import { succeeding } from "../config/succession.ts";
import type { Tool } from "../model/catalog.ts";
import { removalNotes, shellWord } from "../model/describe.ts";
import type { JsonObject, Patch } from "../model/json.ts";
import { isValidServerName, namespaceOf, toServerName } from "../model/naming.ts";
import type { Fix } from "../model/problem.ts";
import { Failure } from "../model/problem.ts";
import { ALL } from "../model/profile.ts";
import type { Exposure } from "../model/schema.ts";
import { editedAt, type Server, type Source } from "../model/server.ts";
import { plural } from "../model/text.ts";
import { adjust, type EditOptions } from "./adjust.ts";
import { type AskingOptions, type AskingScope, startAsking, stopAsking } from "./asking.ts";
import type { Files } from "./doors.ts";
import * as exposing from "./exposing.ts";
import { keyEditFor, storedNotes, unstoredNotes } from "./key-edits.ts";
import { moveServer } from "./mover.ts";
import { reverse, type Saved, type SaveOptions, save } from "./saver.ts";
import { moveSecrets } from "./secrets.ts";

export interface NewServer {
  name: string;
  entry: JsonObject;
  /** Values that were typed as secrets, whatever they look like. */
  secrets?: string[] | undefined;
}

interface UpdateOptions extends SaveOptions {
  renameTo?: string;
  secrets?: string[];
  /** The patches hold nothing that was typed, so whatever else is in those fields stays as it is. */
  storesNothing?: boolean;
}

function checkName(name: string): void {
  if (isValidServerName(name)) return;
  throw new Failure(
    "A name may hold only letters, digits, _ and -",
    `Try "${toServerName(name)}".`,
  );
}

/** Throws when an entry can't be used, so that nothing invalid is ever written. Returns what is worth a word. */
export function reviewEntry({ name, entry }: NewServer, source: Source): string[] {
  checkName(name);
  const { problem, warnings } = readEntry(entry, source, {});
  if (problem) throw new Failure(problem.summary, problem.next);
  const skipped =
    entry.type === "sse"
      ? "legacy SSE"
      : String(entry.url).includes("${") && "a variable in the URL";
  return [
    ...warnings.map(({ summary }) => `${summary}.`),
    ...["envFile", "inheritEnv"].flatMap((field) =>
      field in entry && source.isReadByPi ? `\`pi mcp\` ignores "${field}".` : [],
    ),
    ...(skipped && source.isReadByPi
      ? [`\`pi mcp\` skips ${name}: it doesn't support ${skipped}.`]
      : []),
  ];
}

/** A new entry, which is in Pi's words, as it is written to this file: in that file's words, and with no secret. */
export function readyFor(to: Source, { user }: Targets, server: NewServer): Stowed {
  const { entry, keys } = stowSecrets(server, user);
  return { entry: inWordsOf(to, user, entry), keys };
}

/** Every change to the config. A key, a `/mcp` verb and a CLI command all end here. */
export class Editor {
  readonly #manager: Files;

  constructor(manager: Files) {
    this.#manager = manager;
  }

  /** In an override, "on" is left unsaid when it can be, or it would outlast the user's turning the server off. */
  async setEnabled(name: string, enabled: boolean, options: EditOptions = {}): Promise<Saved> {
    const server = this.#manager.server(name);
    const { turnedOffBy } = server.config ?? {};
    const to = options.to ?? editedAt(server).source;
    if (enabled && turnedOffBy && !to.overrides) {
      const next = `To turn it on in this project, press p in the manager, or run \`mcp-manager enable ${shellWord(name)} -l\`.`;
      throw new Failure(`${name} is turned off by ${turnedOffBy}`, next);
    }
    return this.#switch(name, enabled, enabled, options);
  }

  /** The second press takes the project's switch away again. */
  toggleInProject(name: string, options: SaveOptions = {}): Promise<Saved> {
    const enabled = !this.#manager.server(name).config?.enabled;
    return this.#switch(name, enabled, true, { ...options, to: this.#manager.targets.project });
  }

  #switch(
    name: string,
    enabled: boolean,
    mayInherit: boolean,
    options: EditOptions,
  ): Promise<Saved> {
    this.#manager.setDormant(name, false);
    return adjust(
      this.#manager,
      name,
      {
        summary: `${enabled ? "Enabled" : "Disabled"} ${name}`,
        edit: ({ inherited }) =>
          mayInherit && inherited?.enabled === enabled
            ? edits.inheritEnabled
            : edits.setEnabled(enabled),
        names: () => ({ switch: enabled }),
      },
      options,
    );
  }

  setExposure(name: string, exposure: Exposure, options: EditOptions = {}): Promise<Saved> {
    return exposing.setExposure(this.#manager, name, exposure, options);
  }

  /** `keys` are tool names or patterns. With no exposure, they inherit again. */
  setToolExposure(
    name: string,
    keys: string[],
    exposure: Exposure | undefined,
    options: EditOptions = {},
  ): Promise<Saved> {
    return exposing.setToolExposure(this.#manager, name, keys, exposure, options);
  }

  changePattern(
    name: string,
    pattern: string,
    change: exposing.PatternChange,
    options: EditOptions = {},
  ): Promise<Saved> {
    return exposing.changePattern(this.#manager, name, pattern, change, options);
  }

  /** Makes the server an allow-list of these tools, which are its read-only ones. */
  keepOnly(name: string, tools: Tool[], options: EditOptions = {}): Promise<Saved> {
    const summary = `Kept only ${plural(tools.length, "read-only tool")} of ${name}`;
    return exposing.allowOnly(this.#manager, name, tools, summary, options);
  }

  /** Ends an allow-list. The tools that weren't on it get this exposure. */
  openAll(name: string, exposure: Exposure, options: EditOptions = {}): Promise<Saved> {
    return exposing.openAll(this.#manager, name, exposure, false, options);
  }

  async setAsking(
    name: string,
    scope: AskingScope,
    asks: boolean,
    options: AskingOptions = {},
  ): Promise<Saved[]> {
    return asks
      ? [await startAsking(this.#manager, name, scope, options)]
      : stopAsking(this.#manager, name, scope, options);
  }

  /** Changes fields of the entry that defines the server, and perhaps its name. `server` is what the user was shown. */
  async update(
    server: Server,
    summary: string,
    given: Patch[],
    { renameTo = server.name, secrets, storesNothing, ...options }: UpdateOptions = {},
  ): Promise<Saved> {
    const { places, store } = this.#manager;
    const from = entryOf(server);
    const { name, source, raw } = from;
    if (renameTo !== name) {
      checkName(renameTo);
      (await import("./renaming.ts")).refuseRename(this.#manager, name, renameTo);
    }
    const {
      patches,
      entry,
      keys: values,
    } = storesNothing
      ? { patches: given, entry: patched(raw, given), keys: {} }
      : stowPatches({ name: renameTo, entry: raw, secrets }, given, source);
    const keys = keyEditFor(places, [{ from, to: { name: renameTo, source, raw: entry }, values }]);
    const notes = storedNotes(
      from,
      [{ entry, keys: values }],
      store.getState().settings,
      options.dryRun,
    );
    if (!holdsSecret(raw)) notes.push(...unstoredNotes(renameTo, entry));
    const edit = edits.editEntry(name, edits.unlessChanged(raw, patches));
    const change = (text: string): string =>
      edits.renameEntry(name, renameTo)(edit(text, source.path), source.path);
    return save(this.#manager, { summary, source, name, renameTo, change, keys, notes }, options);
  }

  /** Makes a problem's fix, in the server's entry, in its override, or at the top of `file`. */
  async mend(
    server: Server,
    { label, patches, isTopLevel }: Fix,
    file: string | undefined,
  ): Promise<Saved> {
    const { name, override } = server;
    const summary = `Fixed ${name} (${label})`;
    const source = this.#manager.store.getState().sources.find(({ path }) => path === file);
    if (!source) return this.update(server, summary, patches);
    const edit: edits.TextEdit = isTopLevel
      ? (text, path) => applyPatches(text, patches, path)
      : edits.editEntry(override?.name ?? name, edits.unlessChanged(override?.raw ?? {}, patches));
    return save(
      this.#manager,
      { summary, source, name, change: (text) => edit(text, source.path) },
      {},
    );
  }

  /**
   * Adds servers to one file, as one change. One that takes another's place keeps that one's off switch and rules. With
   * `isImport`, they stay idle until they are used.
   */
  add(
    given: NewServer[],
    options: EditOptions & { replace?: boolean; isImport?: boolean } = {},
  ): Promise<Saved> {
    const { targets, store, places } = this.#manager;
    const source = options.to ?? targets.user;
    const servers = given.map((server) => ({
      name: server.name,
      ...readyFor(source, targets, server),
    }));
    const notes = [
      ...new Set(servers.flatMap((server) => reviewEntry(server, source))),
      ...servers.flatMap(({ name, entry }) => unstoredNotes(name, entry)),
      ...storedNotes({ source }, servers, store.getState().settings, options.dryRun),
    ];
    const keys = keyEditFor(
      places,
      servers.map(({ name, entry: raw, keys: values }) => {
        const old = store.getState().servers.get(name);
        const from = old && entriesOf(old).find((entry) => entry.source.path === source.path);
        return { from, to: { name, source, raw }, values };
      }),
    );
    for (const { name } of servers) {
      const other = store.getState().servers.get(name)?.origin.source;
      if (other && other.path !== source.path)
        notes.push(`${other.path} has a "${name}" too; the higher one is used.`);
      this.#manager.setDormant(name, options.isImport ?? false);
    }
    const change = (text: string, config: Config): string => {
      const entries = servers.map(({ name, entry: given }) => {
        const { entry, kept } = succeeding(config, name, source, given);
        if (kept.length > 0)
          notes.push(`${name} keeps these from the entry before it: ${kept.join(", ")}.`);
        return { name, entry };
      });
      return edits.addEntries(entries, options.replace ?? false)(text, source.path);
    };
    const replaces =
      options.replace &&
      servers.every(
        ({ name }) => store.getState().servers.get(name)?.origin.source.path === source.path,
      );
    const what =
      servers.length > 3
        ? plural(servers.length, "server")
        : servers.map(({ name }) => name).join(", ");
    return save(
      this.#manager,
      {
        summary: `${options.isImport ? "Imported" : replaces ? "Replaced" : "Added"} ${what}`,
        source,
        name: "",
        change,
        keys,
        notes,
      },
      options,
    );
  }

  remove(name: string, options: EditOptions = {}): Promise<Saved> {
    const source = options.to ?? this.#manager.server(name).origin.source;
    if (!source.isFile) throw new Failure(`An extension registered ${name}`, "Disable it instead.");
    const server = this.#manager.store.getState().servers.get(name);
    const notes = server?.origin.source.path === source.path ? removalNotes(server) : [];
    return save(
      this.#manager,
      {
        summary: `Removed ${name}`,
        source,
        name,
        change: (text) => edits.removeEntry(name)(text, source.path),
        keys: keyEditFor(this.#manager.places, [
          { from: { name, source, raw: server?.raw ?? {} } },
        ]),
        // Its rules go with the entry, and `notes` says what takes its place.
        names: (other) =>
          namespaceOf(other) === namespaceOf(name) ? { switch: true, tool: () => true } : undefined,
        notes,
      },
      options,
    );
  }

  move(name: string, to: Source, options: SaveOptions = {}): Promise<Saved[]> {
    return moveServer(this.#manager, name, to, options);
  }

  moveSecrets(servers: Server[], options: SaveOptions = {}): Promise<Saved[]> {
    return moveSecrets(this.#manager, servers, options);
  }

  /** Saves a profile to the user's own file. `shown` is the list that it replaces, as the user saw it. */
  saveProfile(name: string, items: string[], shown: string[] | undefined): Promise<Saved> {
    const source = this.#manager.targets.user;
    checkName(name);
    if (name === ALL) throw new Failure(`"${ALL}" means every server`, "Choose another name.");
    const change = (text: string, { profiles }: Config): string => {
      if (!isDeepStrictEqual(profiles.find((each) => each.name === name)?.items, shown))
        throw new Failure(`The profile ${name} was changed meanwhile`, "Look at it again.");
      const key = writtenAs("profiles", parseDocument(text, source.path).value);
      return applyPatches(text, [{ path: [key, name], value: items }], source.path);
    };
    return save(
      this.#manager,
      { summary: `Saved the profile ${name}`, source, name: "", change },
      {},
    );
  }

  reverse(which: Parameters<typeof reverse>[1], options: SaveOptions = {}): Promise<Saved> {
    return reverse(this.#manager, which, options);
  }
}
