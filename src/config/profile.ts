import type { Problem } from "../shared/problem.ts";

/** The name that stands for no profile. */
export const ALL = "all";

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
  /** What each of its items stands for. */
  uses: { item: string; servers: { server: string; tools: string }[] }[];
}
