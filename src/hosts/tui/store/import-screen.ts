// What the import screen shows.
import { describeTarget, describeTargetDetails } from "../../../config/describe.ts";
import { canImport, type ImportCandidate, isPickedByDefault } from "../../../config/incoming.ts";
import { describeCandidateRules, summarizeCandidate } from "../../../features/import/report.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import type { Option } from "../../../shared/dialog.ts";
import { abbreviateHome, type Line, withTone } from "../../../shared/text.ts";

/** Each candidate was given a name that is free in its file. A server of that name in another file doesn't count. */
function wasAddedMeanwhile({ servers }: ManagerState, candidate: ImportCandidate): boolean {
  if (!canImport(candidate) || candidate.status === "stricter") return false;

  const source = servers.get(candidate.name)?.origin.source;

  return source?.isReadByPi === true && source.overrides === candidate.toProject;
}

export function selectLiveCandidates(
  state: ManagerState,
  candidates: ImportCandidate[],
): ImportCandidate[] {
  return candidates.map((candidate) => {
    if (!wasAddedMeanwhile(state, candidate)) return candidate;

    return { ...candidate, status: "present", notes: [`There is a "${candidate.name}" now`] };
  });
}

/** An option's value is the index of its candidate. */
export function createCandidateOption(candidate: ImportCandidate, index: number): Option {
  return {
    value: String(index),
    label: candidate.name,
    detail: summarizeCandidate(candidate),
    unavailable: canImport(candidate) ? undefined : candidate.notes[0],
  };
}

export function listDefaultTicks(candidates: ImportCandidate[]): string[] {
  return candidates.flatMap((candidate, index) =>
    isPickedByDefault(candidate) ? String(index) : [],
  );
}

export function previewCandidate(candidate: ImportCandidate | undefined, home: string): Line[] {
  if (!candidate) return [];

  const server = { raw: candidate.entry };

  return [
    describeTarget(server),
    ...candidate.notes.map((note) => [withTone("warn", note)]),
    ...describeCandidateRules(candidate),
    ...describeTargetDetails(server),
    [withTone("dim", `From ${abbreviateHome(candidate.path, home)}`)],
  ];
}
