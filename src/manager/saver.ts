import { maskedDiff } from "../config/diff.ts";
import type { TextEdit } from "../config/edits.ts";
import { readConfigFile } from "../config/file.ts";
import { type ChangeRecord, readHistory, recordChange, reverseChanges } from "../config/history.ts";
import { savedDecision } from "../config/trust.ts";
import { fileStamp, readText } from "../files/read.ts";
import { updateFile } from "../files/write.ts";
import { Failure } from "../model/problem.ts";
import type { Source } from "../model/server.ts";
import type { Manager } from "./manager.ts";

export interface Saved {
  summary: string;
  /** Undefined when the change lasts only until Pi exits. */
  path: string | undefined;
  changed: boolean;
  /** Masked. */
  diff: string[];
  notes: string[];
}

export interface SaveOptions {
  dryRun?: boolean | undefined;
  /** Edits with the same one are undone together. */
  action?: string;
}

export interface Edit {
  summary: string;
  source: Source;
  /** The server, which matters when it is a registered one. */
  name: string;
  change: TextEdit;
  notes?: string[];
}

/** The project must be trusted or refused before this edit. */
export class TrustNeeded extends Failure {}

/** Pi trusts an undecided folder without asking when this file appears in it, which would unlock its .mcp.json. */
function checkCreation({ sources, places, store }: Manager, path: string): void {
  const { trusted, by } = store.getState().trust;
  if (path !== sources.project.path || fileStamp(path) || (trusted && by !== "flag")) return;
  if (savedDecision(places) !== undefined) return;
  throw new TrustNeeded(
    "Creating .pi/mcp.json would make Pi trust this project",
    "Decide first: run `mcp-manager trust`.",
  );
}

/** Writes an edit, records it, and reloads: our edits take the same way in as anyone else's. */
export async function save(
  manager: Manager,
  edit: Edit,
  { dryRun, action }: SaveOptions,
): Promise<Saved> {
  const { summary, source, name, notes = [] } = edit;
  const { path } = source;
  if (source.id === "registered") {
    manager.registered.edit(name, (text) => edit.change(text, path));
    manager.reload();
    return { summary, path: undefined, changed: true, diff: [], notes };
  }
  const { trust } = manager.store.getState();
  if (!dryRun) checkCreation(manager, path);
  const change = (text: string | undefined): string | undefined => {
    const next = edit.change(text ?? "", path);
    readConfigFile(next, source);
    return next === (text ?? "") ? text : next;
  };
  const before = dryRun ? readText(path) : undefined;
  const texts = dryRun
    ? { before, after: change(before) }
    : await updateFile(path, change, { shared: source.inProject });
  const changed = texts.before !== texts.after;
  const diff = changed ? maskedDiff(texts.before ?? "", texts.after ?? "") : [];
  if (source.inProject && !trust.trusted)
    notes.push("This project is not trusted, so its files are not in use.");
  if (changed && !dryRun) {
    await recordChange(manager.places, { path, summary, diff, action }, texts).catch(() =>
      notes.push("It can't be undone: the history could not be saved."),
    );
    manager.reload();
    loadChanges(manager);
  }
  return { summary, path, changed, diff, notes };
}

/** The changes to the files that are in use here, oldest first. Other projects' are not ours to undo. */
function changesHere(manager: Manager): ChangeRecord[] {
  const paths = Object.values(manager.sources).map(({ path }) => path);
  return readHistory(manager.places).filter(({ path }) => paths.includes(path));
}

export function loadChanges(manager: Manager): void {
  const changes = changesHere(manager).map(({ id, at, path, summary, diff, undone }) => ({
    id,
    at,
    path,
    summary,
    diff,
    undone,
  }));
  manager.store.setState({ changes });
}

/** Undoes the last change, redoes the first undone one, or flips the one with this id. */
export async function reverse(
  manager: Manager,
  which: "undo" | "redo" | { id: string },
  { dryRun = false }: SaveOptions,
): Promise<Saved> {
  const changes = changesHere(manager);
  const lastDone = changes.findLastIndex(({ undone }) => !undone);
  const next =
    which === "undo"
      ? changes[lastDone]
      : (changes[lastDone + 1] ?? changes.find(({ undone }) => undone));
  const record = typeof which === "string" ? next : changes.find(({ id }) => id === which.id);
  if (!record)
    throw new Failure(
      `Nothing to ${which === "redo" ? "redo" : "undo"}`,
      "Only mcp-manager's edits to MCP config files are recorded.",
    );
  const { action, undone } = record;
  const together = changes.filter(
    (each) => action && each.action === action && each.undone === undone,
  );
  const records =
    typeof which !== "string" || together.length === 0
      ? [record]
      : undone
        ? together
        : together.toReversed();
  for (const { path } of dryRun ? [] : records) checkCreation(manager, path);
  const steps = await reverseChanges(manager.places, records, dryRun);
  manager.reload();
  loadChanges(manager);
  const diff = steps.flatMap(([before = "", after = ""]) => maskedDiff(before, after));
  const summary = `${undone ? "Redid" : "Undid"}: ${records.map((each) => each.summary).join("; ")}`;
  return { summary, path: record.path, changed: true, diff, notes: [] };
}
