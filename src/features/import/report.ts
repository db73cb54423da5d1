import { CLIENTS } from "../../clients/table.ts";
import { describeTarget } from "../../config/describe.ts";
import type { ImportCandidate } from "../../config/incoming.ts";
import { describeRules } from "../../policy/inspect.ts";
import { readDraftPolicy } from "../../policy/read.ts";
import { isEnabled } from "../../policy/types.ts";
import { maskJson } from "../../secrets/mask.ts";
import type { JsonObject } from "../../shared/json.ts";
import { escapeControls } from "../../shared/text.ts";

export const NOTHING_TO_IMPORT = `No servers were found in ${CLIENTS.map(({ name }) => name).join(", ")}.`;

const STATUS_WORDS: Record<ImportCandidate["status"], string> = {
  new: "new",
  stricter: "stricter in a project",
  conflict: "name conflict",
  secret: "holds a secret",
  present: "already there",
  invalid: "can't be imported",
};

/** Such as "Cursor → user · new". */
export function summarizeCandidate({
  client,
  toProject,
  isPrivate,
  status,
  entry,
}: ImportCandidate): string {
  const projectWord = isPrivate ? "project, private" : "project";
  const facts = [`${client} → ${toProject ? projectWord : "user"}`, STATUS_WORDS[status]];
  if (!isEnabled(readDraftPolicy(entry))) facts.push("off");

  return facts.join(" · ");
}

function describeProjectRules(rules: JsonObject): string[] {
  const policy = readDraftPolicy(rules);

  return isEnabled(policy) ? describeRules(policy) : ["off", ...describeRules(policy)];
}

/** The rules that the server arrives with: a line for every project, and one for this project. */
export function describeCandidateRules(candidate: ImportCandidate): string[] {
  const { entry, override = {}, otherProjects, status } = candidate;
  const isAdded = status !== "present" && status !== "stricter";
  const everywhere = isAdded ? describeRules(readDraftPolicy(entry)) : [];

  const inProject = describeProjectRules(override);

  const lines: string[] = [];
  if (everywhere.length > 0) lines.push(`Access: ${everywhere.join("; ")}`);
  if (inProject.length > 0) lines.push(`In this project: ${inProject.join("; ")}`);

  for (const { folder, rules } of status === "present" ? [] : otherProjects)
    lines.push(`In ${folder}: ${describeProjectRules(rules).join("; ")}`);

  return lines.map(escapeControls);
}

export function formatCandidate(candidate: ImportCandidate): string {
  const { original, entry, notes } = candidate;
  const details = [describeTarget({ raw: entry }), ...notes, ...describeCandidateRules(candidate)];

  return [
    `${original}: ${summarizeCandidate(candidate)}`,
    ...details.filter(Boolean).map((line) => `  ${line}`),
  ].join("\n");
}

export const candidateToJson = (candidate: ImportCandidate): JsonObject => ({
  ...candidate,
  entry: maskJson(candidate.entry),
});
