import { describeForReview } from "../../config/describe.ts";
import { locate } from "../../config/server.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { spelledOut } from "../../shared/text.ts";

/** Exactly what trusting the project lets run, for the user to read first. */
export function reviewOf({ projectEntries, servers }: ManagerState, cwd: string): string[] {
  const entries = projectEntries.flatMap((entry) => {
    const runs = describeForReview(entry);
    const other = servers.get(entry.name)?.origin.source;
    const contests =
      runs.length > 0 && other && !other.project ? `; you have a "${entry.name}" too` : "";
    const lines = runs.length > 0 ? runs : [`overrides ${spelledOut(JSON.stringify(entry.raw))}`];
    return [
      "",
      spelledOut(`${entry.name} (${locate(entry.origin).replace(cwd, ".")}${contests})`),
      ...lines.map((line) => `  ${line}`),
    ];
  });
  return [
    cwd,
    ...(entries.length > 0
      ? entries
      : ["", "It has no MCP servers yet. Trust also covers any that are added to it later."]),
  ];
}
