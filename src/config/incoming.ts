import type { JsonObject } from "../shared/json.ts";

/** What a snippet says about one of its `${input:ID}`. */
export interface Input {
  label?: string | undefined;
  description?: string | undefined;
  required: boolean;
  secret: boolean;
  default?: string | undefined;
  choices?: string[] | undefined;
  /** The argument before it, which is left out when the input is. */
  flag?: string | undefined;
}

/** A server from a README, in Pi's spelling. It may still hold placeholders. */
export interface Pasted {
  name: string;
  entry: JsonObject;
  notes: string[];
  warnings?: string[] | undefined;
  toProject: boolean;
  /** By id. */
  inputs?: Record<string, Input> | undefined;
  /** Its format declares every input, so any other braces or brackets are the server's own. */
  declaresInputs?: boolean;
}

/** The servers that one way of following a snippet would add. */
export type Alternative = Pasted[];

/** Another client's server, and what importing it would do. */
export interface Candidate {
  client: string;
  path: string;
  /** Its name in the other client. */
  original: string;
  name: string;
  entry: JsonObject;
  /** What restricts one of the user's servers in this project alone, for their private file. */
  override?: JsonObject | undefined;
  /** The other projects in which its client has it off. */
  offIn: string[];
  toProject: boolean;
  /** It is for this project, but its client kept it out of the project's files. */
  isPrivate?: boolean | undefined;
  /** A `stricter` one is there already, and lacks only its override. */
  status: "new" | "stricter" | "conflict" | "secret" | "present" | "invalid";
  /** Masked. */
  notes: string[];
  /** What the client has for it, and doesn't arrive. Masked. */
  losses: string[];
}

export const canImport = ({ status }: Candidate): boolean =>
  status !== "present" && status !== "invalid";

/** A conflict or a secret needs the user's own choice. */
export const isPickedByDefault = ({ status }: Candidate): boolean =>
  status === "new" || status === "stricter";
