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
  /** What restricts one of the user's servers in this project alone, for the project's file. */
  override?: JsonObject | undefined;
  toProject: boolean;
  /** A `stricter` one is there already, and lacks only its override. */
  status: "new" | "stricter" | "conflict" | "secret" | "present" | "invalid";
  /** Masked. */
  notes: string[];
}

export const canImport = ({ status }: Candidate): boolean =>
  status !== "present" && status !== "invalid";

/** A conflict or a secret needs the user's own choice. */
export const isPickedByDefault = ({ status }: Candidate): boolean =>
  status === "new" || status === "stricter";
