// The `trust` command.
import { type TrustDecision, trustProject } from "../../features/trust/flow.ts";
import type { ProjectReview } from "../../features/trust/review.ts";
import type { Manager } from "../../runtime/manager.ts";
import { Failure } from "../../shared/problem.ts";
import { canPrompt, print } from "./output.ts";
import { confirmTrust, type SaveFlags, save } from "./save.ts";

interface TrustFlags extends SaveFlags {
  revoke?: boolean;
}

/** Without a terminal, running the command is the user's yes. */
async function decide(review: ProjectReview, flags: TrustFlags): Promise<TrustDecision> {
  if (flags.revoke) return "refuse";

  print(`${review.lines.join("\n")}\n`);
  if (flags.dryRun || !canPrompt() || (await confirmTrust())) return "trust";

  throw new Failure(
    "Nothing was saved",
    "To refuse this project for good, run `mcp-manager trust --revoke`.",
  );
}

export async function trust(manager: Manager, flags: TrustFlags): Promise<void> {
  const changeSet = await trustProject(manager, { ask: ({ review }) => decide(review, flags) });

  await save(manager, () => changeSet, flags);
}
