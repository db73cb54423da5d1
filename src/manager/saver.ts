import { forgetCachedWith } from "../catalog/cache.ts";
import { invertedDiff, maskedDiff } from "../config/diff.ts";
import { parseValue } from "../config/document.ts";
import { isOverride } from "../config/entry.ts";
import { recordChange, reverseChanges } from "../config/history/history.ts";
import { type ChangeRecord, readHistory } from "../config/history/records.ts";
import type { Config } from "../config/loader.ts";
import { listServers } from "../config/server-list.ts";
import { savedDecision } from "../config/trust.ts";
import { launchKeys, recordWritten } from "../config/written.ts";
import { fileStamp, readText } from "../files/read.ts";
import { updateFile } from "../files/write.ts";
import { addKeys, deleteKeys, handOver, setRetired } from "../keys/changes.ts";
import { fingerprint } from "../model/json.ts";
import { type Named, unnamedLift } from "../model/lifts.ts";
import { namespaceOf } from "../model/naming.ts";
import { Failure } from "../model/problem.ts";
import type { Source } from "../model/server.ts";
import type { Files } from "./doors.ts";
import type { KeyEdit } from "./key-edits.ts";

export interface Saved {
  summary: string;
  /** Undefined when the change lasts only until Pi exits. */
  path: string | undefined;
  changed: boolean;
  /** Masked. */
  diff: string[];
  notes: string[];
  /** The config with the change, also in a dry run. */
  config?: Config | undefined;
  /** It undid an earlier change. */
  isUndo?: boolean;
}

export interface SaveOptions {
  dryRun?: boolean | undefined;
  /** Edits with the same one are undone together. */
  action?: string;
}

export interface Edit {
  summary: string;
  source: Source;
  /** The server whose entry it changes. Empty when it adds servers. */
  name: string;
  /** Gets the text as read under the lock, and the config that goes with that text. */
  change(text: string, config: Config): string;
  /** What the edit may make freer on a server. Any other restriction that it would end stops it. */
  names?(server: string, config: Config): Named | undefined;
  /** The name that the server has afterwards. */
  renameTo?: string;
  keys?: KeyEdit;
  notes?: string[];
}

/** The project must be trusted or refused before this edit. */
export class TrustNeeded extends Failure {}

/** Pi trusts an undecided folder without asking when this file appears in it, which would unlock its .mcp.json. */
function checkCreation({ targets, places, store }: Files, path: string): void {
  const { trusted, by } = store.getState().trust;
  if (path !== targets.project.path || fileStamp(path) || (trusted && by !== "flag")) return;
  if (savedDecision(places) !== undefined) return;
  throw new TrustNeeded(
    "Creating .pi/mcp.json would make Pi trust this project",
    "Decide first: run `mcp-manager trust`.",
  );
}

/** The edit would end a restriction that the user didn't name. */
export class WouldLift extends Failure {}

function refuseLifts(
  manager: Files,
  edit: Pick<Edit, "name" | "renameTo" | "names">,
  before: Config,
  after: Config,
): void {
  const { servers } = manager.store.getState();
  const afterwards = new Map(after.servers.map((server) => [namespaceOf(server.name), server]));
  for (const { name, config, trusted } of before.servers) {
    const next = afterwards.get(namespaceOf((name === edit.name && edit.renameTo) || name));
    if (!config || !trusted || !next?.config) continue;
    if (next.name === name && fingerprint(next.config) === fingerprint(config)) continue;
    const lift = unnamedLift(
      { name, config },
      { name: next.name, config: next.config },
      servers.get(name)?.catalog?.tools ?? [],
      edit.names?.(name, before) ?? {},
    );
    if (lift)
      throw new WouldLift(
        `That would also ${lift}`,
        "Nothing was changed. Change that rule first.",
      );
  }
}

/**
 * Lets what we write into a project's file start unasked. A change to an entry that nobody has accepted vouches for
 * nothing. This comes before the write, so that no running host sees the command first.
 */
async function vouch(
  { arrivals, places }: Files,
  { name, source }: Edit,
  before: Config,
  after: Config,
): Promise<void> {
  const edited = before.projectEntries.find(
    (entry) => entry.name === name && entry.origin.source.path === source.path,
  );
  if (edited && !arrivals.isAccepted(edited)) return;
  const added = launchKeys(after.projectEntries.filter(({ config }) => config)).difference(
    launchKeys(before.projectEntries),
  );
  await recordWritten(places, added);
  arrivals.accept(added);
}

export const NOT_RECORDED = "It can't be undone: the history could not be saved.";

/** Writes an edit, records it, and reloads: our edits take the same way in as anyone else's. */
export async function save(
  manager: Files,
  edit: Edit,
  { dryRun, action }: SaveOptions,
): Promise<Saved> {
  const { summary, source, name, notes = [] } = edit;
  const { path } = source;
  const { places } = manager;
  const { trust, settings } = manager.store.getState();
  const { add = [], retire = [], values = [], moved } = edit.keys ?? {};
  const retired = retire.map(({ id }) => id);
  let added: string[] | undefined;
  let config: Config | undefined;
  const applied = async (text: string): Promise<string> => {
    const before = manager.preview(source, name, text);
    const next = edit.change(text, before);
    config = next === text ? before : manager.preview(source, name, next);
    refuseLifts(manager, edit, before, config);
    if (source.project && !dryRun) await vouch(manager, edit, before, config);
    // Keys go in before the file names them, and old ones go once it no longer does.
    if (!dryRun) added ??= await addKeys(places, settings.secretStore, add);
    return next;
  };
  if (!source.isFile) {
    await manager.registered.edit(name, applied);
    await setRetired(places, retired, true);
    manager.reload();
    return { summary, path: undefined, changed: true, diff: [], notes, config };
  }
  if (!dryRun) checkCreation(manager, path);
  const change = async (text: string | undefined): Promise<string | undefined> => {
    const next = await applied(text ?? "");
    return next === (text ?? "") ? text : next;
  };
  const before = dryRun ? readText(path) : undefined;
  const texts = dryRun
    ? { before, after: await change(before) }
    : await updateFile(path, change, { shared: source.project !== undefined }).catch(
        async (error: unknown) => {
          if (added?.length)
            await deleteKeys(places, ({ id }) => added?.includes(id) ?? false).catch(() => {});
          throw error;
        },
      );
  const changed = texts.before !== texts.after || add.length > 0;
  const diff = changed ? maskedDiff(texts.before ?? "", texts.after ?? "") : [];
  if (source.project && !trust.trusted)
    notes.push("This project is not trusted, so its files are not in use.");
  if (changed && !dryRun) {
    await setRetired(places, retired, true);
    if (moved) await handOver(places, moved.from, moved.to);
    const keys = edit.keys && { added: added ?? [], retired, moved };
    const stored = {
      values: [...values, ...add.flatMap(({ value }) => value ?? [])],
      shelf: settings.secretStore,
    };
    await forgetCachedWith(places, stored.values);
    await recordChange(places, { path, summary, diff, action, keys }, texts, stored).catch(() =>
      notes.push(NOT_RECORDED),
    );
    manager.reload();
    loadChanges(manager);
  }
  return { summary, path, changed, diff, notes, config };
}

/** The changes to the files that are in use here and to other clients', oldest first. Other projects' are not ours to undo. */
function changesHere(manager: Files): ChangeRecord[] {
  const paths = manager.store
    .getState()
    .sources.flatMap(({ path, defines }) => (defines ? path : []));
  return readHistory(manager.places).filter(
    ({ path, isForeign }) => isForeign || paths.includes(path),
  );
}

/** Whether this would be our first edit to a file that a whole team shares. */
export const isFirstTeamEdit = (manager: Files, { isTeamFile, path }: Source): boolean =>
  isTeamFile && !changesHere(manager).some((change) => change.path === path);

export function loadChanges(manager: Files): void {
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

/**
 * Reversing a rule's edit names that rule. But an entry that comes back, or changes its name, may pass by rules that
 * were made since. Only undoing the last change restores a state that the user has had.
 */
function refuseLiftsIn(
  manager: Files,
  path: string,
  texts: (string | undefined)[],
  isLastDone: boolean,
): void {
  const source = manager.store.getState().sources.find((each) => each.path === path);
  if (!source) return;
  const [before = "", after = ""] = texts;
  const [was, is] = [before, after].map(
    (text) =>
      new Set(
        listServers(parseValue(text, path), path).flatMap(({ name, raw }) =>
          isOverride(raw) ? [] : name,
        ),
      ),
  ) as [Set<string>, Set<string>];
  const [[name = ""], [renameTo]] = [was.difference(is), is.difference(was)];
  if (!renameTo || (isLastDone && !name)) return;
  refuseLifts(
    manager,
    { name, renameTo },
    manager.preview(source, "", before),
    manager.preview(source, "", after),
  );
}

/** Undoes the last change, redoes the first undone one, or flips the one with this id. */
export async function reverse(
  manager: Files,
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
  // An action may span this project's files and others. It is reversed whole, from wherever.
  const together = readHistory(manager.places).filter(
    (each) => action && each.action === action && each.undone === undone,
  );
  // One row of a bulk edit stands alone. Half of a move would leave its server in no file, or in two.
  const isWhole =
    typeof which === "string"
      ? together.length > 0
      : together.some(({ path }) => path !== record.path);
  const inOrder = undone ? together : together.toReversed();
  const records = isWhole ? inOrder : [record];
  for (const { path } of dryRun ? [] : records) checkCreation(manager, path);
  const isLastDone = record === changes[lastDone];
  const trial = await reverseChanges(manager.places, records, true);
  for (const [at, { path }] of records.entries())
    refuseLiftsIn(manager, path, trial.steps[at] ?? [], isLastDone);
  const { steps, notes } = await reverseChanges(manager.places, records, dryRun);
  manager.reload();
  loadChanges(manager);
  const diff = records.flatMap((each, at) => {
    if (each.isForeign) return undone ? each.diff : invertedDiff(each.diff);
    const [before = "", after = ""] = steps[at] ?? [];
    return maskedDiff(before, after);
  });
  const summary = `${undone ? "Redid" : "Undid"}: ${records.map((each) => each.summary).join("; ")}`;
  return { summary, path: record.path, changed: true, diff, notes, isUndo: !undone };
}
