// Rules that judge a call by its arguments.
import type { JsonObject } from "../../shared/json.ts";

export const TEST_KINDS = ["is", "glob", "under", "origin"] as const;
export type TestKind = (typeof TEST_KINDS)[number];

/** What one argument must pass. Each test has one value, or a list of alternatives. */
export interface ArgumentTest {
  is?: unknown;
  glob?: string | string[] | undefined;
  under?: string | string[] | undefined;
  origin?: string | string[] | undefined;
}

/** By parameter. A dotted name reaches a nested one. */
export type ArgumentTests = Record<string, ArgumentTest>;

export interface Condition {
  when?: ArgumentTests | undefined;
  unless?: ArgumentTests | undefined;
}

/** An item of `argumentRules`, as it is written. */
export interface ArgumentRule extends Condition {
  /** A name, or a pattern with `*`. */
  tool: string;
  access: "allow" | "ask" | "refuse";
}

/** What `~` and `${workspaceFolder}` stand for. */
export interface RuleFolders {
  home: string;
  cwd: string;
  /** The folders above `cwd` in its repository, and a served client's other folders. Each may be the project too. */
  otherWorkspaces?: string[] | undefined;
}

/** Gives the target of a symbolic link, and undefined for any other path. Throws when it can't tell. */
export type ReadLink = (path: string) => string | undefined;

export interface CallFacts {
  args: JsonObject;
  /** Absent for a remote server, whose links we can't see. */
  readLink?: ReadLink | undefined;
  /** For a local server: the absolute paths that it is likely to make of a relative or `~` path. */
  guessPaths?: ((path: string) => { folder: string; rest: string }[]) | undefined;
}

/** Why a value can't be judged. Such a value gets the stricter outcome. */
export type DoubtKind = "relative" | "type" | "address" | "ambiguous" | "no-parameter";

export interface Doubt {
  kind: DoubtKind;
  parameter: string;
}

/** Whether one value passes one test. */
export type Outcome = boolean | DoubtKind;

export const listAlternatives = <T>(value: T | T[] | undefined): T[] =>
  value === undefined ? [] : Array.isArray(value) ? value : [value];

export const listTestedParameters = ({ when, unless }: Condition): string[] =>
  Object.keys({ ...when, ...unless });
