// Servers that are about to be added: pasted from a snippet, or imported from another client.

import type { JsonObject } from "../shared/json.ts";
import type { Destination } from "./server.ts";

/** What a snippet says about one of its `${input:ID}`. */
export interface SnippetInput {
  label?: string | undefined;
  description?: string | undefined;
  required: boolean;
  secret: boolean;
  default?: string | undefined;
  choices?: string[] | undefined;
  /** The argument before it, such as `--port`. If the input is left empty, this is left out too. */
  flag?: string | undefined;
  /** The answer "true" gives the flag by itself, and "false" leaves the flag out. */
  mayBeSwitch?: boolean | undefined;
}

/** A server from a README, in Pi's spelling. It may still hold placeholders. */
export interface PastedServer {
  name: string;
  entry: JsonObject;
  notes: string[];
  warnings?: string[] | undefined;
  /** The file that the snippet is meant for. */
  destination: Destination;
  /** By id. */
  inputs?: Record<string, SnippetInput> | undefined;
  /** The snippet's format declares every input, so any other braces or brackets are not placeholders. */
  declaresInputs?: boolean;
  /** Set once the user has edited the entry. Only these texts are placeholders then, since the rest is their own. */
  knownPlaceholders?: string[] | undefined;
}

export const chooseDestination = (servers: PastedServer[]): Destination =>
  servers.find(({ destination }) => destination !== "user")?.destination ?? "user";

/** A snippet may show several ways to install, such as npx or Docker. These are the servers of one way. */
export type SnippetAlternative = PastedServer[];

/** Another client's server, and what importing it would do. */
export interface ImportCandidate {
  client: string;
  path: string;
  /** Its name in the other client. */
  original: string;
  name: string;
  entry: JsonObject;
  /** Restrictions that the client has for this project only. They go to the user's private file for the project. */
  override?: JsonObject | undefined;
  /** What its client holds against it in other projects. */
  otherProjects: ProjectRules[];
  toProject: boolean;
  /** The server is for this project only, but its client stored it outside the project's files. */
  isPrivate?: boolean | undefined;
  /** "stricter" means that we have the server already, and only its `override` is new. */
  status: "new" | "stricter" | "conflict" | "secret" | "present" | "invalid";
  /** Masked. */
  notes: string[];
  /** The client's settings for it that can't be imported. Masked. */
  losses: string[];
}

export const canImport = ({ status }: ImportCandidate): boolean =>
  status !== "present" && status !== "invalid";

/** A conflict or a secret needs the user's own choice. */
export const isPickedByDefault = ({ status }: ImportCandidate): boolean =>
  status === "new" || status === "stricter";

/** Restrictions that hold in one project, written as an entry's fields. */
export interface ProjectRules {
  folder: string;
  rules: JsonObject;
}
