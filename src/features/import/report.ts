import { tightening } from "../../clients/read/tighten.ts";
import { CLIENTS } from "../../clients/table.ts";
import { describeTarget } from "../../config/describe.ts";
import type { Candidate } from "../../config/incoming.ts";
import { describeAsked } from "../../config/reason.ts";
import { askingNames } from "../../config/rules.ts";
import { approveToolsSchema } from "../../config/schema.ts";
import { maskJson } from "../../secrets/mask.ts";
import { arrayOr, type JsonObject } from "../../shared/json.ts";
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

export function candidateSummary({ client, toProject, status, entry }: Candidate): string {
  return `${client} → ${toProject ? "project" : "user"} · ${STATUS_WORDS[status]}${entry.enabled === false ? " · off" : ""}`;
}

function describeLists({ includeTools, excludeTools, approveTools }: JsonObject): string[] {
  const asked = askingNames(approveToolsSchema.safeParse(approveTools).data ?? false);
  return [
    ...(includeTools ? [`keeps only ${arrayOr(includeTools).join(", ") || "no tools"}`] : []),
    ...(excludeTools ? [`hides ${arrayOr(excludeTools).join(", ")}`] : []),
    ...(asked.length > 0 ? [`asks first for ${asked.map(describeAsked).join(", ")}`] : []),
  ];
}

/** The rules that it arrives with, everywhere and in this project. */
export function candidateRules({ name, entry, override = {}, status }: Candidate): string[] {
  const isAdded = status !== "present" && status !== "stricter";
  const everywhere = isAdded ? describeLists(tightening(name, {}, entry)) : [];
  const here = [...(override.enabled === false ? ["off"] : []), ...describeLists(override)];
  return [
    ...(everywhere.length > 0 ? [`Access: ${everywhere.join("; ")}`] : []),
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
