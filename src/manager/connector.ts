// The steps of connecting a client, for the shell and the manager alike.
import type { KnownClient } from "../config/import/clients.ts";
import { problemWithProfile } from "../config/profiles.ts";
import type { Candidate } from "../model/incoming.ts";
import { Failure } from "../model/problem.ts";
import { type Remark, remarksOn } from "./connect-remarks.ts";
import type { Files } from "./doors.ts";
import { type OwnServer, ownServers, takeOut } from "./handover.ts";
import { importServers } from "./importer.ts";
import { type Saved, type SaveOptions, TrustNeeded } from "./saver.ts";
import { unwire, type Wishes, wire } from "./wirer.ts";

export type Step =
  | { kind: "import"; candidates: Candidate[] }
  | { kind: "wire" | "unwire" | "take-out"; previews: Saved[] };

export interface Guide {
  agrees(step: Step): Promise<boolean>;
  /** Told at once, since a later step may fail. */
  did(saved: Saved): void;
  dryRun?: boolean | undefined;
}

async function importOwn(
  manager: Files,
  chosen: Candidate[],
  options: SaveOptions,
): Promise<Saved[]> {
  try {
    return await importServers(manager, chosen, options);
  } catch (error) {
    if (!(error instanceof TrustNeeded)) throw error;
    return importServers(manager, chosen, { ...options, withoutProject: true });
  }
}

const isNew = ({ candidate }: OwnServer): boolean => candidate.status === "new";

/** One action, of the steps that the user agrees to. Returns what the user should know of the outcome. */
export async function connectClient(
  manager: Files,
  client: KnownClient,
  { agrees, did, dryRun }: Guide,
  profile?: string,
): Promise<Remark[]> {
  const options = { dryRun, action: crypto.randomUUID() };
  const problem =
    profile !== undefined && problemWithProfile(profile, manager.store.getState().profiles);
  if (problem) throw new Failure(problem.summary, problem.next);
  const wishes: Wishes = { profile };
  // What would stop the wiring does so before anything is imported.
  let preview = await wire(manager, client, { dryRun: true }, wishes);
  let servers = await ownServers(manager, client, profile);
  const candidates = servers
    .filter((each) => isNew(each) && !each.stays)
    .map((each) => each.candidate);
  const imports = candidates.length > 0 && (await agrees({ kind: "import", candidates }));
  if (imports) {
    for (const saved of await importOwn(manager, candidates, options)) did(saved);
    if (dryRun) wishes.incoming = candidates.map(({ entry }) => entry);
    preview = await wire(manager, client, { dryRun: true }, wishes);
    servers = await ownServers(manager, client, profile);
  }

  if (preview.changed && !(await agrees({ kind: "wire", previews: [preview] }))) return [];
  did(await wire(manager, client, options, wishes));

  const whole = servers.filter((each) => !each.stays && (!isNew(each) || (imports && dryRun)));
  const previews = await takeOut(manager, client, whole, { dryRun: true });
  const takes = whole.length > 0 && (await agrees({ kind: "take-out", previews }));
  if (takes) for (const saved of await takeOut(manager, client, whole, options)) did(saved);
  const gone = takes ? whole.map(({ candidate }) => candidate.name) : [];
  return remarksOn(manager, client, servers, gone);
}

export async function disconnectClient(
  manager: Files,
  client: KnownClient,
  { agrees, did, dryRun }: Guide,
): Promise<void> {
  const preview = await unwire(manager, client, { dryRun: true });
  if (!preview.changed || (await agrees({ kind: "unwire", previews: [preview] })))
    did(await unwire(manager, client, { dryRun }));
}
