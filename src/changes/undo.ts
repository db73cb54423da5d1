// Turns an action of the history into the change set that undoes or redoes it.
import { invertedDiff } from "../config/diff.ts";
import { isOverride } from "../config/entry.ts";
import { formatOf } from "../config/formats.ts";
import { listServers } from "../config/server-list.ts";
import { KeyStoreDraft } from "../keys/draft.ts";
import { EVERYTHING } from "../model/lifts.ts";
import { namespaceOf } from "../model/naming.ts";
import { Failure } from "../model/problem.ts";
import type { Change, ChangeSet, EditedFile, SecretEdit } from "./change-set.ts";
import type { ChangeContext } from "./context.ts";
import { readEditedFile } from "./draft.ts";
import type { Action, FileRecord } from "./history/action.ts";
import { historyPath, readHistory } from "./history/file.ts";
import { filterActionsHere } from "./history/in-use.ts";
import { type Reversal, reversed, type Text } from "./history/reversal.ts";
import { loadReversal } from "./history/undo-secrets.ts";

/** The last change, the first undone one, or the one with this id. */
export type Reversible = "undo" | "redo" | { id: string };

interface ReverseEdit {
  file: EditedFile;
  editText(text: Text): Text;
}

const describeRefusal = ({ undone, summary }: Action, why: string): string =>
  `Can't ${undone ? "redo" : "undo"} "${summary}": ${why}`;

function chooseAction(actions: Action[], which: Reversible): Action | undefined {
  const lastDone = actions.findLastIndex(({ undone }) => !undone);

  if (which === "undo") return actions[lastDone];
  if (which === "redo") return actions[lastDone + 1] ?? actions.find(({ undone }) => undone);

  return actions.find(({ id }) => id === which.id);
}

function reopenFile(
  context: ChangeContext,
  { undone, files }: Action,
  record: FileRecord,
): EditedFile {
  const { path, kind } = record;
  const { sources, servers } = context.store.getState();

  if (kind === "config") return { path, kind, source: sources.find((each) => each.path === path) };

  if (kind === "registered") {
    const server = [...servers.values()].find(
      ({ name }) => context.registered.pathOf(name) === path,
    );
    return { path, kind, source: server?.origin.source };
  }

  const diff = files.flatMap((each) => (each.path === path ? each.diff : []));

  return { path, kind, describe: () => (undone ? diff : invertedDiff(diff)) };
}

function reverseText(action: Action, path: string, reversal: Reversal, text: Text): Text {
  const format = formatOf(path);
  const next = reversed(reversal, text, action.undone ? "after" : "before", format);
  if (next !== false) return next;

  // If the file doesn't parse, that is the more useful thing to say.
  format.parse(text ?? "", path);

  throw new Failure(
    describeRefusal(action, `that part of ${path} has changed since`),
    "Nothing was touched; change it by hand.",
  );
}

/** Undefined when a reversal that held a secret is no longer kept. */
async function planFileEdits(
  context: ChangeContext,
  action: Action,
  store: KeyStoreDraft,
): Promise<ReverseEdit[] | undefined> {
  const edits: ReverseEdit[] = [];

  for (const record of action.undone ? action.files : action.files.toReversed()) {
    const reversal = await loadReversal(record, store);
    if (!reversal) return undefined;

    edits.push({
      file: reopenFile(context, action, record),
      editText: (text) => reverseText(action, record.path, reversal, text),
    });
  }

  return edits;
}

function planSecretEdits({ keys, undone }: Action): {
  coming: string[];
  going: string[];
  edits: SecretEdit[];
} {
  const coming = undone ? keys.added : keys.retired;
  const going = undone ? keys.retired : keys.added;
  const moves = undone
    ? keys.moved
    : keys.moved.map(({ from, to }) => ({ from: to, to: from })).reverse();
  const edits: SecretEdit[] = [];

  if (going.length > 0) edits.push({ kind: "retire", ids: going });
  for (const move of moves) edits.push({ kind: "change-owner", ...move });
  if (coming.length > 0) edits.push({ kind: "restore", ids: coming });

  return { coming, going, edits };
}

/** Undefined when the text doesn't parse. */
function listDefinedNames(text: Text, path: string): Set<string> | undefined {
  try {
    const entries = listServers(formatOf(path).parse(text ?? "", path), path);
    return new Set(entries.flatMap(({ name, raw }) => (isOverride(raw) ? [] : name)));
  } catch {
    return undefined;
  }
}

/**
 * Reversing a rule's edit names that rule.
 * But an entry that comes back, or changes its name, may get past rules that were made since.
 * Only undoing the last change is sure to restore a state that the user has had.
 */
function planLoosening(
  context: ChangeContext,
  edits: ReverseEdit[],
  isLastDone: boolean,
): Pick<Change, "mayLoosen" | "renames"> {
  const guarded = new Set<string>();
  let renames: Change["renames"];

  for (const [path, inFile] of Map.groupBy(edits, ({ file }) => file.path)) {
    const file = inFile[0]?.file;
    if (!file?.source) continue;

    const text = readEditedFile(context, file);
    const before = listDefinedNames(text, path);
    const after = listDefinedNames(
      inFile.reduce((current, { editText }) => editText(current), text),
      path,
    );
    if (!before || !after) return { mayLoosen: "anything" };

    const leaving = [...before.difference(after)];
    const arriving = [...after.difference(before)];
    const [from] = leaving;
    const [to] = arriving;

    if (from && to && leaving.length === 1 && arriving.length === 1) {
      renames = { from, to };
      guarded.add(namespaceOf(from));
    } else if (isLastDone) {
      continue;
    }

    for (const name of arriving) guarded.add(namespaceOf(name));
  }

  if (guarded.size === 0) return { mayLoosen: "anything" };

  const others = [...context.store.getState().servers.keys()].filter(
    (name) => !guarded.has(namespaceOf(name)),
  );

  return { renames, mayLoosen: others.map((server) => ({ server, name: () => EVERYTHING })) };
}

/** An action that can never be reversed must not make `undo` take back another one unannounced, or block it for good. */
function planDrop(actions: Action[], action: Action, why: string): ChangeSet {
  const verb = action.undone ? "redo" : "undo";
  const next = chooseAction(
    actions.filter((other) => other !== action),
    verb,
  );
  const then = next ? ` The next ${verb} is for "${next.summary}".` : "";

  return [
    {
      summary: `${describeRefusal(action, why)}. Nothing was changed.${then}`,
      history: { kind: "drop", action },
    },
  ];
}

export async function planReversal(context: ChangeContext, which: Reversible): Promise<ChangeSet> {
  const { places } = context;
  const history = readHistory(places);
  const actions = filterActionsHere(context, history.actions);
  const action = chooseAction(actions, which);

  if (!action)
    throw new Failure(
      `Nothing to ${which === "redo" ? "redo" : "undo"}`,
      history.fault
        ? `${historyPath(places)} ${history.fault}. The next change sets it aside.`
        : "Only the changes that you make through mcp-manager are recorded.",
    );

  const whyNot = action.undone ? action.whyNoRedo : action.whyNoUndo;
  if (whyNot) return planDrop(actions, action, whyNot);

  const store = new KeyStoreDraft(places, undefined);
  const files = await planFileEdits(context, action, store);
  if (!files) return planDrop(actions, action, "the secrets in it are no longer kept");

  const { coming, going, edits: secrets } = planSecretEdits(action);
  const kept = new Set(coming.length > 0 ? store.keys.map(({ id }) => id) : []);
  const hasLostKeys = coming.some((id) => !kept.has(id));

  if (hasLostKeys && (files.length === 0 || going.some((id) => kept.has(id))))
    return planDrop(actions, action, "the key that it would bring back is no longer kept");

  const lostNote =
    "Its stored keys are no longer kept. Enter them again, or it uses the environment's.";

  return [
    {
      summary: `${action.undone ? "Redid" : "Undid"}: ${action.summary}`,
      files,
      secrets,
      ...planLoosening(context, files, action === chooseAction(actions, "undo")),
      notes: () => (hasLostKeys ? [lostNote] : []),
      history: { kind: "reverse", action },
    },
  ];
}
