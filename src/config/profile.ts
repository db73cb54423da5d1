import type { Problem } from "../shared/problem.ts";

/** The reserved name that means no profile: every server runs. */
export const ALL_SERVERS_PROFILE = "all";

export interface Profile {
  name: string;
  /** Servers, and `server/tool` patterns. */
  items: string[];
  file: string;
  /** Why it can't be read. */
  problem?: Problem;
}

/** The profile of this session. */
export interface ProfileState {
  name: string;
  /** Why no server runs. */
  problem?: Problem | undefined;
  /** The servers and tools that each of its items matches. */
  itemMatches: { item: string; servers: { server: string; tools: string }[] }[];
}
