import * as edits from "../config/edits.ts";
import { readEntry } from "../config/entry.ts";
import { effectOf } from "../model/catalog.ts";
import { removalNotes } from "../model/describe.ts";
import { matchesPattern } from "../model/exposure.ts";
import type { JsonObject, Patch } from "../model/json.ts";
import { isValidServerName, namespaceOf, toServerName } from "../model/naming.ts";
import { Failure } from "../model/problem.ts";
import type { Exposure } from "../model/schema.ts";
import { editedAt, locate, type Server, type ServerConfig, type Source } from "../model/server.ts";
import { plural } from "../model/text.ts";
import { toolRows } from "../store/tools.ts";
import type { Manager } from "./manager.ts";
import { reverse, type Saved, type SaveOptions, save } from "./saver.ts";

export interface EditOptions extends SaveOptions {
  /** Save to this project's .pi/mcp.json. */
  local?: boolean | undefined;
}

export interface NewServer {
  name: string;
  entry: JsonObject;
}

function configOf({ name, config, problem }: Server): ServerConfig {
  if (config) return config;
  throw new Failure(`${name} is invalid`, problem?.next ?? "", { cause: problem?.summary });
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
    ...(skipped ? [`\`pi mcp\` skips ${name}: it doesn't support ${skipped}.`] : []),
  ];
}

/** Every change to the config. A key, a `/mcp` verb and a CLI command all end here. */
export class Editor {
  readonly #manager: Manager;

  constructor(manager: Manager) {
    this.#manager = manager;
  }

  /** Changes `enabled` or exposure, which a project may override. */
  #adjust(
    server: Server,
    summary: string,
    edit: edits.EntryEdit,
    options: EditOptions,
  ): Promise<Saved> {
    const { name, origin } = server;
    const source = options.local ? this.#manager.sources.project : editedAt(server).source;
    const overrides = source.id === "project" && origin.source.id !== "project";
    const isNew = overrides && !server.override && origin.source.id !== "user";
    const notes = isNew
      ? ["`pi mcp` skips this override: the server is not in your own mcp.json."]
      : [];
    const change = edits.editEntry(name, edit, { create: overrides });
    return save(
      this.#manager,
      { summary: overrides ? `${summary} in this project` : summary, source, name, change, notes },
      options,
    );
  }

  setEnabled(name: string, enabled: boolean, options: EditOptions = {}): Promise<Saved> {
    this.#manager.fleet.held.delete(name);
    return this.#adjust(
      this.#manager.server(name),
      `${enabled ? "Enabled" : "Disabled"} ${name}`,
      edits.setEnabled(enabled),
      options,
    );
  }

  async setExposure(name: string, exposure: Exposure, options: EditOptions = {}): Promise<Saved> {
    const server = this.#manager.server(name);
    const config = configOf(server);
    const saved = await this.#adjust(
      server,
      `Made ${name} ${exposure}`,
      edits.setExposure(exposure, config),
      options,
    );
    const opening = Object.values(config.toolExposure).filter(
      (rule) => exposure === "hidden" && rule !== "hidden",
    );
    if (opening.length > 0)
      saved.notes.push(
        `Its toolExposure still exposes tools, with ${plural(opening.length, "rule")}.`,
      );
    return saved;
  }

  /** `keys` are tool names or patterns. With no exposure, they inherit again. */
  async setToolExposure(
    name: string,
    keys: string[],
    exposure: Exposure | undefined,
    options: EditOptions = {},
  ): Promise<Saved> {
    const server = this.#manager.server(name);
    const offered = server.catalog?.tools.map((tool) => tool.name) ?? [];
    const what =
      keys.length === 1 ? `${name}/${keys[0]}` : `${plural(keys.length, "tool")} of ${name}`;
    const edit = edits.setToolExposure(keys, exposure, configOf(server), offered);
    const saved = await this.#adjust(
      server,
      `Made ${what} ${exposure ?? "inherit"}`,
      edit,
      options,
    );
    const chosen = new Set(options.dryRun || !exposure ? [] : keys);
    const patterns = [...chosen].filter((key) => key.includes("*"));
    const isChosen = (tool: string): boolean =>
      chosen.has(tool) || patterns.some((key) => matchesPattern(key, tool));
    const overruled = toolRows(this.#manager.server(name)).find(
      (row) => isChosen(row.tool.name) && row.exposure !== exposure,
    );
    if (overruled)
      saved.notes.push(`${overruled.tool.name} stays ${overruled.exposure}: ${overruled.because}.`);
    return saved;
  }

  setPatterns(name: string, patterns: [string, Exposure][]): Promise<Saved> {
    const server = this.#manager.server(name);
    return this.#adjust(
      server,
      `Changed the pattern rules of ${name}`,
      edits.setPatterns(patterns, configOf(server)),
      {},
    );
  }

  /** Tools keep the exposure they have; all others, also future ones, are hidden. */
  keepOnlyReadOnly(name: string): Promise<Saved> {
    const server = this.#manager.server(name);
    const kept = toolRows(server).filter(
      ({ tool, exposure }) => effectOf(tool) === "read-only" && exposure !== "hidden",
    );
    const edit = edits.allowOnly(
      kept.map(({ tool, exposure }) => [tool.name, exposure]),
      configOf(server),
    );
    return this.#adjust(
      server,
      `Kept only ${plural(kept.length, "read-only tool")} of ${name}`,
      edit,
      {},
    );
  }

  /** Changes fields of the entry that defines the server, and perhaps its name. `server` is what the user was shown. */
  update(
    { name, origin, raw }: Server,
    summary: string,
    patches: Patch[],
    rename: string = name,
  ): Promise<Saved> {
    if (rename !== name) this.#refuseRename(name, rename);
    const change: edits.TextEdit = (text, path) =>
      edits.renameEntry(name, rename)(
        edits.editEntry(name, edits.unlessChanged(raw, patches))(text, path),
        path,
      );
    return save(this.#manager, { summary, source: origin.source, name, change }, {});
  }

  #refuseRename(name: string, to: string): void {
    checkName(to);
    const { origin, override, config, shadows } = this.#manager.server(name);
    if (origin.source.id === "registered")
      throw new Failure(`An extension named ${name}`, "Keep the name.");
    // The override would stop applying, which could turn the server back on.
    if (override)
      throw new Failure(
        `This project overrides ${name} by name`,
        `Rename it by hand, here and in ${override.source.path}.`,
      );
    if (shadows[0])
      throw new Failure(
        `The ${name} in ${locate(shadows[0])} would take its place`,
        "Remove or rename that one first.",
      );
    const prefixed = config?.excludeTools.find((tool) =>
      namespaceOf(tool.replace(/^mcp__/, "")).startsWith(`${namespaceOf(name)}_`),
    );
    if (prefixed)
      throw new Failure(
        `"${prefixed}" may hide a tool by this server's name`,
        "Rename both, by hand.",
      );
    const taken = [...this.#manager.store.getState().servers.keys()].find(
      (other) => other !== name && namespaceOf(other) === namespaceOf(to),
    );
    if (taken) throw new Failure(`There is already a server "${taken}"`, "Choose another name.");
  }

  /** Adds servers to one file, as one change. With `hold`, they stay idle until they are used. */
  add(
    servers: NewServer[],
    options: EditOptions & { replace?: boolean; hold?: boolean } = {},
  ): Promise<Saved> {
    const { sources, fleet, store } = this.#manager;
    const source = options.local ? sources.project : sources.user;
    const notes = servers.flatMap((server) => reviewEntry(server, source));
    for (const { name } of servers) {
      const other = store.getState().servers.get(name)?.origin.source;
      if (other && other.path !== source.path)
        notes.push(`${other.path} has a "${name}" too; the higher one is used.`);
      if (options.hold) fleet.held.add(name);
      else fleet.held.delete(name);
    }
    const change: edits.TextEdit = (text, path) =>
      servers.reduce(
        (current, { name, entry }) =>
          edits.addEntry(name, entry, options.replace ?? false)(current, path),
        text,
      );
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
        summary: `${options.hold ? "Imported" : replaces ? "Replaced" : "Added"} ${what}`,
        source,
        name: "",
        change,
        notes,
      },
      options,
    );
  }

  remove(name: string, options: EditOptions = {}): Promise<Saved> {
    const source = options.local
      ? this.#manager.sources.project
      : this.#manager.server(name).origin.source;
    if (source.id === "registered")
      throw new Failure(`An extension registered ${name}`, "Disable it instead.");
    const server = this.#manager.store.getState().servers.get(name);
    const notes = server?.origin.source.path === source.path ? removalNotes(server) : [];
    return save(
      this.#manager,
      { summary: `Removed ${name}`, source, name, change: edits.removeEntry(name), notes },
      options,
    );
  }

  reverse(which: Parameters<typeof reverse>[1], options: SaveOptions = {}): Promise<Saved> {
    return reverse(this.#manager, which, options);
  }
}
