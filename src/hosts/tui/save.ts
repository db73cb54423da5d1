import { sep } from "node:path";
import { addNotes, type ChangeSet, joinSummaries } from "../../changes/change-set.ts";
import type { Preview } from "../../changes/preview.ts";
import { findEditedEntry, type Server, type Source } from "../../config/server.ts";
import type { EditOptions } from "../../features/rules/targets.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { computeCostChange, type ToolRow } from "../../runtime/store/tools.ts";
import type { Places } from "../../shared/files/places.ts";
import { abbreviateHome, formatTokens } from "../../shared/text.ts";
import type { Editor } from "../editor.ts";
import type { CommandContext } from "./context.ts";
import { askTrust } from "./trust.ts";

/** A project's file is named from the project's folder. */
const shortenPath = (path: string, { cwd, agentDir }: Places): string =>
  path.startsWith(cwd + sep) && !path.startsWith(agentDir + sep)
    ? path.slice(cwd.length + 1)
    : path;

export type PlannedChangeSet = ChangeSet | Promise<ChangeSet>;

function describeCost(delta: number): string {
  if (delta === 0) return "";

  return `: ${formatTokens(Math.abs(delta))} ${delta > 0 ? "more" : "fewer"} tokens in each request`;
}

function describePlaces({ results, changed }: Preview, places: Places): string {
  const shown = results.filter((result) => result.changed || !changed);
  const paths = [...new Set(shown.flatMap((result) => result.paths))].map((path) =>
    shortenPath(path, places),
  );

  const inFiles = paths.length > 0 ? [`${changed ? "saved in" : "in"} ${paths.join(" and ")}`] : [];
  const inMemory = shown.some(({ isTemporary }) => isTemporary) ? ["until you quit"] : [];

  return [...inFiles, ...inMemory].join(" and ");
}

/** Says what a save changed, where, and what that costs. `before` is the state that it began with. */
function announceSave(
  { manager, showMessage, getCommandKey }: CommandContext,
  saved: Preview,
  before: ManagerState,
): void {
  const { results, changed, effect } = saved;
  const after = manager.store.getState();

  const summary = joinSummaries(results.filter((result) => result.changed)) || "Nothing to change";
  const notes = [
    ...after.saveNotices.slice(before.saveNotices.length).map(({ text }) => text),
    ...new Set(results.flatMap((result) => result.notes)),
  ];
  const reversal = effect === "undone" ? "redo" : "undo";

  const parts = [
    summary + describeCost(computeCostChange(before, after)),
    changed && saved.isReversible ? `${getCommandKey(reversal)} ${reversal}` : "",
    describePlaces(saved, manager.places),
    ...notes,
  ];
  const savedTone = notes.length > 0 ? "warn" : "good";
  const tone = effect === "refused" ? "bad" : savedTone;

  showMessage(abbreviateHome(parts.filter(Boolean).join("   "), manager.places.home), tone);
}

/** Saves a change, and tells the user. False if it needed trust, and the user didn't give that. */
export async function save(
  context: CommandContext,
  plan: (editor: Editor) => PlannedChangeSet,
): Promise<boolean> {
  const { manager } = context;
  const [{ Editor }, { TrustNeeded }, { commit }] = await Promise.all([
    import("../editor.ts"),
    import("../../changes/checks.ts"),
    import("../../changes/commit.ts"),
  ]);
  const before = manager.store.getState();

  try {
    announceSave(context, await commit(manager, await plan(new Editor(manager))), before);
    return true;
  } catch (error) {
    if (!(error instanceof TrustNeeded)) throw error;
    if (!(await askTrust(context))) return false;

    return save(context, plan);
  }
}

/**
 * Makes an edit to each of these servers, and saves them as one change. If that would touch a file
 * that the team shares, the user may send it to this project's override instead.
 */
export async function saveServerEdits(
  context: CommandContext,
  names: string[],
  edit: (editor: Editor, server: Server, options: EditOptions) => PlannedChangeSet,
  findSource: (server: Server) => Source = (server) => findEditedEntry(server).source,
): Promise<boolean> {
  const { manager, ask, setUi } = context;
  const servers = names.map((name) => manager.server(name));

  const { chooseTeamFileOrOverride: chooseTarget } = await import(
    "../../features/rules/team-file.ts"
  );
  const teamFileOptions = await chooseTarget(manager, servers.map(findSource), (dialog) =>
    ask({ kind: "question", dialog }),
  );
  if (!teamFileOptions) return false;

  const editAll = async (editor: Editor): Promise<ChangeSet> => {
    const changeSet: ChangeSet = [];

    for (const server of servers) {
      const options = findSource(server).isTeamFile ? { ...teamFileOptions } : {};

      changeSet.push(...(await edit(editor, server, options)));
    }

    return changeSet;
  };

  const isSaved = await save(context, editAll);
  if (isSaved) setUi({ marks: new Set() });

  return isSaved;
}

/**
 * Leaves the hidden items out of a selection, unless all of it is hidden. A user who marks every
 * tool and makes them direct has not asked to expose the hidden ones.
 */
export function skipHiddenItems<T>(
  chosen: T[],
  isHidden: (item: T) => boolean,
): { rest: T[]; noted(changeSet: ChangeSet): ChangeSet } {
  const exposed = chosen.filter((item) => !isHidden(item));
  const rest = exposed.length > 0 ? exposed : chosen;

  const skipped = chosen.length - rest.length;
  const verb = skipped === 1 ? "stays" : "stay";
  const notes =
    skipped > 0 ? [`${skipped} ${verb} hidden. To expose hidden ones, mark only those.`] : [];

  return { rest, noted: (changeSet) => addNotes(changeSet, () => notes) };
}

/** Like `saveServerEdits`, for tools that may belong to several servers. */
export function saveToolEdits(
  context: CommandContext,
  rows: ToolRow[],
  edit: (editor: Editor, server: string, tools: string[], options: EditOptions) => PlannedChangeSet,
  findSource?: (server: Server) => Source,
): Promise<boolean> {
  const groups = Map.groupBy(rows, ({ server }) => server);
  const listTools = (name: string): string[] =>
    groups.get(name)?.map(({ tool }) => tool.name) ?? [];

  return saveServerEdits(
    context,
    [...groups.keys()],
    (editor, { name }, options) => edit(editor, name, listTools(name), options),
    findSource,
  );
}
