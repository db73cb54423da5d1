// What the list of versions and the screens of an update show.
import { describeTarget } from "../../../config/describe.ts";
import {
  computeReleaseKey,
  describeNewest,
  describeVersion,
  explainMissingVersions,
  listLookupWarnings,
  readRelease,
  type VersionOffer,
} from "../../../config/release.ts";
import type { Server } from "../../../config/server.ts";
import { listBlanks } from "../../../features/add/paste/placeholders.ts";
import { describeToolChanges } from "../../../runtime/catalog/tool-changes.ts";
import { findReleaseLookup, type ManagerState } from "../../../runtime/store/store.ts";
import type { Option } from "../../../shared/dialog.ts";
import type { Field } from "../../../shared/form.ts";
import { describeProblem } from "../../../shared/problem.ts";
import { type Line, withTone } from "../../../shared/text.ts";
import { createBlankField } from "./add-screens.ts";
import type { ScreenRoute } from "./routes.ts";

interface VersionRow {
  option: Option;
  preview: Line[];
}

function createVersionRow(state: ManagerState, server: Server): VersionRow {
  const release = readRelease(server);
  const lookup = findReleaseLookup(state, server);

  const detail =
    release && lookup
      ? `${describeVersion(release, lookup)} · ${describeNewest(lookup)}`
      : undefined;
  const remarks = lookup ? listLookupWarnings(lookup) : [];

  return {
    option: {
      value: server.name,
      label: server.name,
      detail,
      unavailable: explainMissingVersions(server),
    },
    preview: [describeTarget(server), ...remarks.map((text) => [withTone("warn", text)])],
  };
}

export function selectVersionRows(state: ManagerState): VersionRow[] {
  return [...state.servers.values()].map((server) => createVersionRow(state, server));
}

/** A text that names the servers which are still to be looked up. Empty when there are none. */
export function selectMissingLookups(state: ManagerState): string {
  return [...state.servers.values()]
    .filter((server) => !findReleaseLookup(state, server) && !explainMissingVersions(server))
    .map(computeReleaseKey)
    .join();
}

/** A warning, once the server no longer runs what it did when the offer was made. */
export function selectChangedWarning(
  { servers }: ManagerState,
  { server: name, basis }: { server: string; basis: string },
): Line[] {
  const server = servers.get(name);
  if (server && computeReleaseKey(server) === basis) return [];

  return [[withTone("warn", `${name} was changed meanwhile, so this will be refused.`)]];
}

export function listOfferFields({ additions }: VersionOffer): Field[] {
  const blanks = additions ? listBlanks(additions.pasted) : [];

  return blanks.map((blank) => createBlankField(blank, blank.id));
}

export function selectTrialStatus(
  { logs }: ManagerState,
  { server, outcome }: ScreenRoute<"trial">,
): Line[] {
  if (!outcome) {
    const lastOutput = logs.get(server)?.stderr?.at(-1)?.text ?? "";

    return [[withTone("accent", "Starting the new version…")], [withTone("dim", lastOutput)]];
  }

  if ("changes" in outcome) return describeToolChanges(outcome.changes);

  return [[withTone("bad", describeProblem(outcome.problem))]];
}
