import { clientNamed } from "../../clients/connect/client-file.ts";
import { type AgreesTo, planConnect, planDisconnect } from "../../features/connect/plan.ts";
import { remarkText, stepText } from "../../features/connect/report.ts";
import { serverImporter } from "../server-importer.ts";
import type { Context } from "./context.ts";
import { save } from "./save.ts";

/** "No" skips one step, and Esc skips all that are left. */
function askEachStep(context: Context, client: string): AgreesTo {
  let isCancelled = false;

  return async (step) => {
    if (isCancelled) return false;

    const answer = await context.ask({ kind: "connect-step", ...stepText(client, step) });
    isCancelled = answer === undefined;

    return answer?.value === "yes";
  };
}

export async function runConnect(context: Context, id: string): Promise<void> {
  const client = clientNamed(id);
  const agreesTo = askEachStep(context, client.name);
  const { changeSet, listRemarks } = await planConnect(
    context.manager,
    client,
    serverImporter,
    agreesTo,
  );

  if (changeSet.length > 0) await save(context, () => changeSet);

  const remarks = listRemarks();
  if (remarks.length === 0) return;

  // The remarks wouldn't fit on the message line, so they get a screen.
  const body = remarks.map((remark) => remarkText(client.name, remark));
  const options = [{ value: "back", label: "Back" }];
  const title = `What ${client.name} doesn't get from here`;

  await context.ask({
    kind: "question",
    dialog: { kind: "menu", title, body, options, isInvited: true },
  });
}

export async function runDisconnect(context: Context, id: string): Promise<void> {
  const client = clientNamed(id);
  const changeSet = await planDisconnect(
    context.manager,
    client,
    askEachStep(context, client.name),
  );

  if (changeSet.length > 0) await save(context, () => changeSet);
}
