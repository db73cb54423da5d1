import { requireKnownClient } from "../../clients/connect/client-file.ts";
import { type ConfirmStep, planConnect, planDisconnect } from "../../features/connect/plan.ts";
import { describeConnectRemark, describeConnectStep } from "../../features/connect/report.ts";
import { serverImporter } from "../server-importer.ts";
import type { CommandContext } from "./context.ts";
import { save } from "./save.ts";

/** "No" skips one step, and Esc skips all that are left. */
function askEachStep(context: CommandContext, client: string): ConfirmStep {
  let isCancelled = false;

  return async (step) => {
    if (isCancelled) return false;

    const answer = await context.ask({
      kind: "connect-step",
      ...describeConnectStep(client, step),
    });
    isCancelled = answer === undefined;

    return answer?.value === "yes";
  };
}

/** They wouldn't fit on the message line, so they get a screen. */
async function showNotes(context: CommandContext, title: string, body: string[]): Promise<void> {
  if (body.length === 0) return;

  const options = [{ value: "back", label: "Back" }];

  await context.ask({
    kind: "question",
    dialog: { kind: "menu", title, body, options, isInvited: true },
  });
}

export async function runConnect(context: CommandContext, id: string): Promise<void> {
  const client = requireKnownClient(id);
  const agreesTo = askEachStep(context, client.name);
  const { changeSet, listRemarks } = await planConnect(
    context.manager,
    client,
    serverImporter,
    agreesTo,
  );

  if (changeSet.length > 0) await save(context, () => changeSet);

  const remarks = listRemarks().map((remark) => describeConnectRemark(client.name, remark));

  await showNotes(context, `What ${client.name} doesn't get from here`, remarks);
}

export async function runDisconnect(context: CommandContext, id: string): Promise<void> {
  const client = requireKnownClient(id);
  const { changeSet, notes } = await planDisconnect(
    context.manager,
    client,
    askEachStep(context, client.name),
  );

  if (changeSet.length > 0) await save(context, () => changeSet);

  await showNotes(context, `What ${client.name} didn't get back`, notes);
}
