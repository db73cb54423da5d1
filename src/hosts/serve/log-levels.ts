// A server has one log level for all clients. So it is asked for the most verbose one, and we filter for each client.
import type { JsonObject } from "../../shared/json.ts";

/** From the least severe to the most. */
const LEVELS = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

export const findMostVerbose = (levels: (string | undefined)[]): string | undefined =>
  LEVELS.find((level) => levels.includes(level));

/** A client with a session gets every message until it sets a level. A stateless one gets none. */
export function wantsLogMessage(
  { logLevel, isStateless }: { logLevel: string | undefined; isStateless: boolean },
  { level }: JsonObject,
): boolean {
  if (logLevel === undefined) return !isStateless;

  return LEVELS.indexOf(String(level)) >= LEVELS.indexOf(logLevel);
}
