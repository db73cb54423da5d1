// What the user writes into a project's files through us needs no review, so the record of what is accepted follows it.
import {
  isProjectFile,
  type ProjectAcceptance,
  printAccepted,
} from "../config/review/accepted-project.ts";
import { readText } from "../shared/files/read.ts";
import type { FileWrite } from "../shared/files/transaction/writes.ts";
import type { ChangeSet } from "./change-set.ts";
import type { Draft } from "./draft.ts";

function acceptCurrent(
  { path, accepted, current }: ProjectAcceptance,
  stillWaiting: Set<string> = new Set(),
): FileWrite {
  const kept = [...stillWaiting].map((key) => [key, accepted[key] ?? { entries: [] }]);

  return {
    path,
    before: readText(path),
    after: printAccepted({ ...current, ...Object.fromEntries(kept) }),
  };
}

/** It is no part of the history, since an undo is such an edit too. */
export function acceptOwnEdits(
  changeSet: ChangeSet,
  draft: Draft,
  isTrusted: boolean,
): FileWrite[] {
  const shown = changeSet.find(({ acceptsProject }) => acceptsProject)?.acceptsProject;
  if (shown) return [acceptCurrent(shown)];

  const projectFile = draft.changedFiles.find(({ source }) => isProjectFile(source));
  const project = projectFile && isTrusted ? draft.loadConfig(projectFile).project : undefined;
  if (!project || draft.files.some(({ path }) => path === project.path)) return [];

  return [acceptCurrent(project, draft.stillWaiting)];
}
