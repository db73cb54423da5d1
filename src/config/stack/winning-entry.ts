import type { Definition, RulesEntry, Source } from "../server.ts";
import { TRIAL_ORIGIN } from "../sources.ts";

/** The entry that defines a name, and the other entries that have that name. */
export interface WinningEntry {
  server: Definition;
  /** Highest first. */
  shadowed: Definition[];
  /** More than one when the project spells the name in two ways. */
  overrides: RulesEntry[];
}

/** Some sources, such as Claude Code's settings, speak only of the servers of one file. No private file speaks of a trial, whose name is a guess. */
export function governs(source: Source, { origin }: Definition): boolean {
  if (origin.source.path === TRIAL_ORIGIN) return !source.privateTo && source.governs === undefined;

  return source.governs === undefined || source.governs === origin.source.path;
}
