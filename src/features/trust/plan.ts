import type { ChangeSet, EditedFile } from "../../changes/change-set.ts";
import { createMaskedDiff } from "../../config/text/diff.ts";
import { setTrustDecision, trustPath } from "../../config/trust.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";

/** An undo or a redo must not trust the project: its files may have changed since the user read them. */
const REVIEW_AGAIN = "only `mcp-manager trust` trusts a project, since it shows what would run";

/** Saves the decision on this project to Pi's trust.json. */
export function planTrust(context: ConfigContext, trusted: boolean): ChangeSet {
  const { places } = context;
  const file: EditedFile = {
    kind: "pi",
    path: trustPath(places),
    describe: (before = "", after = "") => createMaskedDiff(before, after),
  };

  const overridden = context.servers().flatMap(({ name, override }) => (override ? name : []));
  const notes =
    !trusted && overridden.length > 0
      ? [
          `The project's rules still restrict ${overridden.join(", ")}, but no longer turn on or expose anything.`,
        ]
      : [];

  return [
    {
      summary: `${trusted ? "Trusted" : "Refused to trust"} ${places.cwd}`,
      files: [{ file, editText: (text) => setTrustDecision(text, places, trusted) }],
      acceptsProject: trusted ? context.loadDraft({ texts: new Map() }, true).project : undefined,
      notes: () => notes,
      history: {
        kind: "record",
        scope: [places.cwd],
        ...(trusted ? { whyNoRedo: REVIEW_AGAIN } : { whyNoUndo: REVIEW_AGAIN }),
      },
    },
  ];
}
