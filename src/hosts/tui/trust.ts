import { reviewOf } from "../../features/trust/review.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { fingerprint } from "../../shared/json.ts";
import type { Context } from "./context.ts";

/** What the project would run, and a fingerprint that changes when that does. */
export function trustReview(state: ManagerState, cwd: string): { lines: string[]; seen: string } {
  const lines = reviewOf(state, cwd);
  return { lines, seen: fingerprint(lines) };
}

/** Shows what the project would run, and saves the user's decision. True when it is trusted now. */
export async function askTrust({ manager, ask, say, keyFor }: Context): Promise<boolean> {
  const look = (): string => trustReview(manager.store.getState(), manager.places.cwd).seen;
  const firstSeen = look();
  const answer = (await ask({ kind: "trust", firstSeen }))?.value;
  if (answer !== "yes" && answer !== "no") return false;
  manager.reload();
  if (answer === "yes" && look() !== firstSeen) {
    say(
      `The project's files changed while you were reading. Press ${keyFor("trust")} to look again.`,
      "warn",
    );
    return false;
  }
  const [{ commit }, { planTrust }] = await Promise.all([
    import("../../changes/commit.ts"),
    import("../../features/trust/plan.ts"),
  ]);
  await commit(manager, planTrust(manager, answer === "yes"));

  const { trusted, by } = manager.store.getState().trust;
  const overruled = by === "flag" && trusted !== (answer === "yes");
  say(
    overruled
      ? "Saved, but the command line decides for this run"
      : `This project is ${trusted ? "" : "not "}trusted`,
  );
  return trusted;
}
