import { requireKnownClient } from "../../clients/connect/client-file.ts";
import { listClientStatuses } from "../../features/connect/client-entry.ts";
import { type ConnectPlanStep, planConnect, planDisconnect } from "../../features/connect/plan.ts";
import {
  describeClientStatus,
  describeConnectRemark,
  describeConnectStep,
  NO_CLIENTS,
} from "../../features/connect/report.ts";
import type { Manager } from "../../runtime/manager.ts";
import { UsageFailure } from "../../shared/problem.ts";
import { serverImporter } from "../server-importer.ts";
import { canPrompt, confirm, print, warn } from "./output.ts";
import { printSaved, save, saveQuietly } from "./save.ts";

interface Options {
  yes?: boolean;
  dryRun?: boolean;
  remove?: boolean;
  move?: boolean;
  profile?: string;
}

function listClients(manager: Manager): void {
  const statuses = listClientStatuses(manager);
  const width = Math.max(...statuses.map(({ id }) => id.length));

  for (const status of statuses) {
    const detail = status.state === "blocked" ? `: ${status.problem}` : ` (${status.path})`;
    print(`${status.id.padEnd(width)}  ${describeClientStatus(status)}${detail}`);
  }

  warn(statuses.length > 0 ? "`mcp-manager connect CLIENT` connects or updates one." : NO_CLIENTS);
}

/** Without `--yes`, the user confirms each step. If there is no terminal to ask on, this only previews. */
export async function connect(
  manager: Manager,
  id: string | undefined,
  { yes, remove, move, ...options }: Options,
): Promise<void> {
  if (remove && move)
    throw new UsageFailure("--move can't be used with --remove", "Leave one of them out.");

  if (id === undefined) {
    if (yes || remove || move)
      throw new UsageFailure("Name a client", "`mcp-manager connect` lists them.");

    return listClients(manager);
  }

  const client = requireKnownClient(id);
  const isInteractive = !yes && !options.dryRun && canPrompt();
  const dryRun = options.dryRun || (!yes && !isInteractive);

  let hasServersToMove = false;
  const confirmStep = async (step: ConnectPlanStep): Promise<boolean> => {
    if (!isInteractive) {
      const isPartOfMove = step.kind === "import" || step.kind === "remove-servers";
      hasServersToMove ||= isPartOfMove && !move;

      return isPartOfMove
        ? move === true
        : step.kind !== "lose-rules" && step.kind !== "write-keys";
    }

    const { question, lines, changes } = describeConnectStep(client.name, step);
    print([...lines, ...changes.flatMap(({ path, diff }) => [`--- ${path}`, ...diff])].join("\n"));

    return confirm(question);
  };

  if (remove) {
    const { changeSet, notes } = await planDisconnect(manager, client, confirmStep);

    await save(manager, () => changeSet, { dryRun });
    for (const note of notes) warn(note);
  } else {
    const { changeSet, listRemarks } = await planConnect(
      manager,
      client,
      serverImporter,
      confirmStep,
      options.profile,
    );

    const saved = await saveQuietly(manager, () => changeSet, { dryRun });

    printSaved(saved, { dryRun });
    if (saved.changed && !dryRun) warn(`If ${client.name} is running, restart it.`);
    for (const remark of listRemarks()) warn(describeConnectRemark(client.name, remark));
  }

  if (hasServersToMove)
    warn(
      `${client.name} has servers of its own. --move imports them, and removes them from ${client.name}.`,
    );
  if (dryRun && !options.dryRun) warn("Nothing was saved. Add --yes to save it.");
}
