import { clientNamed } from "../config/connect/client-file.ts";
import { connectClient, disconnectClient, type Guide } from "../manager/connector.ts";
import type { Saved } from "../manager/saver.ts";
import { remarkText, stepText } from "../report/connect.ts";
import type { Context } from "./context.ts";
import { save } from "./save.ts";

export { type ClientStatus, clientStatuses } from "../manager/wirer.ts";
export { NO_CLIENTS, statusSummary } from "../report/connect.ts";

/** Puts each step to the user, and says at the end what was done. */
async function guided<T>(
  context: Context,
  client: string,
  steps: (guide: Guide) => Promise<T>,
): Promise<T> {
  const done: Saved[] = [];
  let isCancelled = false;
  const outcome = await steps({
    // "No" passes over one step, and Esc over all that are left.
    async agrees(step) {
      const answer = isCancelled
        ? undefined
        : await context.ask({ kind: "connect-step", ...stepText(client, step) });
      isCancelled = answer === undefined;
      return answer?.value === "yes";
    },
    did: (saved) => done.push(saved),
  });
  if (done.length > 0) await save(context, async () => done);
  return outcome;
}

export async function runConnect(context: Context, id: string): Promise<void> {
  const client = clientNamed(id);
  const remarks = await guided(context, client.name, (guide) =>
    connectClient(context.manager, client, guide),
  );
  if (remarks.length === 0) return;
  // They wouldn't fit in a message.
  const body = remarks.map((remark) => remarkText(client.name, remark));
  const options = [{ value: "back", label: "Back" }];
  const title = `What ${client.name} doesn't get from here`;
  await context.ask({
    kind: "question",
    dialog: { kind: "menu", title, body, options, isInvited: true },
  });
}

export function runDisconnect(context: Context, id: string): Promise<void> {
  const client = clientNamed(id);
  return guided(context, client.name, (guide) => disconnectClient(context.manager, client, guide));
}
