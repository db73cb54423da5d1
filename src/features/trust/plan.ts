import type { ChangeSet, EditedFile } from "../../changes/change-set.ts";
import { maskedDiff } from "../../config/text/diff.ts";
import { trustPath, withDecision } from "../../config/trust.ts";
import type { Files } from "../../runtime/interfaces.ts";

/** The project's files may have changed since, so no undo or redo trusts it without a new look. */
const REVIEW_AGAIN = "only `mcp-manager trust` trusts a project, since it shows what would run";

/** Saves the decision on this project to Pi's trust.json. */
export function planTrust(manager: Files, trusted: boolean): ChangeSet {
  const { places } = manager;
  const file: EditedFile = {
    kind: "pi",
    path: trustPath(places),
    describe: (before = "", after = "") => maskedDiff(before, after),
  };

  const overridden = manager.servers().flatMap(({ name, override }) => (override ? name : []));
  const notes =
    !trusted && overridden.length > 0
      ? [`What it turned off or hid ends with that, for ${overridden.join(", ")}.`]
      : [];

  return [
    {
      summary: `${trusted ? "Trusted" : "Refused to trust"} ${places.cwd}`,
      files: [{ file, editText: (text) => withDecision(text, places, trusted) }],
      notes: () => notes,
      history: {
        kind: "record",
        scope: [places.cwd],
        ...(trusted ? { whyNoRedo: REVIEW_AGAIN } : { whyNoUndo: REVIEW_AGAIN }),
      },
    },
  ];
}
