import type { Drafts } from "../config/drafts.ts";
import type { Config } from "../config/loader.ts";
import type { RegisteredServers } from "../config/registered.ts";
import type { Server, Source } from "../config/server.ts";
import type { Targets } from "../config/sources.ts";
import type { Policy } from "../policy/types.ts";
import type { Tool } from "../shared/catalog.ts";
import type { Places } from "../shared/files/places.ts";
import type { EditedFile, FileEdit } from "./change-set.ts";
import type { FileText } from "./history/reversal.ts";

/** A notice about a save that the user didn't just make, such as one that a crash interrupted. */
export interface SaveNotice {
  text: string;
  /** The recovery had the same effect as this command. If the user gives that command next, it is not needed. */
  achieves?: "undo" | "redo" | undefined;
  /** The summary of the action that a recovery has finished, which the user's next `undo` is meant for. */
  undoable?: string | undefined;
}

/** A row of the Changes view. */
export interface PastChange {
  id: string;
  at: number;
  path: string;
  summary: string;
  /** Masked. */
  diff: string[];
  undone: boolean;
}

/** The parts of the manager's state that saving reads. */
interface SaveState extends Pick<Config, "settings" | "sources"> {
  trust: { trusted: boolean; by: string };
  servers: ReadonlyMap<string, Server>;
  saveNotices: SaveNotice[];
}

interface SaveStore {
  getState(): SaveState;
  setState(state: { changes: PastChange[] } | { saveNotices: SaveNotice[] }): void;
}

/** What previewing and saving a change need of the manager. */
export interface ChangeContext {
  readonly places: Places;
  readonly store: SaveStore;
  readonly targets: Targets;
  readonly registered: RegisteredServers;
  readonly closing: AbortSignal;
  /** The config as it would be with these texts. */
  loadDraft(drafts: Drafts, asIfTrusted: boolean): Config;
  /** Keeps the program from ending before this save has. */
  /** The policy with the questions that hold until the user has reviewed the server's new tools. */
  addRenameQuestions(server: string, policy: Policy, tools: Tool[]): Policy;
  waitForSave(save: Promise<unknown>): void;
  /** Deletes each cached tool list that holds one of these secrets. */
  deleteCachesWithSecrets(secrets: string[]): Promise<void>;
  /** Reloads the config after a save, in the same way as after an edit by another program. */
  reloadAfterSave(paths: string[], approved: Set<string>, isLastStep: boolean): void;
}

/** Where a source keeps this server's entry. Each server that an extension registers has a text of its own. */
export function toEditedConfigFile(
  { registered }: Pick<ChangeContext, "registered">,
  source: Source,
  server: string = "",
): EditedFile {
  if (source.isFile) return { kind: "config", path: source.path, source };

  return { kind: "registered", path: registered.getVirtualPath(server), source };
}

/** A config file that doesn't exist reads as empty, and is made only if the edit puts something in it. */
export function editConfigText(
  file: EditedFile,
  edit: (text: string, path: string, loadConfig: () => Config) => string,
): FileEdit {
  const editText = (text: FileText, loadConfig: () => Config): FileText => {
    const start = text ?? file.source?.template ?? "";
    const next = edit(start, file.source?.path ?? file.path, loadConfig);

    return next === start ? text : next;
  };

  return { file, editText };
}
