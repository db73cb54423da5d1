import type { TrustDecision } from "../../features/trust/flow.ts";
import type { ProjectReview } from "../../features/trust/review.ts";
import type { CommandContext } from "./context.ts";

async function askDecision({ ask }: CommandContext, review: ProjectReview): Promise<TrustDecision> {
  const answer = await ask({ kind: "trust", firstSeen: review.fingerprint });

  return (answer?.value ?? "later") as TrustDecision;
}

function announceDecision({ manager, showMessage }: CommandContext, decision: TrustDecision): void {
  const { trusted, by } = manager.store.getState().trust;

  if (by === "flag" && trusted !== (decision === "trust"))
    showMessage(`Saved, but ${trusted ? "--approve" : "--no-approve"} decides for this run`);
  else showMessage(trusted ? "This project is trusted" : "This project is not trusted");
}

/** Shows what the project would run, and saves the user's decision. True when it is trusted now. */
export async function askTrust(context: CommandContext): Promise<boolean> {
  const { manager, showMessage, getCommandKey } = context;
  const [{ commit }, { ProjectChanged, trustProject }] = await Promise.all([
    import("../../changes/commit.ts"),
    import("../../features/trust/flow.ts"),
  ]);
  let decision: TrustDecision = "later";

  try {
    const changeSet = await trustProject(manager, {
      async ask({ review }) {
        decision = await askDecision(context, review);

        return decision;
      },
    });
    if (changeSet.length === 0) return false;

    await commit(manager, changeSet);
  } catch (error) {
    if (!(error instanceof ProjectChanged)) throw error;

    showMessage(
      `${error.problem.summary}. Press ${getCommandKey("trust")} to read them again.`,
      "warn",
    );
    return false;
  }

  announceDecision(context, decision);

  return manager.store.getState().trust.trusted;
}
