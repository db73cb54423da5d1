import type { Definition, RulesEntry, Source } from "../server.ts";

/** The entry that defines a name, and the other entries that have that name. */
export interface WinningEntry {
  server: Definition;
  /** Highest first. */
  shadowed: Definition[];
  /** More than one when the project spells the name in two ways. */
  overrides: RulesEntry[];
}

/** Some sources, such as Claude Code's settings, speak only of the servers of one file. */
export const governs = (source: Source, { origin }: Definition): boolean =>
  source.governs === undefined || source.governs === origin.source.path;
