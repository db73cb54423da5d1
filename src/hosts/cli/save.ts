// Saves or previews what a command has planned, and tells the user.
import type { ChangeSet } from "../../changes/change-set.ts";
import { TrustNeeded } from "../../changes/checks.ts";
import { type CommitOptions, commit } from "../../changes/commit.ts";
import { describeDryRun, describeResult } from "../../changes/describe-saved.ts";
import { type Preview, preview } from "../../changes/preview.ts";
import { trustProject } from "../../features/trust/flow.ts";
import type { Manager } from "../../runtime/manager.ts";
import { canPrompt, confirm, print, warn } from "./output.ts";

export interface SaveFlags {
  dryRun?: boolean | undefined;
}

export type Plan = () => ChangeSet | Promise<ChangeSet>;

export const confirmTrust = (): Promise<boolean> =>
  confirm(
    "Trust this project? If you use the Pi coding agent, it will also load the project's extensions and settings.",
  );

/** Asks for the trust that another change needs, and saves it. False if the user declines, or can't be asked. */
export async function offerTrust(manager: Manager): Promise<boolean> {
  if (!canPrompt()) return false;

  const changeSet = await trustProject(manager, {
    async ask({ review }) {
      warn(review.lines.join("\n"));

      return (await confirmTrust()) ? "trust" : "later";
    },
  });
  if (changeSet.length === 0) return false;

  printSaved(await commit(manager, changeSet), {});

  return true;
}

async function previewOrCommit(
  manager: Manager,
  plan: Plan,
  flags: SaveFlags & CommitOptions,
): Promise<Preview> {
  const changeSet = await plan();
  if (flags.dryRun || changeSet.length === 0) return preview(manager, changeSet);

  return commit(manager, changeSet, flags);
}

/** Saves without printing the result. If the change needs the project's trust, it asks for that first. */
export async function saveQuietly(
  manager: Manager,
  plan: Plan,
  flags: SaveFlags & CommitOptions,
): Promise<Preview> {
  try {
    return await previewOrCommit(manager, plan, flags);
  } catch (error) {
    if (!(error instanceof TrustNeeded) || flags.dryRun) throw error;
    if (!(await offerTrust(manager))) throw error;

    return previewOrCommit(manager, plan, flags);
  }
}

export function printSaved(saved: Preview, { dryRun }: SaveFlags): void {
  const { results, effect } = saved;

  if (effect === "refused") {
    for (const { summary } of results) warn(summary);
    process.exitCode = 1;
    return;
  }

  if (results.length > 0)
    print(dryRun ? describeDryRun(saved) : results.map(describeResult).join("\n"));

  for (const note of results.flatMap(({ notes }) => notes)) warn(note);
}

/** For the last step of a command: afterwards, the manager still has the old config. */
export async function save(manager: Manager, plan: Plan, flags: SaveFlags): Promise<void> {
  printSaved(await saveQuietly(manager, plan, { ...flags, isLastStep: true }), flags);
}
