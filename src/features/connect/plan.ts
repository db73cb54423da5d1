// The steps of connecting a client. The shell and the manager both use them.

import type { ChangeSet } from "../../changes/change-set.ts";
import { type FileDiff, preview } from "../../changes/preview.ts";
import type { KnownClient } from "../../clients/client.ts";
import type { ImportCandidate } from "../../config/incoming.ts";
import { applySessionChoices, findProfileProblem } from "../../config/session-choices.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { Failure } from "../../shared/problem.ts";
import { planAddClientEntry, planRemoveClientEntry } from "./client-entry.ts";
import { type GiveBackPlan, type GiveBackStep, planGiveBack } from "./give-back.ts";
import {
  type ClientServer,
  findClientServers,
  planRemoveClientServers,
  recheckImportedServers,
} from "./move-client-servers.ts";
import { listConnectRemarks, type Remark } from "./remarks.ts";
import type { ServerImporter } from "./server-importer.ts";

export type ConnectPlanStep =
  | { kind: "import"; descriptions: string[] }
  | { kind: "add-entry" | "remove-entry" | "remove-servers"; diffs: FileDiff[] }
  | GiveBackStep;

/** Asks the user whether to take a step. */
export type ConfirmStep = (step: ConnectPlanStep) => Promise<boolean>;

export interface ConnectPlan {
  /** All the steps that the user agreed to. */
  changeSet: ChangeSet;
  /** What the user should know of the outcome. Call it once the change set is saved. */
  listRemarks(): Remark[];
}

const isNew = ({ candidate }: ClientServer): boolean => candidate.status === "new";

function refuseUnknownProfile(context: ConfigContext, profile: string): void {
  const problem = findProfileProblem(profile, context.store.getState().profiles);

  if (problem) throw new Failure(problem.summary, problem.next);
}

/** Importing the user's servers must not need the project's trust. Without it, those that the project restricts arrive off. */
function planUserImport(
  context: ConfigContext,
  importer: ServerImporter,
  chosen: ImportCandidate[],
): ChangeSet {
  const changeSet = importer.planImport(context, chosen);
  if (!preview(context, changeSet).needsTrust) return changeSet;

  return importer.planImport(context, chosen, { withoutProject: true });
}

/** Empty when there is nothing to remove, or when the user says no. */
async function offerRemoval(
  context: ConfigContext,
  client: KnownClient,
  servers: ClientServer[],
  imports: ChangeSet,
  confirmStep: ConfirmStep,
): Promise<ChangeSet> {
  const removals = planRemoveClientServers(context.places, client, servers);
  if (removals.length === 0) return [];

  const diffs = preview(context, [...imports, ...removals])
    .listDiffs()
    .filter(({ path }) => servers.some(({ candidate }) => candidate.path === path));

  return (await confirmStep({ kind: "remove-servers", diffs })) ? removals : [];
}

/** Asks about every step before anything is saved, so that the steps are saved together or not at all. */
export async function planConnect(
  context: ConfigContext,
  client: KnownClient,
  importer: ServerImporter,
  confirmStep: ConfirmStep,
  profile?: string,
): Promise<ConnectPlan> {
  if (profile !== undefined) refuseUnknownProfile(context, profile);

  // If our entry can't be added, this throws before the user has answered any question.
  let entryChange = planAddClientEntry(context, client, { profile });
  let entryPreview = preview(context, entryChange);

  let servers = await findClientServers(context, client, importer, profile);
  let imports: ChangeSet = [];

  const candidates = servers
    .filter((server) => isNew(server) && !server.obstacle)
    .map(({ candidate }) => candidate);
  const descriptions = candidates.map((candidate) => importer.describeCandidate(candidate));

  if (candidates.length > 0 && (await confirmStep({ kind: "import", descriptions }))) {
    imports = planUserImport(context, importer, candidates);

    const config = applySessionChoices(preview(context, imports).loadConfig(), context.places.env);
    servers = recheckImportedServers(client, servers, config.servers);

    const importedEntries = candidates.map(({ entry }) => entry);
    entryChange = planAddClientEntry(context, client, { profile, importedEntries });
    entryPreview = preview(context, entryChange);
  }

  if (entryPreview.changed) {
    const isAgreed = await confirmStep({ kind: "add-entry", diffs: entryPreview.listDiffs() });
    if (!isAgreed) return { changeSet: imports, listRemarks: () => [] };
  }

  const isInOurConfig = (server: ClientServer): boolean => !isNew(server) || imports.length > 0;
  const movable = servers.filter((server) => !server.obstacle && isInOurConfig(server));
  const removals = await offerRemoval(context, client, movable, imports, confirmStep);
  const movedNames = removals.length > 0 ? movable.map(({ candidate }) => candidate.name) : [];

  // An entry that is there already is mentioned only when nothing else happens.
  const isEntryWorthNaming = entryPreview.changed || imports.length + removals.length === 0;

  return {
    changeSet: [...imports, ...(isEntryWorthNaming ? entryChange : []), ...removals],
    listRemarks: () => listConnectRemarks(context, client, servers, movedNames),
  };
}

/** Also offers the servers that were moved out of the client, even if our entry is gone already. */
export async function planDisconnect(
  context: ConfigContext,
  client: KnownClient,
  confirmStep: ConfirmStep,
): Promise<Omit<GiveBackPlan, "withRemoval">> {
  const removal = planRemoveClientEntry(context, client);
  const { changed, listDiffs } = preview(context, removal);

  if (changed && !(await confirmStep({ kind: "remove-entry", diffs: listDiffs() })))
    return { changeSet: [], notes: [] };

  const {
    changeSet: returns,
    notes,
    withRemoval,
  } = await planGiveBack(context, client, confirmStep);
  if (!changed) return { changeSet: returns.length > 0 ? returns : removal, notes };

  const wholeRemoval = removal.map((change) => ({
    ...change,
    files: [...(change.files ?? []), ...withRemoval],
  }));

  return { changeSet: [...returns, ...wholeRemoval], notes };
}
