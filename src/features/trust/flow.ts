// Trusting or refusing a project, in any host.
import type { ChangeSet } from "../../changes/change-set.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { Failure } from "../../shared/problem.ts";
import type { Prompter } from "../../shared/prompter.ts";
import { planTrust } from "./plan.ts";
import { type ProjectReview, reviewProject } from "./review.ts";

export type TrustQuestion = { kind: "trust"; review: ProjectReview };

export type TrustDecision = "trust" | "refuse" | "later";

export type TrustPrompter = Prompter<TrustQuestion, { trust: TrustDecision }>;

/** The user agreed to something other than what the project would run now. */
export class ProjectChanged extends Failure {
  constructor() {
    super(
      "The project's files changed while you were reading",
      "Nothing was saved. Run `mcp-manager trust` to read them again.",
    );
  }
}

/** Shows what the project would run, and plans the user's decision. */
export async function trustProject(
  context: ConfigContext,
  user: TrustPrompter,
): Promise<ChangeSet> {
  const readReview = (): ProjectReview =>
    reviewProject(context.store.getState(), context.places.cwd);

  const review = readReview();
  const decision = await user.ask({ kind: "trust", review });
  if (decision === "later") return [];

  context.reload();
  if (decision === "trust" && readReview().fingerprint !== review.fingerprint)
    throw new ProjectChanged();

  return planTrust(context, decision === "trust");
}
