// What an operation returns. It describes a change, and writes nothing.

import type { NamedEntryEdit } from "../config/edit-entries.ts";
import type { Config } from "../config/loader.ts";
import type { ProjectAcceptance } from "../config/review/accepted-project.ts";
import type { Source } from "../config/server.ts";
import type { AllowedLoosening } from "../policy/differences.ts";
import type { NewKey, ServerPlace } from "../secrets/keys/draft.ts";
import type { KeyOwner, KeyProject } from "../secrets/keys/store.ts";
import { plural } from "../shared/text.ts";
import type { Action } from "./history/action.ts";
import type { FileText } from "./history/reversal.ts";

/** All that one key or command changes. It is saved whole or not at all, and undone as one action. */
export type ChangeSet = Change[];

/** One part of a change set, which is reported to the user in one line. */
export interface Change {
  summary: string;
  /**
   * Files are written in the order in which the change set first names them, and undone in the opposite order.
   * Choose an order in which every server stays in some file: a move adds before it removes.
   */
  files?: FileEdit[];
  secrets?: SecretEdit[];
  /** The restrictions that the user asked to end. Any other that the change would end stops it. */
  mayLoosen?: Loosening[] | "anything";
  renames?: { from: string; to: string };
  /** The launch keys of the project's commands that the user wrote, which may start unasked. */
  approves?(configs: { before: () => Config; after: () => Config }): Iterable<string>;
  /** All that the project's files hold, when the user has just read it and agreed. */
  acceptsProject?: ProjectAcceptance | undefined;
  notes?(outcome: Outcome): string[];
  /** What becomes of it in the history. By default, it is part of a new action that can be undone. */
  history?: HistoryEdit;
  /** Runs once the files are saved, and before they are read again. */
  onSaved?(): void;
}

export interface EditedFile {
  path: string;
  /**
   * "registered" is a text that is held in memory, and "pi" is one of Pi's own files.
   * A "record" is our own bookkeeping: it is saved and undone with the change, and never shown.
   */
  kind: "config" | "registered" | "client" | "pi" | "record" | "lock";
  /** Set when it is one of the config's sources here. */
  source?: Source | undefined;
  /** The masked lines that show the change, where a diff of the text would show too much. */
  describe?(before: FileText, after: FileText): string[];
  /** The literal secrets that the change takes out of it or puts into it. The history must not hold them. */
  listSecrets?(before: FileText, after: FileText): string[];
}

/** Each kind of edit gets the file as it is under the lock, and the config with all earlier edits. */
export type FileEdit = TextEdit | ServerEdit | EditByHand;

export interface TextEdit {
  file: EditedFile;
  /** Undefined stands for no file, both ways. */
  editText(text: FileText, loadConfig: () => Config): FileText;
}

/** Edits of this kind that follow one another are applied in one pass, however many servers they are for. */
export interface ServerEdit {
  file: EditedFile;
  server: string;
  editEntry(loadConfig: () => Config): NamedEntryEdit;
}

/** The user's editor has already saved this one. */
interface EditByHand {
  file: EditedFile;
  textBefore: FileText;
}

export type SecretEdit =
  | { kind: "add"; key: NewKey }
  /** A retired key is kept for a day, so that an undo can restore it. */
  | { kind: "retire" | "restore"; ids: string[] }
  /** See `StoredKey.markerFor`. */
  | { kind: "leave-marker"; ids: string[] }
  /** Records that these keys are not for the project with this id. */
  | { kind: "decline"; ids: string[]; projectId: string }
  /** `staying` are the ids of keys that don't go along, besides those that this change retires. */
  | { kind: "change-owner"; from: ServerPlace; to: ServerPlace; staying: string[] }
  /** Gives another server a key of the same name and value. */
  | { kind: "copy"; id: string; to: KeyOwner }
  | { kind: "record-project"; id: string; file: string; project: KeyProject | undefined }
  /** Takes values from the file to the keychain, or back, after the setting has changed. */
  | { kind: "change-backend"; ids: string[] }
  /** Deletes permanently, with every copy that is kept for an undo. */
  | { kind: "delete"; ids: string[] }
  | { kind: "delete-expired" };

export interface Loosening {
  server: string;
  /** Gets the config from before the change. */
  name(before: Config): AllowedLoosening;
}

export type HistoryEdit =
  | (Pick<Action, "whyNoUndo" | "whyNoRedo"> & {
      kind: "record";
      /** Where the action shows, when the files that it edits don't say. */
      scope?: string[];
      /** It is recorded although it changes no file or key that we can see. */
      isForced?: boolean;
    })
  | { kind: "reverse"; action: Action }
  /**
   * Takes out an action that can't be reversed, so that the next undo reaches the one before it.
   * With `isKept` the action is only marked as skipped, and can still be reversed where it applies.
   */
  | { kind: "drop"; action: Action; isKept: boolean }
  /** Only takes out the actions that have expired. */
  | { kind: "tidy" };

/** What a change's notes may depend on. */
export interface Outcome {
  changed: boolean;
  /** False in a preview. */
  isSaved: boolean;
  /** The config with the whole change set. */
  loadConfig(): Config;
}

/** Adds notes to the last change of a set. */
export function addNotes(
  changeSet: ChangeSet,
  getNotes: (outcome: Outcome) => string[],
): ChangeSet {
  const last = changeSet.at(-1);
  if (!last) return changeSet;

  const notes = (outcome: Outcome): string[] => [
    ...(last.notes?.(outcome) ?? []),
    ...getNotes(outcome),
  ];

  return [...changeSet.slice(0, -1), { ...last, notes }];
}

const MAX_SUMMARIES = 4;

export function joinSummaries(changes: Pick<Change, "summary">[]): string {
  const summaries = [...new Set(changes.map(({ summary }) => summary))];
  if (summaries.length <= MAX_SUMMARIES) return summaries.join("; ");

  const shown = summaries.slice(0, MAX_SUMMARIES - 1);

  return `${shown.join("; ")}; and ${plural(summaries.length - shown.length, "more change")}`;
}
