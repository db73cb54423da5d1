import { requireKnownClient } from "../../clients/connect/client-file.ts";
import { exportServers } from "../../features/connect/export.ts";
import type { Manager } from "../../runtime/manager.ts";
import { print, warn } from "./output.ts";

/** Only the client's file of servers goes to stdout, so that it can be piped. */
export function runExport(manager: Manager, id: string, names: string[]): void {
  const client = requireKnownClient(id);
  const { text, rules, notes, isComplete } = exportServers(manager, client, names);

  if (text) print(text);
  else if (isComplete) warn("No server is in use here. Name one to export it all the same.");

  if (rules) warn(`${client.name} keeps rules in ${rules.path}. Add these there:\n${rules.text}`);
  for (const note of notes) warn(note);

  if (!isComplete) process.exitCode = 1;
}
