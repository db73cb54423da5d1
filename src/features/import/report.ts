import { CLIENTS } from "../../clients/table.ts";
import { describeTarget } from "../../config/describe.ts";
import type { Candidate } from "../../config/incoming.ts";
import { describeRules } from "../../policy/inspect.ts";
import { readDraftPolicy } from "../../policy/read.ts";
import { maskJson } from "../../secrets/mask.ts";
import type { JsonObject } from "../../shared/json.ts";
import { spelledOut } from "../../shared/text.ts";

export const NOTHING_TO_IMPORT = `No servers were found in ${CLIENTS.map(({ name }) => name).join(", ")}.`;

const STATUS_WORDS: Record<Candidate["status"], string> = {
  new: "new",
  stricter: "stricter in this project",
  conflict: "name conflict",
  secret: "holds a secret",
  present: "already there",
  invalid: "can't be imported",
};

export function candidateSummary({
  client,
  toProject,
  isPrivate,
  status,
  entry,
}: Candidate): string {
  const projectWord = isPrivate ? "project, private" : "project";

  return `${client} → ${toProject ? projectWord : "user"} · ${STATUS_WORDS[status]}${entry.enabled === false ? " · off" : ""}`;
}

/** The rules that it arrives with, everywhere and in this project. */
export function candidateRules({ entry, override = {}, offIn, status }: Candidate): string[] {
  const isAdded = status !== "present" && status !== "stricter";
  const everywhere = isAdded ? describeRules(readDraftPolicy(entry)) : [];
  const here = [
    ...(override.enabled === false ? ["off"] : []),
    ...describeRules(readDraftPolicy(override)),
  ];
  return [
    ...(everywhere.length > 0 ? [`Access: ${everywhere.join("; ")}`] : []),
    ...(isAdded && offIn.length > 0 ? [`Stays off in ${offIn.join(", ")}`] : []),
    ...(here.length > 0 ? [`In this project: ${here.join("; ")}`] : []),
  ].map(spelledOut);
}

export function candidateText(candidate: Candidate): string {
  const { original, entry, notes } = candidate;
  const details = [describeTarget({ raw: entry }), ...notes, ...candidateRules(candidate)].filter(
    Boolean,
  );
  return [
    `${original}: ${candidateSummary(candidate)}`,
    ...details.map((line) => `  ${line}`),
  ].join("\n");
}

export const candidateJson = (candidate: Candidate): JsonObject => ({
  ...candidate,
  entry: maskJson(candidate.entry),
});
