import { CLIENTS } from "../config/import/clients.ts";
import { describeTarget } from "../model/describe.ts";
import type { Candidate } from "../model/incoming.ts";
import type { JsonObject } from "../model/json.ts";
import { maskJson } from "../model/mask.ts";

export const NOTHING_TO_IMPORT = `No servers were found in ${CLIENTS.map(({ name }) => name).join(", ")}.`;

const STATUS_WORDS: Record<Candidate["status"], string> = {
  new: "new",
  conflict: "name conflict",
  secret: "holds a secret",
  present: "already there",
  invalid: "can't be imported",
};

export function candidateSummary({ client, toProject, status, entry }: Candidate): string {
  return `${client} → ${toProject ? "project" : "user"} · ${STATUS_WORDS[status]}${entry.enabled === false ? " · off" : ""}`;
}

export function candidateText(candidate: Candidate): string {
  const { original, entry, notes } = candidate;
  const details = [describeTarget({ raw: entry }), ...notes].filter(Boolean);
  return [
    `${original}: ${candidateSummary(candidate)}`,
    ...details.map((line) => `  ${line}`),
  ].join("\n");
}

export const candidateJson = (candidate: Candidate): JsonObject => ({
  ...candidate,
  entry: maskJson(candidate.entry),
});
