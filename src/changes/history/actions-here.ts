// The part of the history that concerns this project. Other projects' changes can't be undone from here.
import { dirname } from "node:path";
import type { ChangeContext } from "../context.ts";
import { type Action, isHeldInMemory, type MadeIn } from "./action.ts";
import { readHistory } from "./file.ts";
import { describeFolder, isSameRepository } from "./made-in.ts";
import {
  followRenamedFolders,
  hasMissingFolder,
  identifyProjectFolders,
  isFolderReplaced,
} from "./project-folders.ts";

/** Whether the action can be reversed in this folder, even if none of its files is in use here. */
function isWithinReach(action: Action, here: MadeIn): boolean {
  const { madeIn, files } = action;
  if (!madeIn || isHeldInMemory(action)) return false;

  // An import, for example, may write only another project's restrictions.
  if (madeIn.folder === here.folder && madeIn.folderId === here.folderId) return true;

  // All checkouts of a repository share its stored keys.
  return files.length === 0 && isSameRepository(madeIn, here);
}

/** Oldest first. */
export function filterActionsHere(
  { store, places, registered }: ChangeContext,
  actions: Action[],
): Action[] {
  const { sources, servers } = store.getState();
  const inUse = new Set([places.cwd]);

  // A decision on trust holds in the folders below too.
  for (const folder of inUse) inUse.add(dirname(folder));

  for (const { path, defines, privateTo } of sources) if (defines || privateTo) inUse.add(path);

  for (const { name, origin } of servers.values())
    if (!origin.source.isFile) inUse.add(registered.getVirtualPath(name));

  const folderIds = identifyProjectFolders(inUse);
  const here = describeFolder(places.cwd);

  const appliesHere = (action: Action): boolean => {
    if (action.isSkipped && hasMissingFolder(action)) return false;
    if (action.scope === "everywhere") return true;
    if (isWithinReach(action, here)) return true;

    return action.scope.some(
      (path) => inUse.has(path) && !isFolderReplaced(action, path, folderIds),
    );
  };

  return actions.map((action) => followRenamedFolders(action, folderIds)).filter(appliesHere);
}

export const readActionsHere = (context: ChangeContext): Action[] =>
  filterActionsHere(context, readHistory(context.places).actions);

/** Fills the Changes view. */
export function showActions(context: ChangeContext, actions: Action[]): void {
  const changes = filterActionsHere(context, actions).map(({ id, at, summary, files, undone }) => {
    const shown = files.filter(({ kind }) => kind !== "record");
    const onDisk = shown.filter(({ kind }) => kind !== "registered");
    const paths = [...new Set(onDisk.map(({ path }) => path))];
    const diff = shown.flatMap((file) =>
      paths.length > 1 ? [`@ ${file.path}`, ...file.diff] : file.diff,
    );

    return { id, at, summary, undone, diff, path: paths.join(" and ") };
  });

  context.store.setState({ changes });
}

export const loadChanges = (context: ChangeContext): void =>
  showActions(context, readHistory(context.places).actions);
