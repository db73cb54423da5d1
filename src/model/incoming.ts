import type { JsonObject } from "./json.ts";

/** A server from a README, in Pi's spelling. It may still hold placeholders. */
export interface Pasted {
  name: string;
  entry: JsonObject;
  notes: string[];
  toProject: boolean;
}

/** Another client's server, and what importing it would do. */
export interface Candidate {
  client: string;
  path: string;
  /** Its name in the other client. */
  original: string;
  name: string;
  entry: JsonObject;
  toProject: boolean;
  /** Only a new one is picked by default; a conflict or a secret needs the user's own choice. */
  status: "new" | "conflict" | "secret" | "present" | "invalid";
  /** Masked. */
  notes: string[];
}

export const canImport = ({ status }: Candidate): boolean =>
  status !== "present" && status !== "invalid";
