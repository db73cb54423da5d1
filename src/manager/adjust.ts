import { type EntryEdit, editEntry } from "../config/edits.ts";
import type { Subject } from "../config/exposure-edits.ts";
import type { Config } from "../config/loader.ts";
import { INHERITS } from "../config/restrictions.ts";
import { objectOr } from "../model/json.ts";
import type { Named } from "../model/lifts.ts";
import { Failure } from "../model/problem.ts";
import { type Definition, editedAt, type ServerConfig, type Source } from "../model/server.ts";
import type { Files } from "./doors.ts";
import { type Saved, type SaveOptions, save } from "./saver.ts";

export interface EditOptions extends SaveOptions {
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

export const definitionIn = ({ servers }: Config, name: string): Definition | undefined =>
  servers.find((server) => server.name === name);

export const isOverrideIn = (source: Source, { origin }: Definition): boolean =>
  source.overrides && origin.source.path !== source.path;

export async function adjust(
  manager: Files,
  name: string,
  { summary, edit, names }: Adjustment,
  options: EditOptions,
): Promise<Saved> {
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
  const isSkippedByPi = isOverride && !shown.override && !shown.origin.source.isReadByPi;
  const saved = await save(
    manager,
    {
      summary: isOverride ? `${summary} in this project` : summary,
      source,
      name,
      change(text, config) {
        const key = (isOverride && definitionIn(config, name)?.override?.name) || name;
        return editEntry(key, edit(subjectIn(config)), { isOverride })(text, source.path);
      },
      names: (server, config) => (server === name ? names?.(subjectIn(config)) : undefined),
      notes: isSkippedByPi
        ? [
            "It works here, but `pi mcp` skips this override: the server is not in your own mcp.json.",
          ]
        : [],
    },
    options,
  );
  if (isOverride && !options.to && !saved.changed && !shown.origin.source.project)
    saved.notes.push(
      "This project's override takes the edits here. To change it everywhere, do so from another folder.",
    );
  const inherits = (server: Definition | undefined): boolean =>
    Object.hasOwn(objectOr(server?.override?.raw.toolExposure), INHERITS);
  if (saved.config && inherits(definitionIn(saved.config, name)) && !inherits(shown))
    saved.notes.push("Pi's built-in support would use only the override's rules.");
  return saved;
}
