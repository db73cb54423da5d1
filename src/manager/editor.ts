import { isDeepStrictEqual } from "node:util";
import type { ChangeSet, FileEdit, Outcome } from "../changes/change-set.ts";
import { configFile, editConfigText } from "../changes/context.ts";
import { planReversal, type Reversible } from "../changes/undo/plan.ts";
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
import { EVERYTHING } from "../model/lifts.ts";
import { isValidServerName, toServerName } from "../model/naming.ts";
import type { Fix } from "../model/problem.ts";
import { Failure } from "../model/problem.ts";
import { ALL } from "../model/profile.ts";
import type { Exposure } from "../model/schema.ts";
import { editedAt, type Server, type Source } from "../model/server.ts";
import { plural } from "../model/text.ts";
import { adjust, type EditOptions } from "./adjust.ts";
import { approveEditedEntry, approveNewEntries } from "./approving.ts";
import { type AskingOptions, type AskingScope, startAsking, stopAsking } from "./asking.ts";
import type { Files } from "./doors.ts";
import * as exposing from "./exposing.ts";
import { planKeyEdits, storedNotes, unstoredNotes } from "./key-edits.ts";
import { moveServer } from "./mover.ts";
import { moveSecrets } from "./secrets.ts";

export interface NewServer {
  name: string;
  entry: JsonObject;
  /** Values that were typed as secrets, whatever they look like. */
  secrets?: string[] | undefined;
}

interface UpdateOptions {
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
    ...["envFile", "roots", ...(entry.gallery ? [] : ["inheritEnv"])].flatMap((field) =>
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

/** Plans every change to the config, and saves none. A key, a `/mcp` verb and a CLI command all end here. */
export class Editor {
  readonly #manager: Files;

  constructor(manager: Files) {
    this.#manager = manager;
  }

  /** In an override, "on" is left unsaid when it can be, or it would outlast the user's turning the server off. */
  setEnabled(name: string, enabled: boolean, options: EditOptions = {}): ChangeSet {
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
  toggleInProject(name: string): ChangeSet {
    const enabled = !this.#manager.server(name).config?.enabled;
    return this.#switch(name, enabled, true, { to: this.#manager.targets.project });
  }

  #switch(name: string, enabled: boolean, mayInherit: boolean, options: EditOptions): ChangeSet {
    const changeSet = adjust(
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
    const onSaved = (): void => this.#manager.setDormant(name, false);

    return changeSet.map((change) => ({ ...change, onSaved }));
  }

  setExposure(name: string, exposure: Exposure, options: EditOptions = {}): ChangeSet {
    return exposing.setExposure(this.#manager, name, exposure, options);
  }

  /** `keys` are tool names or patterns. With no exposure, they inherit again. */
  setToolExposure(
    name: string,
    keys: string[],
    exposure: Exposure | undefined,
    options: EditOptions = {},
  ): Promise<ChangeSet> {
    return exposing.setToolExposure(this.#manager, name, keys, exposure, options);
  }

  changePattern(
    name: string,
    pattern: string,
    change: exposing.PatternChange,
    options: EditOptions = {},
  ): ChangeSet {
    return exposing.changePattern(this.#manager, name, pattern, change, options);
  }

  /** Makes the server an allow-list of these tools, which are its read-only ones. */
  keepOnly(name: string, tools: Tool[], options: EditOptions = {}): ChangeSet {
    const summary = `Kept only ${plural(tools.length, "read-only tool")} of ${name}`;
    return exposing.allowOnly(this.#manager, name, tools, summary, options);
  }

  /** Ends an allow-list. The tools that weren't on it get this exposure. */
  openAll(name: string, exposure: Exposure, options: EditOptions = {}): ChangeSet {
    return exposing.openAll(this.#manager, name, exposure, false, options);
  }

  setAsking(
    name: string,
    scope: AskingScope,
    asks: boolean,
    options: AskingOptions = {},
  ): Promise<ChangeSet> {
    return asks
      ? startAsking(this.#manager, name, scope, options)
      : stopAsking(this.#manager, name, scope, options);
  }

  /** Changes fields of the entry that defines the server, and perhaps its name. `server` is what the user was shown. */
  async update(
    server: Server,
    summary: string,
    given: Patch[],
    { renameTo = server.name, secrets, storesNothing }: UpdateOptions = {},
  ): Promise<ChangeSet> {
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
    const to = { name: renameTo, source, raw: entry };

    const file = configFile(this.#manager, source, name);
    const edit = edits.unlessChanged(raw, patches);
    const files: FileEdit[] = [{ file, server: name, editEntry: () => ({ name, edit }) }];

    if (renameTo !== name) files.push(editConfigText(file, edits.renameEntry(name, renameTo)));

    const notes = ({ isSaved }: Outcome): string[] => [
      ...storedNotes(from, [{ entry, keys: values }], store.getState().settings, isSaved),
      ...(holdsSecret(raw) ? [] : unstoredNotes(renameTo, entry)),
    ];

    return [
      {
        summary,
        files,
        secrets: planKeyEdits(places, [{ from, to, values }]),
        renames: { from: name, to: renameTo },
        approves: approveEditedEntry(this.#manager, source, name, renameTo),
        notes,
      },
    ];
  }

  /** Makes a problem's fix, in the server's entry, in its override, or at the top of `path`. */
  async mend(
    server: Server,
    { label, patches, isTopLevel }: Fix,
    path: string | undefined,
  ): Promise<ChangeSet> {
    const { name, override } = server;
    const summary = `Fixed ${name} (${label})`;
    const source = this.#manager.store.getState().sources.find((each) => each.path === path);
    if (!source) return this.update(server, summary, patches);

    const file = configFile(this.#manager, source);
    const entryEdit = {
      name: override?.name ?? name,
      edit: edits.unlessChanged(override?.raw ?? {}, patches),
    };
    const edit: FileEdit = isTopLevel
      ? editConfigText(file, (text) => applyPatches(text, patches, source.path))
      : { file, server: name, editEntry: () => entryEdit };

    return [{ summary, files: [edit], approves: approveEditedEntry(this.#manager, source, name) }];
  }

  /**
   * Adds servers to one file, as one change. One that takes another's place keeps that one's off switch and rules. With
   * `isImport`, they stay idle until they are used.
   */
  add(
    given: NewServer[],
    options: EditOptions & { replace?: boolean; isImport?: boolean } = {},
  ): ChangeSet {
    const { targets, store, places } = this.#manager;
    const source = options.to ?? targets.user;
    const servers = given.map((server) => ({
      name: server.name,
      ...readyFor(source, targets, server),
    }));
    const notes = [
      ...new Set(servers.flatMap((server) => reviewEntry(server, source))),
      ...servers.flatMap(({ name, entry }) => unstoredNotes(name, entry)),
    ];
    const secrets = planKeyEdits(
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
    }

    // Which rules carry over is known only once the file is read under its lock.
    const keptNotes = new Map<string, string>();
    const edit = (text: string, path: string, loadConfig: () => Config): string => {
      keptNotes.clear();
      const entries = servers.map(({ name, entry: given }) => {
        const { entry, kept } = succeeding(loadConfig(), name, source, given);
        if (kept.length > 0)
          keptNotes.set(name, `${name} keeps these from the entry before it: ${kept.join(", ")}.`);
        return { name, entry };
      });
      return edits.addEntries(entries, options.replace ?? false)(text, path);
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
    const names = servers.map(({ name }) => name);

    return [
      {
        summary: `${options.isImport ? "Imported" : replaces ? "Replaced" : "Added"} ${what}`,
        files: [editConfigText(configFile(this.#manager, source), edit)],
        secrets,
        approves: approveNewEntries(source, names),
        notes: ({ isSaved }) => [
          ...notes,
          ...storedNotes({ source }, servers, store.getState().settings, isSaved),
          ...keptNotes.values(),
        ],
        onSaved: () => {
          for (const name of names) this.#manager.setDormant(name, options.isImport ?? false);
        },
      },
    ];
  }

  remove(name: string, options: EditOptions = {}): ChangeSet {
    const source = options.to ?? this.#manager.server(name).origin.source;
    if (!source.isFile) throw new Failure(`An extension registered ${name}`, "Disable it instead.");

    const server = this.#manager.store.getState().servers.get(name);
    const notes = server?.origin.source.path === source.path ? removalNotes(server) : [];
    const from = { name, source, raw: server?.raw ?? {} };

    return [
      {
        summary: `Removed ${name}`,
        files: [editConfigText(configFile(this.#manager, source), edits.removeEntry(name))],
        secrets: planKeyEdits(this.#manager.places, [{ from }]),
        // Its rules go with the entry, and `notes` says what takes its place.
        mayLoosen: [{ server: name, name: () => EVERYTHING }],
        notes: () => notes,
      },
    ];
  }

  move(name: string, to: Source): ChangeSet {
    return moveServer(this.#manager, name, to);
  }

  moveSecrets(servers: Server[]): ChangeSet {
    return moveSecrets(this.#manager, servers);
  }

  /** Saves a profile to the user's own file. `shown` is the list that it replaces, as the user saw it. */
  saveProfile(name: string, items: string[], shown: string[] | undefined): ChangeSet {
    checkName(name);
    if (name === ALL) throw new Failure(`"${ALL}" means every server`, "Choose another name.");

    const edit = (text: string, path: string, loadConfig: () => Config): string => {
      const current = loadConfig().profiles.find((each) => each.name === name);

      if (!isDeepStrictEqual(current?.items, shown))
        throw new Failure(`The profile ${name} was changed meanwhile`, "Look at it again.");

      const key = writtenAs("profiles", parseDocument(text, path).value);

      return applyPatches(text, [{ path: [key, name], value: items }], path);
    };
    const file = configFile(this.#manager, this.#manager.targets.user);

    return [{ summary: `Saved the profile ${name}`, files: [editConfigText(file, edit)] }];
  }

  reverse(which: Reversible): Promise<ChangeSet> {
    return planReversal(this.#manager, which);
  }
}
