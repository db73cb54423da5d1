// Pinning and updating servers, in any host. Both use the answers that `checkVersions` has put in the store.

import type { ChangeSet } from "../../changes/change-set.ts";
import { preview } from "../../changes/preview.ts";
import { explainMissingVersions, readRelease, type VersionOffer } from "../../config/release.ts";
import type { Server } from "../../config/server.ts";
import type { ToolChanges } from "../../runtime/catalog/tool-changes.ts";
import type { ConfigContext, TrialRunner } from "../../runtime/interfaces.ts";
import { findReleaseLookup } from "../../runtime/store/store.ts";
import { Failure, type Problem } from "../../shared/problem.ts";
import type { Prompter } from "../../shared/prompter.ts";
import { type Blank, listBlanks } from "../add/paste/placeholders.ts";
import {
  carryFiles,
  claimNewFolder,
  describeCarriedFiles,
  findFilesToCarry,
} from "./carry-files.ts";
import type { KnownVersions } from "./lookup.ts";
import { tryNewVersion } from "./trial.ts";
import {
  describeNewLaunch,
  planVersionChange,
  prepareVersionChange,
  type VersionChange,
} from "./version-change.ts";

export interface OfferedUpdate {
  server: Server;
  offer: VersionOffer;
}

export type UpdateQuestion =
  /** `blanks` is empty when the new version asks for nothing. */
  | ({ kind: "fill-in"; blanks: Blank[] } & OfferedUpdate)
  | ({ kind: "start-trial"; launch: string[] } & OfferedUpdate)
  | ({ kind: "trial-started" } & OfferedUpdate)
  | ({ kind: "save"; changes: ToolChanges } & OfferedUpdate)
  /** The server has data in its install folder, which is about to be copied to the new one. */
  | { kind: "carry-files"; server: Server }
  | { kind: "warning"; server: Server; warning: string }
  | { kind: "up-to-date"; server: Server; version: string; isPinned: boolean }
  | { kind: "already-pinned"; server: Server; version: string }
  /** The other servers go on, unless the host throws. */
  | { kind: "failed"; server: Server; error: unknown };

export interface UpdateAnswers {
  "fill-in": ((blank: Blank) => string) | undefined;
  /** "skip" plans the update untried, and is for a host that will only preview it. */
  "start-trial": "start" | "skip" | "cancel";
  /** A signal by which the user can end the trial. */
  "trial-started": AbortSignal | undefined;
  save: boolean;
  /** False for a host that will only preview the change. */
  "carry-files": boolean;
  warning: undefined;
  "up-to-date": undefined;
  "already-pinned": undefined;
  failed: undefined;
}

export type UpdatePrompter = Prompter<UpdateQuestion, UpdateAnswers>;

const toFailure = (problem: Problem): Failure =>
  new Failure(problem.summary, problem.next, problem);

function readVersions({ store }: ConfigContext, server: Server): KnownVersions {
  const lookup = findReleaseLookup(store.getState(), server);

  if (lookup?.kind === "known") return lookup;
  if (lookup?.kind === "unknown") throw toFailure(lookup.problem);

  throw new Failure(
    explainMissingVersions(server) ?? "The newest version is not known yet",
    "Try again.",
  );
}

async function preparePin(
  context: ConfigContext,
  server: Server,
  user: UpdatePrompter,
): Promise<VersionChange | undefined> {
  const version = readRelease(server)?.version;

  if (version) {
    await user.ask({ kind: "already-pinned", server, version });
    return undefined;
  }

  const { pin, problem, warning } = readVersions(context, server);
  if (pin) return prepareVersionChange(context, server, pin);
  if (problem) throw toFailure(problem);

  throw new Failure(
    "The registry offers no version to pin",
    "Write a version into the server's arguments yourself.",
    { cause: warning },
  );
}

async function findOffer(
  context: ConfigContext,
  server: Server,
  user: UpdatePrompter,
): Promise<VersionOffer | undefined> {
  const { update, pin, current, warning, problem } = readVersions(context, server);

  if (warning) await user.ask({ kind: "warning", server, warning });
  if (problem) throw toFailure(problem);
  if (!update) await user.ask({ kind: "up-to-date", server, version: current, isPinned: !pin });

  return update;
}

/** The user agrees twice: before the new version runs with the server's keys, and after seeing its tools. */
async function prepareUpdate(
  context: ConfigContext & TrialRunner,
  server: Server,
  user: UpdatePrompter,
): Promise<VersionChange | undefined> {
  const offer = await findOffer(context, server, user);
  if (!offer) return undefined;

  const blanks = offer.additions ? listBlanks(offer.additions.pasted) : [];
  const getValue = await user.ask({ kind: "fill-in", server, offer, blanks });
  if (!getValue) return undefined;

  const change = prepareVersionChange(context, server, offer, getValue);
  const launch = describeNewLaunch(change);
  const answer = await user.ask({ kind: "start-trial", server, offer, launch });
  if (answer === "cancel") return undefined;
  if (answer === "skip") return change;

  const files = await findFilesToCarry(context, change);
  if (files) await claimNewFolder(files);

  const signal = await user.ask({ kind: "trial-started", server, offer });
  const changes = await tryNewVersion(context, change, signal);

  const isAccepted = await user.ask({ kind: "save", server, offer, changes });

  return isAccepted ? { ...change, reviewedTools: changes.successions } : undefined;
}

async function withServerFiles(
  context: TrialRunner,
  change: VersionChange,
  user: UpdatePrompter,
): Promise<VersionChange> {
  const { server } = change;
  const files = await findFilesToCarry(context, change);
  if (!files) return change;

  const isCarried = await user.ask({ kind: "carry-files", server });
  if (isCarried) await carryFiles(files);

  return { ...change, notes: [describeCarriedFiles(server.name, files, isCarried)] };
}

async function planEachServer(
  context: ConfigContext & TrialRunner,
  servers: Server[],
  user: UpdatePrompter,
  prepare: (server: Server) => Promise<VersionChange | undefined>,
): Promise<ChangeSet> {
  const accepted: VersionChange[] = [];

  for (const server of servers) {
    try {
      const change = await prepare(server);
      if (change) accepted.push(change);
    } catch (error) {
      await user.ask({ kind: "failed", server, error });
    }
  }

  // The questions took time, so each change is checked against the server's entry only now.
  const changeSet: ChangeSet = [];

  for (const change of accepted) {
    try {
      const planned = planVersionChange(context, await withServerFiles(context, change, user));

      // One change that can't be saved would otherwise stop them all.
      preview(context, planned);
      changeSet.push(...planned);
    } catch (error) {
      await user.ask({ kind: "failed", server: change.server, error });
    }
  }

  return changeSet;
}

export function pinServers(
  context: ConfigContext & TrialRunner,
  servers: Server[],
  user: UpdatePrompter,
): Promise<ChangeSet> {
  return planEachServer(context, servers, user, (server) => preparePin(context, server, user));
}

export function updateServers(
  context: ConfigContext & TrialRunner,
  servers: Server[],
  user: UpdatePrompter,
): Promise<ChangeSet> {
  return planEachServer(context, servers, user, (server) => prepareUpdate(context, server, user));
}
