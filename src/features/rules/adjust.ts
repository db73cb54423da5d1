import type { ChangeSet, Outcome } from "../../changes/change-set.ts";
import { configFile } from "../../changes/context.ts";
import type { NamedEntryEdit } from "../../config/edit-entries.ts";
import type { EntryEdit } from "../../config/edits.ts";
import type { Named } from "../../config/lifts.ts";
import type { Config } from "../../config/loader.ts";
import { INHERITS } from "../../config/restrictions.ts";
import { type Definition, editedAt, type ServerConfig, type Source } from "../../config/server.ts";
import type { Files } from "../../runtime/interfaces.ts";
import { objectOr } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import type { Subject } from "./exposure-edits.ts";

export interface EditOptions {
  /** The file to save to, in place of the one that has the server's entry or its override. */
  to?: Source | undefined;
}

/** A change to whether a server runs, to its access or to its exposure: the things that a project may override. */
export interface Adjustment {
  summary: string;
  /** Gets the server as the file has it under the lock, so it is an intent and never a stale copy. */
  edit(subject: Subject): EntryEdit;
  names?(subject: Subject): Named;
}

export function configOf({ name, config, problem }: Definition): ServerConfig {
  if (config) return config;
  throw new Failure(`${name} is invalid`, problem?.next ?? "", { cause: problem?.summary });
}

/** A change to many servers looks each of them up, so a config's list is indexed once. */
const indexes = new WeakMap<Config, Map<string, Definition>>();

export function definitionIn(config: Config, name: string): Definition | undefined {
  const index =
    indexes.get(config) ?? new Map(config.servers.map((server) => [server.name, server]));
  indexes.set(config, index);

  return index.get(name);
}

export const isOverrideIn = (source: Source, { origin }: Definition): boolean =>
  source.overrides && origin.source.path !== source.path;

export function adjust(
  manager: Files,
  name: string,
  { summary, edit, names }: Adjustment,
  options: EditOptions,
): ChangeSet {
  const shown = manager.server(name);
  const source = options.to ?? editedAt(shown).source;
  const isOverride = isOverrideIn(source, shown);
  const subjectIn = (config: Config): Subject => {
    const server = definitionIn(config, name);
    if (!server) throw new Failure(`${name} has just been removed`, "Nothing was changed.");
    return {
      name,
      get config() {
        return (!isOverride && server.inherited) || configOf(server);
      },
      inherited: isOverride ? server.inherited : undefined,
      tools: manager.server(name).catalog?.tools.map((tool) => tool.name) ?? [],
    };
  };
  const inherits = (server: Definition | undefined): boolean =>
    Object.hasOwn(objectOr(server?.override?.raw.toolExposure), INHERITS);

  const listNotes = ({ changed, loadConfig }: Outcome): string[] => {
    const notes: string[] = [];
    if (!isOverride) return notes;

    if (!shown.override && !shown.origin.source.isReadByPi)
      notes.push(
        "It works here, but `pi mcp` skips this override: the server is not in your own mcp.json.",
      );
    if (!options.to && !changed && !shown.origin.source.project)
      notes.push(
        "This project's override takes the edits here. To change it everywhere, do so from another folder.",
      );
    if (inherits(definitionIn(loadConfig(), name)) && !inherits(shown))
      notes.push("Pi's built-in support would use only the override's rules.");

    return notes;
  };

  const editEntry = (loadConfig: () => Config): NamedEntryEdit => ({
    name: (isOverride && definitionIn(loadConfig(), name)?.override?.name) || name,
    edit: edit(subjectIn(loadConfig())),
    isOverride,
  });

  return [
    {
      summary: isOverride ? `${summary} in this project` : summary,
      files: [{ file: configFile(manager, source, name), server: name, editEntry }],
      mayLoosen: names ? [{ server: name, name: (before) => names(subjectIn(before)) }] : [],
      notes: listNotes,
    },
  ];
}
