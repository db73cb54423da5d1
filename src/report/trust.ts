import { describeForReview } from "../model/describe.ts";
import { locate } from "../model/server.ts";
import { spelledOut } from "../model/text.ts";
import type { ManagerState } from "../store/store.ts";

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
