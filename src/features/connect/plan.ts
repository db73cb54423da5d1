// The steps of connecting a client, for the shell and the manager alike.
import type { ChangeSet } from "../../changes/change-set.ts";
import { type FileDiff, preview } from "../../changes/preview.ts";
import type { KnownClient } from "../../clients/table.ts";
import type { Candidate } from "../../config/incoming.ts";
import { forSession, problemWithProfile } from "../../config/profiles.ts";
import type { Files } from "../../runtime/interfaces.ts";
import { Failure } from "../../shared/problem.ts";
import { importServers } from "../import/importer.ts";
import { unwire, wire } from "./client-entry.ts";
import { judgeImported, type OwnServer, ownServers, takeOut } from "./move-client-servers.ts";
import { type Remark, remarksOn } from "./remarks.ts";

export type Step =
  | { kind: "import"; candidates: Candidate[] }
  | { kind: "wire" | "unwire" | "take-out"; diffs: FileDiff[] };

export type AgreesTo = (step: Step) => Promise<boolean>;

export interface ConnectPlan {
  /** All the steps that the user agreed to. */
  changeSet: ChangeSet;
  /** What the user should know of the outcome. Call it once the change set is saved. */
  listRemarks(): Remark[];
}

const isNew = ({ candidate }: OwnServer): boolean => candidate.status === "new";

/** The user's own servers don't need the project's trust: those that it restricts arrive off. */
function importOwn(manager: Files, chosen: Candidate[]): ChangeSet {
  const whole = importServers(manager, chosen);

  return preview(manager, whole).needsTrust
    ? importServers(manager, chosen, { withoutProject: true })
    : whole;
}

/** Asks about every step before anything is saved, so that the steps are saved together or not at all. */
export async function planConnect(
  manager: Files,
  client: KnownClient,
  agreesTo: AgreesTo,
  profile?: string,
): Promise<ConnectPlan> {
  const problem =
    profile !== undefined && problemWithProfile(profile, manager.store.getState().profiles);
  if (problem) throw new Failure(problem.summary, problem.next);

  // What would stop the wiring does so before any question.
  let wiring = wire(manager, client, { profile });
  let wired = preview(manager, wiring);
  let servers = await ownServers(manager, client, profile);
  let imports: ChangeSet = [];

  const candidates = servers
    .filter((each) => isNew(each) && !each.stays)
    .map((each) => each.candidate);

  if (candidates.length > 0 && (await agreesTo({ kind: "import", candidates }))) {
    imports = importOwn(manager, candidates);

    const config = forSession(preview(manager, imports).loadConfig(), manager.places.env);
    servers = judgeImported(client, servers, config.servers);

    wiring = wire(manager, client, { profile, incoming: candidates.map(({ entry }) => entry) });
    wired = preview(manager, wiring);
  }

  if (wired.changed && !(await agreesTo({ kind: "wire", diffs: wired.listDiffs() })))
    return { changeSet: imports, listRemarks: () => [] };

  const changeSet = [...imports, ...wiring];
  const movable = servers.filter((each) => !each.stays && (!isNew(each) || imports.length > 0));
  const removals = takeOut(client, movable);
  let gone: string[] = [];

  if (removals.length > 0) {
    const diffs = preview(manager, [...imports, ...removals])
      .listDiffs()
      .filter(({ path }) => movable.some(({ candidate }) => candidate.path === path));

    if (await agreesTo({ kind: "take-out", diffs })) {
      changeSet.push(...removals);
      gone = movable.map(({ candidate }) => candidate.name);
    }
  }

  return { changeSet, listRemarks: () => remarksOn(manager, client, servers, gone) };
}

export async function planDisconnect(
  manager: Files,
  client: KnownClient,
  agreesTo: AgreesTo,
): Promise<ChangeSet> {
  const changeSet = unwire(manager, client);
  const { changed, listDiffs } = preview(manager, changeSet);

  return !changed || (await agreesTo({ kind: "unwire", diffs: listDiffs() })) ? changeSet : [];
}
