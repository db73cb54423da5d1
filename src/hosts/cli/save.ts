// Saves or previews what a command has planned, and tells the user.
import type { ChangeSet } from "../../changes/change-set.ts";
import { TrustNeeded } from "../../changes/checks.ts";
import { commit } from "../../changes/commit.ts";
import { describeDryRun, describeResult } from "../../changes/describe-saved.ts";
import { type Preview, preview } from "../../changes/preview.ts";
import { planTrust } from "../../features/trust/plan.ts";
import { reviewOf } from "../../features/trust/review.ts";
import type { Manager } from "../../runtime/manager.ts";
import { canPrompt, confirm, print, warn } from "./output.ts";

export interface SaveFlags {
  dryRun?: boolean | undefined;
}

export type Plan = () => ChangeSet | Promise<ChangeSet>;

async function previewOrCommit(
  manager: Manager,
  plan: Plan,
  { dryRun }: SaveFlags,
): Promise<Preview> {
  const changeSet = await plan();

  return dryRun || changeSet.length === 0
    ? preview(manager, changeSet)
    : commit(manager, changeSet);
}

/** Asks for trust first, if the change needs that and someone is there. */
export async function saveQuietly(
  manager: Manager,
  plan: Plan,
  flags: SaveFlags,
): Promise<Preview> {
  try {
    return await previewOrCommit(manager, plan, flags);
  } catch (error) {
    if (!(error instanceof TrustNeeded) || flags.dryRun || !canPrompt()) throw error;

    warn(reviewOf(manager.store.getState(), manager.places.cwd).join("\n"));
    if (!(await confirm("Trust this project?"))) throw error;

    await save(manager, () => planTrust(manager, true), {});

    return previewOrCommit(manager, plan, flags);
  }
}

export function report(saved: Preview, { dryRun }: SaveFlags): void {
  const { results, effect } = saved;

  if (effect === "refused") {
    for (const { summary } of results) warn(summary);
    process.exitCode = 1;
    return;
  }

  if (results.length > 0)
    print(dryRun ? describeDryRun(saved) : results.map(describeResult).join("\n"));

  for (const { notes } of results) for (const note of notes) warn(note);
}

export async function save(manager: Manager, plan: Plan, flags: SaveFlags): Promise<void> {
  report(await saveQuietly(manager, plan, flags), flags);
}
