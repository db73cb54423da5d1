// The one representation of which tools may run. Every source of rules is read into it.

import type { Tool } from "../shared/catalog.ts";
import type { ArgumentRule, RuleFolders } from "./arguments/types.ts";

export const EXPOSURES = ["codemode", "deferred", "direct", "hidden"] as const;
export type Exposure = (typeof EXPOSURES)[number];

/** From the freest to the strictest. */
export const ACCESSES = ["allow", "ask", "refuse"] as const;
export type Access = (typeof ACCESSES)[number];

/** Which ways of writing a tool's name a rule matches. `spelling.ts` explains each. */
export type Spelling = "exact" | "exception" | "allowing" | "any" | "widest";

export interface Rule {
  /** A name, or a pattern with `*`. */
  tool: string;
  spelling: Spelling;
  /** It matches only the tools that their server doesn't mark read-only. */
  writesOnly?: true;
  /** It stands for what a list or a server's `exposure` says of all other tools. */
  isDefault?: true;
  access: Access;
}

/** Who wrote a layer. */
export interface LayerOrigin {
  file: string;
  /**
   * "entry" is the server's own, and "override" a project's entry that is laid over it.
   * "private" is one of the user's private files, and "outside" is any source that we never edit.
   */
  scope: "entry" | "override" | "setting" | "private" | "outside";
  /** It comes from a project that isn't trusted, so its text must not reach the model. */
  isUntrusted?: boolean | undefined;
  /** It holds only until the user has reviewed a change that came from outside. */
  awaitsReview?: boolean | undefined;
  /** For a project's file or its private file, the folder that a relative path in a rule is in. */
  project?: string | undefined;
}

export type ToolExposure = Record<string, Exposure>;

/** An entry's `exposure`, and the exceptions to it. */
export interface ExposureRules {
  exposure?: Exposure | undefined;
  toolExposure: ToolExposure;
  /** The entry has a `toolExposure`. In an override, even an empty one takes the place of the server's. */
  hasTable?: boolean | undefined;
  /** In an override: the server's own rules follow these. */
  inherits?: boolean | undefined;
  /** A tool runs only while its server marks it read-only, unless it is among `writingTools`. */
  needsReadOnlyMark?: boolean | undefined;
  writingTools?: string[] | undefined;
  directTools?: boolean | string[] | undefined;
  /** This server's part of MCP_DIRECT_TOOLS, when that is set. */
  forcedDirect?: true | string[] | undefined;
}

interface LayerBase extends LayerOrigin {
  field: string;
  /** The first rule that matches wins. With no match, the layer allows. */
  rules: Rule[];
}

/** Beside its rules, a layer keeps what they were made from, so that it can be written back as it was. */
export type Layer = TableLayer | ReadOnlyLayer | ListLayer | QuestionLayer | ArgumentLayer;

export interface TableLayer extends LayerBase {
  kind: "table";
  table: ExposureRules;
  /** It is made from the policy's own `exposure`, and changes with it. */
  isOwn: boolean;
}

interface ReadOnlyLayer extends LayerBase {
  kind: "read-only";
  isOwn: boolean;
}

/** Such as `excludeTools`. */
export interface ListLayer extends LayerBase {
  kind: "list";
  items: string[];
  /** It keeps the tools that it names, and refuses the rest. */
  keeps: boolean;
}

/** One `approveTools`. */
export interface QuestionLayer extends LayerBase {
  kind: "questions";
  /** Names, patterns, "writes", and exceptions that start with `!`. */
  items: string[];
  /** The argument rules that are exceptions to it. */
  allowRules?: ArgumentLayer[] | undefined;
}

/** One item of `argumentRules`. Its `rules` only say which tools it is about. */
export interface ArgumentLayer extends LayerBase {
  kind: "argument";
  rule: ArgumentRule;
}

/** The strictest layer decides a tool's access. Its exposure is chosen afterwards, and can't change that. */
export interface Policy {
  origin: LayerOrigin;
  /** Undefined when nothing says, which means on. */
  enabled: boolean | undefined;
  /** Who turns it off, when that is not its entry or its override. */
  turnedOffBy?: LayerOrigin | undefined;
  layers: Layer[];
  exposure: ExposureRules;
  /** Whether the model gets the server's resources, where the entry says so. */
  resources?: boolean | undefined;
  /** The tools that the user's own questions leave out. Only the user's own files can say so. */
  neverAsk?: string[] | undefined;
  /** The setting that applies for as long as the server's entry has no `approveTools`. */
  fallback?: QuestionLayer | undefined;
  /** For its argument rules. */
  folders?: RuleFolders | undefined;
}

/** A rule's meaning depends on the server's name, and for some rules on which tools it has. */
export interface ServerTools {
  name: string;
  /** Empty while they aren't known. */
  tools: readonly Tool[];
}

/** The item of `approveTools` that stands for every tool which isn't marked read-only. */
export const WRITES = "writes";

export const isException = (item: string): boolean => item.startsWith("!");

export const isEnabled = ({ enabled }: Policy): boolean => enabled !== false;

export const isStricter = (access: Access, than: Access): boolean =>
  ACCESSES.indexOf(access) > ACCESSES.indexOf(than);
