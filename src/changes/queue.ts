// The queue of transactions that change config, trust and keys, and the notices shown after a crash.

import { eraseUnusedItems } from "../secrets/keys/draft.ts";
import { CREDENTIALS_QUEUE } from "../shared/files/transaction/credential-file.ts";
import { hasAbandonedTransaction } from "../shared/files/transaction/pending.ts";
import type { Recovery } from "../shared/files/transaction/recovery.ts";
import { type Queue, recoverQueue } from "../shared/files/transaction/transaction.ts";
import { arrayOr, type JsonObject } from "../shared/json.ts";
import { getErrorMessage } from "../shared/problem.ts";
import type { ChangeContext, SaveNotice } from "./context.ts";

const COMMAND_BY_EFFECT = new Map<unknown, SaveNotice["achieves"]>([
  ["undone", "undo"],
  ["redone", "redo"],
]);

export function addSaveNotice({ store }: ChangeContext, notice: SaveNotice): void {
  store.setState({ saveNotices: [...store.getState().saveNotices, notice] });
}

function describeRecovery(
  { summary, effect }: JsonObject,
  { outcome, edited }: Recovery,
): SaveNotice {
  const files = edited.join(" and ");
  const opening = `"${summary}" was interrupted`;

  if (outcome === "partly saved")
    return {
      text: `${opening}, and ${files} has been edited since. So whatever part of it was saved stays, and can't be undone. Check your servers with \`mcp-manager doctor\`.`,
      achieves: "undo",
    };

  if (outcome === "saved")
    return {
      text: `${opening}, and is now saved whole.`,
      undoable: effect === "undone" ? undefined : String(summary).replace(/^Redid: /, ""),
      achieves: COMMAND_BY_EFFECT.get(effect),
    };

  const leftAlone = files ? ` ${files} has been edited since, and is left as it is.` : "";

  return {
    text: `${opening}, and none of it is saved.${leftAlone}`,
    achieves: effect === "undone" ? undefined : "undo",
  };
}

export function createChangesQueue(context: ChangeContext): Queue {
  return {
    name: "changes",
    // A locked keychain may keep an unused item. Nothing refers to it, so that must not stop later changes.
    cleanUp: ({ keychainItems }) =>
      eraseUnusedItems(context.places, arrayOr(keychainItems).map(String)).catch(() => {}),
    onRecovered(details, recovery) {
      if (details.summary) addSaveNotice(context, describeRecovery(details, recovery));
    },
  };
}

/** Finishes or takes back whatever a crash interrupted. A failure is reported once, even if a host tries again. */
export async function recoverInterrupted(context: ChangeContext): Promise<void> {
  const { places, store } = context;

  for (const queue of [createChangesQueue(context), CREDENTIALS_QUEUE]) {
    try {
      if (hasAbandonedTransaction(places, queue.name)) await recoverQueue(places, queue);
    } catch (error) {
      const text = getErrorMessage(error);
      const isKnown = store.getState().saveNotices.some((notice) => notice.text === text);

      if (!isKnown) addSaveNotice(context, { text });
    }
  }
}
