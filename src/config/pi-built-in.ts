// Pi has MCP support of its own, which reads the same files and knows fewer fields.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Places } from "../shared/files/places.ts";
import { readTextLeniently } from "../shared/files/read.ts";
import type { Definition } from "./server.ts";
import { piSettingsPath } from "./trust.ts";

export const BUILT_IN_OFF = "-builtin:mcp";

/** Pi creates this file at its first start, and its settings only when one is changed. */
const hasRunPi = ({ agentDir }: Places): boolean => existsSync(join(agentDir, "auth.json"));

/** Whether the user has run Pi, and hasn't turned its own MCP support off. */
function mayUsePiBuiltIn(places: Places): boolean {
  const settings = readTextLeniently(piSettingsPath(places));

  return settings === undefined ? hasRunPi(places) : !settings.includes(`"${BUILT_IN_OFF}"`);
}

export function filterPiNotes(places: Places, notes: string[]): string[] {
  if (notes.length === 0 || !mayUsePiBuiltIn(places)) return [];

  return notes.map((note) => `Without mcp-manager, Pi ${note}.`);
}

export function withoutNeedlessPiWarnings(places: Places, servers: Definition[]): Definition[] {
  const hasPiWarning = ({ warnings }: Definition): boolean =>
    warnings.some(({ isAboutPi }) => isAboutPi);
  if (!servers.some(hasPiWarning) || mayUsePiBuiltIn(places)) return servers;

  return servers.map((server) => ({
    ...server,
    warnings: server.warnings.filter(({ isAboutPi }) => !isAboutPi),
  }));
}
