// Turns an offer of another version, and the user's answers, into edits of the server's entry.

import { addNotes, type ChangeSet } from "../../changes/change-set.ts";
import { extractSecretsFromPatches } from "../../changes/extract-secrets.ts";
import { markToolsReviewed } from "../../changes/review-edits.ts";
import { planEntryUpdate } from "../../changes/update-entry.ts";
import { describeTarget, describeTargetDetails } from "../../config/describe.ts";
import { flattenAddress } from "../../config/entry.ts";
import { retargetPatch } from "../../config/entry-form.ts";
import {
  computeReleaseKey,
  explainMissingVersions,
  type VersionOffer,
} from "../../config/release.ts";
import type { ActiveServer, Server } from "../../config/server.ts";
import { translateEntry } from "../../config/translate-entry.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { objectOr, type Patch } from "../../shared/json.ts";
import { patchObject } from "../../shared/patch-object.ts";
import { Failure } from "../../shared/problem.ts";
import { type Blank, listBlanks } from "../add/paste/placeholders.ts";
import { applyAdditions } from "./additions.ts";
import { readLaunchFields } from "./lookup.ts";

interface EntryEdits {
  patches: Patch[];
  /** The answers that were typed as secrets. */
  secrets: string[];
  hasAnswers: boolean;
}

export interface VersionChange extends EntryEdits {
  /** The server as it was when the offer was made. */
  server: Server;
  summary: string;
  notes?: string[];
  /** The new tools that the user saw, with the restricted tools that they may stand for. */
  reviewedTools?: Parameters<typeof markToolsReviewed>[2];
}

/** The offer's own patches, and those for the arguments, variables and headers that the new version adds. */
function listEdits(
  { targets }: ConfigContext,
  { raw, origin }: Server,
  { patches, additions }: VersionOffer,
  getValue: (blank: Blank) => string,
): EntryEdits {
  if (!additions) return { patches, secrets: [], hasAnswers: false };

  const launch = { entry: patchObject(readLaunchFields(raw), patches), packageIndex: additions.at };
  const filled = applyAdditions(launch, additions.pasted, getValue);
  const { args, ...added } = filled.entry;

  const allPatches = patches.map((patch) =>
    patch.path[0] === "args" ? { ...patch, value: args } : patch,
  );

  const translated = translateEntry(origin.source, targets.user, added);
  for (const field of ["env", "headers"]) {
    for (const [key, value] of Object.entries(objectOr(translated[field])))
      allPatches.push({ path: [field, key], value });
  }

  if (added.expandArgs) allPatches.push({ path: ["expandArgs"], value: true });

  const hasAnswers = listBlanks(additions.pasted).length > 0;

  return { patches: allPatches, secrets: filled.secrets, hasAnswers };
}

/** `getValue` answers what the new version asks for. */
export function prepareVersionChange(
  context: ConfigContext,
  server: Server,
  offer: VersionOffer,
  getValue: (blank: Blank) => string = () => "",
): VersionChange {
  const { name } = server;
  const { from, to } = offer;
  const edits = listEdits(context, server, offer, getValue);

  return {
    ...edits,
    patches: edits.patches.map((patch) => retargetPatch(server, patch)),
    server,
    summary: from === to ? `Pinned ${name} at ${to}` : `Updated ${name} from ${from} to ${to}`,
  };
}

/** Reads the files again. Throws unless the server still runs what it did when the offer was made. */
export function reloadUnchangedServer(context: ConfigContext, change: VersionChange): ActiveServer {
  context.reload();

  const server = context.server(change.server.name);
  const isUnchanged =
    computeReleaseKey(server) === computeReleaseKey(change.server) &&
    !explainMissingVersions(server);
  if (isUnchanged) return server as ActiveServer;

  throw new Failure(
    `${server.name} was changed meanwhile`,
    "Nothing was saved. Start the update again.",
  );
}

/** The entry as it would be written, and the keys that would be stored for it. */
export function buildNewEntry(
  { patches, secrets, hasAnswers }: VersionChange,
  { name, raw, origin }: Server,
): ReturnType<typeof extractSecretsFromPatches> {
  if (!hasAnswers) return { patches, entry: patchObject(raw, patches), keys: {} };

  return extractSecretsFromPatches({ name, entry: raw, secrets }, patches, origin.source);
}

/** What would run, with secrets masked. */
export function describeNewLaunch(change: VersionChange): string[] {
  const server = { raw: flattenAddress(buildNewEntry(change, change.server).entry) };

  return [describeTarget(server), ...describeTargetDetails(server)];
}

export function planVersionChange(context: ConfigContext, change: VersionChange): ChangeSet {
  const { summary, patches, secrets, hasAnswers } = change;
  const server = reloadUnchangedServer(context, change);

  const changeSet = planEntryUpdate(context, server, summary, patches, {
    secrets,
    storesNothing: !hasAnswers,
  });

  const { reviewedTools = [] } = change;
  const reviewed =
    reviewedTools.length > 0 ? [markToolsReviewed(context.places, server.name, reviewedTools)] : [];
  const withReview = changeSet.map((each) => ({
    ...each,
    files: [...(each.files ?? []), ...reviewed],
  }));

  return addNotes(withReview, () => change.notes ?? []);
}
