import { describeForReview } from "../../config/describe.ts";
import { formatOrigin } from "../../config/server.ts";
import { printEntry } from "../../config/written-entry.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { fingerprint } from "../../shared/json.ts";
import { escapeControls } from "../../shared/text.ts";

/** Exactly what trusting the project lets run, for the user to read first. */
export interface ProjectReview {
  lines: string[];
  /** Changes whenever the lines do. */
  fingerprint: string;
}

type ProjectEntry = ManagerState["projectEntries"][number];

const NO_SERVERS = "It has no MCP servers yet. Trust also covers any that are added to it later.";

const listLoosenings = ({ review = [] }: ProjectEntry): string[] =>
  review.flatMap((item) =>
    item.cause === "project"
      ? escapeControls(`lifts your restriction: it would ${item.effect}`)
      : [],
  );

function describeEntry(entry: ProjectEntry, { servers }: ManagerState, cwd: string): string[] {
  const launchLines = describeForReview(entry);
  const isOverride = launchLines.length === 0;
  const details = isOverride ? [`overrides ${printEntry(entry)}`] : launchLines;

  const sourceInUse = servers.get(entry.name)?.origin.source;
  const userHasSameName = !isOverride && sourceInUse !== undefined && !sourceInUse.project;
  const remark = userHasSameName ? `; you have a "${entry.name}" too` : "";
  const place = formatOrigin(entry.origin).replace(cwd, ".");

  return [
    escapeControls(`${entry.name} (${place}${remark})`),
    ...[...details, ...listLoosenings(entry)].map((line) => `  ${line}`),
  ];
}

export function reviewProject(state: ManagerState, cwd: string): ProjectReview {
  const entries = state.projectEntries.map((entry) => describeEntry(entry, state, cwd));
  const paragraphs = entries.length > 0 ? entries : [[NO_SERVERS]];
  const lines = [cwd, ...paragraphs.flatMap((paragraph) => ["", ...paragraph])];

  return { lines, fingerprint: fingerprint(lines) };
}
