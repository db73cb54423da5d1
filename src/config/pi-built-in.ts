// Pi has MCP support of its own, which reads the same files and knows fewer fields.
import type { Places } from "../shared/files/places.ts";
import { readTextLeniently } from "../shared/files/read.ts";
import { piSettingsPath } from "./trust.ts";

export const BUILT_IN_OFF = "-builtin:mcp";

/** These notes are only for somebody who has used Pi, and who hasn't turned its own MCP support off. */
export function filterPiNotes(places: Places, notes: string[]): string[] {
  if (notes.length === 0) return [];

  const settings = readTextLeniently(piSettingsPath(places));
  const mayUseBuiltIn = settings !== undefined && !settings.includes(`"${BUILT_IN_OFF}"`);

  return mayUseBuiltIn ? notes.map((note) => `Without mcp-manager, Pi ${note}.`) : [];
}
